// Parses the body of a PTX function: scopes, labels, instructions and operands.

#include "Support/PtxParser.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace mlir::family::ptx;

std::optional<Operand> Parser::find(StringRef name) {
  StringRef prefix = name.rtrim("0123456789");
  for (Scope &scope : reverse(scopes)) {
    if (auto found = scope.names.find(name); found != scope.names.end())
      return Operand{.kind = found->second.first,
                     .index = found->second.second,
                     .name = name};
    auto range = scope.ranges.find(prefix);
    uint64_t number = 0;
    if (range == scope.ranges.end() ||
        !to_integer(name.drop_front(prefix.size()), number, 10) ||
        number >= range->second.count)
      continue;
    auto index = static_cast<uint32_t>(function.registers.size());
    function.registers.push_back(range->second.type);
    scope.names[name] = {Operand::Register, index};
    return Operand{.kind = Operand::Register, .index = index, .name = name};
  }
  return std::nullopt;
}

void Parser::closeScope() {
  Scope scope = std::move(scopes.back());
  scopes.pop_back();
  for (auto [name, where, standIn] : scope.forwardUses) {
    auto found = scope.names.find(name);
    if (found != scope.names.end() && found->second.first == Operand::Label) {
      const Label &label = function.labels[found->second.second];
      if (!label.targets.empty())
        fail(where, "the list '" + name + "' must come before its use");
      function.labels[standIn].position = label.position;
    } else if (scopes.size() > 1) {
      scopes.back().forwardUses.emplace_back(name, where, standIn);
    } else {
      fail(where, "'" + name + "' is not declared");
    }
  }
}

/// Any number of `+ 4`, `- 4` and `+ -4`.
uint64_t Parser::parseOffset() {
  uint64_t offset = 0;
  while (token == "-" || takeIf("+")) {
    Position where = position;
    Operand number = takeNumber();
    if (number.kind != Operand::Integer)
      fail(where, "an offset must be an integer");
    offset += number.value;
  }
  return offset;
}

Operand Parser::parseName() {
  Position where = position;
  StringRef name = takeName("an operand");
  if (name == "_" || failure)
    return {};
  if (name == "WARP_SZ")
    return {.kind = Operand::Integer, .value = 32};
  std::optional<Operand> known = find(name);
  // A label of an outer scope may yet be hidden by one further down.
  if (known && (known->kind != Operand::Label ||
                !function.labels[known->index].targets.empty()))
    return *known;
  if (!known && name.starts_with("%")) {
    Operand special = {.kind = Operand::Special, .name = name};
    if (token == ".x" || token == ".y" || token == ".z")
      special.index = take().back() - 'x' + 1;
    return special;
  }
  auto standIn = static_cast<uint32_t>(function.labels.size());
  function.labels.emplace_back();
  scopes.back().forwardUses.emplace_back(name, where, standIn);
  return {.kind = Operand::Label, .index = standIn, .name = name};
}

Operand Parser::parseGroup(Operand::Kind kind, StringRef end, unsigned depth) {
  Operand group = {kind};
  if (kind == Operand::List && takeIf(end))
    return group;
  do {
    group.items.push_back(parseOperand(depth + 1));
    if (kind == Operand::Address && group.items.size() == 1)
      group.value = parseOffset();
  } while (takeIf(","));
  expect(end);
  return group;
}

Operand Parser::parseOperand(unsigned depth) {
  // The deepest that PTX has is `[map, {x, y}]`.
  if (depth < 2 && takeIf("{"))
    return parseGroup(Operand::Vector, "}", depth);
  if (depth < 2 && takeIf("("))
    return parseGroup(Operand::List, ")", depth);
  if (depth < 1 && takeIf("["))
    return parseGroup(Operand::Address, "]", depth);
  bool isNegated = takeIf("!");
  Operand operand = !isNegated && isAtNumber() ? takeNumber() : parseName();
  operand.isNegated = isNegated;
  if (operand.kind == Operand::Variable || operand.kind == Operand::Integer)
    operand.value += parseOffset();
  if (takeIf("|"))
    return {.kind = Operand::Pair, .items = {operand, parseName()}};
  return operand;
}

void Parser::parseLabel(StringRef name, Position where) {
  Label label = {static_cast<uint32_t>(function.instructions.size())};
  if (takeIf(".branchtargets")) {
    label.targets = parseGroup(Operand::Vector, ";", 1).items;
  } else if (token == ".callprototype" || token == ".calltargets") {
    skipPast(";");
  }
  declare(name, where, Operand::Label, function.labels.size());
  function.labels.push_back(std::move(label));
}

void Parser::parseStatement() {
  if (takeIf(".loc"))
    return parseSource();
  if (takeIf(".pragma"))
    return skipPast(";");
  if (takeIf(".reg")) {
    parseRegisters(true);
    return expect(";");
  }
  if (std::optional<Variable::Space> space = findSpace(token)) {
    take();
    parseVariables(*space, true);
    return expect(";");
  }

  Instruction instruction = {.position = position, .source = source};
  if (takeIf("@")) {
    bool isNegated = takeIf("!");
    instruction.guard.emplace(parseName()).isNegated = isNegated;
  }
  instruction.opcode = takeName("an instruction");
  if (!instruction.guard && takeIf(":"))
    return parseLabel(instruction.opcode, instruction.position);
  while (token.starts_with("."))
    instruction.modifiers.push_back(take().drop_front());
  if (!takeIf(";")) {
    do
      instruction.operands.push_back(parseOperand());
    while (takeIf(","));
    expect(";");
  }
  function.instructions.push_back(std::move(instruction));
}

/// After its opening brace.
void Parser::parseBlock() {
  if (scopes.size() > maxNesting + 1)
    return fail(position,
                "braces nest more than " + Twine(maxNesting) + " deep");
  scopes.emplace_back();
  while (!isAtEnd() && token != "}") {
    if (takeIf("{"))
      parseBlock();
    else if (!takeIf(";"))
      parseStatement();
  }
  expect("}");
  closeScope();
}
