// Basic blocks, branches, calls and returns.

#include "Simulator/Jit/Lifter.h"

using namespace llvm;
using namespace mlir::family;
using namespace mlir::family::sim;
using ptx::Operand;

BasicBlock *Lifter::createBlock() {
  return BasicBlock::Create(getContext(), "", &host);
}

/// The positions that a `bra` or a `brx` names.
static SmallVector<uint32_t, 1> findTargets(const ptx::Function &function,
                                            const ptx::Instruction &branch) {
  SmallVector<uint32_t, 1> positions;
  if (branch.operands.empty() || branch.operands.back().kind != Operand::Label)
    return positions;
  const ptx::Label &label = function.labels[branch.operands.back().index];
  if (branch.opcode == "bra")
    positions.push_back(label.position);
  for (const Operand &target : label.targets)
    if (branch.opcode == "brx" && target.kind == Operand::Label)
      positions.push_back(function.labels[target.index].position);
  return positions;
}

static bool endsBlock(const ptx::Instruction &instruction) {
  return is_contained({"bra", "brx", "ret", "exit", "trap"},
                      instruction.opcode);
}

void Lifter::findBlocks() {
  ArrayRef<ptx::Instruction> instructions = function.instructions;
  blocks[0];
  blocks[instructions.size()];
  for (auto [at, each] : enumerate(instructions)) {
    if (endsBlock(each))
      blocks[at + 1];
    for (uint32_t target : findTargets(function, each))
      blocks[target];
  }
  Block *previous = nullptr;
  for (auto &[start, each] : blocks) {
    each.host = createBlock();
    if (previous) {
      const ptx::Instruction &last = instructions[start - 1];
      append_range(previous->successors, findTargets(function, last));
      if (!endsBlock(last) || last.guard)
        previous->successors.push_back(start);
    }
    previous = &each;
  }
  numberBlocks();
}

void Lifter::numberBlocks() {
  std::vector<Block *> postOrder;
  std::vector<std::pair<Block *, size_t>> path = {{&blocks[0], 0}};
  blocks[0].number = 0;
  while (!path.empty()) {
    auto &[top, visited] = path.back();
    if (visited == top->successors.size()) {
      postOrder.push_back(top);
      path.pop_back();
    } else if (Block &next = blocks[top->successors[visited++]]; !next.number) {
      next.number = 0;
      path.emplace_back(&next, 0);
    }
  }
  uint32_t count = program.blocks.size();
  for (Block *each : reverse(postOrder))
    each->number = count++;
  for (Block *each : reverse(postOrder))
    for (Program::Block &added = program.blocks.emplace_back();
         uint32_t start : each->successors)
      added.successors.push_back(blocks[start].number.value_or(0));
}

BasicBlock *Lifter::edgeTo(uint32_t target) {
  const Block &to = blocks[target];
  if (!block || !block->number || to.number > block->number)
    return to.host;
  InsertPointGuard restore(*this);
  BasicBlock *edge = createBlock();
  SetInsertPoint(edge);
  Value *count = offsetBy(argument(Unit), offsetof(UnitRegisters, iterations));
  Value *taken = CreateLoad(getInt64Ty(), count);
  CreateStore(CreateAdd(taken, getInt64(1)), count);
  faultIf(CreateICmpUGE(taken, getInt64(plan.file.loopLimit)), exceedLoopLimit);
  CreateBr(to.host);
  return edge;
}

void Lifter::enterBlock(uint32_t start) {
  auto found = blocks.find(start);
  if (found == blocks.end())
    return;
  // The code after a branch or a return has a block that nothing may reach.
  bool isReached = !block || is_contained(block->successors, start);
  if (isReached)
    CreateBr(edgeTo(start));
  else
    CreateUnreachable();
  block = &found->second;
  SetInsertPoint(block->host);
  latest.clear();
}

void Lifter::liftBranch() {
  take("uni");
  if (operand(0).kind != Operand::Label || operandCount() > 1)
    return fail("takes a label");
  BasicBlock *target = edgeTo(function.labels[operand(0).index].position);
  BasicBlock *after = createBlock();
  if (guard)
    CreateCondBr(guard, target, after);
  else
    CreateBr(target);
  SetInsertPoint(after);
}

void Lifter::liftBranchTable() {
  expect({"idx"});
  take("uni");
  SmallVector<uint32_t, 1> targets = findTargets(function, *instruction);
  if (operand(1).kind != Operand::Label || targets.empty() ||
      targets.size() != function.labels[operand(1).index].targets.size())
    return fail("takes a list of labels");
  BasicBlock *outside = createBlock();
  SwitchInst *table = CreateSwitch(read(0U), outside);
  for (auto [number, target] : enumerate(targets))
    table->addCase(getInt32(number), edgeTo(target));
  SetInsertPoint(outside);
  execute(createSite("", reachUnreachable));
}

bool Lifter::spinsOn(const Operand &predicate) const {
  constexpr unsigned maxBranches = 4;
  uint32_t at = position + 1;
  for (unsigned step = 0; step < maxBranches && at != position; ++step) {
    if (at == function.instructions.size())
      return false;
    const ptx::Instruction &next = function.instructions[at];
    SmallVector<uint32_t, 1> targets = findTargets(function, next);
    if (next.opcode != "bra" || targets.empty() ||
        (next.guard && (next.guard->kind != predicate.kind ||
                        next.guard->index != predicate.index)))
      return false;
    at = !next.guard || next.guard->isNegated ? targets[0] : at + 1;
  }
  return at == position;
}

/// Copies a value into a function's argument, or one of its results out.
void Lifter::pass(const Operand &value, uint32_t array, bool isOutward) {
  uint32_t bytes = program.localArrays[array].bytes;
  if (value.kind == Operand::Variable) {
    KernelPlan::Place place = plan.places.lookup(value.index);
    if (place.space != Space::Local ||
        program.localArrays[place.where].bytes != bytes)
      return fail("takes a '.param' of " + Twine(bytes) + " bytes for '" +
                  value.name + "'");
    Value *own = localArray(place.where), *other = localArray(array);
    callHost(
        memmove, getPtrTy(),
        {isOutward ? own : other, isOutward ? other : own, getInt64(bytes)});
    return;
  }
  unsigned bits =
      value.kind == Operand::Register ? bitsOf(value.index) : 8 * bytes;
  if (divideCeil(bits, 8) != bytes || !isPowerOf2_32(bits) || bits > 128)
    return fail("passes " + Twine(bits) + " bits for " + Twine(bytes) +
                " bytes");
  if (isOutward)
    write(value,
          CreateAlignedLoad(getIntNTy(bits), localArray(array), Align(1)));
  else
    CreateAlignedStore(read(value, bits), localArray(array), Align(1));
}

void Lifter::bindParameters() {
  if (function.isEntry)
    return;
  for (auto [parameter, array] :
       zip(function.parameters, plan.signatures[index].parameters))
    if (parameter.kind == Operand::Register)
      pass(parameter, array, true);
}

void Lifter::leave(bool exits) {
  if (!function.isEntry && !exits)
    for (auto [result, array] :
         zip(function.results, plan.signatures[index].results))
      if (result.kind == Operand::Register)
        pass(result, array, false);
  CreateRet(getInt8(exits));
  SetInsertPoint(createBlock());
}

void Lifter::liftReturn() {
  take("uni");
  leave(opcode() == "exit");
}

void Lifter::callDriver(const ptx::Function &callee, ArrayRef<Operand> results,
                        ArrayRef<Operand> arguments) {
  bool prints = callee.name == "vprintf";
  if (!prints && callee.name != "__assertfail")
    return fail("names '" + callee.name + "', which nothing defines");
  if (arguments.size() != (prints ? 2 : 5) || results.size() > prints)
    return fail("does not match the driver's '" + callee.name + "'");
  auto findArray = [&](const Operand &value, uint32_t bytes) -> Value * {
    KernelPlan::Place place = plan.places.lookup(value.index);
    if (value.kind != Operand::Variable || place.space != Space::Local ||
        program.localArrays[place.where].bytes < bytes)
      return nullptr;
    return localArray(place.where);
  };
  static constexpr unsigned widths[] = {64, 64, 32};
  SmallVector<Value *> values;
  for (auto [value, bits] : zip(arguments, widths)) {
    Value *array = findArray(value, bits / 8);
    values.push_back(array ? CreateAlignedLoad(getIntNTy(bits), array, Align(1))
                           : read(value, bits));
  }
  execute(prints ? createSite("printf", printFormatted)
                 : createSite("assertion", failAssertion),
          values);
  for (const Operand &result : results) {
    if (Value *array = findArray(result, 4))
      CreateAlignedStore(loadSlot(0), array, Align(1));
    else
      write(result, loadSlot(0));
  }
}

void Lifter::liftCall() {
  take("uni");
  unsigned next = 0;
  auto takeList = [&]() -> ArrayRef<Operand> {
    if (next < operandCount() && operand(next).kind == Operand::List)
      return operand(next++).items;
    return {};
  };
  ArrayRef<Operand> results = takeList();
  const Operand &name = operand(next++);
  if (name.kind != Operand::Function)
    return fail("through a pointer is not simulated");
  ArrayRef<Operand> arguments = takeList();
  if (next != operandCount())
    return fail("takes its arguments in parentheses");
  const ptx::Function &callee = ptx.functions[name.index];
  if (!callee.isDefined)
    return callDriver(callee, results, arguments);

  const KernelPlan::Signature &signature = plan.signatures[name.index];
  if (arguments.size() != signature.parameters.size() ||
      results.size() != signature.results.size())
    return fail("does not match the definition of '" + callee.name + "'");
  for (auto [value, array] : zip(arguments, signature.parameters))
    pass(value, array, false);
  Value *exits =
      CreateCall(plan.functions[name.index],
                 SmallVector<Value *>(make_pointer_range(host.args())));
  BasicBlock *exiting = createBlock(), *after = createBlock();
  CreateCondBr(CreateIsNotNull(exits), exiting, after);
  ReturnInst::Create(getContext(), exits, exiting);
  SetInsertPoint(after);
  for (auto [value, array] : zip(results, signature.results))
    pass(value, array, true);
}

ArrayRef<Opcode> sim::controlOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"bra", [](Lifter &l) { l.liftBranch(); }},
      {"brx", [](Lifter &l) { l.liftBranchTable(); }},
      {"call", [](Lifter &l) { l.liftCall(); }},
      {"ret", [](Lifter &l) { l.liftReturn(); }},
      {"exit", [](Lifter &l) { l.liftReturn(); }},
      {"trap", [](Lifter &l) { l.execute(l.createSite("trap", trap)); }},
      {"brkpt", [](Lifter &l) { l.execute(l.createSite("trap", trap)); }},
      {"nanosleep", [](Lifter &l) { l.read(0, l.takeType("u32")); }},
  };
  return opcodes;
}
