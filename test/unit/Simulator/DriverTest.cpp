// The simulator's memory transfers and occupancy, through the `Driver` table.

#include "family/Simulator/Simulator.h"

#include <gtest/gtest.h>

using namespace mlir::family;
using llvm::cantFail;

static std::unique_ptr<Simulator> create(llvm::StringRef chip = "sm_90a") {
  return cantFail(createSimulator(cantFail(findChip(chip))));
}

static llvm::ArrayRef<char> bytesOf(llvm::StringRef text) {
  return {text.begin(), text.end()};
}

TEST(Simulator, TransfersReachTheirRangeOnly) {
  auto simulator = create();
  DevicePointer buffer = cantFail(simulator->allocate(16));
  EXPECT_EQ(buffer % 512, 256U);
  cantFail(simulator->upload(buffer, bytesOf("0123456789abcdef")));
  cantFail(simulator->fill(buffer + 2, bytesOf("xy"), 3, 0));
  cantFail(simulator->copy(buffer + 12, buffer, 3, 0));
  std::string text(16, ' ');
  cantFail(simulator->download({text.data(), text.size()}, buffer));
  EXPECT_EQ(text, "01xyxyxy89ab01xf");
}

TEST(Simulator, RefusesBadTransfers) {
  auto simulator = create();
  DevicePointer buffer = cantFail(simulator->allocate(4));
  EXPECT_EQ(toString(simulator->upload(buffer + 2, bytesOf("abc"))),
            "out-of-bounds transfer of 3 bytes at offset 2 of an allocation of "
            "4 bytes");
  EXPECT_NE(toString(simulator->fill(buffer + 1, bytesOf("ab"), 1, 0)), "");
  EXPECT_NE(toString(simulator->fill(buffer, bytesOf("ab"), 1ULL << 63, 0)),
            "");
  EXPECT_EQ(toString(simulator->free(buffer + 1)),
            "cannot free offset 1 of an allocation of 4 bytes");
  cantFail(simulator->free(buffer));
  EXPECT_EQ(toString(simulator->free(buffer)),
            "cannot free offset 0 of a freed allocation");
}

TEST(Simulator, AdoptsTheHostsMemoryAtItsOwnAddress) {
  auto simulator = create();
  std::string text = "0123456789";
  auto address = reinterpret_cast<DevicePointer>(text.data() + 1);
  cantFail(simulator->adopt({text.data() + 1, 5}));
  EXPECT_NE(toString(simulator->adopt({text.data(), 2})), "");
  cantFail(simulator->upload(address + 3, bytesOf("xy")));
  EXPECT_EQ(text, "0123xy6789");
  EXPECT_EQ(toString(simulator->upload(address + 4, bytesOf("xy"))),
            "out-of-bounds transfer of 2 bytes at offset 4 of an allocation of "
            "5 bytes");
  cantFail(simulator->free(address));
  cantFail(simulator->adopt({text.data(), 2}));
}

TEST(Simulator, CountsResidentCubes) {
  auto simulator = create();
  auto count = [&](const char *bounds, LaunchShape shape) {
    std::string text =
        std::string(".version 8.0 .target sm_90 .address_size 64 .entry k() ") +
        bounds + " {}";
    auto kernel = cantFail(simulator->load({.entry = "k", .ptx = text}));
    return cantFail(simulator->residentCubes(*kernel, shape));
  };
  // Four multiprocessors, limited by cubes, threads, shared memory and bounds.
  EXPECT_EQ(count("", {}), 4U * 32);
  EXPECT_EQ(count("", {.block = {500, 1, 1}}), 4U * 4);
  EXPECT_EQ(count("", {.dynamicSharedBytes = 113 * 1024}), 4U * 2);
  EXPECT_EQ(count("", {.dynamicSharedBytes = 113 * 1024 + 1}), 4U);
  EXPECT_EQ(count(".minnctapersm 3", {}), 4U * 3);
  EXPECT_EQ(count(".reqnctapercluster 3",
                  {.cluster = 3, .dynamicSharedBytes = 200000}),
            3U);
}
