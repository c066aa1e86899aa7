#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "scenarios/percentiles.h"
#include "sim/time.h"

namespace rdmasim::scenarios {

constexpr double gigabits_per_second(double bytes, sim::Time time) {
  return 8 * bytes * sim::kNanosecond / static_cast<double>(time);
}

// The mean of readings, each weighted by the time that it stands for.
class TimeMean {
 public:
  // The weights are powers of two. So the products are exact, and every compiler gets the same sum.
  void add(std::uint64_t value, std::uint64_t weight) {
    sum_ += static_cast<double>(value) * static_cast<double>(weight);
    weight_ += weight;
  }
  void merge(const TimeMean& other) {
    sum_ += other.sum_;
    weight_ += other.weight_;
  }
  std::optional<double> value() const {
    return weight_ == 0 ? std::nullopt : std::optional(sum_ / static_cast<double>(weight_));
  }

 private:
  double sum_ = 0;
  std::uint64_t weight_ = 0;
};

// What a port did over the whole watch. Queue lengths are in bytes.
struct PortFigures {
  double gbps = 0;
  double paused = 0;
  double queue_mean = 0;
  double queue_p50 = 0;
  double queue_p95 = 0;
  double queue_p99 = 0;
  double queue_max = 0;
};

struct PortFigureInfo {
  std::string_view name;
  double PortFigures::*member;
  std::string_view meaning;

  bool is_of_queue() const { return name.starts_with("queue_"); }
};

inline constexpr PortFigureInfo kPortFigures[] = {
    {"gbps", &PortFigures::gbps, "Its mean rate on the wire, headers and gaps included"},
    {"paused", &PortFigures::paused, "The share of the time for which flow control stopped some lane"},
    {"queue_mean", &PortFigures::queue_mean, "The mean length of its queue, over time"},
    {"queue_p50", &PortFigures::queue_p50, "The length that the queue stayed within for half of the time"},
    {"queue_p95", &PortFigures::queue_p95, "The same for 95% of the time"},
    {"queue_p99", &PortFigures::queue_p99, "The same for 99% of the time"},
    {"queue_max", &PortFigures::queue_max, "The longest queue that was read"},
};

// What the watched ports and flows did, in the order of the scenario's lists. Each has a sample for each
// whole interval since `start`.
struct Series {
  struct PortSample {
    std::uint64_t queue_peak = 0;
    TimeMean queue;
    std::uint64_t sent_bytes = 0;
    sim::Time stopped = 0;
  };

  // These are the means of congestion::Reading, over the readings that had such a value.
  struct FlowSample {
    TimeMean rate;
    TimeMean window;
    TimeMean round_trip;
  };

  struct Port {
    std::vector<PortSample> samples;
    Percentiles queue_lengths;           // of all readings, weighted by time
    std::optional<PortFigures> figures;  // empty if there was no reading
  };

  struct Flow {
    std::vector<FlowSample> samples;
    FlowSample whole;
  };

  sim::Time start = 0;
  sim::Time interval = 0;
  sim::Time span = 0;  // up to the last reading that counts for the figures
  std::vector<Port> ports;
  std::vector<Flow> flows;
};

}  // namespace rdmasim::scenarios
