// Dialect registration, and dispatch to the syntax of each attribute and type.

#include "family/Dialect/Family/IR/FamilyDialect.h"

#include "family/Dialect/Family/IR/BenchAttrs.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::family;

#include "family/Dialect/Family/IR/FamilyDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "family/Dialect/Family/IR/BenchAttrs.cpp.inc"

namespace {
/// A function that holds nodes and launches may be inlined.
struct Inlining : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
  bool shouldAnalyzeRecursively(Operation *) const final { return false; }
};
} // namespace

void FamilyDialect::initialize() {
  addInterfaces<Inlining>();
  addAttributesWithSyntax<
#define GET_ATTRDEF_LIST
#include "family/Dialect/Family/IR/BenchAttrs.cpp.inc"
      >();
  registerPartitioningTopic();
  registerManifestTopic();
  registerNodeTopic();
  registerKernelTopic();
}

/// Reads a mnemonic and returns its parser from `table`, or null.
template <typename Table>
static auto parseMnemonic(AsmParser &parser, const Table &table, StringRef what)
    -> decltype(table.begin()->second.first) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef mnemonic;
  if (parser.parseKeyword(&mnemonic))
    return nullptr;
  auto entry = table.find(("family." + mnemonic).str());
  if (entry != table.end())
    return entry->second.first;
  parser.emitError(loc) << "unknown " << what << " '" << mnemonic
                        << "' in the family dialect";
  return nullptr;
}

Attribute FamilyDialect::parseAttribute(DialectAsmParser &parser,
                                        Type type) const {
  auto parse = parseMnemonic(parser, attributeSyntax, "attribute");
  return parse ? parse(parser, type) : Attribute();
}

Type FamilyDialect::parseType(DialectAsmParser &parser) const {
  auto parse = parseMnemonic(parser, typeSyntax, "type");
  return parse ? parse(parser) : Type();
}

void FamilyDialect::printAttribute(Attribute attr,
                                   DialectAsmPrinter &printer) const {
  StringRef name = attr.getAbstractAttribute().getName();
  printer << name.split('.').second;
  attributeSyntax.at(name).second(attr, printer);
}

void FamilyDialect::printType(Type type, DialectAsmPrinter &printer) const {
  StringRef name = type.getAbstractType().getName();
  printer << name.split('.').second;
  typeSyntax.at(name).second(type, printer);
}
