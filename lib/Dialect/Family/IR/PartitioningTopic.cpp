// Generated definitions and registration of the partitioning topic.

#include "family/Dialect/Family/IR/FamilyDialect.h"

using namespace mlir;
using namespace mlir::family;

void FamilyDialect::registerPartitioningTopic() {}
