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

}  // namespace

ChosenPort choose_port(const MachineReport& machine, const DeviceChoice& choice) {
  const DeviceReport& device = choose_device(machine, choice.name);
  if (!device.problems.empty())
    throw EnvironmentError(fmt::format("{}: {}", device.name, device.problems.front()));
  const PortReport& port = choose_among_ports(device, choice.port);
  const GidEntry* best = nullptr;
  for (const GidEntry& entry : port.gids) {
    const bool is_better =
        best == nullptr || (port.transport == "roce" && preference_of(entry) > preference_of(*best));
    if (choice.gid_index ? entry.index == *choice.gid_index : is_better) best = &entry;
  }
  if (best == nullptr && (choice.gid_index || port.transport != "iwarp")) {
    throw EnvironmentError(
        fmt::format("port {} of {} has no GID {}; 'rdmasim devices' lists those that it has", port.number,
                    device.name, choice.gid_index.value_or(0)));
  }
  ChosenPort chosen{device.name,
                    device.profile,
                    port.transport,
                    port.number,
                    best != nullptr ? best->index : 0,
                    {best != nullptr ? best->gid : wire::Gid(), port.lid, std::nullopt, port.mtu}};
  if (!port.ips.empty()) chosen.address.ip = port.ips.front();
  if (std::count(port.ips.begin(), port.ips.end(), chosen.address.gid) > 0)
    chosen.address.ip = chosen.address.gid;
  return chosen;
}

}  // namespace rdmasim::backends
