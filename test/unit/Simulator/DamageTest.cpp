// Damaged PTX either runs or is refused at a line; it never crashes.

#include "../../fuzz/ptx/TryPtx.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

#include <gtest/gtest.h>

#include <random>

using namespace mlir::family;
using llvm::StringRef;

/// The file's words and signs, without its comments.
static std::vector<StringRef> splitWords(StringRef text) {
  std::vector<StringRef> words;
  for (StringRef line : llvm::split(text, '\n')) {
    for (line = line.split("//").first; !line.empty();) {
      size_t length = line.drop_front().find_first_of(" .,;[]{}()");
      words.push_back(line.take_front(std::min(length, line.size()) + 1));
      line = line.substr(words.back().size());
    }
    words.emplace_back("\n");
  }
  return words;
}

TEST(Simulator, SurvivesDamagedPtx) {
  auto file = llvm::MemoryBuffer::getFile(FAMILY_SOURCE_DIR
                                          "/test/Simulator/language.test");
  ASSERT_TRUE(file);
  std::vector<StringRef> words = splitWords((*file)->getBuffer());
  ASSERT_EQ(tryPtx(llvm::join(words, "")), "");
  llvm::Regex located("^input:[0-9]+:[0-9]+: ");
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the test must repeat.
  std::mt19937 random(1);
  int refused = 0, trials = 300;
  for (int trial = 0; trial < trials; ++trial) {
    std::vector<StringRef> damaged = words;
    for (int edit = 0; edit < 3; ++edit)
      damaged[random() % words.size()] =
          random() % 4 ? words[random() % words.size()] : "";
    std::string text = llvm::join(damaged, ""), error = tryPtx(text);
    refused += !error.empty();
    ASSERT_TRUE(error.empty() || located.match(error)) << error << '\n' << text;
  }
  EXPECT_GT(refused, trials / 2);
  EXPECT_LT(refused, trials);
}
