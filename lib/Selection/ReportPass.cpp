// The report of what selection makes of each node, and why.

#include "Selection/Document.h"
#include "Selection/Query.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <map>
#include <set>

namespace mlir::family {
#define GEN_PASS_DEF_FAMILYREPORT
#include "family/Selection/Passes.h.inc"
} // namespace mlir::family

using namespace mlir;
using namespace mlir::family;
namespace json = llvm::json;
using llvm::formatv;

static constexpr int reportVersion = 1;

namespace {
/// The nodes of one site that selection treats alike, such as those of a site
/// in every layer.
struct Entry {
  std::string site;
  const Choice *choice;
  size_t count = 0;
  /// The sum over the nodes, and its share of the run's total.
  std::optional<double> timeUs;
  double share = 0;
  std::optional<std::vector<Refusal>> refusals;
};

struct RunReport {
  Run run;
  double totalUs = 0;
  std::vector<Entry> entries;
};

struct GraphReport {
  const Graph *graph;
  GraphSelection selection;
  std::vector<RunReport> runs;
};
} // namespace

static std::string getWeight(const Node &node) {
  return node.weight ? node.weight->spelling : "";
}

static std::string getActivation(const Node &node) {
  return node.inputs.empty() ? "" : node.inputs.front()->format.spelling;
}

static std::string getFamilyId(const Choice &choice) {
  return choice.primary ? choice.primary->family.getId().str() : "";
}

/// Merges the choices into entries, worst class first and then by time.
static RunReport summarise(Run run, ArrayRef<Choice> choices) {
  RunReport report{run};
  std::map<std::tuple<std::string, StringRef, std::string, std::string, Verdict,
                      std::string, const void *>,
           size_t>
      positions;
  for (const Choice &choice : choices) {
    const Node &node = *choice.node;
    std::string site = node.getLabel();
    if (run.mode == "draft" && !StringRef(site).starts_with("draft."))
      site.insert(0, "draft.");
    auto [position, isNew] = positions.try_emplace(
        {site, node.name, getWeight(node), getActivation(node),
         choice.getVerdict(), getFamilyId(choice),
         choice.getPointValues().getAsOpaquePointer()},
        report.entries.size());
    if (isNew)
      report.entries.push_back({site, &choice});
    Entry &entry = report.entries[position->second];
    ++entry.count;
    if (choice.timeUs)
      entry.timeUs = entry.timeUs.value_or(0) + *choice.timeUs;
    report.totalUs += choice.timeUs.value_or(0);
  }
  for (Entry &entry : report.entries)
    if (report.totalUs > 0)
      entry.share = entry.timeUs.value_or(0) / report.totalUs;
  llvm::sort(report.entries, [](const Entry &a, const Entry &b) {
    return std::tuple(b.choice->getVerdict(), b.timeUs, StringRef(a.site),
                      a.choice) < std::tuple(a.choice->getVerdict(), a.timeUs,
                                             StringRef(b.site), b.choice);
  });
  return report;
}

static StringRef getSource(EvidenceAttr evidence) {
  return evidence.hasMeasurement() ? evidence.getMeasurement()
                                   : evidence.getMicrobench();
}

static std::string describeComparison(const Finding &finding) {
  if (finding.usage)
    return "usage " + finding.usage->label;
  std::string point = describePoint(finding.comparedPoint);
  return point.empty() ? "its only point" : "point " + point;
}

//===----------------------------------------------------------------------===//
// Text and Markdown
//===----------------------------------------------------------------------===//

/// The record that makes a node `Shared`, the row counts that were timed, or
/// what a new point would have to change.
static std::string describeEvidence(const Choice &choice) {
  if (!choice.primary)
    return "";
  const Finding &finding = *choice.primary;
  if (finding.voucher)
    return getSource(finding.voucher).str();
  if (!finding.isReuse())
    return finding.describeDifferences();
  std::set<uint64_t> counts;
  for (EvidenceAttr evidence : finding.evidence)
    counts.insert(evidence.getRows().begin(), evidence.getRows().end());
  if (counts.empty())
    return "";
  if (counts.contains(choice.run.rows))
    return "timed at another shape or on another device";
  return formatv("timed at rows {0}",
                 llvm::make_range(counts.begin(), counts.end()));
}

static void addExplanation(const Entry &entry, Document &document) {
  const Choice &choice = *entry.choice;
  document.addHeading(
      formatv("Why {0} is {1}", entry.site, getSpelling(choice.getVerdict()))
          .str(),
      2);
  if (choice.primary) {
    std::string text =
        formatv("Family {0}, compared with {1}.", getFamilyId(choice),
                describeComparison(*choice.primary));
    if (choice.unit)
      text += " Unit: " + choice.unit->str() + ".";
    if (choice.pipeline)
      text += " Pipeline: " + choice.pipeline->str() + ".";
    document.addParagraph(text);
  }
  std::vector<Document::Row> rows;
  SmallVector<StringRef> unrelated;
  for (const Refusal &refusal : *entry.refusals) {
    if (refusal.unrelated)
      unrelated.push_back(refusal.family);
    else
      rows.push_back({refusal.family.str(),
                      refusal.point ? describePoint(refusal.point) : "",
                      refusal.reason});
  }
  document.addTable({"family", "point", "refused because"}, std::move(rows));
  if (!unrelated.empty())
    document.addParagraph(formatv("No spec for {0}: {1}.",
                                  choice.node->getBase(),
                                  llvm::join(unrelated, ", "))
                              .str());
}

static void addRun(const Graph &graph, const RunReport &report,
                   Document &document) {
  bool fixedRows = llvm::all_of(
      graph.nodes, [](const Node &node) { return node.getStaticRows(); });
  std::string query =
      formatv(", {0}, rows = {1}", report.run.mode, report.run.rows);
  document.addHeading(formatv("Graph {0}{1}: {2:F1} us estimated",
                              graph.getName(), fixedRows ? "" : query,
                              report.totalUs)
                          .str());
  std::vector<Document::Row> rows;
  for (const Entry &entry : report.entries) {
    const Choice &choice = *entry.choice;
    PointAttr point = choice.primary ? choice.primary->point : nullptr;
    rows.push_back(
        {entry.site, choice.node->name.str(), std::to_string(entry.count),
         getSpelling(choice.getVerdict()).str(),
         entry.timeUs ? formatv("{0:F3}", *entry.timeUs).str() : "",
         entry.timeUs ? formatv("{0:P1}", entry.share).str() : "",
         getFamilyId(choice),
         point ? describePoint(point) : joinValues(choice.getPointValues()),
         describeEvidence(choice)});
  }
  document.addTable({"site", "op", "nodes", "class", "us", "share", "family",
                     "point", "evidence or gap"},
                    std::move(rows));
  for (const Entry &entry : report.entries)
    if (entry.refusals)
      addExplanation(entry, document);
}

static void addGraph(const GraphReport &report, Document &document) {
  for (const RunReport &run : report.runs)
    addRun(*report.graph, run, document);
  std::vector<Document::Row> flags, workspaces;
  for (FlagAttr flag : report.selection.flags)
    flags.push_back({formatv("{0:F3}", flag.getCostNs() / 1e3),
                     flag.getMode().str(), std::to_string(flag.getRows()),
                     flag.getSource().str(), flag.getNote().str()});
  if (!flags.empty())
    document.addHeading(("Per-row loops in " + report.graph->getName()).str());
  document.addTable({"us lost", "mode", "rows", "source", "note"}, flags);
  for (WorkspaceSizeAttr size : report.selection.workspaces)
    workspaces.push_back({size.getFamily().str(), size.getBuffer().str(),
                          std::to_string(size.getBytes()),
                          size.getArena() ? "yes" : "no"});
  if (!workspaces.empty())
    document.addHeading(("Workspaces of " + report.graph->getName()).str());
  document.addTable({"family", "name", "bytes", "in arena"}, workspaces);
}

//===----------------------------------------------------------------------===//
// JSON
//===----------------------------------------------------------------------===//

namespace {
/// Writes the reports. A key whose value would be empty is left out.
class JsonWriter : public json::OStream {
public:
  explicit JsonWriter(raw_ostream &os) : OStream(os, /*IndentSize=*/2) {}

  template <typename Range>
  void writeList(StringRef key, const Range &list) {
    attributeArray(key, [&] {
      for (const auto &element : list)
        object([&] { write(element); });
    });
  }

private:
  void writeText(StringRef key, StringRef text) {
    if (!text.empty())
      attribute(key, toJson(text));
  }

  /// Times are rounded to nanoseconds, and shares to millionths.
  void writeRounded(StringRef key, double number,
                    const char *format = "{0:F3}") {
    attributeBegin(key);
    rawValue(std::isfinite(number) ? formatv(format, number).str() : "null");
    attributeEnd();
  }

  void writeValues(StringRef key, DictionaryAttr values) {
    if (values && !values.empty())
      attributeObject(key, [&] {
        for (NamedAttribute entry : values)
          attribute(json::fixUTF8(entry.getName()),
                    toJson(valueOf<StringRef>(entry.getValue())));
      });
  }

  void write(const Difference &difference) {
    writeText("name", difference.param.getName());
    writeText("kind", difference.param.getKind());
    writeText("node", difference.ours);
    writeText("compared", difference.theirs);
  }

  void write(EvidenceAttr evidence) {
    writeText("source", getSource(evidence));
    attribute("rows", json::Array(evidence.getRows()));
    writeText("device", evidence.getDevice());
    if (evidence.hasTimeUs())
      writeRounded("time_us", evidence.getTimeUs());
  }

  void write(const Finding &finding) {
    writeText("class", getSpelling(finding.verdict));
    writeText("family", finding.family.getId());
    writeValues("point", finding.point ? finding.point.getValues()
                                       : finding.nodePoint.values);
    writeValues("runtime", finding.nodePoint.runtime);
    if (finding.point) {
      writeText("instance", finding.point.getInstance());
      writeText("how", finding.point.getHow());
    }
    writeText("compared_with", describeComparison(finding));
    writeList("differences", finding.differences);
    writeList("evidence", finding.evidence);
  }

  void write(const Refusal &refusal) {
    writeText("family", refusal.family);
    if (refusal.point)
      writeValues("point", refusal.point.getValues());
    writeText("reason", refusal.reason);
  }

  void write(const Entry &entry) {
    const Choice &choice = *entry.choice;
    writeText("site", entry.site);
    writeText("op", choice.node->name);
    writeText("weight", getWeight(*choice.node));
    writeText("activation", getActivation(*choice.node));
    attribute("nodes", entry.count);
    attribute("rows", choice.run.rows);
    if (entry.timeUs) {
      writeRounded("time_us", *entry.timeUs);
      writeRounded("share", entry.share, "{0:F6}");
      attribute("measured", choice.primary && choice.primary->measured);
    }
    if (choice.primary)
      write(*choice.primary);
    else
      writeText("class", getSpelling(Verdict::Novel));
    writeText("unit", choice.unit ? choice.unit->str() : "");
    writeText("pipeline", choice.pipeline ? choice.pipeline->str() : "");
    writeList("secondary", choice.secondary);
    if (entry.refusals)
      writeList("refused", *entry.refusals);
  }

  void write(const RunReport &report) {
    writeText("mode", report.run.mode);
    attribute("rows", report.run.rows);
    writeRounded("time_us", report.totalUs);
    writeList("sites", report.entries);
  }

  void write(FlagAttr flag) {
    writeText("source", flag.getSource());
    writeText("note", flag.getNote());
    writeText("mode", flag.getMode());
    attribute("rows", flag.getRows());
    writeRounded("cost_us", flag.getCostNs() / 1e3);
  }

  void write(WorkspaceSizeAttr size) {
    writeText("family", size.getFamily());
    writeText("name", size.getBuffer());
    attribute("bytes", size.getBytes());
    attribute("arena", size.getArena());
  }

  void write(const GraphReport &report) {
    writeText("name", report.graph->getName());
    writeText("arch", report.graph->circuit.getArch());
    writeList("runs", report.runs);
    writeList("flags", report.selection.flags);
    writeList("workspaces", report.selection.workspaces);
  }
};

struct FamilyReport : QueryPass<family::impl::FamilyReportBase<FamilyReport>> {
  using QueryPass::QueryPass;

  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (failed(report()))
      signalPassFailure();
  }

private:
  LogicalResult report();
  LogicalResult addRefusals(MutableArrayRef<GraphReport> reports,
                            Selector &selector);
};
} // namespace

/// Explains the entries that the option `explain` names.
LogicalResult FamilyReport::addRefusals(MutableArrayRef<GraphReport> reports,
                                        Selector &selector) {
  SetVector<StringRef> sites;
  bool all = llvm::is_contained(explain, "all");
  for (GraphReport &report : reports)
    for (RunReport &run : report.runs)
      for (Entry &entry : run.entries) {
        sites.insert(entry.site);
        if (all || llvm::is_contained(explain, entry.site))
          entry.refusals = selector.explain(*entry.choice);
      }
  for (StringRef site : explain)
    if (site != "all" && !sites.contains(site))
      return emitError(getOperation().getLoc())
             << "no node has the site '" << site << "'"
             << suggestName(site, sites.getArrayRef());
  return success();
}

LogicalResult FamilyReport::report() {
  Location loc = getOperation().getLoc();
  FailureOr<ReportFormat> style = parseReportFormat(format, loc);
  std::unique_ptr<Query> query = succeeded(style) ? openQuery() : nullptr;
  if (!query)
    return failure();
  if (query->getGraphs().empty())
    return emitError(loc)
           << "there is no family.node to report on; for linalg, "
              "run --convert-linalg-to-family first";

  // Entries point into their report, so none may move.
  std::vector<GraphReport> reports;
  reports.reserve(query->getGraphs().size());
  for (const Graph &graph : query->getGraphs()) {
    FailureOr<GraphSelection> selection =
        query->getSelector().select(graph, query->getRuns());
    if (failed(selection))
      return failure();
    GraphReport report{&graph, std::move(*selection)};
    for (auto [run, choices] :
         llvm::zip(query->getRuns(), report.selection.choices))
      report.runs.push_back(summarise(run, choices));
    reports.push_back(std::move(report));
  }
  if (failed(addRefusals(reports, query->getSelector())))
    return failure();

  if (*style == ReportFormat::Json) {
    JsonWriter writer(llvm::outs());
    writer.object([&] {
      writer.attribute("version", reportVersion);
      writer.writeList("graphs", reports);
    });
    llvm::outs() << "\n";
  } else {
    Document document(*style, llvm::outs());
    for (const GraphReport &report : reports)
      addGraph(report, document);
  }
  llvm::outs().flush();

  // A strict run still prints its report, which says what to fix.
  bool ok = true;
  for (const GraphReport &report : reports)
    for (const RunReport &run : report.runs)
      for (const Entry &entry : run.entries)
        ok &= succeeded(query->check(*entry.choice));
  return success(ok && !query->getSelector().hasFailedStrictly());
}
