// The attributes that describe the arguments of a bench plan.

#ifndef FAMILY_DIALECT_FAMILY_IR_BENCHATTRS_H
#define FAMILY_DIALECT_FAMILY_IR_BENCHATTRS_H

#include "family/Dialect/Family/IR/FamilyDialect.h"

#define GET_ATTRDEF_CLASSES
#include "family/Dialect/Family/IR/BenchAttrs.h.inc"

#endif // FAMILY_DIALECT_FAMILY_IR_BENCHATTRS_H
