// Generated definitions and registration of the node topic.

#include "family/Dialect/Family/IR/FamilyDialect.h"

using namespace mlir;
using namespace mlir::family;

void FamilyDialect::registerNodeTopic() {}
