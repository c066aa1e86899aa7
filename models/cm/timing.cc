#include "models/cm/timing.h"

#include <algorithm>
#include <cstdlib>

#include "models/transport/timers.h"

namespace rdmasim::cm {
namespace {

using transport::exponent_time;

constexpr std::uint8_t kLargestExponent = 31;

// illumos's constants.
constexpr sim::Time kSoftwareDelay = sim::kMillisecond;
constexpr std::uint8_t kLongestLifetime = 20;
constexpr std::uint8_t kLongestMadLifetime = 18;
constexpr std::uint8_t kSidrLifetime = 9;
constexpr std::uint8_t kSidrRepKept = 18;
constexpr sim::Time kDuplicateAllowance = 4 * sim::kSecond;

std::uint8_t exponent_covering(sim::Time time) {
  std::uint8_t exponent = 0;
  while (exponent < kLargestExponent && exponent_time(exponent) < time) ++exponent;
  return exponent;
}

sim::Time illumos_round_trip(std::uint8_t packet_lifetime) {
  return 2 * exponent_time(std::min(packet_lifetime, kLongestLifetime));
}

}  // namespace

std::uint8_t ack_timeout_for(std::uint8_t ack_delay, std::uint8_t packet_lifetime) {
  const int round_trip = packet_lifetime + 1;
  const int carry = std::abs(round_trip - ack_delay) <= 1 ? 1 : 0;
  return static_cast<std::uint8_t>(
      std::min<int>(kLargestExponent, std::max<int>(round_trip, ack_delay) + carry));
}

Timing::Timing(const Settings& settings)
    : is_illumos_(settings.dialect->is_illumos),
      response_time_(settings.response_timeout ? exponent_time(*settings.response_timeout)
                                               : settings.dialect->response_time) {}

// Linux rounds 4.096 us x 2^n to 2^(n - 8) ms, and to no less than 1 ms.
sim::Time Timing::of(unsigned exponent) const {
  return is_illumos_ ? exponent_time(exponent) : sim::kMillisecond << (std::max(exponent, 8U) - 8);
}

std::uint8_t Timing::remote_response_timeout() const {
  return exponent_covering(response_time_);
}

std::uint8_t Timing::local_response_timeout(std::uint8_t packet_lifetime) const {
  const sim::Time allowance = is_illumos_ ? illumos_round_trip(packet_lifetime) + kSoftwareDelay : 0;
  return exponent_covering(response_time_ + allowance);
}

sim::Time Timing::for_req(std::uint8_t packet_lifetime) const {
  if (!is_illumos_) return 2 * of(packet_lifetime) + of(remote_response_timeout());
  return of(
      exponent_covering(illumos_round_trip(std::min(packet_lifetime, kLongestMadLifetime)) + response_time_));
}

sim::Time Timing::for_sidr_req() const {
  return is_illumos_ ? for_req(kSidrLifetime) : of(remote_response_timeout());
}

sim::Time Timing::after_mra(std::uint8_t service_timeout, const PathTimes& path) const {
  return of(service_timeout) + of(path.timeout);
}

sim::Time Timing::for_dreq(sim::Time for_setup, const PathTimes& path, bool active) const {
  return is_illumos_ ? time_wait(path, active) : for_setup;
}

sim::Time Timing::time_wait(const PathTimes& path, bool active) const {
  if (!is_illumos_) return of(path.timeout);
  return of(path.remote_ack_delay) + (active ? illumos_round_trip(path.packet_lifetime) : 0);
}

sim::Time Timing::keeps_sidr_rep() const {
  return of(kSidrRepKept);
}

sim::Time Timing::duplicate_window(const PathTimes& path, unsigned retries) const {
  return kDuplicateAllowance + of(path.remote_ack_delay) * retries / 2;
}

}  // namespace rdmasim::cm
