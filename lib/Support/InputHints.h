// Advice for the inputs that front ends write and MLIR cannot parse.

#ifndef FAMILY_SUPPORT_INPUTHINTS_H
#define FAMILY_SUPPORT_INPUTHINTS_H

#include "mlir/IR/Diagnostics.h"

namespace mlir::family {

/// While it lives, adds to a parser's error a note that says what to do. It
/// must be made after the handler that shows the error.
class InputHints : ScopedDiagnosticHandler {
public:
  explicit InputHints(MLIRContext *context)
      : ScopedDiagnosticHandler(context, [](Diagnostic &error) {
          if (const char *hint = findHint(error))
            error.attachNote() << hint;
          return failure();
        }) {}

private:
  static const char *findHint(Diagnostic &error) {
    auto lacks = [text = error.str()](StringRef dialect) {
      return StringRef(text).starts_with(
          ("Dialect `" + dialect + "' not found").str());
    };
    if (lacks("tm_tensor") || lacks("iree_linalg_ext"))
      return "upstream MLIR has no such op; export the model with "
             "family.export.export, or run family.export.decompositions() on "
             "it first";
    if (lacks("torch"))
      return "this is not yet linalg; export the model with "
             "family.export.export, or lower IREE's export with "
             "family.export.lower_with_iree";
    if (lacks("util") || lacks("hal") || lacks("flow"))
      return "this has been through IREE's function conversion; lower the "
             "exported torch dialect with family.export.lower_with_iree";
    for (Diagnostic &note : error.getNotes())
      if (StringRef(note.str()).starts_with("in bytecode version"))
        return "this is MLIR 22, which may not read a later MLIR's bytecode; "
               "have the front end print text";
    return nullptr;
  }
};

} // namespace mlir::family

#endif // FAMILY_SUPPORT_INPUTHINTS_H
