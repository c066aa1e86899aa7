#include "models/transport/sack_responder.h"

#include <algorithm>

namespace rdmasim::transport {

bool SackResponder::has(Sequence sequence) const {
  const auto ahead = static_cast<std::size_t>(sequence - expected_);
  return sequence < expected_ || (ahead < held_.size() && held_[ahead].has_arrived);
}

std::string_view SackResponder::receive(const wire::Packet& request) {
  if (fault() != ResponderFault::kNone) return "the QP is in error";
  const std::int32_t ahead = wire::psn_distance(request.bth.psn, expected_psn());
  if (ahead >= std::int32_t{kSelectiveWindow}) return "it is too far beyond a gap";
  const Sequence sequence = expected_ + ahead;
  const bool carries_data = is_data(request.info().operation);
  if (has(sequence)) {
    if (!carries_data) return ahead < 0 ? repeat_answer(request, sequence) : "";
    report(request, sequence);
    return {};
  }
  if (request.is_trimmed()) {
    report(request, sequence, request.bth.own_flags & (wire::kTrimmed | wire::kAtLastHop));
    return {};
  }
  if (ahead > 0) {
    owner_.count_reordered();
    keep(request, static_cast<std::size_t>(ahead));
  } else {
    execute_in_order(request);
  }
  if (fault() == ResponderFault::kNone && has(sequence)) consider_reporting(request, sequence);
  return {};
}

// A write that cannot be placed now is refused when its turn comes.
void SackResponder::keep(const wire::Packet& request, std::size_t ahead) {
  while (held_.size() <= ahead) held_.push({});
  Held& held = held_[ahead];
  held.has_arrived = true;
  held.is_placed = message_.place_early(request);
  if (!held.is_placed || request.info().part != wire::Part::kMiddle)
    held.packet = std::make_unique<wire::Packet>(request);
}

void SackResponder::execute_in_order(const wire::Packet& request) {
  Sequence front = expected_;
  if (!held_.empty()) held_.front() = {};
  execute(request);
  while (fault() == ResponderFault::kNone && front < expected_) {
    for (; front < expected_; ++front) {
      if (!held_.empty()) held_.pop();
    }
    if (held_.empty() || !held_.front().has_arrived) return;
    // If it finds no receive, the requester sends it again.
    const Held next = std::exchange(held_.front(), {});
    if (next.is_placed) {
      conclude_data(next.packet ? message_.pass_placed(*next.packet) : message_.pass_placed_middle(),
                    next.packet && next.packet->info().ends());
    } else {
      execute(*next.packet);
    }
  }
}

void SackResponder::consider_reporting(const wire::Packet& request, Sequence sequence) {
  const bool fits_bitmap = std::max(sequence, unreported_last_) - std::min(sequence, unreported_first_) <
                           Sequence{wire::Sack::kBits};
  if (unreported_bytes_ > 0 && !fits_bitmap) report(request, unreported_last_);
  unreported_first_ = unreported_bytes_ == 0 ? sequence : std::min(sequence, unreported_first_);
  unreported_last_ = unreported_bytes_ == 0 ? sequence : std::max(sequence, unreported_last_);
  unreported_bytes_ += request.payload_size();
  // A read or an atomic has its own answer, but it may have let writes behind it be executed.
  if (!is_data(request.info().operation) && last_data_ < sequence) return;
  if (request.bth.ack_req) asked_end_ = std::max(asked_end_, sequence + 1);
  // A late packet was meant to be covered by an ACK that has already been asked for.
  if (sequence < asked_end_ || request.route.is_marked() ||
      unreported_bytes_ >= parameters_.sack->ack_every) {
    report(request, unreported_last_);
    unreported_bytes_ = 0;
  }
}

// The bitmap ends at `newest`, unless it can start at the gap and still reach that far.
void SackResponder::report(const wire::Packet& cause, Sequence newest, std::uint32_t flags) {
  const Sequence first = std::max(expected_ + 1, newest + 1 - Sequence{wire::Sack::kBits});
  Report made{{cause.bth.psn, cause.route.udp_source_port, psn_of(first)},
              wire::kSack | flags,
              cause.route.is_marked()};
  const Sequence end =
      std::min(first + Sequence{wire::Sack::kBits}, expected_ + static_cast<Sequence>(held_.size()));
  for (Sequence sequence = first; sequence < end; ++sequence)
    made.sack.bitmap |= static_cast<std::uint64_t>(has(sequence)) << (sequence - first);
  if (newest == unreported_last_ && flags == 0) unreported_bytes_ = 0;
  reports_.push(made);
  queue_ack_with_report();
}

bool SackResponder::next_packet(wire::Packet& packet) {
  const bool has_report = is_report_next();
  if (!RcResponder::next_packet(packet)) return false;
  if (!has_report) return true;
  const Report next = reports_.pop();
  packet.bth.own_flags = next.flags;
  packet.bth.congestion = next.is_marked ? wire::Bth::kBecn : 0;
  packet.own.edit().sack = next.sack;
  return true;
}

}  // namespace rdmasim::transport
