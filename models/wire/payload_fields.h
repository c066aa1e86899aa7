// The fields that lie in a packet's payload: those of MADs and of NVMe capsules.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/wire/fields.h"

namespace rdmasim::wire {

struct PayloadField {
  std::string name;
  std::uint64_t largest = 0;
  Field::Place place;
};

std::vector<PayloadField> payload_fields();

// A field of an NVMe capsule, whichever transport's Send holds it.
struct CapsuleField {
  NamedBits field;
  bool (*is_in)(const Packet&) = nullptr;
};

std::vector<CapsuleField> capsule_fields();

// A field of one MAD or start frame that is an address or a string of bytes.
struct BytesField {
  std::string name;
  PacketKind kind = PacketKind::kUnknown;
  std::size_t offset = 0;  // in the payload
  std::size_t size = 0;
  bool is_address = false;
};

// In a REQ or SIDR_REQ, `private_data` is what follows the IP CM header, if the service ID calls for one.
// In a start frame, it is what follows the enhanced word.
const std::vector<BytesField>& bytes_fields();
const BytesField* find_bytes_field(std::string_view name, PacketKind kind);

// The CM pads with zeros, and does not say how much of a field its sender gave.
base::Bytes without_padding(base::Bytes data);
// Returns the field without its padding, or nothing if that kind of packet has no such field.
std::optional<base::Bytes> get_bytes(const Packet& packet, PacketKind kind, std::string_view name);
// Returns false, and changes nothing, if the packet has no such field or the value does not fit.
bool set_bytes(Packet& packet, std::string_view name, base::Bytes value);

}  // namespace rdmasim::wire
