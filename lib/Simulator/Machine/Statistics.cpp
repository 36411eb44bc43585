// Counts sectors and bank conflicts, and prints the statistics.

#include "Simulator/Machine/TrafficLog.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir::family;
using namespace mlir::family::sim;

static constexpr unsigned bankCount = 32, bankBytes = 4, sectorBytes = 32;

void TrafficLog::record(Traffic &traffic, bool isShared, const Site &site,
                        unsigned lane, uint64_t address, uint32_t bytes) {
  traffic.bytes += bytes;
  ++traffic.widths[llvm::Log2_32(bytes)];
  Accesses &accesses = sites[{&site, &traffic}];
  accesses.isShared = isShared;
  accesses.width = bytes;
  accesses.lanes[lane].push_back(address);
}

/// The distinct blocks of `blockBytes` in which the lanes' n-th accesses start.
static llvm::SmallVector<uint64_t, 32>
findBlocks(llvm::ArrayRef<std::vector<uint64_t>> lanes, size_t n,
           unsigned blockBytes) {
  llvm::SmallVector<uint64_t, 32> blocks;
  for (const std::vector<uint64_t> &lane : lanes)
    if (n < lane.size())
      blocks.push_back(lane[n] / blockBytes);
  llvm::sort(blocks);
  blocks.erase(llvm::unique(blocks), blocks.end());
  return blocks;
}

/// A request is served 128 bytes at a time: the whole warp, its halves or its
/// quarters. Each part takes as many passes as its busiest bank has words.
static uint64_t countConflicts(llvm::ArrayRef<std::vector<uint64_t>> lanes,
                               size_t n, unsigned width) {
  unsigned blockBytes = std::max(width, bankBytes);
  unsigned part = bankCount * bankBytes / blockBytes;
  uint64_t conflicts = 0;
  for (unsigned first = 0; first < lanes.size(); first += part) {
    std::array<unsigned, bankCount> words = {};
    for (uint64_t block : findBlocks(lanes.slice(first, part), n, blockBytes))
      ++words[block % part];
    conflicts += std::max(*llvm::max_element(words), 1U) - 1;
  }
  return conflicts;
}

void TrafficLog::flush() {
  for (auto &[key, accesses] : sites) {
    Traffic &traffic = *key.second;
    size_t requests = 0;
    for (const std::vector<uint64_t> &lane : accesses.lanes)
      requests = std::max(requests, lane.size());
    traffic.requests += requests;
    for (size_t n = 0; n < requests; ++n) {
      if (accesses.isShared)
        traffic.bankConflicts +=
            countConflicts(accesses.lanes, n, accesses.width);
      else
        traffic.sectors += findBlocks(accesses.lanes, n, sectorBytes).size();
    }
    for (std::vector<uint64_t> &lane : accesses.lanes)
      lane.clear();
  }
}

static void printRow(llvm::raw_ostream &os, llvm::StringRef title,
                     llvm::ArrayRef<std::string> cells) {
  os << "  " << llvm::left_justify(title, 13);
  for (const std::string &cell : cells)
    os << ' ' << llvm::right_justify(cell, 9);
  os << '\n';
}

static void printTraffic(llvm::raw_ostream &os, llvm::StringRef title,
                         const Traffic &traffic, bool isShared) {
  using std::to_string;
  std::vector<std::string> cells = {
      to_string(traffic.bytes), to_string(traffic.tmaBytes),
      to_string(traffic.requests), isShared ? "-" : to_string(traffic.sectors),
      isShared ? to_string(traffic.bankConflicts) : "-"};
  for (uint64_t count : traffic.widths)
    cells.push_back(to_string(count));
  printRow(os, title, cells);
}

void mlir::family::printStatistics(llvm::ArrayRef<KernelStatistics> kernels,
                                   llvm::raw_ostream &os) {
  for (const KernelStatistics &kernel : kernels) {
    os << "kernel " << kernel.kernel << ": launches " << kernel.launches
       << ", cubes " << kernel.cubes << ", atomics " << kernel.atomics
       << ", tensor operations " << kernel.tensorOperations << '\n';
    printRow(os, "",
             {"bytes", "by TMA", "requests", "sectors", "conflicts", "1 B",
              "2 B", "4 B", "8 B", "16 B"});
    printTraffic(os, "global loads", kernel.globalLoads, false);
    printTraffic(os, "global stores", kernel.globalStores, false);
    printTraffic(os, "shared loads", kernel.sharedLoads, true);
    printTraffic(os, "shared stores", kernel.sharedStores, true);
  }
}
