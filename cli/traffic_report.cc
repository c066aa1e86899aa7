#include "cli/traffic_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/base/text.h"

namespace rdmasim::cli {
namespace {

using scenarios::BinFigure;
using scenarios::kBinFigures;
using scenarios::SizeBin;
using JobOutcome = scenarios::RunResult::JobOutcome;

constexpr std::size_t kMostJobsShown = 20;

bool has_flows(const SizeBin& bin) {
  return bin.slowdowns.count() > 0;
}

std::string slowdown_table(const scenarios::Scenario& scenario, const std::vector<SizeBin>& bins) {
  // A single row is left out unless the scenario asks for bins.
  if (std::ranges::count_if(bins, has_flows) < (scenario.statistics.size_bins.empty() ? 2 : 1)) return {};
  std::string text = fmt::format("Slowdown {:<22}{:>9}", "by size", "flows");
  for (const BinFigure& figure : kBinFigures) text += fmt::format(" {:>8}", figure.name);
  for (const SizeBin& bin : bins) {
    if (!has_flows(bin)) continue;
    text += fmt::format("\n         {:<22}{:>9}", bin.label(), bin.slowdowns.count());
    for (const BinFigure& figure : kBinFigures) text += fmt::format(" {:>8.2f}", figure.of(bin));
  }
  return text + "\n";
}

std::string job_line(const scenarios::Job& job, const JobOutcome& result) {
  const std::string name = base::printable(job.name.empty() ? "at " + job.where.text() : job.name);
  if (!result.succeeded()) return fmt::format("Job      {}: {}\n", name, result.outcome);
  const auto time = [](sim::Time exact) { return base::format_time(exact - exact % sim::kNanosecond); };
  std::string text = fmt::format("Job      {}: {}", name, time(result.duration));
  if (result.start > 0) text += ", starting at " + time(result.start);
  if (job.bus_bytes == 0) return text + "\n";
  return text + fmt::format("; algorithm bandwidth {:g} Gb/s, bus bandwidth {:g} Gb/s\n",
                            result.algorithm_bandwidth_gbps(), result.bus_bandwidth_gbps());
}

Json bin_json(const SizeBin& bin) {
  Json json = {{"min_bytes", bin.least},
               {"max_bytes", bin.most == SizeBin::kNoLimit ? Json() : Json(bin.most)},
               {"flows", bin.slowdowns.count()}};
  for (const BinFigure& figure : kBinFigures)
    json[std::string(figure.name)] = has_flows(bin) ? Json(figure.of(bin)) : Json();
  return json;
}

Json job_json(const scenarios::Job& job, const JobOutcome& result) {
  const bool has_bandwidth = result.succeeded() && job.bus_bytes > 0;
  return {{"name", job.name.empty() ? Json() : Json(job.name)},
          {"entry", result.job},
          {"outcome", result.outcome},
          {"start_ns", result.succeeded() ? Json(result.start / sim::kNanosecond) : Json()},
          {"time_ns", result.succeeded() ? Json(result.duration / sim::kNanosecond) : Json()},
          {"algorithm_bandwidth_gbps", has_bandwidth ? Json(result.algorithm_bandwidth_gbps()) : Json()},
          {"bus_bandwidth_gbps", has_bandwidth ? Json(result.bus_bandwidth_gbps()) : Json()}};
}

}  // namespace

std::string traffic_tables(const scenarios::Scenario& scenario, const scenarios::RunResult& result) {
  std::string text = slowdown_table(scenario, result.slowdown_by_size);
  for (std::size_t i = 0; i < std::min(result.jobs.size(), kMostJobsShown); ++i)
    text += job_line(scenario.jobs[result.jobs[i].job], result.jobs[i]);
  if (result.jobs.size() > kMostJobsShown) text += "There are more jobs; --json lists them.\n";
  return text;
}

void add_traffic_tables(const scenarios::Scenario& scenario, const scenarios::RunResult& result,
                        Json& report) {
  Json bins = Json::array();
  for (const SizeBin& bin : result.slowdown_by_size) bins.push_back(bin_json(bin));
  report["slowdown_by_size"] = std::move(bins);
  Json jobs = Json::array();
  for (const JobOutcome& job : result.jobs) jobs.push_back(job_json(scenario.jobs[job.job], job));
  report["jobs"] = std::move(jobs);
}

}  // namespace rdmasim::cli
