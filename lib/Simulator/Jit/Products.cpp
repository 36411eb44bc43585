// Rewrites `wgmma`, and follows its results to their uses.
//
// The results are SSA values, which exist at once. So beside each value that
// may come from a `wgmma`, through phis and ties, the kernel carries a ticket
// that says which one, and it shows the ticket before any other use.

#include "Simulator/Jit/Emitter.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

#include <map>

using namespace llvm;
using namespace mlir::family::sim;
namespace sim = mlir::family::sim;

namespace {
/// Finds the scalar that a field of an aggregate holds.
class FieldFinder {
public:
  explicit FieldFinder(Emitter &emitter) : emitter(emitter) {}
  Value *find(Value *aggregate, unsigned index);

private:
  Emitter &emitter;
  DenseMap<std::pair<Value *, unsigned>, Value *> fields;
};
} // namespace

Value *FieldFinder::find(Value *aggregate, unsigned index) {
  while (auto *insert = dyn_cast<InsertValueInst>(aggregate)) {
    if (insert->getIndices()[0] == index)
      break;
    aggregate = insert->getAggregateOperand();
  }
  if (auto *insert = dyn_cast<InsertValueInst>(aggregate))
    return insert->getInsertedValueOperand();
  if (auto *constant = dyn_cast<Constant>(aggregate))
    return constant->getAggregateElement(index);
  if (Value *known = fields.lookup({aggregate, index}))
    return known;
  if (auto *phi = dyn_cast<PHINode>(aggregate)) {
    emitter.SetInsertPoint(phi);
    PHINode *field = emitter.CreatePHI(
        ExtractValueInst::getIndexedType(phi->getType(), index), 2);
    fields[{aggregate, index}] = field;
    for (auto [value, block] : zip(phi->incoming_values(), phi->blocks()))
      field->addIncoming(find(value, index), block);
    return field;
  }
  auto *definition = dyn_cast<Instruction>(aggregate);
  emitter.SetInsertPoint(definition
                             ? definition->getNextNode()
                             : &emitter.function.getEntryBlock().front());
  return fields[{aggregate, index}] =
             emitter.CreateExtractValue(aggregate, index);
}

void sim::splitAggregates(Emitter &emitter) {
  FieldFinder finder(emitter);
  for (auto *extract : emitter.collect<ExtractValueInst>()) {
    if (extract->getNumIndices() > 1 || extract->getType()->isAggregateType())
      continue;
    extract->replaceAllUsesWith(
        finder.find(extract->getAggregateOperand(), extract->getIndices()[0]));
    extract->eraseFromParent();
  }

  // Remove the aggregates that only feed each other, and unused fields.
  auto isPlumbing = [](Value *value) {
    return isa<InsertValueInst, ExtractValueInst, PHINode>(value);
  };
  std::vector<Instruction *> all = emitter.collect<Instruction>(), work;
  copy_if(all, std::back_inserter(work), std::not_fn(isPlumbing));
  DenseSet<Value *> live;
  while (!work.empty()) {
    Instruction *user = work.back();
    work.pop_back();
    for (Value *operand : user->operand_values())
      if (isPlumbing(operand) && live.insert(operand).second)
        work.push_back(cast<Instruction>(operand));
  }
  erase_if(all, [&](Value *value) {
    return !isPlumbing(value) || live.contains(value);
  });
  for (Instruction *dead : all)
    dead->dropAllReferences();
  for (Instruction *dead : all)
    dead->eraseFromParent();
}

namespace {
struct Product {
  /// Indexed by `ProductSlot`.
  SmallVector<Value *> slots;
  bool hasRegisters;
};

/// The `wgmma`s and ties of a kernel. Operands are read from the calls, since
/// rewriting one call changes those of the next.
class Products {
public:
  explicit Products(Emitter &emitter) : emitter(emitter) {}
  Error recognise(std::vector<CallInst *> &calls);
  void guardUses();
  void lower();

private:
  Expected<Product> parse(CallInst &call, ArrayRef<StringRef> words);
  std::pair<CallInst *, unsigned> findOrigin(Value *value) const;
  void findCarriers();
  void classify();
  Value *ticketOf(Value *value);

  Emitter &emitter;
  /// The number of accumulators of each `wgmma`.
  MapVector<CallInst *, unsigned> products;
  /// For each tie, the operand that each result is tied to.
  MapVector<CallInst *, SmallVector<unsigned>> ties;
  /// The values that may hold an accumulator. Those that always have the same
  /// ticket are in one class, counted from one.
  MapVector<Value *, unsigned> classes;
  DenseMap<unsigned, Value *> tickets;
};
} // namespace

static std::optional<Format> parseFormat(StringRef name) {
  return StringSwitch<std::optional<Format>>(name)
      .Case("f16", Format::F16)
      .Case("bf16", Format::BF16)
      .Case("tf32", Format::TF32)
      .Case("e4m3", Format::E4M3)
      .Case("e5m2", Format::E5M2)
      .Default(std::nullopt);
}

/// The operand that each result of inline PTX is tied to, if all are tied.
static std::optional<SmallVector<unsigned>> findTies(const CallInst &call) {
  auto constraints =
      cast<InlineAsm>(call.getCalledOperand())->ParseConstraints();
  auto isOutput = [](const auto &c) { return c.Type == InlineAsm::isOutput; };
  auto outputs = static_cast<unsigned>(count_if(constraints, isOutput));
  SmallVector<unsigned> operands;
  for (unsigned i = 0; i < outputs; ++i) {
    if (!constraints[i].hasMatchingInput())
      return std::nullopt;
    operands.push_back(constraints[i].MatchingInput - outputs);
  }
  return operands;
}

/// Reads `wgmma.mma_async... {d}, a, b, scale-d, scale-a, scale-b, transposes`.
/// A is a descriptor or four registers, and scale-d may be a predicate that
/// `setp` made of an operand.
Expected<Product> Products::parse(CallInst &call, ArrayRef<StringRef> words) {
  auto refuse = [&] {
    return emitter.refuse(
        call, "this form of wgmma is not in the simulator's "
              "table, which has f32 sums of two operands of one float format");
  };
  StringRef predicate;
  if (words.size() > 7 && words[0] == ".reg" && words[3] == "setp.ne.b32" &&
      words[6] == "0") {
    predicate = words[5];
    words = words.drop_front(7);
  }
  static const Regex opcode(
      "^wgmma.mma_async.sync.aligned.m64n([0-9]+)k([0-9]+).f32.(.*)[.](.*)$");
  SmallVector<StringRef> groups;
  unsigned columns = 0;
  if (!opcode.match(words[0], &groups) || !to_integer(groups[1], columns) ||
      columns == 0 || columns % 8 || columns > 256)
    return refuse();
  std::optional<Format> format = parseFormat(groups[3]);
  if (!format || groups[3] != groups[4] ||
      groups[2] != utostr(depthOf(*format)))
    return refuse();

  unsigned count = columns / 2;
  bool transposes = bytesOf(*format) == 2;
  if (words.size() <= count)
    return refuse();
  SmallVector<Value *> rest;
  for (StringRef word : words.drop_front(1 + count))
    rest.push_back(findPtxOperand(call, word == "p" ? predicate : word));
  Product product = {{}, rest.size() == (transposes ? 9 : 8)};
  auto tied = findTies(call);
  if ((!product.hasRegisters && rest.size() != (transposes ? 7 : 5)) ||
      is_contained(rest, nullptr) || !tied || tied->size() != count)
    return refuse();

  SmallVector<Value *> &slots = product.slots;
  slots.assign(ProductAccumulators, emitter.getInt32(0));
  slots[ProductColumns] = emitter.getInt32(columns);
  slots[ProductFormat] = emitter.getInt32(static_cast<uint32_t>(*format));
  slots[ProductHasRegisters] = emitter.getInt32(product.hasRegisters);
  ArrayRef<Value *> unread = rest;
  auto take = [&](ProductSlot first, unsigned length) {
    copy(unread.take_front(length), &slots[first]);
    unread = unread.drop_front(length);
  };
  if (product.hasRegisters)
    take(ProductRegistersA, 4);
  else
    take(ProductDescriptorA, 1);
  take(ProductDescriptorB, 4);
  take(product.hasRegisters ? ProductTransposesB : ProductTransposesA,
       unread.size());
  for (unsigned i = 0; i < count; ++i) {
    if (words[1 + i] != "$" + utostr(i) || (*tied)[i] != i ||
        !call.getArgOperand(i)->getType()->isFloatTy())
      return refuse();
    slots.push_back(call.getArgOperand(i));
  }
  return product;
}

Error Products::recognise(std::vector<CallInst *> &calls) {
  for (CallInst *call : calls) {
    auto words = splitPtx(*call);
    if (!words)
      continue;
    if (words->empty()) {
      if (auto tied = findTies(*call))
        ties[call] = *tied;
    } else if (any_of(*words, [](StringRef word) {
                 return word.starts_with("wgmma.mma_async");
               })) {
      if (!emitter.chip.hasWgmma)
        return emitter.refuse(*call,
                              "this wgmma needs sm_90a, but the chip is " +
                                  emitter.chip.name);
      Expected<Product> product = parse(*call, *words);
      if (!product)
        return product.takeError();
      products[call] = product->slots.size() - ProductAccumulators;
    }
  }
  erase_if(calls, [&](CallInst *call) {
    return products.contains(call) || ties.contains(call);
  });
  return Error::success();
}

/// The call that a value is a result of, and which result.
std::pair<CallInst *, unsigned> Products::findOrigin(Value *value) const {
  if (auto *extract = dyn_cast<ExtractValueInst>(value))
    return {cast<CallInst>(extract->getAggregateOperand()),
            extract->getIndices()[0]};
  return {cast<CallInst>(value), 0};
}

void Products::findCarriers() {
  // The results of each tie, by the operand that they are tied to.
  DenseMap<const Use *, Value *> tiedResults;
  for (auto &[tie, operands] : ties) {
    if (operands.size() == 1)
      tiedResults[&tie->getArgOperandUse(operands[0])] = tie;
    for (User *user : tie->users())
      if (isa<ExtractValueInst>(user))
        tiedResults[&tie->getArgOperandUse(operands[findOrigin(user).second])] =
            user;
  }
  for (auto [product, count] : products)
    for (User *user : product->users())
      if (isa<ExtractValueInst>(user))
        classes[user] = 1;
  for (size_t i = 0; i < classes.size(); ++i) {
    for (Use &use : classes.begin()[static_cast<ptrdiff_t>(i)].first->uses()) {
      if (isa<PHINode>(use.getUser()))
        classes[use.getUser()] = 1;
      else if (Value *result = tiedResults.lookup(&use))
        classes[result] = 1;
    }
  }
}

/// Starts from one class, and splits it until each holds only values that are
/// made in the same place from the same classes.
void Products::classify() {
  for (size_t count = 0, previous = 1; count != previous;) {
    std::map<std::pair<void *, std::vector<unsigned>>, unsigned> numbers;
    std::vector<unsigned> refined;
    for (auto [value, number] : classes) {
      void *place = nullptr;
      std::vector<unsigned> inputs = {number};
      if (auto *phi = dyn_cast<PHINode>(value)) {
        place = phi->getParent();
        for (BasicBlock *block : predecessors(phi->getParent()))
          inputs.push_back(
              classes.lookup(phi->getIncomingValueForBlock(block)));
      } else {
        auto [call, index] = findOrigin(value);
        place = call;
        if (auto *tie = ties.find(call); tie != ties.end())
          inputs.push_back(
              classes.lookup(call->getArgOperand(tie->second[index])));
      }
      refined.push_back(
          numbers.try_emplace({place, std::move(inputs)}, numbers.size() + 1)
              .first->second);
    }
    for (auto [entry, number] : zip(classes, refined))
      entry.second = number;
    previous = std::exchange(count, numbers.size());
  }
}

Value *Products::ticketOf(Value *value) {
  unsigned number = classes.lookup(value);
  if (!number)
    return emitter.getInt32(0);
  if (Value *known = tickets.lookup(number))
    return known;
  if (auto *phi = dyn_cast<PHINode>(value)) {
    emitter.SetInsertPoint(phi);
    PHINode *ticket = emitter.CreatePHI(emitter.getInt32Ty(), 2);
    tickets[number] = ticket;
    for (auto [input, block] : zip(phi->incoming_values(), phi->blocks()))
      ticket->addIncoming(ticketOf(input), block);
    return ticket;
  }
  auto [call, index] = findOrigin(value);
  Value *input = nullptr;
  if (auto *tie = ties.find(call); tie != ties.end()) {
    input = ticketOf(call->getArgOperand(tie->second[index]));
    // In a loop, that may have come round to this tie.
    if (Value *known = tickets.lookup(number))
      return known;
  }
  emitter.SetInsertPoint(call->getNextNode());
  if (input)
    emitter.execute(emitter.createSite(*call, "tie", settleTicket), {input});
  else
    emitter.execute(emitter.createSite(*call, "wgmma", takeTicket));
  return tickets[number] = emitter.loadSlot(0, emitter.getInt32Ty());
}

void Products::guardUses() {
  findCarriers();
  classify();
  DenseSet<std::pair<BasicBlock *, unsigned>> checked;
  for (Instruction *user : emitter.collect<Instruction>()) {
    auto *call = dyn_cast<CallInst>(user);
    if (isa<PHINode>(user) || ties.contains(call))
      continue;
    // A `wgmma` may add to accumulators that are still in flight.
    for (Value *operand :
         drop_begin(user->operand_values(), products.lookup(call))) {
      unsigned number = classes.lookup(operand);
      if (!number || !checked.insert({user->getParent(), number}).second)
        continue;
      Value *ticket = ticketOf(operand);
      emitter.SetInsertPoint(user);
      emitter.execute(emitter.createSite(*user, "use", checkTicket), {ticket});
    }
  }
  for (auto [call, count] : products) {
    Value *ticket = ticketOf(call->getArgOperand(0));
    emitter.SetInsertPoint(call);
    bool hasRegisters = cantFail(parse(*call, *splitPtx(*call))).hasRegisters;
    emitter.execute(emitter.createSite(*call, "wgmma", checkFence),
                    {ticket, emitter.getInt1(hasRegisters)});
  }
}

void Products::lower() {
  for (auto &[tie, operands] : ties) {
    emitter.SetInsertPoint(tie);
    emitter.replaceCall(*tie, [&](unsigned index, Type *) {
      return tie->getArgOperand(operands[index]);
    });
  }
  // What the block's previous `wgmma` left in the slots need not be stored.
  BasicBlock *block = nullptr;
  SmallVector<Value *> held;
  SmallVector<Instruction *> loads;
  for (auto [call, count] : products) {
    Product product = cantFail(parse(*call, *splitPtx(*call)));
    if (std::exchange(block, call->getParent()) != call->getParent())
      held.assign(maxSlots, nullptr);
    emitter.SetInsertPoint(call);
    for (auto [index, value] : enumerate(product.slots))
      if (held[index] != value && !isa<UndefValue>(value))
        emitter.storeSlot(index, value);
    emitter.program.usesOperations = true;
    emitter.execute(emitter.createSite(*call, "wgmma", multiplyInWarpGroup));
    held.assign(maxSlots, nullptr);
    emitter.replaceCall(*call, [&](unsigned index, Type *type) {
      Value *load = emitter.loadSlot(ProductAccumulators + index, type);
      loads.push_back(cast<Instruction>(load));
      return held[ProductAccumulators + index] = load;
    });
  }
  for (Instruction *load : loads) {
    if (!load->use_empty())
      continue;
    auto *address = cast<Instruction>(load->getOperand(0));
    load->eraseFromParent();
    address->eraseFromParent();
  }
}

Error sim::lowerProducts(Emitter &emitter, std::vector<CallInst *> &calls) {
  Products products(emitter);
  if (Error error = products.recognise(calls))
    return error;
  products.guardUses();
  products.lower();
  return Error::success();
}
