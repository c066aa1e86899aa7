#pragma once

#include <bit>
#include <bitset>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/names.h"
#include "models/wire/packet.h"
#include "models/wire/packet_kind.h"

namespace rdmasim::wire {

inline constexpr base::Named<Part> kParts[] = {
    {Part::kFirst, "first"}, {Part::kMiddle, "middle"}, {Part::kLast, "last"}, {Part::kOnly, "only"}};

using PacketKinds = std::bitset<kPacketKindCount>;

PacketKinds only(std::initializer_list<PacketKind> members);
PacketKinds mad_kinds();
PacketKinds stream_kinds();

// A decoded field by its public name, for patterns, rewrites and display.
class Field {
 public:
  // Where the field lies in some kinds of packet. `set` is empty if the value is derived from others.
  struct Place {
    PacketKinds kinds;
    std::function<std::optional<std::uint64_t>(const Packet&)> get;
    std::function<void(Packet&, std::uint64_t)> set;
  };

  explicit Field(std::string name) : name_(std::move(name)) {}
  void add(Place place, std::uint64_t largest);

  const std::string& name() const { return name_; }
  std::uint64_t largest() const { return largest_; }
  // A mask of all the field's bits.
  std::uint64_t mask() const { return UINT64_MAX >> std::countl_zero(largest_); }
  bool writable() const { return static_cast<bool>(places_.front().set); }

  // Whether some packet of that kind has the field.
  bool occurs_in(PacketKind kind) const;

  std::optional<std::uint64_t> get(const Packet& packet, PacketKind kind) const;

  // Returns false, and changes nothing, if the packet lacks the field.
  bool set(Packet& packet, std::uint64_t value) const;

 private:
  std::string name_;
  std::uint64_t largest_ = 0;
  std::vector<Place> places_;
};

const std::vector<Field>& packet_fields();
const Field* find_field(std::string_view name);

}  // namespace rdmasim::wire
