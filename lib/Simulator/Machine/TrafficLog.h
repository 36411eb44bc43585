// Regroups the accesses of a warp's threads into the warp's requests.

#ifndef FAMILY_SIMULATOR_MACHINE_TRAFFICLOG_H
#define FAMILY_SIMULATOR_MACHINE_TRAFFICLOG_H

#include "Simulator/Machine/Program.h"
#include "family/Simulator/Statistics.h"

#include <map>

namespace mlir::family::sim {

/// Threads run one at a time, so the n-th access that each lane makes at a site
/// is taken to belong to the n-th request.
class TrafficLog {
public:
  void record(Traffic &traffic, bool isShared, const Site &site, unsigned lane,
              uint64_t address, uint32_t bytes);
  /// Adds what was recorded to each `Traffic`.
  void flush();

private:
  struct Accesses {
    bool isShared = false;
    uint32_t width = 0;
    std::array<std::vector<uint64_t>, 32> lanes;
  };
  std::map<std::pair<const Site *, Traffic *>, Accesses> sites;
};

/// How many 32-byte sectors a range touches.
inline uint64_t countSectors(uint64_t address, uint64_t bytes) {
  return (address + bytes + 31) / 32 - address / 32;
}

} // namespace mlir::family::sim

#endif // FAMILY_SIMULATOR_MACHINE_TRAFFICLOG_H
