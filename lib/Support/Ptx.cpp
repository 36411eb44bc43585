// Reads the declarations of PTX entries.

#include "Support/Ptx.h"

#include "Support/PtxSyntax.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace mlir::family;

static DeviceEntry::Parameter describe(const ptx::Variable &parameter) {
  using Kind = DeviceEntry::Parameter::Kind;
  if (parameter.isArray || parameter.type->kind == ptx::Type::Bits)
    return {parameter.bytes, Kind::Bits};
  return {parameter.bytes, parameter.type->kind == ptx::Type::Float
                               ? Kind::Float
                               : Kind::Integer};
}

Expected<DeviceEntry> mlir::family::readPtxEntry(StringRef ptx,
                                                 StringRef name) {
  Expected<ptx::Module> module = ptx::parseSignature(ptx, name);
  if (!module)
    return createStringError(toString(module.takeError()) +
                             ", so Family cannot read the parameters of '" +
                             name + "'");
  if (module->functions.empty() || module->functions.back().name != name)
    return makeMissingEntryError(
        name, map_to_vector(module->functions,
                            [](const ptx::Function &f) { return f.name; }));
  const ptx::Function &function = module->functions.back();
  DeviceEntry entry = {module->target.str(),
                       {},
                       function.largestBlock,
                       function.block,
                       function.cluster};
  for (const ptx::Operand &parameter : function.parameters)
    entry.parameters.push_back(describe(module->variables[parameter.index]));
  return entry;
}

Error mlir::family::makeMissingEntryError(StringRef name,
                                          ArrayRef<StringRef> entries) {
  constexpr size_t mostListed = 8;
  std::string message = ("there is no .entry called '" + name + "'").str();
  const StringRef *mangled = find_if(entries, [&](StringRef other) {
    return other.starts_with("_Z") && other.contains(name);
  });
  if (mangled != entries.end())
    message += "; there is '" + mangled->str() +
               "', so give that name or declare the kernel extern \"C\"";
  else if (!entries.empty())
    message += "; the entries are " +
               join(entries.take_front(mostListed), ", ") +
               (entries.size() > mostListed ? " and others" : "");
  return createStringError(message);
}
