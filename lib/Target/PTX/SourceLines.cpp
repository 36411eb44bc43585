// Numbers locations, and writes `.loc` and `.file` directives for them.

#include "Target/PTX/SourceLines.h"

#include "Support/Location.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::family;

SourceLines::SourceLines(Operation *module) {
  MLIRContext *context = module->getContext();
  auto file = StringAttr::get(context, "numbered locations");
  auto scope = LLVM::DIFileAttr::get(context, file, "");
  auto createId = [&] { return DistinctAttr::create(UnitAttr::get(context)); };
  auto unit = LLVM::DICompileUnitAttr::get(
      createId(), llvm::dwarf::DW_LANG_C, scope, StringAttr(),
      /*isOptimized=*/true, LLVM::DIEmissionKind::DebugDirectivesOnly);
  DenseMap<Location, LocationAttr> numbered;
  auto number = [&](Location location) -> Location {
    LocationAttr &known = numbered[location];
    if (!known) {
      locations.push_back(location);
      // A callee has no scope for LLVM, which so takes the caller.
      known = CallSiteLoc::get(location,
                               FileLineColLoc::get(file, locations.size(), 0));
    }
    return known;
  };
  for (auto function : module->getRegion(0).getOps<LLVM::LLVMFuncOp>()) {
    if (function.isExternal())
      continue;
    function->walk([&](Operation *op) { op->setLoc(number(op->getLoc())); });
    function->walk([&](Block *block) {
      for (BlockArgument argument : block->getArguments())
        argument.setLoc(number(argument.getLoc()));
    });
    auto subprogram = LLVM::DISubprogramAttr::get(
        context, createId(), unit, scope, function.getSymNameAttr(),
        StringAttr(), scope, /*line=*/0, /*scopeLine=*/0,
        LLVM::DISubprogramFlags::Definition |
            LLVM::DISubprogramFlags::Optimized,
        LLVM::DISubroutineTypeAttr::get(context, {}), {}, {});
    function->setLoc(FusedLoc::get(context, {function.getLoc()}, subprogram));
  }
}

/// The places in files, from the outermost caller inwards.
static void listPlaces(Location location,
                       SmallVectorImpl<FileLineColLoc> &places) {
  if (std::optional<Location> common = getSharedPart(location)) {
    listPlaces(*common, places);
  } else if (auto call = dyn_cast<CallSiteLoc>(location)) {
    listPlaces(call.getCaller(), places);
    listPlaces(call.getCallee(), places);
  } else if (auto place = location->findInstanceOf<FileLineColLoc>()) {
    places.push_back(place);
  }
}

/// PTX is ASCII, and its strings have no escape for a quote but the octal one.
static std::string quote(StringRef name) {
  std::string text = "\"";
  llvm::raw_string_ostream os(text);
  for (unsigned char c : name) {
    if (llvm::isPrint(c) && c != '"' && c != '\\')
      os << c;
    else
      os << llvm::format("\\%03o", c);
  }
  return text + '"';
}

std::string SourceLines::spellOut(StringRef ptx, int version) const {
  constexpr int firstWithInlining = 72;
  // An inlined place must name its function, and MLIR's locations do not.
  constexpr StringLiteral unnamed = "$L__unnamed";
  std::string text;
  llvm::raw_string_ostream os(text);
  llvm::MapVector<StringAttr, size_t> files;
  bool hasInlining = false;
  SmallVector<FileLineColLoc> current, places;
  for (StringRef line : llvm::split(ptx.rtrim(), '\n')) {
    StringRef rest = line;
    if (rest.starts_with("\t.file\t") || rest.starts_with("$L__tmp") ||
        rest.starts_with("$L__func_") || rest.starts_with("\t.section\t.debug"))
      continue;
    size_t number = 0;
    if (!rest.consume_front("\t.loc\t1 ") || rest.consumeInteger(10, number)) {
      os << line << '\n';
      continue;
    }
    // Line zero is for what LLVM merged or moved, and has no place.
    places.clear();
    if (number >= 1 && number <= locations.size())
      listPlaces(locations[number - 1], places);
    if (version < firstWithInlining && !places.empty())
      places = {places.back()};
    if (places == current)
      continue;
    current = places;
    if (places.empty())
      os << "\t.loc\t1 0 0\n";
    std::string caller;
    for (FileLineColLoc place : places) {
      size_t id = files.try_emplace(place.getFilename(), files.size() + 1)
                      .first->second;
      std::string own =
          llvm::formatv("{0} {1} {2}", id, place.getLine(), place.getColumn());
      os << "\t.loc\t" << own;
      if (!caller.empty())
        os << ", function_name " << unnamed << ", inlined_at " << caller;
      os << '\n';
      caller = own;
    }
    hasInlining |= places.size() > 1;
  }
  for (auto [name, id] : files)
    os << "\t.file\t" << id << ' ' << quote(name) << '\n';
  if (hasInlining)
    os << "\t.section\t.debug_str\n\t{\n" << unnamed << ":\n\t.b8 0\n\t}\n";
  return text;
}
