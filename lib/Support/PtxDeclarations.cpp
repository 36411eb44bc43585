// Parses PTX's directives: the file's header, variables, and functions up to
// their bodies.

#include "Support/PtxParser.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace mlir::family;
using namespace mlir::family::ptx;

std::optional<Variable::Space> ptx::findSpace(StringRef directive) {
  return StringSwitch<std::optional<Variable::Space>>(directive)
      .Case(".global", Variable::Global)
      .Case(".const", Variable::Constant)
      .Case(".shared", Variable::Shared)
      .Case(".local", Variable::Local)
      .Case(".param", Variable::Parameter)
      .Default(std::nullopt);
}

Parser::Parser(StringRef text, StringRef name) : Lexer(text), scopes(1) {
  module.name = name;
}

void Parser::declare(StringRef name, Position where, Operand::Kind kind,
                     size_t index) {
  if (!scopes.back().names.try_emplace(name, kind, index).second)
    fail(where, "'" + name + "' is declared twice");
}

void Parser::skipPast(StringRef end) {
  while (!isAtEnd() && token != end)
    take();
  expect(end);
}

const Type &Parser::parseType() {
  const Type *type =
      token.starts_with(".") ? findType(token.substr(1)) : nullptr;
  if (!type)
    failExpecting("a type");
  take();
  return type ? *type : *findType("b8");
}

Operand Parser::parseRegisters(bool isList) {
  const Type &type = parseType();
  Operand last;
  do {
    Position where = position;
    StringRef name = takeName("a register's name");
    if (isList && takeIf("<")) {
      scopes.back().ranges[name] = {&type, takeCount("a count")};
      expect(">");
      continue;
    }
    last = {.kind = Operand::Register,
            .index = static_cast<uint32_t>(function.registers.size())};
    declare(name, where, last.kind, last.index);
    function.registers.push_back(&type);
  } while (isList && takeIf(","));
  return last;
}

/// Nested braces must be full, but for the last.
void Parser::parseInitialiser(Variable &variable, unsigned depth) {
  if (depth == maxNesting)
    return fail(position, "braces nest more than " + Twine(depth) + " deep");
  if (takeIf("{")) {
    do
      parseInitialiser(variable, depth + 1);
    while (takeIf(","));
    return expect("}");
  }
  uint64_t bits = 0;
  if (isAtNumber()) {
    bits = takeNumber().bitsAs(*variable.type);
  } else {
    Position where = position;
    bool isWrapped = takeIf("generic") && takeIf("(");
    std::optional<Operand> other = find(takeName("a value"));
    if (!other || other->kind != Operand::Variable ||
        variable.type->bits != 64 ||
        module.variables[other->index].space > Variable::Constant)
      return fail(where, "an initial value must be a number, or the 64-bit "
                         "address of an earlier global variable");
    if (isWrapped)
      expect(")");
    variable.relocations.push_back({variable.initial.size(), other->index});
    bits = parseOffset();
  }
  for (unsigned shift = 0; shift < variable.type->bits; shift += 8)
    variable.initial += static_cast<char>(shift < 64 ? bits >> shift : 0);
}

/// A name, its extents and its initial value.
void Parser::parseDeclarator(Variable &variable, uint64_t elementBytes) {
  variable.position = position;
  variable.name = takeName("a variable's name");
  variable.bytes = elementBytes;
  while (takeIf("[")) {
    variable.isArray = true;
    variable.bytes = SaturatingMultiply(
        variable.bytes, token == "]" ? 0 : takeCount("an extent"));
    expect("]");
  }
  if (variable.space <= Variable::Constant && takeIf("="))
    parseInitialiser(variable, 0);
  if (variable.bytes == 0)
    variable.bytes = variable.initial.size();
  if (variable.initial.size() > variable.bytes)
    fail(variable.position,
         "'" + variable.name + "' has more initial values than elements");
  if (variable.bytes > maxVariableBytes)
    fail(variable.position, "'" + variable.name + "' has more than " +
                                Twine(maxVariableBytes) + " bytes");
}

Operand Parser::parseVariables(Variable::Space space, bool isList,
                               bool isExternal) {
  Variable common = {.space = space, .isExternal = isExternal};
  uint64_t lanes = 1;
  // After `.ptr`, a space and an alignment describe what is pointed to.
  bool isPointer = false;
  while (token.starts_with(".")) {
    if (takeIf(".align")) {
      Position where = position;
      uint64_t alignment = takeCount("an alignment");
      if (!isPowerOf2_64(alignment))
        fail(where, "an alignment must be a power of two");
      else if (!isPointer)
        common.alignment = alignment;
    } else if (takeIf(".attribute")) {
      skipPast(")");
    } else if (token == ".ptr" || (isPointer && findSpace(token))) {
      isPointer = !take().empty();
    } else if (token == ".v2" || token == ".v4") {
      lanes = take().back() - '0';
    } else {
      common.type = &parseType();
    }
  }
  if (!common.type || common.type->kind == Type::Predicate) {
    failExpecting("a variable's type");
    return {};
  }
  uint64_t elementBytes = lanes * common.type->bits / 8;
  common.alignment = std::max(common.alignment, elementBytes);
  Operand last = {Operand::Variable};
  do {
    Variable variable = common;
    parseDeclarator(variable, elementBytes);
    last.index = module.variables.size();
    declare(variable.name, variable.position, last.kind, last.index);
    module.variables.push_back(std::move(variable));
  } while (isList && takeIf(","));
  return last;
}

std::vector<Operand> Parser::parseParameters() {
  std::vector<Operand> parameters;
  if (!takeIf("(") || takeIf(")"))
    return parameters;
  do {
    if (!function.isEntry && takeIf(".reg")) {
      parameters.push_back(parseRegisters(false));
    } else {
      expect(".param");
      parameters.push_back(parseVariables(Variable::Parameter, false));
    }
  } while (takeIf(","));
  expect(")");
  return parameters;
}

/// What follows a function's name, up to its body.
void Parser::parseHeader() {
  function.parameters = parseParameters();
  while (token.starts_with(".")) {
    auto *size = StringSwitch<std::optional<Function::Dimensions> *>(token)
                     .Case(".maxntid", &function.largestBlock)
                     .Case(".reqntid", &function.block)
                     .Case(".reqnctapercluster", &function.cluster)
                     .Default(nullptr);
    StringRef directive = take();
    if (size) {
      for (uint64_t &extent : size->emplace(Function::Dimensions{1, 1, 1})) {
        extent = takeCount("an extent", UINT16_MAX);
        if (!takeIf(","))
          break;
      }
    } else if (directive == ".minnctapersm") {
      function.minBlocks = takeCount("a count");
    } else if (directive == ".maxnreg") {
      function.maxRegisters = takeCount("a count");
    } else if (directive == ".pragma") {
      skipPast(";");
    } else if (isAtNumber()) {
      // The other directives are hints to the assembler.
      take();
    }
  }
}

void Parser::parseFunction(bool isEntry) {
  function = {.isEntry = isEntry};
  source = 0;
  scopes.emplace_back();
  if (!isEntry)
    function.results = parseParameters();
  function.position = position;
  function.name = takeName("a function's name");
  auto [kind, index] = scopes.front()
                           .names
                           .try_emplace(function.name, Operand::Function,
                                        module.functions.size())
                           .first->second;
  if (kind == Operand::Function && index == module.functions.size())
    module.functions.emplace_back();
  parseHeader();
  function.isDefined = !takeIf(";");
  if (kind != Operand::Function ||
      (function.isDefined && module.functions[index].isDefined))
    fail(function.position, "'" + function.name + "' is defined twice");
  if (function.isDefined) {
    expect("{");
    parseBlock();
  }
  closeScope();
  if (!failure && !module.functions[index].isDefined)
    module.functions[index] = std::move(function);
}

/// After `.loc`.
void Parser::parseSource() {
  auto takePlace = [&] {
    std::array<uint32_t, 3> place;
    for (uint32_t &number : place)
      number = takeCount("a number");
    return place;
  };
  auto add = [&](std::array<uint32_t, 3> place, uint32_t caller) {
    sourcesByPlace[place] = module.sources.size();
    module.sources.push_back({place[0], place[1], place[2], caller});
    return static_cast<uint32_t>(module.sources.size() - 1);
  };
  std::array<uint32_t, 3> place = takePlace();
  uint32_t caller = 0;
  while (takeIf(",")) {
    if (takeIf("function_name")) {
      take();
      parseOffset();
      continue;
    }
    expect("inlined_at");
    std::array<uint32_t, 3> outer = takePlace();
    auto known = sourcesByPlace.find(outer);
    caller = known == sourcesByPlace.end() ? add(outer, 0) : known->second;
  }
  source = add(place, caller);
}

void Parser::parseTopLevel() {
  bool isExternal = takeIf(".extern");
  if (token == ".visible" || token == ".weak" || token == ".common")
    take();
  std::optional<Variable::Space> space = findSpace(token);
  if (token == ".entry" || token == ".func") {
    parseFunction(take() == ".entry");
  } else if (space && *space <= Variable::Shared) {
    take();
    parseVariables(*space, true, isExternal);
    expect(";");
  } else if (takeIf(".file")) {
    auto number = static_cast<uint32_t>(takeCount("a file's number"));
    module.files[number] = takeString();
    if (token.starts_with("\""))
      module.files[number] += "/" + takeString();
    while (takeIf(","))
      take();
  } else if (takeIf(".section")) {
    skipPast("}");
  } else if (takeIf(".pragma")) {
    skipPast(";");
  } else {
    failExpecting("a function, a variable or a directive");
  }
}

Expected<Module> Parser::finish() {
  if (failure)
    return module.makeError(failure->first, failure->second);
  return std::move(module);
}

Expected<Module> Parser::parseModule() {
  expect(".version");
  takeNumber();
  expect(".target");
  module.targetPosition = position;
  module.target = takeName("a target");
  while (takeIf(","))
    takeName("an option of the target");
  if (!takeIf(".address_size") || !takeIf("64"))
    failExpecting("'.address_size 64'");
  while (!isAtEnd())
    parseTopLevel();
  return finish();
}

Expected<Module> Parser::parseSignature(StringRef entry) {
  while (!isAtEnd()) {
    if (token.starts_with("sm_") && module.target.empty() &&
        module.functions.empty())
      module.target = token;
    if (take() != ".entry")
      continue;
    function = {.name = take(), .isEntry = true};
    if (function.name == entry)
      parseHeader();
    module.functions.push_back(function);
    if (function.name == entry)
      break;
  }
  return finish();
}

Expected<Module> ptx::parse(StringRef text, StringRef name) {
  if (text.size() > maxTextBytes)
    return createStringError(name + ":1:1: the PTX has " + Twine(text.size()) +
                             " bytes, and the limit is " + Twine(maxTextBytes));
  return Parser(text, name).parseModule();
}

Expected<Module> ptx::parseSignature(StringRef text, StringRef entry) {
  return Parser(text, "").parseSignature(entry);
}
