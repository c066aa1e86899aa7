#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "models/congestion/feedback.h"
#include "sim/fifo.h"
#include "sim/random.h"

namespace rdmasim::congestion {

struct SpraySettings {
  // RoCE's source ports are the top quarter of the range.
  static constexpr std::uint32_t kMostEntropies = 1 << 14;

  enum class Balance : std::uint8_t { kOblivious, kBitmap, kReps, kMixed };

  Balance balance = Balance::kOblivious;
  std::uint32_t entropies = kMostEntropies;  // a power of two
};

// Picks the UDP source port, and so the path, of each packet of one QP.
class Sprayer {
 public:
  Sprayer(const SpraySettings& settings, std::uint64_t seed);

  std::uint16_t next(sim::Time now);
  void on_feedback(sim::Time now, const Feedback& feedback);

 private:
  using Balance = SpraySettings::Balance;

  std::uint16_t port_of(std::uint64_t index) const {
    return static_cast<std::uint16_t>(first_port_ | (index & mask_));
  }
  std::uint16_t next_in_round();
  std::uint16_t next_without_penalty();
  std::uint16_t next_of_reps(sim::Time now);

  Balance balance_;
  std::uint32_t mask_;
  sim::Random random_;
  std::uint32_t first_port_;
  std::uint32_t position_ = 0;
  std::uint64_t shuffle_ = 0;
  std::vector<std::uint8_t> penalties_;  // by entropy
  sim::Fifo<std::uint16_t> fresh_;       // ports that have come back unmarked, and have not been used since
  sim::Fifo<std::uint16_t> proven_;      // the latest such ports, used or not
  sim::Time frozen_until_ = 0;
};

}  // namespace rdmasim::congestion
