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
  Values shuffle(ShuffleKind kind, ValueRange values, Count operand);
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

/// Merges the parts that many holders have left in memory, in their order.
///
/// Units of a plane that hold the very same elements are *twins*. Each takes a
/// run of the holders, and a tree joins the runs, so that the order of merging
/// still depends on nothing but their number.
class HolderMerger {
public:
  HolderMerger(CombineOp combine, Parts &parts, Workers &workers,
               Count holders);

  /// How far the first of this unit's twins lies before it. Only that one need
  /// leave its part.
  Count distanceToFirstTwin() const;
  /// `read` gives a holder's part. Every twin gets the total.
  Values merge(function_ref<Values(Count)> read);

private:
  Values mergeRun(Count end, function_ref<Values(Count)> read);

  Parts &parts;
  Workers &workers;
  ImplicitLocOpBuilder &b;
  Count holders;
  /// The powers of two by which twins differ.
  SmallVector<int64_t> twins;
};

} // namespace mlir::family::distribution

#endif // FAMILY_CONVERSION_FAMILYTOGPU_PARTS_H
