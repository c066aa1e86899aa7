#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backends/verbs/devices.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "models/base/text.h"

namespace rdmasim::cli {
namespace {

using backends::DeviceReport;
using backends::PortReport;

std::string problem_lines(const std::vector<std::string>& problems, std::string_view indent) {
  std::string text;
  for (const std::string& problem : problems)
    text += fmt::format("{}problem: {}\n", indent, base::printable(problem));
  return text;
}

std::string describe_device(const DeviceReport& device) {
  std::string text = base::printable(fmt::format("{}  firmware {}, profile {}", device.name, device.firmware,
                                                 device.profile)) +
                     "\n" + problem_lines(device.problems, "  ");
  for (const PortReport& port : device.ports) {
    text += fmt::format("  port {}  {}, {}, MTU {}{}{}\n", port.number, port.transport, port.state, port.mtu,
                        port.lid != 0 ? fmt::format(", LID {}", port.lid) : "",
                        port.needs_grh ? ", GRH required" : "");
    for (const wire::Gid& ip : port.ips) text += fmt::format("    IP     {}\n", wire::format_ip(ip));
    for (const backends::GidEntry& entry : port.gids)
      text += fmt::format("    GID {:<2} {} ({})\n", entry.index, wire::format_ip(entry.gid), entry.type);
    text += problem_lines(port.problems, "    ");
  }
  return text;
}

Json device_json(const DeviceReport& device) {
  Json json = {{"name", device.name},       {"firmware", device.firmware}, {"vendor_id", device.vendor_id},
               {"part_id", device.part_id}, {"profile", device.profile},   {"problems", device.problems},
               {"ports", Json::array()}};
  for (const PortReport& port : device.ports) {
    Json& entry = json["ports"].emplace_back(Json{{"port", port.number},
                                                  {"transport", port.transport},
                                                  {"state", port.state},
                                                  {"mtu", port.mtu},
                                                  {"lid", port.lid},
                                                  {"grh_required", port.needs_grh},
                                                  {"ips", Json::array()},
                                                  {"gids", Json::array()},
                                                  {"problems", port.problems}});
    for (const wire::Gid& ip : port.ips) entry["ips"].push_back(wire::format_ip(ip));
    for (const backends::GidEntry& gid : port.gids)
      entry["gids"].push_back({{"index", gid.index}, {"gid", wire::format_ip(gid.gid)}, {"type", gid.type}});
  }
  return json;
}

bool is_usable(const DeviceReport& device) {
  return device.problems.empty() &&
         std::any_of(device.ports.begin(), device.ports.end(),
                     [](const PortReport& port) { return port.state == "ACTIVE"; });
}

}  // namespace

Exit list_devices(bool json) {
  const backends::MachineReport machine = backends::survey_devices();
  if (json) {
    Json devices = Json::array();
    for (const DeviceReport& device : machine.devices) devices.push_back(device_json(device));
    print_json({{"format", kJsonFormat}, {"devices", devices}, {"problems", machine.problems}});
  } else {
    for (const DeviceReport& device : machine.devices) print(describe_device(device));
    print(problem_lines(machine.problems, ""));
  }
  return std::any_of(machine.devices.begin(), machine.devices.end(), is_usable) ? Exit::kHeld
                                                                                : Exit::kEnvironment;
}

}  // namespace rdmasim::cli
