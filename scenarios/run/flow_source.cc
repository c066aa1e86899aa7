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
    : scenario_(scenario), listed_(scenario.flows), is_held_(listed_.size()), next_number_(listed_.size()) {
  for (std::size_t entry = 0; entry < scenario.arrivals.size(); ++entry) {
    const Arrivals& arrivals = scenario.arrivals[entry];
    open_streams_.push_back(arrivals.sources.size());
    for (const Arrivals::Source& source : arrivals.sources) {
      streams_.push_back({&arrivals,
                          source,
                          {seed, scenario.name_of(source.host), "arrivals " + std::to_string(entry)},
                          arrivals.start});
    }
  }
}

void FlowSource::draw_next_start(std::size_t index) {
  Stream& stream = streams_[index];
  const double gap = stream.source.mean_gap * draw_exponential(stream.random);
  if (gap >= static_cast<double>(stream.arrivals->duration - stream.elapsed)) {
    const auto entry = static_cast<std::size_t>(stream.arrivals - scenario_.arrivals.data());
    if (--open_streams_[entry] == 0) exhausted_.push_back(stream.arrivals->shape.job);
    return;
  }
  stream.elapsed += static_cast<sim::Time>(gap);
  next_starts_.emplace(stream.start + stream.elapsed, index);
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

bool FlowSource::is_in_first(std::size_t number, std::size_t count) const {
  const Job& job = scenario_.jobs[listed_[number].shape->job];
  return job.collective || job.goal ? job.first_flow + job.flow_count <= count : number < count;
}

std::vector<FlowSource::Numbered> FlowSource::take_first(std::size_t count,
                                                         const std::vector<bool>& waiting) {
  std::vector<bool> leads(listed_.size());
  for (const Flow& flow : listed_) {
    if (flow.follows) leads[*flow.follows] = true;
  }
  std::vector<Numbered> first;
  for (std::size_t number = 0; number < listed_.size(); ++number) {
    if (is_in_first(number, count) || leads[number] || listed_[number].follows) {
      first.push_back({number, listed_[number]});
    } else if (waiting[number]) {
      is_held_[number] = true;
      ++held_count_;
    } else {
      listed_left_.push_back(number);
    }
  }
  std::ranges::stable_sort(listed_left_, {}, [this](std::size_t number) { return listed_[number].start; });
  std::ranges::reverse(listed_left_);
  for (std::size_t index = 0; index < streams_.size(); ++index) {
    const JobId job = streams_[index].arrivals->shape.job;
    // Where no flow can be connected later, even the arrivals that must wait are drawn now.
    if (scenario_.jobs[job].after.empty() || count == SIZE_MAX) {
      draw_next_start(index);
    } else {
      held_streams_[job].push_back(index);
    }
  }
  while (next_number_ < count && !next_starts_.empty()) first.push_back(draw_flow());
  return first;
}

FlowSource::NextStart FlowSource::next_listed() const {
  const NextStart released = released_.empty() ? NextStart(sim::kNever, 0) : released_.top();
  if (listed_left_.empty()) return released;
  return std::min(released, {listed_[listed_left_.back()].start, listed_left_.back()});
}

sim::Time FlowSource::next_start() const {
  return std::min(next_listed().first, next_starts_.empty() ? sim::kNever : next_starts_.top().first);
}

FlowSource::Numbered FlowSource::take_next() {
  const auto [start, number] = next_listed();
  if (start > next_start()) return draw_flow();
  if (!listed_left_.empty() && listed_left_.back() == number) {
    listed_left_.pop_back();
  } else {
    released_.pop();
  }
  Numbered next{number, listed_[number]};
  next.flow.start = start;
  return next;
}

std::vector<FlowSource::Numbered> FlowSource::take_listed() {
  next_starts_ = {};
  std::vector<Numbered> rest;
  while (next_start() != sim::kNever) rest.push_back(take_next());
  for (std::size_t number = 0; held_count_ > 0; ++number) {
    if (!is_held_[number]) continue;
    rest.push_back({number, listed_[number]});
    drop(number);
  }
  return rest;
}

void FlowSource::release(std::size_t number, sim::Time start) {
  drop(number);
  released_.emplace(start, number);
}

void FlowSource::drop(std::size_t number) {
  is_held_[number] = false;
  --held_count_;
}

void FlowSource::release_arrivals(JobId job, const std::function<sim::Time(sim::Time start)>& new_start) {
  const auto held = held_streams_.extract(job);
  if (!held) return;
  for (const std::size_t index : held.mapped()) {
    streams_[index].start = new_start(streams_[index].start);
    draw_next_start(index);
  }
}

}  // namespace rdmasim::scenarios
