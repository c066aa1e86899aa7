#include "analysis/plots/size_plots.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/text.h"

namespace rdmasim::analysis {

std::vector<SizeSlowdowns> size_slowdowns_of(const scenarios::RunResult& result) {
  std::vector<SizeSlowdowns> all;
  for (const scenarios::SizeBin& bin : result.slowdown_by_size) {
    if (bin.slowdowns.count() == 0) continue;
    // The last bin has no end, so it stands half a decade beyond its beginning.
    const std::uint64_t position = bin.most == scenarios::SizeBin::kNoLimit ? 3 * (bin.least - 1) : bin.most;
    SizeSlowdowns& figures =
        all.emplace_back(SizeSlowdowns{static_cast<double>(position), bin.label(), bin.slowdowns.count()});
    for (std::size_t i = 0; i < figures.values.size(); ++i)
      figures.values[i] = scenarios::kBinFigures[i].of(bin);
  }
  return all;
}

SizeChart::SizeChart(const std::string& what)
    : chart_{.title = what + " by flow size",
             .kind = Chart::Kind::kMarkedLines,
             .x = {.label = "Flow size, up to", .is_logarithmic = true, .is_size = true},
             .y = {what}} {}

void SizeChart::note_bin(const SizeSlowdowns& bin) {
  chart_.x.names.try_emplace(bin.position, bin.label);
  fewest_flows_ = std::min(fewest_flows_, bin.flows);
}

Plot SizeChart::finish(std::string subject) {
  chart_.use_logarithm_beyond(&Chart::Point::y, 10);
  chart_.note = fmt::format("The emptiest bin of a run has {}.", base::counted(fewest_flows_, "flow"));
  return {Plot::Section::kSizes, std::move(subject), std::move(chart_)};
}

std::vector<Plot> size_plots(const scenarios::RunResult& result) {
  const std::vector<SizeSlowdowns> bins = size_slowdowns_of(result);
  if (bins.size() < 2) return {};
  SizeChart chart("Slowdown");
  for (const SizeSlowdowns& bin : bins) chart.note_bin(bin);
  for (std::size_t i = 0; i < std::size(scenarios::kBinFigures); ++i) {
    Chart::Line line{std::string(scenarios::kBinFigures[i].name), i};
    for (const SizeSlowdowns& bin : bins) line.points.push_back({bin.position, bin.values[i]});
    chart.add(std::move(line));
  }
  return {chart.finish("by_size")};
}

}  // namespace rdmasim::analysis
