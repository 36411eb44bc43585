// fam-opt: MLIR's optimiser driver with Family's dialect and passes.

#include "family/Pipelines/Registration.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  mlir::family::registerFamilyDialects(registry);
  mlir::family::registerFamilyPasses();
  mlir::registerTransformsPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Family optimiser driver\n", registry));
}
