// Generated definitions and registration of the manifest topic.

#include "family/Dialect/Family/IR/FamilyDialect.h"

using namespace mlir;
using namespace mlir::family;

void FamilyDialect::registerManifestTopic() {}
