#include <fmt/core.h>

#include <algorithm>

#include "backends/verbs/devices.h"
#include "models/base/environment_error.h"
#include "models/base/text.h"

namespace rdmasim::backends {
namespace {

using base::EnvironmentError;

const DeviceReport& choose_device(const MachineReport& machine, const std::string& name) {
  std::vector<std::string> names;
  for (const DeviceReport& device : machine.devices) {
    if (device.name == name) return device;
    names.push_back(device.name);
  }
  const std::string rest =
      names.empty() ? machine.problems.at(0) : "this machine has " + base::join_words(names);
  throw EnvironmentError(fmt::format("there is no device '{}': {}", name, rest));
}

const PortReport& choose_among_ports(const DeviceReport& device, std::optional<std::uint8_t> number) {
  const auto fits = [number](const PortReport& port) {
    return number ? port.number == *number : port.state == "ACTIVE";
  };
  auto port = std::find_if(device.ports.begin(), device.ports.end(), fits);
  if (port == device.ports.end() && (number || device.ports.empty()))
    throw EnvironmentError(fmt::format("{} has {}, and no port {}", device.name,
                                       base::counted(device.ports.size(), "port"), number.value_or(1)));
  if (port == device.ports.end()) port = device.ports.begin();
  if (port->state != "ACTIVE")
    throw EnvironmentError(fmt::format("port {} of {}: {}", port->number, device.name, port->problems.at(0)));
  return *port;
}

int preference_of(const GidEntry& entry) {
  const bool is_link_local = entry.gid[0] == 0xfe;
  return (entry.type == "RoCEv2" ? 4 : 0) + (wire::is_ipv4(entry.gid) ? 2 : 0) + (is_link_local ? 0 : 1);
}

// Returns nothing if the port lacks the GID that is asked for, or has none.
std::optional<RealPort> with_best_gid(const PortReport& port, std::optional<std::uint32_t> gid_index) {
  const GidEntry* best = nullptr;
  for (const GidEntry& entry : port.gids) {
    const bool is_better =
        best == nullptr || (port.transport == "roce" && preference_of(entry) > preference_of(*best));
    if (gid_index ? entry.index == *gid_index : is_better) best = &entry;
  }
  if (best != nullptr) return RealPort{best->gid, port.lid, port.number, best->index};
  if (gid_index || port.transport != "iwarp") return std::nullopt;
  return RealPort{.number = port.number};
}

void add_second_port(ChosenPort& chosen, const DeviceReport& device, std::optional<std::uint32_t> gid_index) {
  const unsigned number = chosen.address.first.number == 2 ? 1 : 2;
  const auto port = std::ranges::find(device.ports, number, &PortReport::number);
  const std::string name = fmt::format("port {} of {}", number, device.name);
  if (port == device.ports.end()) {
    chosen.why_no_second_port = device.name + " has only one";
  } else if (port->state != "ACTIVE") {
    chosen.why_no_second_port = name + " is not active";
  } else if (port->transport != chosen.device.transport) {
    chosen.why_no_second_port = fmt::format("{} is {}", name, port->transport);
  } else {
    chosen.address.second = with_best_gid(*port, gid_index);
    if (!chosen.address.second) chosen.why_no_second_port = name + " has no such GID";
  }
}

}  // namespace

// The parts are those of the tables in rdma-core's mlx4.c and mlx5.c.
std::string profile_for(std::uint32_t vendor_id, std::uint32_t part_id) {
  constexpr std::uint32_t kRxe = 0xffffff;
  constexpr std::uint32_t kSiw = 0x626d74;
  constexpr std::uint32_t kMellanoxOui = 0x0002c9;
  constexpr std::uint32_t kMellanoxPci = 0x15b3;
  if (vendor_id == kRxe) return "rxe";
  if (vendor_id == kSiw) return "siw";
  if (vendor_id != kMellanoxOui && vendor_id != kMellanoxPci) return "ideal";
  const auto is_among = [part_id](std::uint32_t first, std::uint32_t last) {
    return part_id >= first && part_id <= last;
  };
  // ConnectX-3, and then the older cards of the same driver.
  if (is_among(0x1002, 0x1010) || is_among(0x6340, 0x676e)) return "connectx3";
  // Connect-IB to ConnectX-5, and the first BlueField.
  if (is_among(0x1011, 0x101a) || is_among(0xa2d2, 0xa2d3)) return "connectx5";
  const bool is_later = is_among(0x101b, 0x21ff) || is_among(0xa2d4, 0xa2ff);
  return is_later ? "connectx6" : "ideal";
}

ChosenPort choose_port(const MachineReport& machine, const DeviceChoice& choice) {
  const DeviceReport& device = choose_device(machine, choice.name);
  if (!device.problems.empty())
    throw EnvironmentError(fmt::format("{}: {}", device.name, device.problems.front()));
  const PortReport& port = choose_among_ports(device, choice.port);
  const std::optional<RealPort> first = with_best_gid(port, choice.gid_index);
  if (!first) {
    throw EnvironmentError(
        fmt::format("port {} of {} has no GID {}; 'rdmasim devices' lists those that it has", port.number,
                    device.name, choice.gid_index.value_or(0)));
  }
  ChosenPort chosen{{device.name, device.profile, port.transport, port.mtu, port.needs_grh, device.firmware,
                     device.vendor_id, device.part_id},
                    {.first = *first, .mtu = port.mtu}};
  if (!port.ips.empty()) chosen.address.ip = port.ips.front();
  if (std::count(port.ips.begin(), port.ips.end(), first->gid) > 0) chosen.address.ip = first->gid;
  add_second_port(chosen, device, choice.gid_index);
  return chosen;
}

}  // namespace rdmasim::backends
