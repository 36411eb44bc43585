// fam-lsp-server: MLIR's language server, with the family dialect.

#include "family/Pipelines/Registration.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::family::registerFamilyDialects(registry);
  return mlir::failed(mlir::MlirLspServerMain(argc, argv, registry));
}
