#pragma once

#include <vector>

#include "models/transport/rc_requester.h"
#include "models/transport/rc_responder.h"
#include "models/transport/unreliable.h"
#include "tests/support/flat_owner.h"
#include "tests/support/random_bytes.h"

namespace rdmasim::test {

using Packets = std::vector<wire::Packet>;

// A requester and a responder with no simulator between them: the test carries the packets.
template <class Requester, class Responder, wire::Service Service>
struct TransportRig {
  static constexpr std::uint32_t kMtu = 256;
  // Request n uses the nth slot of memory on both sides.
  static constexpr std::uint32_t kSlot = 2048;
  static constexpr std::uint32_t kSlots = 32;

  explicit TransportRig(std::uint32_t psn = 0) {
    sim::Random random(psn, "test", "memory");
    client.memory = random_bytes(random, kSlots * kSlot);
    server.memory = random_bytes(random, kSlots * kSlot);
    requester.start(psn);
    responder.start(psn);
  }

  transport::SendRequest request(transport::SendOpcode opcode, std::uint32_t length) {
    const std::uint16_t index = requests_made++;
    const std::uint64_t address = std::uint64_t{index} * kSlot;
    return {.opcode = opcode,
            .index = index,
            .length = length,
            .sges = {{address, length, FlatOwner::kKey}},
            .remote_address = address,
            .rkey = FlatOwner::kKey,
            .swap_add = 1};
  }

  void post(transport::SendOpcode opcode, std::uint32_t length) { requester.post(request(opcode, length)); }

  void post_receive(std::uint16_t index, std::uint32_t length = kSlot) {
    server.posted_receives.push_back(
        {.index = index, .sges = {{std::uint64_t{index} * kSlot, length, FlatOwner::kKey}}});
  }

  Packets requests() {
    Packets packets;
    while (requester.has_packet()) {
      if (wire::Packet packet; requester.next_packet(now, packet)) packets.push_back(packet);
    }
    return packets;
  }

  // Hands the responder all of the packets, and only then takes its answers.
  Packets answers_to(const Packets& packets) {
    for (const wire::Packet& packet : packets) responder.receive(packet);
    Packets answers;
    for (wire::Packet packet; responder.next_packet(packet);) answers.push_back(packet);
    return answers;
  }

  void deliver(const Packets& answers) {
    for (const wire::Packet& answer : answers) requester.receive(now, answer);
  }

  void round_trip() { deliver(answers_to(requests())); }

  void expire() {
    now = requester.deadline();
    requester.expire(now);
  }

  transport::Parameters parameters{
      .service = Service, .mtu = kMtu, .remote_read = true, .remote_write = true, .remote_atomic = true};
  FlatOwner client;
  FlatOwner server;
  Requester requester{parameters, client};
  Responder responder{parameters, server};
  sim::Time now = 0;
  std::uint16_t requests_made = 0;
};

using RcRig = TransportRig<transport::RcRequester, transport::RcResponder, wire::Service::kRc>;
using UcRig = TransportRig<transport::UnreliableRequester, transport::UcResponder, wire::Service::kUc>;
using UdRig = TransportRig<transport::UnreliableRequester, transport::UdResponder, wire::Service::kUd>;

}  // namespace rdmasim::test
