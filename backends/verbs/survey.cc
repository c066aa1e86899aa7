#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "backends/verbs/devices.h"
#include "backends/verbs/handles.h"
#include "models/wire/headers.h"

namespace rdmasim::backends {
namespace {

constexpr rlim_t kAmpleMemlock = 64 << 20;

struct BoundAddress {
  std::string device;
  std::uint8_t port = 0;
  wire::Gid ip{};
};

// rdma_cm itself says which device an address leads to, on every transport. IPv4 comes first.
std::vector<BoundAddress> bound_addresses(rdma_event_channel* channel) {
  std::vector<BoundAddress> found;
  ifaddrs* first = nullptr;
  if (channel == nullptr || getifaddrs(&first) != 0) return found;
  const Handle<ifaddrs, freeifaddrs> interfaces(first);
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const std::optional<wire::Gid> ip = ip_in(entry->ifa_addr);
    rdma_cm_id* id = nullptr;
    if (!ip || (entry->ifa_flags & IFF_LOOPBACK) != 0 ||
        rdma_create_id(channel, &id, nullptr, RDMA_PS_TCP) != 0)
      continue;
    const CmIdHandle probe(id);
    if (rdma_bind_addr(id, SocketAddress(*ip, 0).get()) == 0 && id->verbs != nullptr)
      found.push_back({ibv_get_device_name(id->verbs->device), id->port_num, *ip});
  }
  std::stable_partition(found.begin(), found.end(),
                        [](const BoundAddress& address) { return wire::is_ipv4(address.ip); });
  return found;
}

std::vector<GidEntry> gids_of(ibv_context* context, std::uint8_t port, int table_size) {
  constexpr const char* kTypes[] = {"IB", "RoCEv1", "RoCEv2"};
  std::vector<GidEntry> gids;
  for (std::uint32_t index = 0; index < static_cast<std::uint32_t>(table_size); ++index) {
    ibv_gid_entry entry{};
    if (ibv_query_gid_ex(context, port, index, &entry, 0) != 0 || entry.gid_type >= std::size(kTypes))
      continue;
    std::copy_n(entry.gid.raw, sizeof(wire::Gid),
                gids.emplace_back(GidEntry{index, {}, kTypes[entry.gid_type]}).gid.begin());
  }
  return gids;
}

std::string name_of(ibv_port_state state) {
  constexpr const char* kStates[] = {"NOP", "DOWN", "INIT", "ARMED", "ACTIVE", "ACTIVE_DEFER"};
  const auto index = static_cast<std::size_t>(state);
  return index < std::size(kStates) ? kStates[index] : "unknown";
}

PortReport report_port(ibv_context* context, std::uint8_t number,
                       const std::vector<BoundAddress>& addresses) {
  ibv_port_attr attributes{};
  ibv_query_port(context, number, &attributes);
  const bool is_iwarp = context->device->transport_type == IBV_TRANSPORT_IWARP;
  const bool is_ethernet = attributes.link_layer == IBV_LINK_LAYER_ETHERNET;

  PortReport port{number,
                  is_iwarp      ? "iwarp"
                  : is_ethernet ? "roce"
                                : "ib",
                  name_of(attributes.state), wire::mtu_bytes(attributes.active_mtu), attributes.lid};
  port.needs_grh = port.transport == "ib" && (attributes.flags & IBV_QPF_GRH_REQUIRED) != 0;
  if (!is_iwarp) port.gids = gids_of(context, number, attributes.gid_tbl_len);
  for (const BoundAddress& address : addresses) {
    if (address.device == ibv_get_device_name(context->device) && address.port == number)
      port.ips.push_back(address.ip);
  }
  if (attributes.state == IBV_PORT_INIT || attributes.state == IBV_PORT_ARMED) {
    port.problems.emplace_back("no subnet manager has made it active; start one, such as opensm");
  } else if (attributes.state != IBV_PORT_ACTIVE) {
    port.problems.emplace_back("its link is down; check the cable, and that its interface is up");
  }
  if (port.ips.empty()) {
    port.problems.emplace_back(
        fmt::format("it has no IP address, so connect and accept cannot work; give its {}interface one",
                    is_ethernet || is_iwarp ? "" : "IPoIB "));
  }
  return port;
}

DeviceReport report_device(ibv_device* device, const std::vector<BoundAddress>& addresses) {
  DeviceReport report{ibv_get_device_name(device)};
  const Handle<ibv_context, ibv_close_device> context(ibv_open_device(device));
  ibv_device_attr attributes{};
  if (!context || ibv_query_device(context.get(), &attributes) != 0) {
    report.problems.push_back(
        fmt::format("it cannot be opened ({}); this user needs to read and write /dev/infiniband/{}",
                    std::generic_category().message(errno), device->dev_name));
    return report;
  }
  report.firmware = attributes.fw_ver;
  report.vendor_id = attributes.vendor_id;
  report.part_id = attributes.vendor_part_id;
  report.profile = profile_for(report.vendor_id, report.part_id);
  for (unsigned number = 1; number <= attributes.phys_port_cnt; ++number)
    report.ports.push_back(report_port(context.get(), static_cast<std::uint8_t>(number), addresses));
  return report;
}

// libibverbs is silent about devices that it cannot use.
void add_devices_that_only_the_kernel_knows(MachineReport& machine) {
  std::error_code no_such_folder;
  for (const auto& entry : std::filesystem::directory_iterator("/sys/class/infiniband", no_such_folder)) {
    const std::string name = entry.path().filename();
    if (std::any_of(machine.devices.begin(), machine.devices.end(),
                    [&name](const DeviceReport& device) { return device.name == name; }))
      continue;
    machine.devices.push_back(
        {.name = name,
         .problems = {"libibverbs cannot use it; install ibverbs-providers, and load the module ib_uverbs"}});
  }
}

}  // namespace

MachineReport survey_devices() {
  MachineReport machine;
  const CmChannelHandle channel(rdma_create_event_channel());
  const std::vector<BoundAddress> addresses = bound_addresses(channel.get());
  const Handle<ibv_device*, ibv_free_device_list> list(ibv_get_device_list(nullptr));
  for (ibv_device** device = list.get(); device != nullptr && *device != nullptr; ++device) {
    DeviceReport& report = machine.devices.emplace_back(report_device(*device, addresses));
    if (!channel)
      report.problems.emplace_back(
          "rdma_cm cannot be opened; load the module rdma_ucm, and let this user read and write "
          "/dev/infiniband/rdma_cm");
  }
  add_devices_that_only_the_kernel_knows(machine);
  if (machine.devices.empty()) {
    machine.problems.emplace_back(
        "this machine has no RDMA device; load the card's driver, or make a software one with 'rdma link add "
        "rxe0 type rxe netdev INTERFACE'");
  }
  rlimit memlock{};
  if (geteuid() != 0 && getrlimit(RLIMIT_MEMLOCK, &memlock) == 0 && memlock.rlim_cur < kAmpleMemlock) {
    machine.problems.push_back(fmt::format(
        "regions and queues can lock only {} KiB of memory; raise that with 'ulimit -l unlimited'",
        memlock.rlim_cur / 1024));
  }
  return machine;
}

}  // namespace rdmasim::backends
