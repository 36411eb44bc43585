// Binds a kernel's parameters, and gives it a function that launches it.

#include "Tune/Configure.h"

#include "Bench/Data.h"
#include "Dialect/Family/IR/KernelVerifiers.h"
#include "Tune/Slices.h"
#include "family/Dialect/Family/IR/BenchAttrs.h"
#include "family/Support/Chip.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::family;
using namespace mlir::family::tune;
using bench::ArgSpec;

static constexpr StringLiteral argsAttribute = "family.args";
/// A kernel counts planes where a space counts threads. A parameter of this
/// name gets the planes of the block.
static constexpr StringLiteral planesParameter = "block_planes";

uint64_t tune::countThreads(const Configuration &configuration) {
  std::array<uint32_t, 3> block = getBlock(configuration);
  return uint64_t{block[0]} * block[1] * block[2];
}

void tune::checkDimensions(const Space &space, KernelOp kernel) {
  OpenNames names = collectOpenNames(kernel);
  Builder builder(kernel.getContext());
  if (names.parameters.contains(builder.getStringAttr(planesParameter)))
    for (StringRef name : {"block_x", "block_y", "block_z"})
      names.parameters.insert(builder.getStringAttr(name));
  for (const auto &[name, dimension] : space.dimensions)
    if (StringAttr key = builder.getStringAttr(name);
        !names.parameters.contains(key) && !names.elements.contains(key))
      emitWarning(dimension.loc)
          << "@" << kernel.getSymName() << " has no parameter '" << name
          << "', so this dimension changes nothing";
}

LogicalResult tune::bind(KernelOp kernel, const Configuration &configuration) {
  Builder builder(kernel.getContext());
  OpenNames names = collectOpenNames(kernel);
  NamedAttrList settings;
  if (uint64_t threads = countThreads(configuration);
      threads != 1 &&
      names.parameters.contains(builder.getStringAttr(planesParameter))) {
    if (threads % Chip::planeSize)
      return emitError(kernel.getLoc())
             << "a block of " << threads << " threads is not whole planes";
    settings.set(planesParameter,
                 builder.getI64IntegerAttr(int64_t(threads) / Chip::planeSize));
  }
  for (const auto &[name, setting] : configuration) {
    StringAttr key = builder.getStringAttr(name);
    if (names.parameters.contains(key)) {
      if (!setting.number)
        return emitError(kernel.getLoc())
               << "parameter '" << name << "' needs an integer, not '"
               << setting.text << "'";
      settings.set(key, builder.getI64IntegerAttr(*setting.number));
    } else if (names.elements.contains(key)) {
      Type type = setting.text.size() < 32
                      ? parseType(setting.text, kernel.getContext())
                      : nullptr;
      if (!type)
        return emitError(kernel.getLoc())
               << "'" << setting.text << "' is not a type";
      settings.set(key, TypeAttr::get(type));
    }
  }
  auto withSettings = [&](DictionaryAttr bindings) {
    NamedAttrList list(bindings);
    for (NamedAttribute setting : settings)
      list.set(setting.getName(), setting.getValue());
    return list.getDictionary(kernel.getContext());
  };
  kernel.setDefaultsAttr(withSettings(kernel.getDefaultsAttr()));
  for (auto instance :
       cast<ModuleOp>(kernel->getParentOp()).getOps<InstanceOp>())
    if (instance.getKernel() == kernel.getSymName())
      instance.setBindingsAttr(withSettings(instance.getBindings()));
  return success();
}

FailureOr<std::vector<ArgSpec>> tune::readArgs(KernelOp kernel) {
  using Kind = ArgSpec::Kind;
  auto list = kernel->getAttrOfType<ArrayAttr>(argsAttribute);
  if (!list)
    return LogicalResult(emitError(kernel.getLoc())
                         << "to be tuned, the kernel needs a function that "
                            "launches it, [[bench.args]], or a list under "
                         << argsAttribute);
  std::vector<ArgSpec> args;
  for (Attribute element : list) {
    auto arg =
        llvm::TypeSwitch<Attribute, std::optional<ArgSpec>>(element)
            .Case([](InF32Attr a) { return ArgSpec{Kind::InF32, a.getLen()}; })
            .Case([](InU32Attr a) {
              return ArgSpec{Kind::InU32, a.getLen(), a.getModulo()};
            })
            .Case(
                [](OutF32Attr a) { return ArgSpec{Kind::OutF32, a.getLen()}; })
            .Case(
                [](OutU32Attr a) { return ArgSpec{Kind::OutU32, a.getLen()}; })
            .Case([](LenOfAttr a) { return ArgSpec{Kind::LenOf, a.getOf()}; })
            .Case([](U32Attr a) { return ArgSpec{Kind::U32, a.getValue()}; })
            .Case([](U64Attr a) { return ArgSpec{Kind::U64, a.getValue()}; })
            .Default([](Attribute) { return std::nullopt; });
    if (!arg)
      return LogicalResult(emitError(kernel.getLoc())
                           << argsAttribute << " holds " << element
                           << ", which is not an argument");
    args.push_back(*arg);
  }
  return args;
}

void tune::addLauncher(KernelOp kernel, ArrayRef<ArgSpec> args,
                       bench::Workload &workload) {
  Location loc = kernel.getLoc();
  OpBuilder builder = OpBuilder::atBlockEnd(kernel->getBlock());
  SmallVector<Type> inputs, outputs;
  for (const ArgSpec &arg : args) {
    if (arg.kind == ArgSpec::Kind::LenOf)
      continue;
    bench::InputSpec spec = bench::describeInput(arg);
    (arg.isOutput() ? outputs : inputs)
        .push_back(RankedTensorType::get(
            spec.shape, parseType(spec.type.name(), kernel.getContext())));
    if (!arg.isOutput())
      workload.inputs.push_back(spec);
  }
  auto function = func::FuncOp::create(
      builder, loc, entryName, builder.getFunctionType(inputs, outputs));
  builder.setInsertionPointToStart(function.addEntryBlock());
  SmallVector<Value> zeros;
  for (Type type : outputs) {
    Type element = getElementTypeOrSelf(type);
    Value zero =
        arith::ConstantOp::create(builder, loc, builder.getZeroAttr(element));
    Value empty = tensor::EmptyOp::create(
        builder, loc, cast<ShapedType>(type).getShape(), element);
    zeros.push_back(
        linalg::FillOp::create(builder, loc, zero, empty).getResult(0));
  }
  Attribute variant = VariantAttr::get(kernel.getContext(),
                                       SymbolRefAttr::get(kernel), nullptr, 0);
  auto launch =
      LaunchOp::create(builder, loc, outputs, builder.getArrayAttr(variant),
                       function.getArguments(), zeros, /*axes=*/nullptr,
                       builder.getArrayAttr({}), /*bodiesCount=*/0);
  func::ReturnOp::create(builder, loc, launch.getResults());
}

InstanceOp tune::findLaunchedInstance(KernelOp kernel) {
  Operation *module = kernel->getParentOp();
  for (auto instance : cast<ModuleOp>(module).getOps<InstanceOp>())
    if (instance.getKernel() == kernel.getSymName() &&
        !SymbolTable::symbolKnownUseEmpty(instance, module))
      return instance;
  return nullptr;
}
