#include "backends/sim/sampler.h"

#include <fmt/core.h>

#include <algorithm>

namespace rdmasim::backends {
namespace {

using PortSample = scenarios::Series::PortSample;
using FlowSample = scenarios::Series::FlowSample;

constexpr std::size_t kMostSamples = 512;
constexpr sim::Time kShortestInterval = sim::kMicrosecond;
// Queues and QPs are read this many times for each sample.
constexpr unsigned kLooksPerSample = 8;

void add_queue_reading(PortSample& sample, std::uint64_t bytes, std::uint64_t weight) {
  sample.queue_peak = std::max(sample.queue_peak, bytes);
  sample.queue.add(bytes, weight);
}

void add_qp_reading(FlowSample& sample, const congestion::Reading& reading, std::uint64_t weight) {
  sample.rate.add(reading.rate, weight);
  if (reading.window != 0) sample.window.add(reading.window, weight);
  if (reading.round_trip != 0) sample.round_trip.add(static_cast<std::uint64_t>(reading.round_trip), weight);
}

PortSample joined(PortSample first, const PortSample& second) {
  first.queue_peak = std::max(first.queue_peak, second.queue_peak);
  first.queue.merge(second.queue);
  first.sent_bytes += second.sent_bytes;
  first.stopped += second.stopped;
  return first;
}

FlowSample joined(FlowSample first, const FlowSample& second) {
  first.rate.merge(second.rate);
  first.window.merge(second.window);
  first.round_trip.merge(second.round_trip);
  return first;
}

template <class Sample>
void join_in_pairs(std::vector<Sample>& samples) {
  for (std::size_t i = 0; i < samples.size() / 2; ++i)
    samples[i] = joined(samples[2 * i], samples[2 * i + 1]);
  samples.resize(samples.size() / 2);
}

}  // namespace

Sampler::Sampler(const scenarios::Scenario& scenario, sim::Zones& zones, fabric::Fabric& fabric,
                 const std::vector<std::unique_ptr<Machine>>& hosts, std::function<bool()> has_posted)
    : scenario_(scenario),
      zones_(zones),
      hosts_(hosts),
      has_posted_(std::move(has_posted)),
      flow_samples_(scenario.watch.flows.size()) {
  for (const scenarios::WatchedPort& place : scenario.watch.ports) {
    ports_.push_back({fabric.ports_between(place.from, place.to)});
    for (fabric::Port* port : ports_.back().links) port->watch();
  }
  if (zones.is_divided()) zones.set_onlooker(std::bind_front(&Sampler::before_window, this));
  series_.interval = kShortestInterval;
  series_.ports.resize(ports_.size());
  series_.flows.resize(flow_samples_.size());
}

fabric::Reading Sampler::PortTally::read() const {
  fabric::Reading sum;
  for (const fabric::Port* port : links) {
    const fabric::Reading one = port->read();
    sum.sent_bytes += one.sent_bytes;
    sum.queued_bytes += one.queued_bytes;
    sum.stopped += one.stopped / static_cast<sim::Time>(links.size());
  }
  return sum;
}

std::uint64_t Sampler::run(sim::Time limit, std::uint64_t budget) {
  if (zones_.is_divided()) return zones_.run(limit, budget);
  for (std::uint64_t done = 0;;) {
    note_first_post(zones_.control().now());
    // Until the first post, events run one at a time, so that the warm-up begins at that exact moment.
    const sim::Time stop = std::min(limit, next_look_);
    const std::uint64_t wanted = has_seen_post_ ? budget - done : 1;
    const std::uint64_t got = zones_.run(stop, wanted);
    done += got;
    if (done == budget || zones_.control().is_stopped() || zones_.empty()) return done;
    if (got == wanted) continue;
    if (stop != next_look_) return done;
    read_ports();
    look();
  }
}

void Sampler::note_first_post(sim::Time time) {
  if (has_seen_post_ || !has_posted_()) return;
  has_seen_post_ = true;
  series_.start = next_look_ = time + scenario_.watch.warm_up;
  if (scenario_.watch.warm_up > 0) return;
  for (PortTally& port : ports_) port.now = zones_.is_divided() ? port.before_window : port.read();
  begin();
}

void Sampler::before_window(sim::Time start, sim::Time end) {
  look_within_window();
  if (next_look_ <= end || !has_seen_post_) read_ports();
  // Nothing changes between two windows.
  while (next_look_ < start) look();
  for (PortTally& port : ports_) port.before_window = port.now;
  window_start_ = start;
  window_end_ = end;
}

void Sampler::look_within_window() {
  note_first_post(window_start_);
  while (next_look_ <= window_end_) {
    read_ports();
    const sim::Time left = window_end_ - next_look_;
    const sim::Time length = window_end_ - window_start_ + 1;
    for (PortTally& port : ports_) {
      const auto sent = static_cast<std::int64_t>(port.now.sent_bytes - port.before_window.sent_bytes);
      port.now.sent_bytes -= static_cast<std::uint64_t>(sent * left / length);
      port.now.stopped -= std::min(port.now.stopped - port.before_window.stopped, length) * left / length;
    }
    look();
  }
}

void Sampler::read_ports() {
  for (PortTally& port : ports_) port.now = port.read();
}

void Sampler::begin() {
  has_begun_ = true;
  next_look_ = series_.start + series_.interval / kLooksPerSample;
  for (PortTally& port : ports_) port.at_start = port.at_last_sample = port.now;
}

std::uint64_t Sampler::weight() const {
  return static_cast<std::uint64_t>(series_.interval / kShortestInterval);
}

// The last sample may reach beyond the time that was asked for. The figures do not.
void Sampler::look() {
  if (!has_begun_) return begin();
  const sim::Time elapsed = next_look_ - series_.start;
  const bool is_in_span = elapsed <= scenario_.watch.duration;
  const bool ends_sample = ++looks_ % kLooksPerSample == 0;
  if (is_in_span) series_.span = elapsed;
  for (std::size_t i = 0; i < ports_.size(); ++i) look_at_port(i, is_in_span, ends_sample);
  for (std::size_t i = 0; i < flow_samples_.size(); ++i) look_at_flow(i, is_in_span, ends_sample);
  if (ends_sample && ++samples_ == kMostSamples) merge_neighbours();
  const bool is_over = ends_sample && elapsed >= scenario_.watch.duration;
  next_look_ = is_over ? sim::kNever : next_look_ + series_.interval / kLooksPerSample;
}

void Sampler::look_at_port(std::size_t index, bool is_in_span, bool ends_sample) {
  PortTally& port = ports_[index];
  const fabric::Reading& now = port.now;
  add_queue_reading(port.sample, now.queued_bytes, weight());
  if (is_in_span) {
    add_queue_reading(port.whole, now.queued_bytes, weight());
    series_.ports[index].queue_lengths.add(now.queued_bytes, weight());
    port.at_end_of_span = now;
  }
  if (!ends_sample) return;
  const fabric::Reading before = std::exchange(port.at_last_sample, now);
  port.sample.sent_bytes = now.sent_bytes - before.sent_bytes;
  port.sample.stopped = now.stopped - before.stopped;
  series_.ports[index].samples.push_back(std::exchange(port.sample, {}));
}

void Sampler::look_at_flow(std::size_t index, bool is_in_span, bool ends_sample) {
  const scenarios::WatchedFlow& flow = scenario_.watch.flows[index];
  const Machine* const host = hosts_[flow.from].get();
  if (const auto reading = host != nullptr ? host->read_qp_towards(flow.to) : std::nullopt) {
    add_qp_reading(flow_samples_[index], *reading, weight());
    if (is_in_span) add_qp_reading(series_.flows[index].whole, *reading, weight());
  }
  if (ends_sample) series_.flows[index].samples.push_back(std::exchange(flow_samples_[index], {}));
}

void Sampler::merge_neighbours() {
  for (Series::Port& port : series_.ports) join_in_pairs(port.samples);
  for (Series::Flow& flow : series_.flows) join_in_pairs(flow.samples);
  samples_ /= 2;
  series_.interval *= 2;
}

void Sampler::finish(scenarios::RunResult& result) {
  if (zones_.is_divided()) look_within_window();
  if (series_.span == 0)
    result.warnings.push_back({scenario_.watch.where, "the run ended before the watch took a reading"});
  for (std::size_t i = 0; i < ports_.size() && series_.span > 0; ++i) {
    const PortTally& port = ports_[i];
    const auto percentile = [&lengths = series_.ports[i].queue_lengths](unsigned percent) {
      return static_cast<double>(lengths.at(percent));
    };
    const auto sent = static_cast<double>(port.at_end_of_span.sent_bytes - port.at_start.sent_bytes);
    const auto stopped = static_cast<double>(port.at_end_of_span.stopped - port.at_start.stopped);
    series_.ports[i].figures = {.gbps = scenarios::gigabits_per_second(sent, series_.span),
                                .paused = stopped / static_cast<double>(series_.span),
                                .queue_mean = port.whole.queue.value().value_or(0),
                                .queue_p50 = percentile(50),
                                .queue_p95 = percentile(95),
                                .queue_p99 = percentile(99),
                                .queue_max = static_cast<double>(port.whole.queue_peak)};
  }
  for (std::size_t i = 0; i < series_.flows.size() && series_.span > 0; ++i) {
    if (series_.flows[i].whole.rate.value()) continue;
    const scenarios::WatchedFlow& flow = scenario_.watch.flows[i];
    result.warnings.push_back(
        {flow.where, fmt::format("no reading found a QP of {} with a request to {} in progress",
                                 scenario_.name_of(flow.from), scenario_.name_of(flow.to))});
  }
  result.series = std::move(series_);
}

}  // namespace rdmasim::backends
