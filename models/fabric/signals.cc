#include "models/fabric/signals.h"

#include <algorithm>

#include "sim/hash.h"

namespace rdmasim::fabric {

bool consider_marking(const Frame& frame, const Marking& marking, std::uint64_t behind, sim::Random& random) {
  if (behind <= marking.min || frame.type != Frame::Type::kDataPacket) return false;
  if (behind < marking.max) {
    const double depth =
        static_cast<double>(behind - marking.min) / static_cast<double>(marking.max - marking.min);
    if (!random.chance(depth * marking.probability)) return false;
  }
  std::uint8_t& traffic_class = frame.cargo->packet.route.traffic_class;
  const unsigned ecn = traffic_class & wire::kCongestionExperienced;
  if (ecn == 0 || ecn == wire::kCongestionExperienced) return false;
  traffic_class |= wire::kCongestionExperienced;
  return true;
}

void add_telemetry(const Frame& frame, const PortLoad& load) {
  using wire::HopRecord;
  wire::Packet& packet = frame.cargo->packet;
  if (frame.type != Frame::Type::kDataPacket || !packet.bth.has(wire::kTelemetry)) return;
  wire::Telemetry& telemetry = packet.own.edit().telemetry;
  const auto ticks = [](sim::Time time) {
    return static_cast<std::uint32_t>(time / HopRecord::kTick) & HopRecord::kTickMask;
  };
  // On a longer path the last place is used again, so that it ends up with the last hop.
  if (telemetry.count < wire::Telemetry::kMostHops) ++telemetry.count;
  telemetry.hops[telemetry.records().size() - 1] = {
      ticks(load.now), ticks(load.busy),
      static_cast<std::uint16_t>(std::min<sim::Time>(load.queue / HopRecord::kQueueTick, UINT16_MAX))};
  const std::uint64_t port = std::uint64_t{load.place.node} << 32 | load.place.port;
  telemetry.path = static_cast<std::uint32_t>(sim::mix(sim::mix(port) + telemetry.path)) & 0xffffff;
}

std::optional<Frame> trimmed(Frame frame, bool is_last_hop) {
  wire::Packet& packet = frame.cargo->packet;
  // Trimming would hide what a fault or a script has done to the packet.
  if (frame.type != Frame::Type::kDataPacket || wire::service_of(packet.bth.opcode) != wire::Service::kRc ||
      frame.cargo->flipped_bit() || frame.cargo->forgery() != nullptr)
    return std::nullopt;
  packet.payload.clear();
  packet.bth.own_flags |= wire::kTrimmed | (is_last_hop ? wire::kAtLastHop : 0U);
  packet.route.move_to_lane(kControlLane);
  frame.wire_size = static_cast<std::uint16_t>(packet.wire_size());
  frame.type = Frame::Type::kOtherPacket;
  frame.lane = kControlLane;
  return frame;
}

}  // namespace rdmasim::fabric
