// The functions that the driver supplies to kernels.

#include "Simulator/Machine/Machine.h"

#include "llvm/ADT/StringExtras.h"

#include <cstdio>

using namespace mlir::family;
using namespace mlir::family::sim;
using llvm::StringRef;

/// Bounds a string, and what one conversion prints.
static constexpr size_t maxTextBytes = 1 << 16;

static std::string readText(Thread &thread, uint64_t address) {
  std::string text;
  while (address && text.size() < maxTextBytes) {
    char next = static_cast<char>(peek(thread, address + text.size(), 1));
    if (!next)
      break;
    text += next;
  }
  return text;
}

void sim::failAssertion(Thread &thread, uint64_t *slots) {
  std::string message = "assertion failed: " + readText(thread, slots[0]);
  if (!thread.machine->program.isOwn)
    message += ", at " + readText(thread, slots[1]) + ":" +
               llvm::utostr(static_cast<uint32_t>(slots[2]));
  fault(thread, message);
}

namespace {
/// Formats one call of `printf`, whose arguments are packed as in a struct.
class Printer {
public:
  Printer(Thread &thread, uint64_t arguments)
      : thread(thread), next(arguments) {}
  /// `format` starts after a `%`, and is left after the conversion.
  std::string convert(StringRef &format);

  unsigned count = 0;

private:
  uint64_t take(uint32_t bytes) {
    ++count;
    next = llvm::alignTo(next, bytes) + bytes;
    return peek(thread, next - bytes, bytes);
  }
  /// A width or a precision.
  std::string takeSize(StringRef &format);

  Thread &thread;
  uint64_t next;
};
} // namespace

std::string Printer::takeSize(StringRef &format) {
  int64_t size = 0, limit = maxTextBytes;
  if (format.consume_front("*"))
    size = static_cast<int32_t>(take(4));
  else if (format.consumeInteger(10, size))
    return "";
  return llvm::itostr(std::clamp(size, -limit, limit));
}

template <typename T>
static std::string print(const std::string &specification, T value) {
  std::string text(maxTextBytes, '\0');
  int length =
      std::snprintf(text.data(), text.size(), specification.c_str(), value);
  return text.substr(0, std::clamp<size_t>(length, 0, text.size() - 1));
}

std::string Printer::convert(StringRef &format) {
  StringRef whole = format;
  format = format.ltrim("#0+- ");
  std::string head = "%" + whole.drop_back(format.size()).str();
  head += takeSize(format);
  if (format.consume_front(".") && !format.starts_with("-"))
    head += "." + takeSize(format);
  StringRef size = format.take_while([](char c) { return strchr("hlz", c); });
  StringRef letter = format.substr(size.size(), 1);
  format = format.substr(size.size() + 1);
  bool isLong = size.find_first_of("lz") != StringRef::npos;

  if (letter.find_first_of("diouxX") == 0 && isLong)
    return print(head + "ll" + letter.str(), static_cast<long long>(take(8)));
  if (letter.find_first_of("diouxX") == 0)
    return print(head + size.take_front(2).str() + letter.str(),
                 static_cast<int>(take(4)));
  if (letter.find_first_of("eEfFgGaA") == 0)
    return print(head + letter.str(), llvm::bit_cast<double>(take(8)));
  if (letter == "c")
    return print(head + "c", static_cast<int>(take(4)));
  if (letter == "s")
    return print(head + "s", readText(thread, take(8)).c_str());
  if (letter == "p")
    return print(head + "s", ("0x" + llvm::utohexstr(take(8), true)).c_str());
  return letter == "%" ? "%" : "%" + whole.drop_back(format.size()).str();
}

void sim::printFormatted(Thread &thread, uint64_t *slots) {
  std::string format = readText(thread, slots[0]), text;
  Printer printer(thread, slots[1]);
  for (StringRef rest = format; !rest.empty();) {
    StringRef plain = rest.take_until([](char c) { return c == '%'; });
    text += plain;
    rest = rest.substr(plain.size());
    if (rest.consume_front("%"))
      text += printer.convert(rest);
  }
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
  slots[0] = printer.count;
}
