// Turns the steps of a partitioning into levels, checking every rule.

#ifndef FAMILY_DIALECT_FAMILY_IR_PARTITIONINGRULES_H
#define FAMILY_DIALECT_FAMILY_IR_PARTITIONINGRULES_H

#include "family/Dialect/Family/IR/PartitioningAttrs.h"

namespace mlir::family {

/// Starts an error about the step with this index.
using StepErrorFn = function_ref<InFlightDiagnostic(size_t step)>;

/// Builds the levels that `steps` state. Parameters stand for a harmless value,
/// and the rules about sizes wait until they are bound.
FailureOr<Partitioning> buildPartitioning(ArrayRef<PartitionStep> steps,
                                          StepErrorFn emitError);

/// Calls `visit` on each number of a step, which may be const or not.
template <typename Step, typename Visitor>
void forEachNumber(Step &step, Visitor visit) {
  for (auto &number : step.arguments)
    visit(number);
  for (auto &term : step.terms)
    visit(term.number);
  for (auto &term : step.block)
    visit(term.number);
  visit(step.orderWidth);
}

} // namespace mlir::family

#endif // FAMILY_DIALECT_FAMILY_IR_PARTITIONINGRULES_H
