// The op that holds a manifest, and the places where its keys were written.

#ifndef FAMILY_DIALECT_FAMILY_IR_MANIFESTOPS_H
#define FAMILY_DIALECT_FAMILY_IR_MANIFESTOPS_H

#include "family/Dialect/Family/IR/ManifestAttrs.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpDefinition.h"

namespace mlir::family {

/// A path of keys and indices into a manifest, and where it was written.
///
/// Attributes hold no locations, so that equal data compares equal. The
/// positions are a table in the metadata of the op's location instead.
class Place {
public:
  /// The top of a manifest whose op is at `loc`.
  explicit Place(Location loc);

  Place operator[](StringRef key) const;
  Place operator[](size_t index) const;

  /// The position of this place or, if it was not written, of the nearest one
  /// that holds it.
  Location getLoc() const;

  /// The line and column as one number that sorts in reading order; 0 if the
  /// place was not written.
  uint64_t getPosition() const;

  /// Equal for equal paths.
  uint64_t getHash() const { return hashes.back(); }

  /// The hashes of every place from the top down to this one.
  ArrayRef<uint64_t> getPath() const { return hashes; }

private:
  Place child(uint64_t step) const;
  uint64_t findPosition(uint64_t hash) const;

  Location opLoc;
  SmallVector<uint64_t, 10> hashes;
};

/// Collects positions while a manifest is read.
class PlaceRecorder {
public:
  void record(const Place &place, unsigned line, unsigned column);

  /// `loc` with the table of positions attached.
  Location attachTo(Location loc);

private:
  std::vector<std::pair<int64_t, int64_t>> entries;
};

} // namespace mlir::family

#define GET_OP_CLASSES
#include "family/Dialect/Family/IR/ManifestOps.h.inc"

#endif // FAMILY_DIALECT_FAMILY_IR_MANIFESTOPS_H
