#include "analysis/sweep/sweep_outputs.h"

#include <fmt/format.h>

#include <cmath>

#include "analysis/markup.h"
#include "analysis/sweep/shown_metrics.h"
#include "analysis/sweep/sweep.h"
#include "analysis/sweep/sweep_charts.h"
#include "analysis/sweep/sweep_tables.h"
#include "models/base/text.h"
#include "scenarios/metrics.h"
#include "traces/output_file.h"

namespace rdmasim::analysis {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t kMostFailuresShown = 10;
constexpr std::size_t kMetricsInTable = 5;

constexpr std::string_view kSweepStyle = R"(
:root { color-scheme: light dark; }
body { max-width: 90em; margin: 1.5em auto; padding: 0 1em; font: 14px/1.5 system-ui, sans-serif; }
h1 { margin: 0; font-size: 20px; }
h2 { margin: 12px 0 4px; font-size: 16px; }
h1, p, li { overflow-wrap: anywhere; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: 2px 12px; border-bottom: 1px solid #8884; text-align: right; }
)";

struct SweepSummary {
  struct Run {
    const SweepPoint* point = nullptr;
    const SweepRun* run = nullptr;
  };

  const Plan& plan;
  const SweepResults& results;
  std::vector<ShownMetric> main_metrics;
  std::uint64_t runs = 0;
  std::vector<Run> failures;
  std::vector<Run> inconclusive;

  base::Verdict verdict() const {
    if (!failures.empty()) return base::Verdict::kFail;
    return results.is_complete && runs > 0 && inconclusive.empty() ? base::Verdict::kPass
                                                                   : base::Verdict::kInconclusive;
  }
};

SweepSummary summary_of(const Plan& plan, const SweepResults& results) {
  SweepSummary summary{plan, results, shown_metrics(results)};
  for (const SweepPoint& point : results.points) {
    summary.runs += point.runs.size();
    for (const SweepRun& run : point.runs) {
      if (run.passed()) continue;
      (run.verdict == base::Verdict::kFail ? summary.failures : summary.inconclusive)
          .push_back({&point, &run});
    }
  }
  return summary;
}

nlohmann::ordered_json sweep_json(const SweepSummary& summary) {
  using Json = nlohmann::ordered_json;
  const auto values_of = [&axes = summary.plan.grid->axes](const SweepPoint& point) {
    Json values = Json::object();
    for (std::size_t i = 0; i < point.labels.size(); ++i) values[axes[i].key] = point.labels[i];
    return values;
  };
  const auto list_of = [&values_of](const std::vector<SweepSummary::Run>& runs) {
    Json list = Json::array();
    for (const SweepSummary::Run& each : runs) {
      list.push_back({{"values", values_of(*each.point)},
                      {"seed", each.run->seed ? Json(*each.run->seed) : nullptr},
                      {"reason", each.run->reason}});
    }
    return list;
  };
  Json json = plan_json(summary.plan);
  for (const char* key : {"scenario", "lanes", "files_digest"}) json.erase(key);
  json.update({{"verdict", campaign_verdict_name(summary.verdict())},
               {"complete", summary.results.is_complete},
               {"runs", summary.runs},
               {"failures", list_of(summary.failures)},
               {"inconclusive", list_of(summary.inconclusive)},
               {"points", Json::array()},
               {"main_metrics", Json::array()}});
  for (const SweepPoint& point : summary.results.points) {
    Json metrics = Json::object();
    for (std::size_t i = 0; i < std::size(scenarios::kMetrics); ++i) {
      if (const std::optional<Estimate> estimate = point.estimate(i))
        metrics[std::string(scenarios::kMetrics[i].name)] = {
            {"mean", estimate->mean}, {"ci95", estimate->error ? Json(*estimate->error) : nullptr}};
    }
    json["points"].push_back({{"values", values_of(point)},
                              {"runs", point.runs.size()},
                              {"passed", point.passed()},
                              {"metrics", metrics}});
  }
  for (const ShownMetric& metric : summary.main_metrics) json["main_metrics"].push_back(metric.name);
  return json;
}

std::string estimate_text(const std::optional<Estimate>& estimate) {
  if (!estimate) return "-";
  const double mean = estimate->mean;
  const auto rounded = [mean](double value, int digits) {
    return mean >= 1000 || value >= std::pow(10, digits) - 0.5 ? fmt::format("{:.0f}", value)
                                                               : fmt::format("{:.{}g}", value, digits);
  };
  const double error = estimate->error.value_or(0);
  return error == 0 ? rounded(mean, 4) : fmt::format("{} +-{}", rounded(mean, 4), rounded(error, 2));
}

// The table has a header, and at most `most_metrics` metrics.
std::vector<Cells> table_of(const SweepSummary& summary, std::size_t most_metrics) {
  const auto metrics =
      std::span(summary.main_metrics).first(std::min(summary.main_metrics.size(), most_metrics));
  std::vector<Cells> rows(1);
  for (const Grid::Axis& axis : summary.plan.grid->axes) rows[0].push_back(base::printable(axis.key));
  for (const ShownMetric& metric : metrics) rows[0].emplace_back(metric.name);
  rows[0].emplace_back("passed");
  for (const SweepPoint& point : summary.results.points) {
    Cells& row = rows.emplace_back();
    for (const std::string& label : point.labels) row.push_back(base::printable(label));
    for (const ShownMetric& metric : metrics) row.push_back(estimate_text(point.estimate(metric.index())));
    row.push_back(fmt::format("{}/{}", point.passed(), point.runs.size()));
  }
  return rows;
}

std::string failure_line(const Grid& grid, const SweepSummary::Run& failure) {
  Cells parts;
  for (std::size_t i = 0; i < grid.axes.size(); ++i)
    parts.push_back(grid.axes[i].key + "=" + failure.point->labels[i]);
  if (failure.run->seed) parts.push_back(fmt::format("seed {}", *failure.run->seed));
  return base::printable(fmt::format("{}: {}", fmt::join(parts, ", "), failure.run->reason));
}

std::string outcome_line(const SweepSummary& summary) {
  const std::string runs = base::counted(summary.runs, "run");
  std::string text =
      fmt::format("{}: {} passed", summary.verdict() == base::Verdict::kPass ? "PASS" : "INCOMPLETE", runs);
  if (!summary.inconclusive.empty())
    text = fmt::format("INCOMPLETE: {} of {} proved nothing", summary.inconclusive.size(), runs);
  if (!summary.failures.empty()) text = fmt::format("FAIL: {} of {} failed", summary.failures.size(), runs);
  const Shard& shard = summary.plan.shard;
  if (shard.count != 1) text += fmt::format(" in shard {}/{}", shard.index, shard.count);
  return summary.results.is_complete ? text : text + " so far; the same command goes on from here";
}

std::string sweep_page(const SweepSummary& summary, const std::vector<ChartGroup>& charts) {
  std::string seeds = fmt::format("Each point has {}.", base::counted(summary.plan.seeds, "seed"));
  if (!summary.failures.empty() || !summary.inconclusive.empty())
    seeds += " The table and the plots leave out runs that did not pass, unless they say otherwise.";
  // The content security policy keeps the page off the network, even if the escaping has a bug.
  std::string page = fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
<h1>{0}</h1>
<p>{2}. {3}</p>
<div id="charts"></div>
)",
                                 escape_markup(summary.plan.name), kSweepStyle, outcome_line(summary), seeds);
  for (const auto& [list, title] :
       {std::pair(&summary.failures, "Failed"), std::pair(&summary.inconclusive, "Inconclusive")}) {
    if (list->empty()) continue;
    page += fmt::format("<h2>{} runs</h2>\n<ul>\n", title);
    for (const SweepSummary::Run& run : *list)
      page += "<li>" + escape_markup(failure_line(*summary.plan.grid, run)) + "</li>\n";
    page += "</ul>\n";
  }
  page += "<h2>Points</h2>\n<div class=\"table\"><table>\n";
  const char* tag = "th";
  for (const Cells& row : table_of(summary, SIZE_MAX)) {
    page += "<tr>";
    for (const std::string& cell : row) page += fmt::format("<{0}>{1}</{0}>", tag, escape_markup(cell));
    page += "</tr>\n";
    tag = "td";
  }
  return page + "</table></div>\n" + chart_scripts(charts) + "</html>\n";
}

// Returns the summary for the terminal. File names are given under `folder`.
std::string sweep_text(const SweepSummary& summary, const std::filesystem::path& folder) {
  const std::vector<Cells> rows = table_of(summary, kMetricsInTable);
  std::vector<std::size_t> widths(rows[0].size());
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      text += fmt::format("{:>{}}{}", row[i], widths[i], i + 1 == row.size() ? "\n" : "  ");
  }
  text += "\n";
  for (const auto* list : {&summary.failures, &summary.inconclusive}) {
    for (std::size_t i = 0; i < std::min(list->size(), kMostFailuresShown); ++i)
      text += failure_line(*summary.plan.grid, (*list)[i]) + "\n";
  }
  const CampaignPaths paths{folder};
  return text + fmt::format("Every run is in {}, and the plots are in {}\n{}\n",
                            base::printable(paths.results().string()), base::printable(paths.page().string()),
                            outcome_line(summary));
}

}  // namespace

CampaignOutcome write_sweep_outputs(const CampaignFolder& folder, const Plan& plan, bool owes_flows) {
  SweepResults results = read_results(folder, plan);
  results.is_complete = results.is_complete && !owes_flows;
  const SweepSummary summary = summary_of(plan, results);
  CampaignOutcome outcome{summary.verdict(), sweep_text(summary, folder.root), sweep_json(summary)};
  WrittenFiles& files = folder.for_people();
  files.replace(folder.results(), results_csv(*plan.grid, results));
  files.replace(folder.means(), means_csv(*plan.grid, results));
  files.replace(folder.page(), sweep_page(summary, sweep_charts(folder, plan, results)));
  files.replace(folder.summary(), campaign_file_text(outcome.json));
  return outcome;
}

}  // namespace rdmasim::analysis
