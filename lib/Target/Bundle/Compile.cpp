// Runs the pipeline on a module and gathers its kernels into a bundle.

#include "Runtime/Errors.h"
#include "Target/Bundle/Code.h"
#include "Target/Bundle/FormulaBuilder.h"
#include "Target/Bundle/HostExport.h"
#include "family/Dialect/Family/IR/FamilyDialect.h"
#include "family/Dialect/Family/IR/KernelOps.h"
#include "family/Dialect/Family/IR/PartitioningAttrs.h"
#include "family/Selection/SelectionAnalysis.h"
#include "family/Target/Bundle/Export.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::family;

static std::string printWithLocations(Operation *op,
                                      OpPrintingFlags flags = {}) {
  std::string text;
  llvm::raw_string_ostream os(text);
  // A flag that shortens dumps of the IR must not cost a bundle its constants.
  op->print(os, flags.enableDebugInfo()
                    .elideLargeElementsAttrs(INT64_MAX)
                    .elideLargeResourceString(INT64_MAX));
  return text;
}

//===----------------------------------------------------------------------===//
// Entries and their references
//===----------------------------------------------------------------------===//

static bool usesFamilyOps(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return isa_and_nonnull<FamilyDialect>(op->getDialect())
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// The function that `function` is checked against: its twin, itself, or null.
static FailureOr<func::FuncOp> findReference(func::FuncOp function) {
  Attribute attribute = function->getAttr(referenceAttributeName);
  if (!attribute)
    return usesFamilyOps(function) ? nullptr : function;
  auto name = dyn_cast<FlatSymbolRefAttr>(attribute);
  auto twin =
      name ? SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(function, name)
           : nullptr;
  if (!twin || twin.isExternal() || usesFamilyOps(twin))
    return function.emitError()
           << referenceAttributeName << " is " << attribute
           << ", which is not a function with a body free of family ops";
  if (twin.getFunctionType() == function.getFunctionType())
    return twin;
  InFlightDiagnostic diagnostic = function.emitError()
                                  << "the type " << function.getFunctionType()
                                  << " differs from that of its reference, "
                                  << twin.getFunctionType();
  diagnostic.attachNote(twin.getLoc()) << "the reference is here";
  return diagnostic;
}

/// Adds `function` and all that it calls to `closure`.
static void addWithCallees(func::FuncOp function,
                           llvm::SetVector<Operation *> &closure) {
  size_t next = closure.size();
  closure.insert(function);
  while (next < closure.size())
    closure[next++]->walk([&](func::CallOp call) {
      closure.insert(
          SymbolTable::lookupNearestSymbolFrom(call, call.getCalleeAttr()));
    });
}

/// Leaves in `module` only the functions to compile, and gives the bundle an
/// entry, with a name and a reference, for each.
static LogicalResult
chooseEntries(ModuleOp module, const CompileOptions &options, Bundle &bundle) {
  StringRef only = options.entry;
  llvm::MapVector<func::FuncOp, func::FuncOp> references;
  DenseSet<func::FuncOp> twins;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal() || !function.isPublic())
      continue;
    FailureOr<func::FuncOp> reference = findReference(function);
    if (failed(reference))
      return failure();
    references[function] = *reference;
    if (*reference != function)
      twins.insert(*reference);
  }
  std::vector<Entry> &entries = bundle.program.entries;
  for (auto [function, reference] : references)
    if (!twins.contains(function))
      entries.push_back(
          {function.getSymName().str(), reference && options.keepReference
                                            ? reference.getSymName().str()
                                            : ""});
  if (entries.empty())
    return emitError(module.getLoc(), "there is no public function to compile");
  if (!only.empty()) {
    llvm::Expected<const Entry &> entry = bundle.program.findEntry(only);
    if (!entry)
      return emitError(module.getLoc(), llvm::toString(entry.takeError()));
    entries = {Entry(*entry)};
  }

  SymbolTable symbols(module);
  llvm::SetVector<Operation *> compiled, referenced;
  for (const Entry &entry : entries) {
    addWithCallees(symbols.lookup<func::FuncOp>(entry.name), compiled);
    if (!entry.reference.empty())
      addWithCallees(symbols.lookup<func::FuncOp>(entry.reference), referenced);
  }
  if (!referenced.empty()) {
    OwningOpRef<ModuleOp> reference = ModuleOp::create(module.getLoc());
    for (Operation *function : referenced)
      reference->push_back(function->clone());
    bundle.program.reference =
        bundle.add("reference", ".mlir", printWithLocations(*reference));
  }
  for (auto function :
       llvm::make_early_inc_range(module.getOps<func::FuncOp>())) {
    function->removeAttr(referenceAttributeName);
    if (!compiled.contains(function))
      function.erase();
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

static std::vector<int64_t> withOpenEntries(ArrayRef<int64_t> numbers) {
  std::vector<int64_t> result = numbers;
  llvm::replace(result, ShapedType::kDynamic, OperandSpec::any);
  return result;
}

static ParameterSpec::Kind convertKind(ArgumentKind kind) {
  switch (kind) {
  case ArgumentKind::Pointer:
    return ParameterSpec::Kind::Pointer;
  case ArgumentKind::Extent:
    return ParameterSpec::Kind::Extent;
  case ArgumentKind::Stride:
    return ParameterSpec::Kind::Stride;
  case ArgumentKind::TensorMap:
    return ParameterSpec::Kind::TensorMap;
  case ArgumentKind::SpaceExtent:
    return ParameterSpec::Kind::SpaceExtent;
  case ArgumentKind::Workspace:
    return ParameterSpec::Kind::Workspace;
  case ArgumentKind::I32:
  case ArgumentKind::I64:
    break;
  }
  llvm_unreachable("unknown kind of argument");
}

static FailureOr<KernelSpec> convertSignature(SignatureAttr signature,
                                              Operation *op) {
  auto partitioning = dyn_cast<PartitioningAttr>(signature.getPartitioning());
  if (!partitioning || partitioning.isTemplate())
    return op->emitError("its signature has no concrete partitioning");
  KernelSpec kernel;
  kernel.levels = partitioning.resolve().table();
  kernel.grid = signature.getGrid() == GridKind::Exact ? KernelSpec::Grid::Exact
                : signature.getGrid() == GridKind::Persistent
                    ? KernelSpec::Grid::Persistent
                    : KernelSpec::Grid::Resident;
  kernel.units = signature.getUnits();
  kernel.cluster = signature.getCluster();
  kernel.sharedBytes = signature.getSharedBytes();
  for (StringAttr axis : partitioning.getAxisNames())
    kernel.axes.push_back(axis.str());
  for (Attribute element : signature.getViews()) {
    auto type = dyn_cast<TypeAttr>(element);
    auto view = type ? dyn_cast<ViewType>(type.getValue()) : nullptr;
    if (!view || !view.isConcrete())
      return op->emitError() << "its signature has " << element
                             << ", which is not a concrete view";
    kernel.operands.push_back({withOpenEntries(view.getExtents()),
                               withOpenEntries(view.getStrides()),
                               view.getAlignment()});
  }
  for (ArgumentAttr argument : signature.getArguments())
    kernel.parameters.push_back({convertKind(argument.getKind()),
                                 argument.getIndex(), argument.getDim(),
                                 argument.getBox()
                                     ? argument.getBox().asArrayRef().vec()
                                     : std::vector<int64_t>(),
                                 argument.getSwizzle()});

  SmallVector<Scalar> inputs;
  for (size_t input = 0; input <= kernel.axes.size(); ++input)
    inputs.push_back(Scalar::value(input));
  FormulaBuilder formula(kernel.formula, inputs.size());
  auto lower = [&](AffineMapAttr attribute, Scalar &result) -> LogicalResult {
    AffineMap map = attribute.getValue();
    if (map.getNumDims() != 0 || map.getNumSymbols() > inputs.size() ||
        map.getNumResults() != 1)
      return op->emitError() << "its signature has " << attribute
                             << ", which is not one expression of its extents";
    result = formula.lower(map.getResult(0), {}, inputs);
    return success();
  };
  if (failed(lower(signature.getCubes(), kernel.cubes)))
    return failure();
  for (ScratchAttr scratch : signature.getWorkspaces()) {
    kernel.workspaces.push_back({.zeroed = scratch.getZeroed()});
    if (failed(lower(scratch.getBytes(), kernel.workspaces.back().bytes)))
      return failure();
  }
  return kernel;
}

/// The simulator's form of a kernel, which needs no family dialect to read.
static std::string printForSimulator(gpu::GPUModuleOp kernel) {
  OwningOpRef<gpu::GPUModuleOp> copy = kernel.clone();
  copy->walk([](Operation *op) {
    for (NamedAttribute attribute : llvm::to_vector(op->getDiscardableAttrs()))
      if (attribute.getName().getValue().starts_with("family."))
        op->removeDiscardableAttr(attribute.getName());
  });
  // Some nvvm ops do not read back from their custom form.
  return printWithLocations(
      *copy, OpPrintingFlags().useLocalScope().printGenericOpForm());
}

static LogicalResult addKernel(gpu::GPUModuleOp op, BundleBuilder &builder) {
  auto signature =
      op->getAttrOfType<SignatureAttr>(SignatureAttr::attributeName);
  if (!signature)
    return op.emitOpError() << "has no " << SignatureAttr::attributeName;
  FailureOr<KernelSpec> kernel = convertSignature(signature, op);
  if (failed(kernel))
    return failure();
  std::vector<KernelSpec> &kernels = builder.bundle.program.kernels;
  kernel->name = op.getSymName();
  kernel->nvvm =
      builder.bundle.add(kernel->name, ".nvvm.mlir", printForSimulator(op));
  builder.kernels[op.getSymNameAttr()] = {int64_t(kernels.size()), signature};
  kernels.push_back(std::move(*kernel));
  return success();
}

static std::string describePoint(SelectionAttr selection) {
  SmallVector<std::string> values;
  if (DictionaryAttr point = selection.getPoint())
    for (NamedAttribute value : point)
      values.push_back(value.getName().str() + "=" +
                       cast<StringAttr>(value.getValue()).str());
  return llvm::formatv("family {0}, point {1} ({2})", selection.getFamily(),
                       selection.getInstance(), llvm::join(values, ", "));
}

/// Notes, for each kernel of `launch`, the family and point that it came from.
static void addOrigins(LaunchOp launch, BundleBuilder &builder) {
  for (auto variant : launch.getVariants().getAsRange<VariantAttr>()) {
    auto lowered = builder.kernels.find(variant.getKernel().getAttr());
    if (lowered == builder.kernels.end())
      continue;
    KernelSpec &kernel = builder.bundle.program.kernels[lowered->second.index];
    // A kernel is named after its instance, with a number added.
    StringRef instance = StringRef(kernel.name).rsplit('_').first;
    for (SelectionAttr selection : getSelections(launch))
      if (selection.getInstance() == instance)
        kernel.origin = describePoint(selection);
  }
}

//===----------------------------------------------------------------------===//
// The whole
//===----------------------------------------------------------------------===//

FailureOr<Bundle> family::compileToBundle(ModuleOp module,
                                          const CompileOptions &options) {
  TimingScope untimed;
  TimingScope &timing = options.timing ? *options.timing : untimed;
  PipelineOptions pipeline = options.pipeline;
  pipeline.strict = true;
  // Timers know a pass by its address, so the two pipelines must coexist.
  auto lowering = PassManager::on<ModuleOp>(module.getContext());
  auto serializing = PassManager::on<ModuleOp>(module.getContext());
  buildFamilyToNVVMPipeline(lowering, pipeline);
  buildSerializePipeline(serializing, pipeline);
  auto runPasses = [&](PassManager &pm) {
    pm.enableTiming(timing);
    return success((!options.configure || succeeded(options.configure(pm))) &&
                   succeeded(pm.run(module)));
  };
  auto report = [&](llvm::Error error) -> LogicalResult {
    if (error)
      return emitError(UnknownLoc::get(module.getContext()),
                       llvm::toString(std::move(error)));
    return success();
  };

  BundleBuilder builder;
  Program &program = builder.bundle.program;
  program.chip = pipeline.chip;
  if (failed(report(findChip(pipeline.chip).takeError())) ||
      failed(chooseEntries(module, options, builder.bundle)) ||
      failed(runPasses(lowering)))
    return failure();

  TimingScope exporting = timing.nest("Export");
  for (auto kernel : module.getOps<gpu::GPUModuleOp>())
    if (failed(addKernel(kernel, builder)))
      return failure();
  module.walk([&](LaunchOp launch) { addOrigins(launch, builder); });
  SymbolTable symbols(module);
  for (Entry &entry : program.entries) {
    FailureOr<Entry> exported =
        exportEntry(symbols.lookup<func::FuncOp>(entry.name), builder);
    if (failed(exported))
      return failure();
    exported->reference = entry.reference;
    entry = std::move(*exported);
  }
  if (failed(builder.weights.store(builder.bundle)) ||
      failed(report(verifyProgram(program))))
    return failure();
  exporting.stop();

  if (options.emitPtx && failed(addCode(module, options, timing, builder, [&] {
        return runPasses(serializing);
      })))
    return failure();
  return std::move(builder.bundle);
}
