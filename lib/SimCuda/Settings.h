// What fam-sim tells the simulated driver of each process that it starts.

#ifndef FAMILY_LIB_SIMCUDA_SETTINGS_H
#define FAMILY_LIB_SIMCUDA_SETTINGS_H

#include "family/Simulator/Simulator.h"

#include <sstream>

namespace mlir::family::simcuda {

struct Settings {
  /// The environment variable that holds the result of `print`.
  static constexpr const char *variable = "FAMILY_SIM";
  /// How the names of the files in `folder` start. Each has one writer.
  static constexpr const char *faultFile = "fault-", *statisticsFile = "stats-";

  std::string print() const {
    std::ostringstream text;
    text.imbue(std::locale::classic());
    text << chip << ' ' << options.multiprocessors << ' ' << options.seed << ' '
         << options.sanitize << ' ' << options.statistics << ' '
         << options.loopLimit << ' ' << options.strict << ' ' << folder;
    return text.str();
  }

  bool parse(const char *printed) {
    std::istringstream text(printed);
    text.imbue(std::locale::classic());
    text >> chip >> options.multiprocessors >> options.seed >>
        options.sanitize >> options.statistics >> options.loopLimit >>
        options.strict >> std::ws;
    return !std::getline(text, folder, '\0').fail();
  }

  std::string chip;
  SimulatorOptions options;
  /// Where processes leave their reports.
  std::string folder;
};

} // namespace mlir::family::simcuda

#endif // FAMILY_LIB_SIMCUDA_SETTINGS_H
