// The parts of a `family.combine` as a unit's registers, and their storage.

#ifndef FAMILY_CONVERSION_FAMILYTOGPU_PARTS_H
#define FAMILY_CONVERSION_FAMILYTOGPU_PARTS_H

#include "Conversion/FamilyToGPU/Workers.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::family::distribution {

/// Converts between parts and registers, which are scalars that memory can
/// hold.
class Parts {
public:
  /// With `mayBeAbsent`, a last register says whether the others hold anything.
  Parts(CombineOp combine, bool mayBeAbsent, ImplicitLocOpBuilder &b);

  ArrayRef<Type> registerTypes() const { return types; }
  /// `present` is the i32 for that last register, if there is one.
  Values toRegisters(ValueRange parts, Value present = {});
  Values fromRegisters(ValueRange registers);
  Values zeros();

  /// Applies the combine's `by` region.
  Values merge(ValueRange earlier, ValueRange later);
  Values select(Value condition, ValueRange ifTrue, ValueRange ifFalse);

private:
  Values applyBody(ValueRange earlier, ValueRange later);

  CombineOp combine;
  bool mayBeAbsent;
  ImplicitLocOpBuilder &b;
  SmallVector<Type> types;
};

/// Numbered slots in memory, each with room for every register of every holder.
/// Holders lie side by side, so that a plane's accesses coalesce.
class Slots {
public:
  /// `declare` makes an array with that many elements for each slot.
  Slots(ArrayRef<Type> registerTypes, int64_t holders, ImplicitLocOpBuilder &b,
        function_ref<Value(int64_t, Type)> declare);

  void write(ValueRange registers, Count slot, Count holder);
  /// With `rank`, reads the shared array of that cube of the cluster.
  Values read(Count slot, Count holder, Value rank = {});

private:
  struct Array {
    Value view;
    int64_t registers = 0;
  };
  /// The view and the index of each register.
  SmallVector<std::pair<Value, Value>> locate(Count slot, Count holder);

  SmallVector<Type> types;
  int64_t holders;
  ImplicitLocOpBuilder &b;
  llvm::MapVector<Type, Array> arrays;
};

} // namespace mlir::family::distribution

#endif // FAMILY_CONVERSION_FAMILYTOGPU_PARTS_H
