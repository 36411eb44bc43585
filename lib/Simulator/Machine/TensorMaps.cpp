// NVIDIA does not document a tensor map's bytes, yet hosts and kernels edit
// them. The places below are those that the ptxv project measured from the
// driver's encoder: https://github.com/meta-pytorch/ptxv, docs/tensormap.md.

#include "Simulator/Machine/TensorMaps.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir::family;
using namespace mlir::family::sim;
using llvm::Twine;
namespace endian = llvm::support::endian;

namespace {
/// A run of bits, or the first of an array of them.
struct Bits {
  Bits operator[](unsigned index) const {
    return {start + index * width, width};
  }
  uint64_t get(const char *map) const {
    return endian::read64le(map + start / 8) >> start % 8 & mask();
  }
  void set(char *map, uint64_t value) const {
    uint64_t others =
        endian::read64le(map + start / 8) & ~(mask() << start % 8);
    endian::write64le(map + start / 8, others | (value & mask()) << start % 8);
  }
  uint64_t mask() const { return llvm::maskTrailingOnes<uint64_t>(width); }

  unsigned start, width;
};

namespace place {
constexpr Bits address = {0, 64}, isIm2col = {64, 1}, rank = {68, 3},
               type = {71, 4}, interleave = {75, 2}, swizzle = {77, 2},
               fill = {79, 1}, isTf32 = {80, 1}, promotion = {81, 2},
               swizzleAtom = {83, 2}, isLarge = {85, 1}, reserved = {86, 10},
               strideLow = {96, 32}, strideHigh = {224, 4}, extent = {256, 32},
               elementStride = {416, 3}, box = {440, 8}, boxBytes = {512, 64},
               swizzleRepeat = {576, 64};
} // namespace place
} // namespace

/// By the numbers of `tensormap.replace`. The last two are tf32, which is
/// stored as the type four before, and a flag.
static constexpr uint8_t bytesOfType[] = {1, 2, 4, 4, 8, 8, 2,
                                          4, 4, 8, 2, 4, 4};
static constexpr unsigned firstTf32 = 11;
static constexpr unsigned chunkBytes = 16;

void sim::replaceMapField(char *map, MapField field, uint32_t dimension,
                          uint64_t value) {
  switch (field) {
  case MapField::Box:
    return place::box[dimension].set(map, value - 1);
  case MapField::Extent:
    return place::extent[dimension].set(map, value - 1);
  case MapField::Stride:
    // There is room for four, though the instruction counts to five.
    if (dimension + 1 < maxTensorRank) {
      place::strideLow[dimension].set(map, value >> 4);
      place::strideHigh[dimension].set(map, value >> 36);
    }
    return;
  case MapField::ElementStride:
    return place::elementStride[dimension].set(map, value - 1);
  case MapField::Address:
    return place::address.set(map, value);
  case MapField::Rank:
    return place::rank.set(map, value);
  case MapField::Type:
    place::isTf32.set(map, value >= firstTf32);
    return place::type.set(map, value >= firstTf32 ? value - 4 : value);
  case MapField::Interleave:
    return place::interleave.set(map, value);
  case MapField::Swizzle:
    return place::swizzle.set(map, value);
  case MapField::SwizzleAtom:
    return place::swizzleAtom.set(map, value);
  case MapField::Fill:
    return place::fill.set(map, value);
  }
}

DecodedMap sim::decodeTensorMap(const char *map) {
  DecodedMap result = {place::address.get(map)};
  result.rank = place::rank.get(map) + 1;
  uint64_t type = place::type.get(map), swizzle = place::swizzle.get(map);
  result.swizzleBytes = swizzle ? chunkBytes << swizzle : 0;
  result.fillsWithNaN = place::fill.get(map);
  const char *invalid = "the operand is not an encoded tensor map";
  if (result.rank > maxTensorRank || place::reserved.get(map) ||
      result.base % chunkBytes)
    return {.problem = invalid};
  if (place::isIm2col.get(map) || place::interleave.get(map) ||
      place::swizzleAtom.get(map) || type >= firstTf32)
    return {.problem = "only tiled tensor maps of whole bytes, not interleaved "
                       "and swizzled by 16 bytes, are simulated"};
  for (unsigned i = 0; i < result.rank; ++i) {
    result.extents[i] = place::extent[i].get(map) + 1;
    result.box[i] = place::box[i].get(map) + 1;
    result.strides[i] = i == 0 ? bytesOfType[type]
                               : place::strideLow[i - 1].get(map) << 4 |
                                     place::strideHigh[i - 1].get(map) << 36;
    // The first is ignored.
    if (i && place::elementStride[i].get(map))
      result.problem = "a tensor map's element strides are not simulated";
  }
  if (result.box[0] * result.strides[0] % chunkBytes)
    result.problem = invalid;
  return result;
}

static llvm::Error refuse(const Twine &reason) {
  return llvm::createStringError("invalid tensor map: " + reason);
}

static llvm::Error checkShape(const TensorMapSpec &spec) {
  size_t rank = spec.extents.size();
  if (rank < 1 || rank > maxTensorRank)
    return refuse("its rank is " + Twine(rank) + ", not 1 to 5");
  if (spec.box.size() != rank || spec.strides.size() != rank - 1)
    return refuse("rank " + Twine(rank) + " takes as many box extents and " +
                  Twine(rank - 1) + " strides");
  if (!llvm::is_contained({1U, 2U, 4U, 8U}, spec.elementBytes))
    return refuse("elements have 1, 2, 4 or 8 bytes, not " +
                  Twine(spec.elementBytes));
  if (!llvm::is_contained({0U, 32U, 64U, 128U}, spec.swizzleBytes))
    return refuse("the swizzle is " + Twine(spec.swizzleBytes) +
                  ", not 0, 32, 64 or 128");
  if (spec.base % chunkBytes)
    return refuse("its base is not a multiple of 16 bytes");
  for (size_t i = 0; i < rank; ++i) {
    if (spec.extents[i] < 1 || spec.extents[i] > uint64_t{1} << 32)
      return refuse("extent " + Twine(spec.extents[i]) + " is not 1 to 2^32");
    if (i && (spec.strides[i - 1] % chunkBytes || spec.strides[i - 1] >> 40))
      return refuse("stride " + Twine(spec.strides[i - 1]) +
                    " is not a multiple of 16 bytes below 2^40");
    if (spec.box[i] < 1 || spec.box[i] > 256)
      return refuse("box extent " + Twine(spec.box[i]) + " is not 1 to 256");
  }
  uint32_t rowBytes = spec.box[0] * spec.elementBytes;
  if (rowBytes % chunkBytes)
    return refuse("the box's rows of " + Twine(rowBytes) +
                  " bytes are not a multiple of 16");
  if (spec.swizzleBytes && rowBytes > spec.swizzleBytes)
    return refuse("the box's rows of " + Twine(rowBytes) +
                  " bytes exceed the swizzle of " + Twine(spec.swizzleBytes));
  return llvm::Error::success();
}

/// The number that `tensormap.replace` has for the elements.
static llvm::Expected<unsigned> chooseType(const TensorMapSpec &spec,
                                           const TensorMapOptions &options) {
  static constexpr uint8_t byHostNumber[] = {0, 1, 2,  3, 4,  5, 6,
                                             7, 9, 10, 8, 11, 12};
  constexpr unsigned firstFloat = 6;
  unsigned number = options.dataType.value_or(spec.elementBytes / 2);
  if (number >= std::size(byHostNumber) ||
      bytesOfType[byHostNumber[number]] != spec.elementBytes)
    return refuse("data type " + Twine(number) + " is not one of " +
                  Twine(spec.elementBytes) + " bytes");
  if (options.fillsWithNaN && number < firstFloat)
    return refuse("only floats can be filled with NaN");
  return byHostNumber[number];
}

llvm::Expected<TensorMap>
sim::encodeTensorMap(const TensorMapSpec &spec,
                     const TensorMapOptions &options) {
  if (llvm::Error error = checkShape(spec))
    return error;
  llvm::Expected<unsigned> type = chooseType(spec, options);
  if (!type)
    return type.takeError();
  if (options.interleave > 2 || options.l2Promotion > 3)
    return refuse("its interleave or its L2 promotion is unknown");

  TensorMap result = {};
  char *map = reinterpret_cast<char *>(result.bytes.data());
  uint64_t bytes = spec.elementBytes, boxBytes = bytes;
  for (uint32_t i = 0; i < spec.extents.size(); ++i) {
    uint32_t step =
        i < options.elementStrides.size() ? options.elementStrides[i] : 1;
    if (step < 1 || step > 8)
      return refuse("element stride " + Twine(step) + " is not 1 to 8");
    replaceMapField(map, MapField::ElementStride, i, step);
    replaceMapField(map, MapField::Extent, i, spec.extents[i]);
    replaceMapField(map, MapField::Box, i, spec.box[i]);
    if (i)
      replaceMapField(map, MapField::Stride, i - 1, spec.strides[i - 1]);
    bytes *= spec.extents[i];
    boxBytes *= spec.box[i] / step;
  }
  replaceMapField(map, MapField::Type, 0, *type);
  unsigned span = std::max(spec.swizzleBytes, chunkBytes);
  place::address.set(map, spec.base);
  place::rank.set(map, spec.extents.size() - 1);
  place::interleave.set(map, options.interleave);
  place::swizzle.set(map, llvm::Log2_32(span / chunkBytes));
  place::fill.set(map, options.fillsWithNaN);
  place::promotion.set(map, options.l2Promotion);
  place::isLarge.set(map, bytes >= uint64_t{128} << 10);
  place::boxBytes.set(map, boxBytes);
  place::swizzleRepeat.set(map, spec.swizzleBytes ? 8 * span : span);
  return result;
}
