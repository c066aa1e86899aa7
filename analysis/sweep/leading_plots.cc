#include "analysis/sweep/leading_plots.h"

#include <algorithm>

#include "analysis/sweep/shown_metrics.h"

namespace rdmasim::analysis {
namespace {

// A figure whose values lie within this share of the largest does not depend on the grid.
constexpr double kLeastSpread = 0.02;
constexpr double kFewestFlowsForTail = 8;
constexpr std::size_t kMostPointsAsCurves = 12;

// Curves always have something to show. A figure has if it differs between points.
bool has_something_to_show(const Plot& plot) {
  if (plot.chart.kind == Chart::Kind::kLines || plot.section == Plot::Section::kSizes) return true;
  const auto [least, most] = plot.chart.extent_of(&Chart::Point::y);
  return most - least > kLeastSpread * most;
}

class Picker {
 public:
  explicit Picker(const std::vector<Plot>& plots) : plots_(plots) {}

  // Picks the first plot that suits and is not picked yet. False if there is none, or no room.
  template <class Suits>
  bool pick_if(const Suits& suits) {
    for (std::size_t i = 0; i < plots_.size() && picked_.size() < kMostLeadingPlots; ++i) {
      if (!suits(plots_[i]) || std::ranges::count(picked_, i) > 0) continue;
      picked_.push_back(i);
      return true;
    }
    return false;
  }

  // The subjects are near twins, so only one of them is picked: the first that has something to show.
  void pick_one_of(std::initializer_list<std::string_view> subjects) {
    const auto is_twin = [&](std::size_t index) {
      return std::ranges::count(subjects, plots_[index].subject) > 0;
    };
    if (std::ranges::any_of(picked_, is_twin)) return;
    for (const std::string_view subject : subjects) {
      if (pick_if(
              [subject](const Plot& plot) { return plot.subject == subject && has_something_to_show(plot); }))
        return;
    }
  }

  const std::vector<std::size_t>& picked() const { return picked_; }

 private:
  const std::vector<Plot>& plots_;
  std::vector<std::size_t> picked_;
};

}  // namespace

std::vector<std::size_t> leading_plots(const std::vector<Plot>& plots, const SweepResults& results,
                                       bool is_along_quantity) {
  Picker picker(plots);
  const bool has_mix = has_mix_of_sizes(results);
  const bool has_collective = ever_exceeds(results, "bus_bandwidth_gbps", 0);

  // First comes what the traffic is judged by. That bus bandwidth does not depend on the grid is an answer
  // too.
  if (results.points.size() > 1)
    picker.pick_if([](const Plot& plot) { return plot.subject == "bus_bandwidth_gbps"; });
  picker.pick_one_of({"nvme_stall_max_ns"});
  if (has_mix) picker.pick_one_of({"by_size_p95"});
  const auto is_bounded = [](const Plot& plot) { return plot.is_bounded && has_something_to_show(plot); };
  for (int count = 0; count < 2; ++count) picker.pick_if(is_bounded);
  if (has_mix) picker.pick_one_of({"by_size_mean"});
  picker.pick_one_of({"setup_p99_ns", "setup_p50_ns"});
  picker.pick_one_of({"round_trip_p50_ns"});
  if (!has_mix && !has_collective) picker.pick_one_of({"goodput_gbps"});

  // Then come the queue that the scenario watches, and the tail. Against a quantity, or with many points, a
  // percentile reads better than a distribution for each.
  const bool has_tail =
      !has_mix && !has_collective && ever_exceeds(results, "flows_completed", kFewestFlowsForTail - 1);
  if (is_along_quantity || results.points.size() > kMostPointsAsCurves) {
    picker.pick_one_of({"queue_p99", "queue_p95", "queue_p50", "queue_max", "queue_mean"});
    if (has_tail) picker.pick_one_of({"fct_p99_ns", "fct_max_ns", "fct_p50_ns"});
  } else {
    picker.pick_one_of({"queue_lengths"});
    if (has_tail) picker.pick_one_of({"fct_ns"});
  }

  // Last come the causes.
  picker.pick_one_of({"retransmits", "drops", "trims"});
  picker.pick_one_of({"pfc_pauses", "ecn_marks"});
  // Each loss also makes the packets behind it count as out of order.
  if (!ever_exceeds(results, "drops", 0)) picker.pick_one_of({"reordered"});
  if (picker.picked().size() < 2)
    picker.pick_one_of(
        {"latency_p99_ns", "latency_p50_ns", "setup_ns", "round_trip_ns", "latency_ns", "fct_ns"});
  for (int count = 0; count < 2 && picker.picked().size() < 2; ++count)
    picker.pick_if([](const Plot& /*plot*/) { return true; });
  return picker.picked();
}

}  // namespace rdmasim::analysis
