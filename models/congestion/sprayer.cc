// The schemes and their constants are those of the Ultra Ethernet simulator.
#include "models/congestion/sprayer.h"

#include <algorithm>

namespace rdmasim::congestion {
namespace {

constexpr std::uint32_t kFirstRocePort = 0xc000;
constexpr std::size_t kRepsRing = 8;
constexpr sim::Time kRepsFreeze = 10 * sim::kMillisecond;
constexpr unsigned kMarkPenalty = 1;
constexpr unsigned kTrimPenalty = 4;
constexpr unsigned kLossPenalty = 15;

// A trim at the last hop says nothing about the path, since every path ends there.
unsigned penalty_for(const Feedback& feedback) {
  if (feedback.kind == Feedback::Kind::kLost) return kLossPenalty;
  if (feedback.kind == Feedback::Kind::kTrimmed && !feedback.was_at_last_hop) return kTrimPenalty;
  return feedback.is_marked ? kMarkPenalty : 0;
}

}  // namespace

Sprayer::Sprayer(const SpraySettings& settings, std::uint64_t seed)
    : balance_(settings.balance),
      mask_(settings.entropies - 1),
      random_(seed, "", "spray"),
      first_port_(
          (kFirstRocePort | static_cast<std::uint32_t>(random_.below(SpraySettings::kMostEntropies))) &
          ~mask_) {
  if (balance_ == Balance::kBitmap || balance_ == Balance::kMixed) penalties_.resize(settings.entropies);
}

std::uint16_t Sprayer::next(sim::Time now) {
  if (balance_ == Balance::kOblivious) return next_in_round();
  if (balance_ == Balance::kReps) return next_of_reps(now);
  return fresh_.empty() ? next_without_penalty() : fresh_.pop();
}

// A round visits every entropy once, and each round has an order of its own.
std::uint16_t Sprayer::next_in_round() {
  if ((position_ & mask_) == 0) shuffle_ = random_.next();
  return port_of(position_++ ^ shuffle_);
}

// Only the first entropy that is passed over serves part of its penalty.
std::uint16_t Sprayer::next_without_penalty() {
  std::uint16_t port = next_in_round();
  if (penalties_[port & mask_] == 0) return port;
  --penalties_[port & mask_];
  for (std::uint32_t tries = 0; tries <= mask_; ++tries) {
    port = next_in_round();
    if (penalties_[port & mask_] == 0) break;
  }
  return port;
}

// After a loss some path may be dead, so for a while it tries no new ones.
std::uint16_t Sprayer::next_of_reps(sim::Time now) {
  if (!fresh_.empty()) return fresh_.pop();
  if (now < frozen_until_ && !proven_.empty()) return proven_[position_++ % proven_.size()];
  return port_of(random_.next());
}

void Sprayer::on_feedback(sim::Time now, const Feedback& feedback) {
  if (balance_ == Balance::kOblivious) return;
  if (feedback.kind == Feedback::Kind::kLost && now >= frozen_until_) frozen_until_ = now + kRepsFreeze;
  if (feedback.entropy == 0) return;
  const unsigned penalty = penalty_for(feedback);
  if (!penalties_.empty()) {
    std::uint8_t& total = penalties_[feedback.entropy & mask_];
    total = static_cast<std::uint8_t>(std::min(total + penalty, kLossPenalty));
  }
  if (penalty != 0 || balance_ == Balance::kBitmap) return;
  fresh_.push(feedback.entropy);
  if (balance_ != Balance::kReps) return;
  proven_.push(feedback.entropy);
  if (fresh_.size() > kRepsRing) fresh_.pop();
  if (proven_.size() > kRepsRing) proven_.pop();
}

}  // namespace rdmasim::congestion
