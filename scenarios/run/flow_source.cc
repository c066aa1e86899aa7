#include "scenarios/run/flow_source.h"

#include <algorithm>
#include <string>

#include "sim/random.h"

namespace rdmasim::scenarios {
namespace {

double fraction_of(std::uint64_t draw) {
  return static_cast<double>(draw >> 11) * 0x1p-53;
}

// Draws from an exponential distribution with a mean of 1. Von Neumann's method needs only comparisons,
// whereas a logarithm may differ between libraries.
double draw_exponential(sim::Random& random) {
  for (std::uint64_t whole = 0;; ++whole) {
    const std::uint64_t first = random.next();
    bool run_is_odd = true;
    for (std::uint64_t last = first, next = random.next(); next < last; last = next, next = random.next())
      run_is_odd = !run_is_odd;
    if (run_is_odd) return static_cast<double>(whole) + fraction_of(first);
  }
}

}  // namespace

FlowSource::FlowSource(const Scenario& scenario, std::uint64_t seed)
    : listed_(scenario.flows), next_number_(listed_.size()) {
  for (std::size_t entry = 0; entry < scenario.arrivals.size(); ++entry) {
    const Arrivals& arrivals = scenario.arrivals[entry];
    for (const Arrivals::Source& source : arrivals.sources) {
      streams_.push_back(
          {&arrivals, source, {seed, scenario.name_of(source.host), "arrivals " + std::to_string(entry)}});
      draw_next_start(streams_.size() - 1);
    }
  }
}

void FlowSource::draw_next_start(std::size_t index) {
  Stream& stream = streams_[index];
  const double gap = stream.source.mean_gap * draw_exponential(stream.random);
  if (gap >= static_cast<double>(stream.arrivals->duration - stream.elapsed)) return;
  stream.elapsed += static_cast<sim::Time>(gap);
  next_starts_.emplace(stream.arrivals->start + stream.elapsed, index);
}

FlowSource::Numbered FlowSource::draw_flow() {
  const auto [start, index] = next_starts_.top();
  next_starts_.pop();
  Stream& stream = streams_[index];
  const Arrivals& arrivals = *stream.arrivals;
  const fabric::NodeId from = stream.source.host;
  auto shape = std::make_shared<FlowShape>(arrivals.shape);
  shape->size = arrivals.sizes.at(fraction_of(stream.random.next()));
  fabric::NodeId to = arrivals.to.value_or(0);
  if (!arrivals.to)
    to = static_cast<fabric::NodeId>((from + 1 + stream.random.below(arrivals.hosts - 1)) % arrivals.hosts);
  draw_next_start(index);
  return {next_number_++, {from, to, std::move(shape), start}};
}

std::vector<FlowSource::Numbered> FlowSource::take_first(std::size_t count) {
  std::vector<bool> leads(listed_.size());
  for (const Flow& flow : listed_) {
    if (flow.follows) leads[*flow.follows] = true;
  }
  std::vector<Numbered> first;
  for (std::size_t number = 0; number < listed_.size(); ++number) {
    if (number < count || leads[number] || listed_[number].follows) {
      first.push_back({number, listed_[number]});
    } else {
      listed_left_.push_back(number);
    }
  }
  std::ranges::stable_sort(listed_left_, {}, [this](std::size_t number) { return listed_[number].start; });
  std::ranges::reverse(listed_left_);
  while (next_number_ < count && !next_starts_.empty()) first.push_back(draw_flow());
  return first;
}

sim::Time FlowSource::next_start() const {
  return std::min(listed_left_.empty() ? sim::kNever : listed_[listed_left_.back()].start,
                  next_starts_.empty() ? sim::kNever : next_starts_.top().first);
}

FlowSource::Numbered FlowSource::take_next() {
  if (listed_left_.empty() || listed_[listed_left_.back()].start > next_start()) return draw_flow();
  const std::size_t number = listed_left_.back();
  listed_left_.pop_back();
  return {number, listed_[number]};
}

std::vector<FlowSource::Numbered> FlowSource::take_listed() {
  next_starts_ = {};
  std::vector<Numbered> rest;
  while (!listed_left_.empty()) rest.push_back(take_next());
  return rest;
}

}  // namespace rdmasim::scenarios
