// The pieces of custom syntax that the kernel ops and types share.

#ifndef FAMILY_LIB_DIALECT_FAMILY_IR_KERNELSYNTAX_H
#define FAMILY_LIB_DIALECT_FAMILY_IR_KERNELSYNTAX_H

#include "mlir/IR/OpImplementation.h"

namespace mlir::family {

/// A bare name, or a string if it is not an identifier.
ParseResult parseAxis(AsmParser &parser, StringAttr &axis);
void printAxis(AsmPrinter &printer, StringAttr axis);

/// `[m, n]`
ParseResult parseAxes(AsmParser &parser, ArrayAttr &axes);
void printAxes(AsmPrinter &printer, Operation *, ArrayAttr axes);

/// `[[m, k], [n, k]]`
ParseResult parseAxisLists(AsmParser &parser, ArrayAttr &lists);
void printAxisLists(AsmPrinter &printer, Operation *, ArrayAttr lists);

/// An integer or the name of a parameter.
ParseResult parseCount(AsmParser &parser, Attribute &count);
void printCount(AsmPrinter &printer, Operation *, Attribute count);

/// `[4, width]`
ParseResult parseCounts(AsmParser &parser, ArrayAttr &counts);
void printCounts(AsmPrinter &printer, Operation *, ArrayAttr counts);

/// `@small if m <= 64 else @large`
ParseResult parseVariants(AsmParser &parser, ArrayAttr &variants);
void printVariants(AsmPrinter &printer, Operation *, ArrayAttr variants);

/// Any number of `policy "name" { ... }`
ParseResult parsePolicies(OpAsmParser &parser, ArrayAttr &names,
                          SmallVectorImpl<std::unique_ptr<Region>> &bodies);
void printPolicies(OpAsmPrinter &printer, Operation *, ArrayAttr names,
                   MutableArrayRef<Region> bodies);

/// Nothing, or `[page = %p, s = %first]`
ParseResult parsePins(OpAsmParser &parser, ArrayAttr &axes,
                      SmallVectorImpl<OpAsmParser::UnresolvedOperand> &values);
void printPins(OpAsmPrinter &printer, Operation *, ArrayAttr axes,
               ValueRange values);

/// Nothing, `async` or `async [%a, %b]`. A launch also has a result for each
/// tensor among its `outputs`.
ParseResult
parseLaunchResults(OpAsmParser &parser, ArrayRef<Type> outputs,
                   SmallVectorImpl<Type> &results,
                   SmallVectorImpl<OpAsmParser::UnresolvedOperand> &tokens);
void printLaunchResults(OpAsmPrinter &printer, Operation *, TypeRange outputs,
                        TypeRange results, ValueRange tokens);

inline void printAxis(AsmPrinter &printer, Operation *, StringAttr axis) {
  printAxis(printer, axis);
}

} // namespace mlir::family

#endif // FAMILY_LIB_DIALECT_FAMILY_IR_KERNELSYNTAX_H
