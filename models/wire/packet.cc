#include "models/wire/packet.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>

namespace rdmasim::wire {
namespace {

constexpr std::uint32_t kShortestEthernetFrame = 60;

// Hashes a header's memory a word at a time, which is much cheaper than hashing each field.
template <class Header>
void add_words(sim::Hash& hash, const Header& header) {
  static_assert(std::has_unique_object_representations_v<Header>, "padding would be hashed");
  hash.add_words(std::bit_cast<std::array<std::uint64_t, sizeof(Header) / 8>>(header));
}

template <class Header>
void add_fields(sim::Hash& hash, const Header& header) {
  Header::layout(header,
                 [&hash](std::string_view /*name*/, std::uint64_t value, Bits /*bits*/) { hash.add(value); });
}

[[gnu::noinline]] void add_own_headers(sim::Hash& hash, const Packet& packet) {
  hash.add(packet.bth.own_flags);
  for_each_own_header(packet, [&hash](const auto& header) { hash.add(encode(header)); });
}

}  // namespace

std::uint32_t Packet::frame_size() const {
  switch (route.framing) {
    case Framing::kPause: return kShortestEthernetFrame;
    case Framing::kIbLocal: return 8 + transport_size() + 2;
    case Framing::kIbGlobal: return 8 + kGrhSize + transport_size() + 2;
    default: return std::max(kShortestEthernetFrame, route.ethernet_header_size() + ip_size());
  }
}

void Packet::add_to(sim::Hash& hash) const {
  add_words(hash, route);
  if (is_pause()) {
    hash.add(pause.priorities);
    add_words(hash, pause.quanta);
    return;
  }
  if (route.is_tcp()) {
    add_fields(hash, tcp);
    hash.add(tcp.mss.value_or(0));
    hash.add(tcp.window_scale.value_or(0));
    payload.add_to(hash);
    return;
  }
  std::array<std::uint64_t, 2> standard_part{};
  static_assert(std::has_unique_object_representations_v<Bth> &&
                offsetof(Bth, own_flags) == sizeof(standard_part));
  std::memcpy(standard_part.data(), &bth, sizeof(standard_part));
  hash.add_words(standard_part);
  if (bth.own_flags != 0) [[unlikely]]
    add_own_headers(hash, *this);
  for_each_extension_header(*this, [&hash](const auto& header) { add_fields(hash, header); });
  payload.add_to(hash);
}

Packet pause_packet(const Mac& source, unsigned priority, std::uint16_t quanta) {
  constexpr Mac kPauseDestination = {0x01, 0x80, 0xc2, 0x00, 0x00, 0x01};
  Packet packet{
      .route = {.source_mac = source, .destination_mac = kPauseDestination, .framing = Framing::kPause},
      .pause = {.priorities = static_cast<std::uint8_t>(1U << priority)}};
  packet.pause.quanta[priority] = quanta;
  return packet;
}

std::uint32_t largest_path_mtu(std::uint32_t link_mtu, bool ipv6) {
  // IP, UDP, BTH, RETH, immediate data, ICRC.
  const std::uint32_t headers = (ipv6 ? 40 : 20) + 8 + 12 + 16 + 4 + 4;
  std::uint32_t largest = 0;
  for (unsigned code = 1; is_mtu_code(code) && mtu_bytes(code) + headers <= link_mtu; ++code) {
    largest = mtu_bytes(code);
  }
  return largest;
}

}  // namespace rdmasim::wire
