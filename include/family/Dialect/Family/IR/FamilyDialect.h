// The `family` dialect. Its ops, types and attributes have a header per topic.

#ifndef FAMILY_DIALECT_FAMILY_IR_FAMILYDIALECT_H
#define FAMILY_DIALECT_FAMILY_IR_FAMILYDIALECT_H

#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "llvm/ADT/StringMap.h"

#include "family/Dialect/Family/IR/FamilyDialect.h.inc"

#endif // FAMILY_DIALECT_FAMILY_IR_FAMILYDIALECT_H
