#pragma once

#include <bit>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/fabric/routing.h"
#include "models/wire/codec.h"
#include "models/wire/packet.h"
#include "sim/calendar.h"

namespace rdmasim::fabric {

// What few frames have.
struct Oddities : boost::intrusive_ref_counter<Oddities> {
  std::string fault_note;
  std::optional<std::uint16_t> flipped_bit;  // in the frame's bytes
  std::optional<wire::Forgery> forgery;
  bool is_oversized = false;  // too large for its sender's link
};

// The part of a frame that only its two ends look at. Most of a large run's memory is cargo.
struct alignas(64) Cargo {
  // Its packet's number among all that were sent, from 1; see Medium::number_packet.
  std::uint64_t serial = 0;
  EndpointId destination = kNoEndpoint;
  NodeId source = kNoNode;
  boost::intrusive_ptr<Oddities> oddities;  // usually null; a fault's copies of the frame share it
  wire::Packet packet;

  Oddities& make_odd() { return *(oddities ? oddities : oddities = new Oddities); }
  std::string_view note() const { return oddities ? oddities->fault_note : std::string_view(); }
  std::optional<std::uint16_t> flipped_bit() const { return oddities ? oddities->flipped_bit : std::nullopt; }
  bool is_oversized() const { return oddities && oddities->is_oversized; }
  // Null unless the frame is forged.
  const wire::Forgery* forgery() const {
    return oddities && oddities->forgery ? &*oddities->forgery : nullptr;
  }
  wire::Forgery forgery_or_none() const { return forgery() != nullptr ? *forgery() : wire::Forgery(); }
};

static_assert(sizeof(Cargo) <= 320, "a sixth cache line slows large runs, and adds a sixth to their memory");

// What switches forward by.
struct Heading {
  Attachment exit;
  std::uint32_t flow_hash = 0;
};

// The part of a frame that a switch needs. Parcels and queues hold it by value, so a hop touches none of the
// frame's own memory. That matters because cache misses limit the fabric's speed.
struct Frame {
  // Packets with application payload have a type of their own, so that their hops can be counted.
  enum class Type : std::uint8_t { kDataPacket, kOtherPacket, kPause };

  Cargo* cargo = nullptr;
  Heading heading;
  std::uint16_t wire_size = 0;
  Type type = Type::kOtherPacket;
  std::uint8_t lane = 0;

  bool is_packet() const { return type != Type::kPause; }
  // The cargo is the parcel's subject.
  sim::Parcel in_parcel() const { return std::bit_cast<sim::Parcel>(*this); }
  static Frame from(const sim::Parcel& parcel) { return std::bit_cast<Frame>(parcel); }
};

}  // namespace rdmasim::fabric
