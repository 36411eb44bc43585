// Registration of everything that Family's passes need.

#ifndef FAMILY_PIPELINES_REGISTRATION_H
#define FAMILY_PIPELINES_REGISTRATION_H

namespace mlir {
class DialectRegistry;

namespace family {

/// Adds the family dialect, and the upstream dialects and interfaces that its
/// pipelines read and write.
void registerFamilyDialects(DialectRegistry &registry);

/// Makes Family's passes and pipelines available to textual pipelines.
void registerFamilyPasses();

} // namespace family
} // namespace mlir

#endif // FAMILY_PIPELINES_REGISTRATION_H
