// The eligibility and the estimated time of an instance, from its own source.

#include "Selection/InstanceShape.h"

#include "Selection/Refusal.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::family;

// The constants of the estimate follow timings of hand-written matrix products
// on an H100. They serve to rank points, not to predict a time.

/// The rate at which all multiprocessors together fill their shared memory, as
/// a multiple of the memory bandwidth: what a 128x256 tile needs at peak rate.
static constexpr double fillSpeedup = 3.2;
/// Loads of rows that straddle cache lines take this much longer.
static constexpr double unalignedSlowdown = 1.7;
static constexpr uint64_t cacheLineBytes = 128;
/// Of two costs that overlap, the share of the lesser that still shows.
static constexpr double exposedShare = 0.03;
/// Each stage short of `enoughStages` costs `exposedShare` as well.
static constexpr int64_t enoughStages = 4;
static constexpr double launchUs = 1.5, clusterLaunchUs = 1.3;

FailureOr<InstanceShape> InstanceShape::read(InstanceOp instance) {
  auto kernel = SymbolTable::lookupNearestSymbolFrom<KernelOp>(
      instance, instance.getKernelAttr());
  NamedAttrList bindings(kernel.getDefaultsAttr());
  for (NamedAttribute binding : instance.getBindings())
    bindings.set(binding.getName(), binding.getValue());
  PartitioningAttr bound = kernel.getPartitioning().bind(
      bindings.getDictionary(instance.getContext()), {},
      [&] { return emitError(instance.getLoc()); });
  if (!bound)
    return failure();

  InstanceShape shape{instance, kernel, bound.resolve()};
  ArrayRef<Level> levels = shape.partitioning.levels();
  shape.step = shape.partitioning.boxAt(levels
                                            .take_while([](const Level &level) {
                                              return level.isWalk() ||
                                                     level.scope == Scope::Cube;
                                            })
                                            .size());
  kernel.walk([&](StageOp stage) {
    auto view = dyn_cast<BlockArgument>(stage.getView());
    if (!view || view.getOwner() != kernel.getBody())
      return;
    Attribute depth = stage.getDepth();
    if (auto name = dyn_cast<StringAttr>(depth))
      depth = bindings.get(name);
    auto count = dyn_cast_or_null<IntegerAttr>(depth);
    shape.rings.push_back({view.getArgNumber(), stage.getType().getAxes(),
                           count ? count.getValue().getSExtValue() : 1});
  });
  kernel.walk([&](PolicyOp policy) {
    shape.takesEpilogue |= policy.getPolicy() == epiloguePolicy;
  });
  return shape;
}

/// The size of an element of input `index`, counting a weight as the second.
static double getElementBytes(const Node &node, unsigned index) {
  if (node.op.isOnTensors())
    return getElementTypeOrSelf(node.op.getOperand(index))
               .getIntOrFloatBitWidth() /
           8.0;
  if (index == 1 && node.weight)
    return node.weight->bits / 8.0;
  return node.inputs.empty() ? 0 : node.inputs.front()->format.bits / 8.0;
}

bool family::hasAlignedRows(const Node &node, unsigned index, uint64_t bytes,
                            bool ifDynamic) {
  std::optional<uint64_t> width;
  if (node.op.isOnTensors()) {
    SmallVector<StringAttr> axes = node.op.getOperandAxes(index);
    if (axes.size() < 2)
      return true;
    width = node.getDim(axes.back());
  } else {
    width = node.getExtent("k", 1);
  }
  double element = getElementBytes(node, index);
  if (!width)
    return ifDynamic || element >= bytes;
  return std::fmod((*width % (8 * bytes)) * element, bytes) == 0;
}

bool family::needsEpilogue(NodeOp op) {
  if (op.getEpilogue().empty())
    return false;
  Block &body = op.getEpilogue().front();
  Value result = body.getTerminator()->getOperand(0);
  if (auto round = result.getDefiningOp<arith::TruncFOp>())
    result = round.getRoundingmodeAttr() ? result : round.getIn();
  return body.getNumArguments() > 1 || result != body.getArgument(0);
}

/// Whether a launch could bind the operands of `node` to the views of `kernel`.
static bool takesOperands(const InstanceShape &shape, const Node &node,
                          std::string *why) {
  NodeOp op = node.op;
  if (needsEpilogue(op) && !shape.takesEpilogue)
    return refuse(why, "its kernel has no policy \"{0}\"", epiloguePolicy);
  size_t inputs = op.getEpilogue().empty() ? op.getInputs().size() : 2;
  Block::BlockArgListType views = shape.kernel.getViews();
  if (views.size() != inputs + 1)
    return refuse(why, "its kernel takes {0} views, not {1}", views.size(),
                  inputs + 1);
  DenseMap<Type, Type> elementTypes;
  for (BlockArgument argument : views) {
    auto view = cast<ViewType>(argument.getType());
    unsigned index = argument == views.back() ? op.getInputs().size()
                                              : argument.getArgNumber();
    Type given = getElementTypeOrSelf(op.getOperand(index));
    Type wanted = view.getElementType();
    if (isa<ElementType>(wanted))
      wanted = elementTypes.try_emplace(wanted, given).first->second;
    if (given != wanted)
      return refuse(why, "operand {0} must hold {1}, but holds {2}", index,
                    wanted, given);
    for (StringAttr axis : op.getOperandAxes(index))
      if (!llvm::is_contained(view.getAxes(), axis))
        return refuse(why, "its kernel has no axis '{0}' for operand {1}",
                      axis.getValue(), index);
  }
  for (auto [axis, fixed] :
       llvm::zip(shape.partitioning.axes(), shape.partitioning.space()))
    if (ShapedType::isStatic(fixed) && node.extents.contains(axis) &&
        node.getDim(axis) != uint64_t(fixed))
      return refuse(why, "its kernel needs {0} = {1}", axis.getValue(), fixed);
  return true;
}

/// The extent of one step on the axis at `position` of the space.
static double getStepExtent(const InstanceShape &shape, unsigned position,
                            const Node &node, uint64_t rows) {
  if (ShapedType::isStatic(shape.step[position]))
    return shape.step[position];
  return std::max(1.0,
                  guessExtent(node, shape.partitioning.axes()[position], rows));
}

static double getStepElements(const InstanceShape &shape,
                              ArrayRef<StringAttr> axes, const Node &node,
                              uint64_t rows) {
  double elements = 1;
  for (StringAttr axis : axes)
    if (std::optional<unsigned> position = shape.partitioning.findAxis(axis))
      elements *= getStepExtent(shape, *position, node, rows);
  return elements;
}

bool InstanceShape::canRun(const Node &node, const Chip &chip,
                           std::string *why) const {
  if (node.op.isOnTensors() && !takesOperands(*this, node, why))
    return false;
  if (partitioning.clusterSize() > chip.maxClusterSize)
    return refuse(why, "it needs clusters of {0} cubes, but {1} allows {2}",
                  partitioning.clusterSize(), chip.name, chip.maxClusterSize);
  // Without fillers a ring has a single slot.
  double sharedBytes = 0;
  for (const Ring &ring : rings)
    sharedBytes += (partitioning.fillers() ? ring.depth : 1) *
                   getStepElements(*this, ring.axes, node, 1) *
                   getElementBytes(node, ring.view);
  if (sharedBytes > chip.sharedBytesPerCube)
    return refuse(why,
                  "its stages need {0:F0} bytes of shared memory, but {1} "
                  "allows {2}",
                  sharedBytes, chip.name, chip.sharedBytesPerCube);
  return true;
}

static double overlap(double a, double b) {
  return std::max(a, b) + exposedShare * std::min(a, b);
}

double InstanceShape::estimateUs(const Node &node, uint64_t rows,
                                 const Work &work,
                                 uint64_t multiprocessors) const {
  // Count the cubes, and the steps of each, padded to whole tiles and clusters.
  std::optional<unsigned> cubeLevel =
      partitioning.levelDistributed(Scope::Cube);
  double cubes = 1, steps = 1;
  for (auto [position, axis] : llvm::enumerate(partitioning.axes())) {
    double extent = std::max(1.0, guessExtent(node, axis, rows));
    double stepsOnAxis =
        std::ceil(extent / getStepExtent(*this, position, node, rows));
    double cubesOnAxis = 1;
    if (const Cut *cut = cubeLevel
                             ? partitioning.level(*cubeLevel).cutOf(position)
                             : nullptr) {
      cubesOnAxis = cut->kind == CountKind::All ? std::ceil(extent / cut->tile)
                                                : cut->count;
      cubes *= std::ceil(cubesOnAxis / cut->bundle) * cut->bundle;
    }
    steps *= std::ceil(stepsOnAxis / cubesOnAxis);
  }
  double waves = std::ceil(cubes / multiprocessors);

  double fillBytesPerUs = fillSpeedup * work.bytesPerUs / multiprocessors;
  double fillUs = 0;
  int64_t stages = enoughStages;
  for (const Ring &ring : rings) {
    double bytes = getStepElements(*this, ring.axes, node, rows) *
                   getElementBytes(node, ring.view);
    // The cubes of a cluster split the loading of a tile that they share.
    for (auto [position, axis] : llvm::enumerate(partitioning.axes()))
      if (!llvm::is_contained(ring.axes, axis))
        bytes /= partitioning.clusterSide(position);
    if (!hasAlignedRows(node, ring.view, cacheLineBytes, /*ifDynamic=*/true))
      bytes *= unalignedSlowdown;
    fillUs += bytes / fillBytesPerUs;
    stages = std::min(stages, ring.depth);
  }
  double stepFlops =
      work.flops ? 2 * getStepElements(*this, partitioning.axes(), node, rows)
                 : 0;
  double computeUs = stepFlops * multiprocessors / work.flopsPerUs;
  // In a single wave the cubes keep in step and share their loads in the cache.
  double stepUs =
      waves > 1 ? overlap(computeUs, fillUs) : std::max(computeUs, fillUs);
  stepUs *= 1 + exposedShare * (enoughStages - stages);

  double storeUs = 0;
  if (!kernel.getViews().empty() && !node.outputs.empty())
    storeUs =
        getStepElements(
            *this, cast<ViewType>(kernel.getViews().back().getType()).getAxes(),
            node, rows) *
        node.outputs.front()->format.bits / 8 / fillBytesPerUs;
  return launchUs + (partitioning.clusterSize() > 1 ? clusterLaunchUs : 0) +
         overlap(waves * (steps * stepUs + storeUs), work.getMemoryUs());
}
