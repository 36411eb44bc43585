// The state that the parts of the PTX parser share.
//
// The first error is kept, and ends the tokens. So no caller tests for one:
// every loop stops at the end of the text.

#ifndef FAMILY_LIB_SUPPORT_PTXPARSER_H
#define FAMILY_LIB_SUPPORT_PTXPARSER_H

#include "Support/PtxSyntax.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Twine.h"

namespace mlir::family::ptx {

using llvm::StringRef;

/// A token is a word, a number, a string or one sign. A dot starts a word,
/// since `.param.u64` means `.param .u64`.
class Lexer {
public:
  explicit Lexer(StringRef text);

  /// Returns the current token and moves on.
  StringRef take();
  bool takeIf(StringRef wanted);
  void expect(StringRef wanted);
  StringRef takeName(const char *what);
  /// An integer with no sign, of at most `limit`.
  uint64_t takeCount(const char *what, uint64_t limit = UINT32_MAX);
  /// Any number, with its sign.
  Operand takeNumber();
  std::string takeString();
  bool isAtName() const;
  bool isAtNumber() const;
  bool isAtEnd() const { return token.empty(); }

  void fail(Position where, const llvm::Twine &message);
  /// Fails with "expected ..., but found ...".
  void failExpecting(const llvm::Twine &what);

  StringRef token;
  Position position;
  std::optional<std::pair<Position, std::string>> failure;

private:
  void skip(size_t count);

  StringRef rest;
  Position restPosition = {1, 1};
};

class Parser : Lexer {
public:
  Parser(StringRef text, StringRef name);
  llvm::Expected<Module> parseModule();
  llvm::Expected<Module> parseSignature(StringRef entry);

private:
  /// The names between a pair of braces, or of the whole file.
  struct Scope {
    /// `%r<9>` declares nine registers, which get an index when first used.
    struct Range {
      const Type *type;
      uint64_t count;
    };
    llvm::DenseMap<StringRef, std::pair<Operand::Kind, uint32_t>> names;
    llvm::DenseMap<StringRef, Range> ranges;
    /// Uses of names that may be labels further down, by the label that stands
    /// in until then.
    std::vector<std::tuple<StringRef, Position, uint32_t>> forwardUses;
  };

  llvm::Expected<Module> finish();

  // PtxDeclarations.cpp
  void parseTopLevel();
  void parseFunction(bool isEntry);
  void parseHeader();
  std::vector<Operand> parseParameters();
  /// After `.reg` or a variable's space. Returns the last name's operand.
  Operand parseRegisters(bool isList);
  Operand parseVariables(Variable::Space space, bool isList,
                         bool isExternal = false);
  void parseDeclarator(Variable &variable, uint64_t elementBytes);
  void parseInitialiser(Variable &variable, unsigned depth);
  const Type &parseType();
  void parseSource();
  void skipPast(StringRef end);
  void declare(StringRef name, Position where, Operand::Kind kind,
               size_t index);

  // PtxStatements.cpp
  void parseBlock();
  void parseStatement();
  void parseLabel(StringRef name, Position where);
  Operand parseOperand(unsigned depth = 0);
  Operand parseGroup(Operand::Kind kind, StringRef end, unsigned depth);
  Operand parseName();
  uint64_t parseOffset();
  std::optional<Operand> find(StringRef name);
  void closeScope();

  Module module;
  std::vector<Scope> scopes;
  /// The one being read.
  Function function;
  uint32_t source = 0;
  /// The latest `.loc` of each place, which an `inlined_at` refers to.
  std::map<std::array<uint32_t, 3>, uint32_t> sourcesByPlace;
};

/// The space that a directive such as `.shared` names.
std::optional<Variable::Space> findSpace(StringRef directive);

} // namespace mlir::family::ptx

#endif // FAMILY_LIB_SUPPORT_PTXPARSER_H
