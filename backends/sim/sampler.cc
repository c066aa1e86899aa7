#include "backends/sim/sampler.h"

#include <algorithm>

namespace rdmasim::backends {
namespace {

constexpr std::size_t kMostSamples = 512;
constexpr sim::Time kShortestInterval = sim::kMicrosecond;
// The queue's depth is read this many times for each sample.
constexpr unsigned kLooksPerSample = 8;

}  // namespace

Sampler::Sampler(const scenarios::Watch& watch, sim::Zones& zones, fabric::Fabric& fabric, Series& series,
                 std::function<bool()> has_posted)
    : duration_(watch.duration), zones_(zones), has_posted_(std::move(has_posted)), series_(series) {
  for (const scenarios::WatchedPort& place : watch.ports) {
    watched_.push_back({fabric.ports_between(place.from, place.to)});
    for (fabric::Port* port : watched_.back().ports) port->watch();
  }
  series_.interval = kShortestInterval;
  series_.ports.resize(watched_.size());
}

fabric::Reading Sampler::read(const Watched& watched) {
  fabric::Reading sum;
  for (const fabric::Port* port : watched.ports) {
    const fabric::Reading one = port->read();
    sum.sent_bytes += one.sent_bytes;
    sum.queued_bytes += one.queued_bytes;
    sum.stopped += one.stopped / static_cast<sim::Time>(watched.ports.size());
  }
  return sum;
}

std::uint64_t Sampler::run(sim::Time limit, std::uint64_t budget) {
  for (std::uint64_t done = 0;;) {
    if (!has_begun_ && has_posted_()) begin();
    // Until the first post, events run one at a time, so that sampling begins at that exact moment.
    const sim::Time stop = has_begun_ ? std::min(limit, next_look_) : limit;
    const std::uint64_t wanted = has_begun_ ? budget - done : 1;
    const std::uint64_t got = zones_.run(stop, wanted);
    done += got;
    if (done == budget || zones_.control().is_stopped() || zones_.empty()) return done;
    if (got == wanted) continue;
    if (stop != next_look_) return done;
    look();
  }
}

void Sampler::begin() {
  has_begun_ = true;
  series_.start = zones_.control().now();
  next_look_ = series_.start + series_.interval / kLooksPerSample;
  for (Watched& watched : watched_) watched.at_last_sample = read(watched);
}

void Sampler::look() {
  const bool ends_sample = ++looks_ % kLooksPerSample == 0;
  for (std::size_t i = 0; i < watched_.size(); ++i) {
    Watched& watched = watched_[i];
    const fabric::Reading now = read(watched);
    watched.deepest = std::max(watched.deepest, now.queued_bytes);
    if (!ends_sample) continue;
    const fabric::Reading before = std::exchange(watched.at_last_sample, now);
    series_.ports[i].push_back({std::exchange(watched.deepest, 0), now.sent_bytes - before.sent_bytes,
                                now.stopped - before.stopped});
  }
  if (series_.ports.front().size() == kMostSamples) merge_neighbours();
  const bool is_over = ends_sample && next_look_ - series_.start >= duration_;
  next_look_ = is_over ? sim::kNever : next_look_ + series_.interval / kLooksPerSample;
}

void Sampler::merge_neighbours() {
  for (std::vector<Series::Sample>& samples : series_.ports) {
    for (std::size_t i = 0; i < kMostSamples / 2; ++i) {
      const Series::Sample first = samples[2 * i];
      const Series::Sample second = samples[2 * i + 1];
      samples[i] = {std::max(first.queued_bytes, second.queued_bytes), first.sent_bytes + second.sent_bytes,
                    first.stopped + second.stopped};
    }
    samples.resize(kMostSamples / 2);
  }
  series_.interval *= 2;
}

}  // namespace rdmasim::backends
