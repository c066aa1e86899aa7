#include "traces/reading/addresses.h"

#include <fmt/format.h>

#include "models/base/number.h"
#include "traces/capture_format.h"

namespace rdmasim::traces {

std::optional<std::string> normal_address(const std::string& text) {
  if (const std::optional<wire::Gid> ip = wire::parse_ip(text)) return wire::format_ip(*ip);
  std::string_view digits = text;
  if (digits.starts_with("lid:")) digits.remove_prefix(4);
  const auto lid = base::decimal_or_hex_in<std::uint16_t>(digits);
  return lid ? std::optional(lid_text(*lid)) : std::nullopt;
}

fabric::NodeId Addresses::source_of(const wire::Route& route) {
  return find(route, route.source, route.source_mac, route.slid);
}

fabric::NodeId Addresses::destination_of(const wire::Route& route) {
  return find(route, route.destination, route.destination_mac, route.dlid);
}

fabric::NodeId Addresses::find(const wire::Route& route, const wire::Gid& ip, const wire::Mac& mac,
                               std::uint16_t lid) {
  const bool by_mac = route.framing == wire::Framing::kPause;
  const base::ByteView bytes = ip;
  std::tuple key{0U, base::from_little_endian(bytes.first(8)), base::from_little_endian(bytes.last(8))};
  if (route.is_infiniband()) key = {1U, 0, lid};
  if (by_mac) key = {2U, 0, base::from_little_endian(mac)};
  const auto [entry, is_new] = hosts_.try_emplace(key, static_cast<fabric::NodeId>(names_.size()));
  if (!is_new) return entry->second;
  if (by_mac) {
    names_.push_back(fmt::format("{:02x}", fmt::join(mac, ":")));
  } else {
    names_.push_back(route.is_infiniband() ? lid_text(lid) : wire::format_ip(ip));
  }
  return entry->second;
}

}  // namespace rdmasim::traces
