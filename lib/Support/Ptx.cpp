// Reads the declarations of PTX entries.

#include "Support/Ptx.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace mlir::family;

/// Takes the next word or sign from `ptx`, past comments; empty at its end. A
/// dot starts a word, since `.param.u64` means `.param .u64`.
static StringRef takeToken(StringRef &ptx) {
  for (ptx = ptx.ltrim(); ptx.starts_with("//") || ptx.starts_with("/*");
       ptx = ptx.ltrim())
    ptx = ptx.drop_front(2).split(ptx[1] == '/' ? "\n" : "*/").second;
  auto inWord = [](char c) {
    return isAlnum(c) || is_contained({'_', '$', '%'}, c);
  };
  size_t length = 1;
  if (ptx.starts_with("\""))
    length = std::min(ptx.find_first_of("\"\n", 1), ptx.size()) + 1;
  else if (!ptx.empty() && (ptx[0] == '.' || inWord(ptx[0])))
    length += ptx.drop_front().take_while(inWord).size();
  StringRef token = ptx.take_front(length);
  ptx = ptx.substr(length);
  return token;
}

/// Takes the next token if it is `wanted`.
static bool takeIf(StringRef &ptx, StringRef wanted) {
  StringRef rest = ptx;
  if (takeToken(rest) != wanted)
    return false;
  ptx = rest;
  return true;
}

/// Takes a list of parameters, up to and with its `)`.
static bool takeParameters(StringRef &ptx, DeviceEntry &entry) {
  using Kind = DeviceEntry::Parameter::Kind;
  for (StringRef token; (token = takeToken(ptx)) != ")";) {
    if (token == ".param")
      entry.parameters.emplace_back();
    if (token.empty() || entry.parameters.empty())
      return false;
    DeviceEntry::Parameter &parameter = entry.parameters.back();
    uint64_t number = 0;
    if (token == "[" && to_integer(takeToken(ptx), number))
      parameter = {SaturatingMultiply(parameter.bytes, number), Kind::Bits};
    else if (token.starts_with(".") && token.size() > 2 &&
             StringRef("bsuf").contains(token[1]) &&
             to_integer(token.drop_front(2), number, 10))
      parameter = {number / 8, token[1] == 'b'   ? Kind::Bits
                               : token[1] == 'f' ? Kind::Float
                                                 : Kind::Integer};
  }
  return true;
}

/// Takes the directives between an entry's parameters and its body.
static bool takeDirectives(StringRef &ptx, DeviceEntry &entry) {
  for (StringRef token; (token = takeToken(ptx)) != "{" && !token.empty();) {
    auto *given = token == ".maxntid"             ? &entry.largestBlock
                  : token == ".reqntid"           ? &entry.block
                  : token == ".reqnctapercluster" ? &entry.cluster
                                                  : nullptr;
    if (!given)
      continue;
    *given = {1, 1, 1};
    for (uint64_t &extent : **given) {
      if (!to_integer(takeToken(ptx), extent))
        return false;
      if (!takeIf(ptx, ","))
        break;
    }
  }
  return true;
}

Expected<DeviceEntry> mlir::family::readPtxEntry(StringRef ptx,
                                                 StringRef name) {
  DeviceEntry entry;
  SmallVector<StringRef> entries;
  while (entries.empty() || entries.back() != name) {
    StringRef token = takeToken(ptx);
    if (token.empty())
      return makeMissingEntryError(name, entries);
    if (token == ".entry")
      entries.push_back(takeToken(ptx));
    else if (token.starts_with("sm_") && entry.target.empty() &&
             entries.empty())
      entry.target = token;
  }
  if ((takeIf(ptx, "(") && !takeParameters(ptx, entry)) ||
      !takeDirectives(ptx, entry))
    return createStringError("cannot read the parameters of '" + name + "'");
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
