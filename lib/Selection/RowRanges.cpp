// The split of a dynamic row count among a few instances.

#include "family/Selection/Selector.h"

#include <set>

using namespace mlir;
using namespace mlir::family;

static constexpr unsigned maxVariants = 3;
/// Times are compared at the powers of two up to this many rows.
static constexpr uint64_t mostSampledRows = 16384;
/// A family that takes this many rows counts as taking any number.
static constexpr uint64_t unlimitedRows = INT32_MAX;
/// The row count at which the time of a range without a limit is stated.
static constexpr uint64_t typicalRows = 4096;
/// What a further variant must save, as a share of the time at one sample.
static constexpr double variantCost = 0.1;
static constexpr double infinity = std::numeric_limits<double>::infinity();

namespace {
/// A point, and its time in each interval of row counts; infinite where it is
/// not eligible.
struct Contender {
  unsigned familyIndex;
  PointAttr point;
  SmallVector<double> times;
};

/// Contenders for a run of intervals, each with the last interval it serves.
struct Cover {
  double cost = infinity;
  SmallVector<std::pair<const Contender *, size_t>, maxVariants> parts;
};
} // namespace

/// The cheapest cover of the longest run of intervals, from the first, that
/// `maxVariants` contenders can serve. Each interval costs the time of its
/// contender over the best time there.
static Cover findCover(ArrayRef<Contender> contenders, size_t intervals) {
  SmallVector<double> best(intervals, infinity);
  for (const Contender &contender : contenders)
    for (auto [least, time] : llvm::zip(best, contender.times))
      least = std::min(least, time);

  // covers[i] serves the first i intervals. Each round allows one more part.
  std::vector<Cover> covers(intervals + 1);
  covers[0].cost = 0;
  for (unsigned round = 0; round < maxVariants; ++round) {
    std::vector<Cover> previous = covers;
    for (size_t first = 0; first < intervals; ++first)
      for (const Contender &contender : contenders) {
        double cost = previous[first].cost + variantCost;
        for (size_t last = first;
             last < intervals && contender.times[last] != infinity; ++last) {
          cost += contender.times[last] / best[last];
          if (cost >= covers[last + 1].cost)
            continue;
          covers[last + 1] = {cost, previous[first].parts};
          covers[last + 1].parts.emplace_back(&contender, last);
        }
      }
  }
  while (covers.back().cost == infinity)
    covers.pop_back();
  return covers.back();
}

FailureOr<SmallVector<RowRange, 3>>
Selector::chooseForAnyRows(const Node &node,
                           std::optional<uint64_t> expectedRows) {
  ArrayRef<unsigned> families = catalog.getFamiliesFor(node.getBase());

  // The last row count of each interval. No family starts or ends inside one.
  std::set<uint64_t> limits = {unlimitedRows};
  for (uint64_t rows = 1; rows <= mostSampledRows; rows *= 2)
    limits.insert(rows);
  for (unsigned index : families) {
    FamilyAttr family = catalog.getFamily(index);
    if (catalog.implements(family, node))
      for (uint64_t rows : {family.getRows()[0] - 1, family.getRows()[1]})
        limits.insert(std::clamp<uint64_t>(rows, 1, unlimitedRows));
  }
  SmallVector<uint64_t> ends(limits.begin(), limits.end());

  std::vector<Contender> contenders;
  for (unsigned index : families) {
    FamilyAttr family = catalog.getFamily(index);
    if (!catalog.implements(family, node))
      continue;
    for (PointAttr point : family.getPoints()) {
      FailureOr<std::optional<Finding>> finding =
          classify(index, node, {}, point);
      if (failed(finding))
        return failure();
      if (!*finding || !(*finding)->point || !point.hasInstance())
        continue;
      Contender &contender = contenders.emplace_back(Contender{index, point});
      for (uint64_t end : ends) {
        Run sample{"", expectedRows.value_or(std::min(end, mostSampledRows))};
        contender.times.push_back(catalog.isCandidate(family, node, end)
                                      ? *time(family, point, node, sample).us
                                      : infinity);
      }
    }
  }

  SmallVector<RowRange, 3> ranges;
  uint64_t first = 1;
  for (auto [contender, last] : findCover(contenders, ends.size()).parts) {
    uint64_t end = ends[last];
    bool limited = end != unlimitedRows;
    uint64_t stated = expectedRows.value_or(limited ? end : typicalRows);
    Choice choice{&node, {"", std::clamp(stated, first, end)}};
    choice.primary =
        *classify(contender->familyIndex, node, choice.run, contender->point);
    choice.timeUs = choice.primary->timeUs;
    complete(choice);
    ranges.push_back({choice, limited ? std::optional(end) : std::nullopt});
    first = end + 1;
  }
  return ranges;
}
