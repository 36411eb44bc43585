// Tensor maps, in the hardware's layout.

#ifndef FAMILY_SIMULATOR_MACHINE_TENSORMAPS_H
#define FAMILY_SIMULATOR_MACHINE_TENSORMAPS_H

#include "family/Simulator/Simulator.h"

namespace mlir::family::sim {

constexpr unsigned maxTensorRank = 5;

/// Checks the rules of `cuTensorMapEncodeTiled`, and encodes the map.
llvm::Expected<TensorMap> encodeTensorMap(const TensorMapSpec &spec,
                                          const TensorMapOptions &options);

struct DecodedMap {
  uint64_t base = 0;
  /// In bytes; the first is the size of an element.
  std::array<uint64_t, maxTensorRank> strides = {};
  std::array<uint64_t, maxTensorRank> extents = {};
  std::array<uint32_t, maxTensorRank> box = {};
  uint32_t rank = 1, swizzleBytes = 0;
  bool fillsWithNaN = false;
  /// Why the bytes cannot be used, or null.
  const char *problem = nullptr;
};
DecodedMap decodeTensorMap(const char *map);

/// What `tensormap.replace` can set. Those up to `ElementStride` have one for
/// each dimension.
enum class MapField : uint8_t {
  Box,
  Extent,
  Stride,
  ElementStride,
  Address,
  Rank,
  Type,
  Interleave,
  Swizzle,
  SwizzleAtom,
  Fill
};
/// `value` is as that instruction takes it.
void replaceMapField(char *map, MapField field, uint32_t dimension,
                     uint64_t value);

} // namespace mlir::family::sim

#endif // FAMILY_SIMULATOR_MACHINE_TENSORMAPS_H
