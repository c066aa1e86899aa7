#include "models/fabric/ingress.h"

#include <algorithm>
#include <utility>

namespace rdmasim::fabric {
namespace {

constexpr std::uint64_t kPauseWireSize = 84;

}  // namespace

Ingress::Ingress(Port& port, Medium& medium, SharedBuffer& buffer)
    : medium_(medium), port_(port), buffer_(buffer), refresh_(port.agenda(), [this] { refresh_pauses(); }) {}

void Ingress::reserve(std::uint64_t share, sim::Time reaction) {
  // The headroom holds what can still arrive after the threshold is crossed: the frame that crossed it, what
  // comes while this port finishes its own frame and sends its pauses, a round trip of the cable, and the
  // neighbour's current frame.
  const Config& config = medium_.config;
  const std::uint64_t largest_frame = medium_.largest_frame;
  constexpr std::uint64_t kSample = 1024;
  const auto round_trip =
      static_cast<std::uint64_t>((2 * port_.cable().delay + reaction) / port_.time_for(kSample) + 1) *
      kSample;
  headroom_ = round_trip + 3 * largest_frame + 2 * kPauseWireSize * kLanes;
  // A lane gets an eighth of the share. It gets more if that is needed to keep the link busy, or to let a
  // queue grow to the ECN marking threshold.
  const std::uint64_t room_for_marks =
      config.markings.empty() ? 0 : 2 * config.marking_at(port_.cable().bits_per_second).min;
  pause_above_ = std::min(share, std::max({share / kLanes, 2 * headroom_, room_for_marks}));
  resume_below_ = resume_threshold(pause_above_);
  has_dynamic_pause_ = buffer_.alpha != 0;
  if (config.is_infiniband()) {
    scheme_ = Scheme::kCredits;
    const std::uint32_t credits =
        credits_for(std::clamp(pause_above_, 2 * largest_frame, std::uint64_t{1} << 36));
    port_.peer()->start_credits(credits);
    // Credits are returned in batches small enough that the neighbour always has credit for a packet.
    credit_batch_ = credits / 8;
  } else if (config.pfc == kAllLanes && buffer_.alpha == 0) {
    scheme_ = Scheme::kFixedPfc;
  }
}

void Ingress::set_thresholds(std::uint64_t xoff, std::optional<std::uint64_t> xon) {
  pause_above_ = xoff;
  resume_below_ = xon.value_or(resume_threshold(xoff));
  has_dynamic_pause_ = false;
}

void Ingress::link_changed() {
  credits_owed_.fill(0);
  refresh_pauses();
}

void Ingress::let_pass(const Frame& frame) {
  if (scheme_ != Scheme::kCredits) [[likely]]
    return;
  std::uint32_t& owed = credits_owed_[frame.lane];
  owed += credits_for(frame.wire_size);
  if (owed >= credit_batch_) port_.send_credits(frame.lane, std::exchange(owed, 0));
}

bool Ingress::admit(const Frame& frame, std::uint64_t queued) {
  if (scheme_ != Scheme::kFixedPfc) return scheme_ == Scheme::kCredits || admit_to_shared(frame, queued);
  std::uint64_t& buffered = buffered_[frame.lane];
  if (buffered + frame.wire_size > pause_above_ + headroom_) return false;
  buffered += frame.wire_size;
  if (buffered > pause_above_ && !is_pausing(frame.lane)) pause(frame.lane);
  return true;
}

bool Ingress::admit_to_shared(const Frame& frame, std::uint64_t queued) {
  if (is_lossless(frame.lane)) {
    std::uint64_t& buffered = buffered_[frame.lane];
    if (is_pausing(frame.lane) && buffered + frame.wire_size > paused_at_[frame.lane] + headroom_)
      return false;
    buffered += frame.wire_size;
    if (!is_pausing(frame.lane) && buffered > (has_dynamic_pause_ ? buffer_.dynamic_limit() : pause_above_))
      pause(frame.lane);
  } else if (frame.wire_size > buffer_.free() || (buffer_.alpha != 0 && queued > buffer_.dynamic_limit())) {
    return false;
  }
  buffer_.used += frame.wire_size;
  return true;
}

void Ingress::release(const Frame& frame) {
  if (scheme_ == Scheme::kFixedPfc) {
    buffered_[frame.lane] -= frame.wire_size;
    if (is_pausing(frame.lane) && buffered_[frame.lane] <= resume_below_) resume(frame.lane);
  } else if (scheme_ == Scheme::kCredits) {
    let_pass(frame);
  } else {
    release_from_shared(frame);
  }
}

void Ingress::release_from_shared(const Frame& frame) {
  buffer_.used -= frame.wire_size;
  if (!is_lossless(frame.lane)) return;
  buffered_[frame.lane] -= frame.wire_size;
  const std::uint64_t threshold =
      has_dynamic_pause_ ? resume_threshold(buffer_.dynamic_limit()) : resume_below_;
  if (is_pausing(frame.lane) && buffered_[frame.lane] <= threshold) resume(frame.lane);
}

void Ingress::pause(unsigned lane) {
  pausing_ |= lane_bit(lane);
  paused_at_[lane] = buffered_[lane];
  send_pause(lane, wire::kLongestPause);
  if (!refresh_.armed()) refresh_.set(port_.agenda().now() + port_.pause_time(wire::kLongestPause) / 2);
}

void Ingress::resume(unsigned lane) {
  pausing_ &= static_cast<LaneSet>(~lane_bit(lane));
  send_pause(lane, 0);
  if (pausing_ == 0) refresh_.stop();
}

void Ingress::send_pause(unsigned lane, std::uint16_t quanta) {
  if (!port_.is_up()) return;
  if (quanta != 0) ++medium_.counters.pfc_pauses;
  Cargo* const cargo = medium_.pool.take();
  cargo->packet = wire::pause_packet(mac_of(port_.place().node, port_.place().port), lane, quanta);
  port_.send_pause({.cargo = cargo, .type = Frame::Type::kPause, .lane = static_cast<std::uint8_t>(lane)});
}

void Ingress::refresh_pauses() {
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    if (is_pausing(lane)) send_pause(lane, wire::kLongestPause);
  }
  if (pausing_ != 0) refresh_.set(port_.agenda().now() + port_.pause_time(wire::kLongestPause) / 2);
}

}  // namespace rdmasim::fabric
