#pragma once

#include <cstdint>
#include <vector>

#include "models/fabric/cargo_pool.h"
#include "models/fabric/directory.h"
#include "models/fabric/faults.h"
#include "models/fabric/routing.h"
#include "models/fabric/tap.h"
#include "sim/zones.h"

namespace rdmasim::fabric {

struct Counters {
  std::uint64_t packets_sent = 0;
  std::uint64_t hops = 0;  // by packets of any kind except flow control
  std::uint64_t data_packet_hops = 0;
  std::uint64_t drops = 0;
  std::uint64_t discards = 0;  // packets that reached an adapter and were refused by it
  std::uint64_t pfc_pauses = 0;
  std::uint64_t ecn_marks = 0;
  std::uint64_t trims = 0;
  std::uint64_t pfc_storms = 0;

  Counters& operator+=(const Counters& other) {
    packets_sent += other.packets_sent;
    hops += other.hops;
    data_packet_hops += other.data_packet_hops;
    drops += other.drops;
    discards += other.discards;
    pfc_pauses += other.pfc_pauses;
    ecn_marks += other.ecn_marks;
    trims += other.trims;
    pfc_storms += other.pfc_storms;
    return *this;
  }
};

// What the ports and switches of one zone share. Only that zone's thread changes it.
struct alignas(64) Medium {
  // What all zones share.
  struct Common {
    sim::Zones& zones;
    const Config& config;
    Directory directory{config};
    Routes routes = compute_routes(config.topology);
    std::uint32_t largest_frame = config.largest_wire_size();
    CargoDepot depot;
  };

  Medium(Common& common, sim::ZoneId id, const std::vector<PacketFault>& packet_faults, std::uint64_t seed)
      : queue(common.zones.queue(id)),
        pool(common.depot),
        config(common.config),
        directory(common.directory),
        attachments(common.routes.attachments),
        largest_frame(common.largest_frame),
        zones(common.zones),
        zone(id),
        faults(queue, pool, packet_faults, seed + id * sim::kGoldenGamma) {}

  // Packets count from 1. Several zones cannot count together, so there a number is only unique.
  std::uint64_t number_packet() { return ++counters.packets_sent * zones.count() + zone; }

  Counters counters;
  sim::EventQueue& queue;
  CargoPool pool;
  std::vector<Tap*> taps;
  std::vector<Tap*> arrival_taps;  // those of them that follow frames to their end
  const Config& config;
  const Directory& directory;
  const std::vector<Attachment>& attachments;
  const std::uint32_t largest_frame;
  sim::Zones& zones;
  const sim::ZoneId zone;
  FaultInjector faults;
};

}  // namespace rdmasim::fabric
