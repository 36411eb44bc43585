// Element types, and dense tensors in host memory.

#ifndef FAMILY_RUNTIME_TENSOR_H
#define FAMILY_RUNTIME_TENSOR_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace llvm {
struct fltSemantics;
} // namespace llvm

namespace mlir::family::inline runtime {

/// The type of a tensor's elements. Values are little-endian; an `i1` takes a
/// byte.
class DataType {
public:
  enum class Kind { Bool, Signed, Unsigned, Float };

  DataType() = default;
  /// The type that MLIR spells `name`, such as `bf16`, if the runtime has it.
  static std::optional<DataType> named(llvm::StringRef name);
  static DataType f32();
  static DataType f64();

  llvm::StringRef name() const;
  Kind kind() const;
  bool isFloat() const { return kind() == Kind::Float; }
  unsigned bytes() const;
  /// Only for a float type.
  const llvm::fltSemantics &semantics() const;

  bool operator==(const DataType &) const = default;

private:
  explicit DataType(unsigned row) : row(row) {}
  unsigned row = 0;
};

using Extents = llvm::SmallVector<int64_t, 4>;

constexpr size_t maxTensorRank = 32;

/// The size of a dense tensor; an error if an extent is negative or the size
/// does not fit in 63 bits.
llvm::Expected<uint64_t> tensorBytes(DataType type,
                                     llvm::ArrayRef<int64_t> shape);

/// Text such as `3x4xbf16`.
std::string formatTensorType(DataType type, llvm::ArrayRef<int64_t> shape);

/// Steps `index` to the next element of `shape` in row-major order. Returns
/// false, with `index` back at zero, after the last.
bool nextIndex(llvm::MutableArrayRef<int64_t> index,
               llvm::ArrayRef<int64_t> shape);

/// A dense row-major tensor.
struct HostTensor {
  DataType type;
  Extents shape;
  std::vector<char> data;

  /// A tensor of zeros; an error if it is larger than the machine's memory.
  static llvm::Expected<HostTensor> zeros(DataType type,
                                          llvm::ArrayRef<int64_t> shape);
  /// Floats from the standard normal distribution, or integers in
  /// [0, `integerLimit`) as far as the type holds them.
  static llvm::Expected<HostTensor> seeded(DataType type,
                                           llvm::ArrayRef<int64_t> shape,
                                           uint64_t seed,
                                           uint64_t integerLimit);

  int64_t size() const { return data.size() / type.bytes(); }
  uint64_t getBits(int64_t index) const;
  void setBits(int64_t index, uint64_t bits);
  double getFloat(int64_t index) const;
  /// Rounds to nearest.
  void setFloat(int64_t index, double value);
  /// Extended by the type's sign.
  int64_t getInteger(int64_t index) const;

  /// Rounds floats to another float type, or moves integers to another integer
  /// type that holds them all. Floats and integers do not mix.
  llvm::Expected<HostTensor> convert(DataType to) const;
};

} // namespace mlir::family::inline runtime

#endif // FAMILY_RUNTIME_TENSOR_H
