#include "models/fabric/config.h"

namespace rdmasim::fabric {
namespace {

__extension__ using WideProduct = unsigned __int128;

std::uint64_t in_proportion(std::uint64_t amount, std::uint64_t numerator, std::uint64_t denominator) {
  return static_cast<std::uint64_t>(WideProduct{amount} * numerator / denominator);
}

}  // namespace

std::uint64_t bytes_in(sim::Time time, std::uint64_t bits_per_second) {
  return in_proportion(bits_per_second, static_cast<std::uint64_t>(time), 8 * sim::kSecond);
}

sim::Time time_of(std::uint64_t bytes, std::uint64_t bits_per_second) {
  constexpr WideProduct kLongest = 60 * sim::kMinute;
  return static_cast<sim::Time>(std::min(kLongest, WideProduct{bytes} * 8 * sim::kSecond / bits_per_second));
}

Marking Config::marking_at(std::uint64_t rate) const {
  const Marking nearest = std::ranges::min(markings, {}, [rate](const Marking& marking) {
    return std::max(rate, marking.rate) - std::min(rate, marking.rate);
  });
  if (nearest.rate == 0) return nearest;
  return {in_proportion(nearest.min, rate, nearest.rate), in_proportion(nearest.max, rate, nearest.rate),
          nearest.probability, rate};
}

std::uint64_t Config::queue_limit_at(std::uint64_t rate) const {
  if (!switches.queue_limit) return UINT64_MAX / 2;
  return std::max<std::uint64_t>(switches.queue_limit->bytes_at(rate, base_rtt), largest_frame_of_rc());
}

std::uint32_t Config::largest_wire_size() const {
  std::uint32_t largest = largest_frame_of_rc();
  if (!iwarp) return largest;
  for (const HostConfig& host : hosts) largest = std::max(largest, host.link_mtu + wire::kEthernetOverhead);
  return largest;
}

}  // namespace rdmasim::fabric
