// A host that uses MLIR's C API runs Family's pipeline.

#include "family-c/Dialect.h"
#include "check.h"
#include "mlir-c/Pass.h"

static void print(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

int main(int argc, char **argv) {
  print(mlirDialectHandleGetNamespace(mlirGetDialectHandle__family__()),
        stdout);
  puts(" is the namespace");
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  familyRegisterDialects(registry);
  familyRegisterPasses();
  familyRegisterPasses();
  MlirContext context = mlirContextCreateWithRegistry(registry, true);

  size_t length;
  char *text = slurp(argv[argc - 1], &length);
  MlirModule module =
      mlirModuleCreateParse(context, mlirStringRefCreate(text, length));
  MlirPassManager passes = mlirPassManagerCreate(context);
  MlirStringRef pipeline =
      mlirStringRefCreateFromCString("builtin.module(family-to-ptx)");
  if (mlirModuleIsNull(module) ||
      mlirLogicalResultIsFailure(
          mlirParsePassPipeline(mlirPassManagerGetAsOpPassManager(passes),
                                pipeline, print, stderr)) ||
      mlirLogicalResultIsFailure(
          mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module))))
    return 1;
  mlirOperationPrint(mlirModuleGetOperation(module), print, stdout);
  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  mlirDialectRegistryDestroy(registry);
  free(text);
  return 0;
}
