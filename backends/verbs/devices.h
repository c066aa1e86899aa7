// The RDMA devices of this machine. Without rdma-core in the build, these functions throw EnvironmentError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "models/wire/address.h"

namespace rdmasim::backends {

struct GidEntry {
  std::uint32_t index = 0;
  wire::Gid gid{};
  std::string type;  // "IB", "RoCEv1" or "RoCEv2"
};

struct PortReport {
  std::uint8_t number = 1;
  std::string transport;  // as `network.transport` names it
  std::string state;
  std::uint32_t mtu = 0;
  std::uint16_t lid = 0;
  bool needs_grh = false;  // on InfiniBand; a RoCE address always has one
  std::vector<GidEntry> gids;
  std::vector<wire::Gid> ips;  // by which rdma_cm reaches it
  std::vector<std::string> problems;
};

struct DeviceReport {
  std::string name;
  std::string firmware;
  std::uint32_t vendor_id = 0;
  std::uint32_t part_id = 0;
  std::string profile = "ideal";  // the profile that lists its known departures
  std::vector<PortReport> ports;
  std::vector<std::string> problems;
};

struct MachineReport {
  std::vector<DeviceReport> devices;
  std::vector<std::string> problems;
};

MachineReport survey_devices();

// Returns the profile that is nearest to the device with these IDs, as ibv_query_device gives them.
std::string profile_for(std::uint32_t vendor_id, std::uint32_t part_id);

struct DeviceChoice {
  std::string name;
  std::optional<std::uint8_t> port;
  std::optional<std::uint32_t> gid_index;
};

struct RealPort {
  wire::Gid gid{};
  std::uint16_t lid = 0;
  std::uint8_t number = 1;
  std::uint32_t gid_index = 0;
};

// Where a host is on a real network.
struct RealAddress {
  // Scenarios call these ports 1 and 2. The first is the chosen one.
  RealPort first;
  std::optional<RealPort> second;
  std::optional<wire::Gid> ip;
  std::uint32_t mtu = 0;

  const RealPort& port(unsigned in_scenario) const { return in_scenario == 2 && second ? *second : first; }
};

// What a saved replay keeps of a device.
struct DeviceFacts {
  std::string name;
  std::string profile;
  std::string transport;
  std::uint32_t mtu = 0;
  bool needs_grh = false;
  std::string firmware;
  std::uint32_t vendor_id = 0;
  std::uint32_t part_id = 0;
};

struct ChosenPort {
  DeviceFacts device;
  RealAddress address;
  std::string why_no_second_port;
};

// Chooses the first active port by default, and RoCEv2 over IPv4 on it. Throws EnvironmentError with the
// cause and the fix.
ChosenPort choose_port(const MachineReport& machine, const DeviceChoice& choice);

}  // namespace rdmasim::backends
