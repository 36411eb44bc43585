// A bundle's kernels on a device, and the launches that are ready to go.

#ifndef FAMILY_RUNTIME_KERNELS_H
#define FAMILY_RUNTIME_KERNELS_H

#include "Runtime/Launch.h"

namespace mlir::family::inline runtime {

/// One parameter of a launch.
struct Argument {
  /// Large enough, and aligned, for any kind of parameter.
  TensorMap slot;
  /// The address that a tensor map was encoded for; zero before it is.
  DevicePointer mapped = 0;

  void set(uint64_t word) { std::memcpy(&slot, &word, sizeof word); }
};

/// A workspace that a launch takes.
struct WorkspaceUse {
  const WorkspaceSpec *spec;
  uint64_t bytes;
  /// The number of its parameter.
  size_t argument;
};

/// A variant with its sizes known.
struct SizedLaunch {
  bool isEmpty() const { return llvm::is_contained(shape.grid, 0); }
  /// Sets the pointers and tensor maps of the operands.
  llvm::Error setAddresses(Driver &driver, llvm::ArrayRef<Operand> operands);

  const KernelSpec *spec = nullptr;
  Kernel *kernel = nullptr;
  LaunchShape shape;
  std::vector<Argument> arguments;
  /// The bytes of each argument.
  std::vector<llvm::ArrayRef<char>> parameters;
  llvm::SmallVector<WorkspaceUse, 2> workspaces;
};

/// Loads each kernel when it is first needed.
class LoadedKernels {
public:
  LoadedKernels(const Bundle &bundle, Driver &driver,
                const LoadOptions &options)
      : bundle(bundle), driver(driver), options(options),
        kernels(bundle.program.kernels.size()) {}

  /// Works out the grid, and the arguments that follow from sizes alone.
  llvm::Error size(const Call &call, const Step &step,
                   const VariantSpec &variant, SizedLaunch &launch);

private:
  struct Loaded {
    std::unique_ptr<Kernel> kernel;
    /// All of the shape but the grid.
    LaunchShape cube;
    uint32_t residentCubes = 0;
  };
  llvm::Expected<Loaded &> load(int64_t index);

  const Bundle &bundle;
  Driver &driver;
  LoadOptions options;
  std::vector<Loaded> kernels;
};

} // namespace mlir::family::inline runtime

#endif // FAMILY_RUNTIME_KERNELS_H
