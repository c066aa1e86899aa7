#include <fmt/core.h>

#include <set>
#include <span>

#include "models/wire/nvme_capsules.h"
#include "models/wire/nvme_discovery.h"
#include "scenarios/language/keys.h"
#include "scenarios/language/step_parts.h"

namespace rdmasim::scenarios {
namespace {

using nvme::HostConfig;
using nvme::TargetConfig;

constexpr std::uint64_t kLargestNamespace = std::uint64_t{1} << 60;
constexpr std::size_t kMostTargetsOfSubsystem = 16;

Type<std::string> nqn() {
  return text().then([](const std::string& given, const Node& node) {
    if (given.empty() || given.size() > nvme::kLongestNqn)
      node.fail(fmt::format("an NQN has from 1 to {} bytes", nvme::kLongestNqn));
    if (given == wire::kDiscoveryNqn) node.fail("this NQN is the discovery controller's; use nvme_discover");
    return given;
  });
}

Type<sim::Time> duration_or_off() {
  const Type<std::size_t> off = name_among("timeout", {"off"});
  return {choice_of({duration().shape, off.shape}), [off](const Node& node, const Scope& scope) {
            if (node.text.starts_with('-')) node.fail("for no limit, write 'off'");
            const bool is_word = node.text.starts_with('o') || node.text.starts_with('O');
            if (!is_word) return duration().read(node, scope);
            off.read(node, scope);
            return sim::kNever;
          }};
}

// Any one key of the recovery switches it on, and the others then have Linux's defaults.
auto in_recovery(sim::Time nvme::Recovery::*member) {
  return [member](HostConfig& config, sim::Time time) {
    if (!config.recovery) config.recovery.emplace();
    (*config.recovery).*member = time;
  };
}

Type<std::uint64_t> multiple_of(std::uint64_t unit, std::string_view what, const Type<std::uint64_t>& size) {
  return size.then([unit, what](std::uint64_t given, const Node& node) {
    if (given % unit != 0)
      node.fail(fmt::format("{} bytes are no whole number of {} of {} bytes", given, what, unit));
    return given;
  });
}

Type<std::uint64_t> whole_blocks(std::uint64_t min, std::uint64_t max) {
  return multiple_of(nvme::kBlockSize, "blocks", size(min, max));
}

Type<NvmeExpected> nvme_outcome() {
  const std::vector<std::string> prefixes = {"NVME_RDMA_CM_", "NVME_SC_"};
  const Outcomes statuses = Outcomes().add(wire::kNvmeRefusals).add(wire::kNvmeStatuses);
  const Outcomes everything =
      Outcomes(statuses).add(verbs::kCmEvents).add(std::span(verbs::kErrors).subspan(1));
  const auto named =
      everything.type("NVMe outcome", prefixes).then([](std::string_view name, const Node& /*node*/) {
        return NvmeExpected{{.name = name}};
      });
  return scalar_or(named,
                   Record<NvmeExpected>("NVMe expectation")
                       .key("nvme_status", &NvmeExpected::name, statuses.type("NVMe status", prefixes),
                            "That of a REJ's private data, or of a response")
                       .key("event", &NvmeExpected::event,
                            Outcomes().add(verbs::kCmEvents).type("rdma_cm event", {"RDMA_CM_EVENT_"}),
                            "The rdma_cm event that ended it")
                       .key("status", &NvmeExpected::status, signed_integer(), "That event's status")
                       .key("queue_size", &NvmeExpected::queue_size, bits(16),
                            "nvme_connect: the entries that its I/O queues got")
                       .key("io_queues", &NvmeExpected::io_queues, bits(16), "nvme_connect: how many it got")
                       .key("paths", &NvmeExpected::paths, bits(16),
                            "nvme_discover: the log's records of NVM subsystems, one for each port")
                       .finally([](NvmeExpected& expected, const Node& /*node*/, const Scope& /*scope*/) {
                         if (expected.name.empty())
                           expected.name = expected.event.empty() ? "SUCCESS" : expected.event;
                         if (expected.event == Expected::kAny) expected.event = {};
                       })
                       .type());
}

template <class T>
Record<T>& with_nvme_outcome(Record<T>& record) {
  return record.key("expect", &T::expect, nvme_outcome(), "How it ends").by_default("SUCCESS");
}

template <class T>
Record<T> on_controller(const std::string& keyword) {
  return Record<T>(keyword).key("controller", &T::controller, name(),
                                "By default that of the latest `nvme_connect` to succeed");
}

Record<HostConfig> host_config_keys() {
  const HostConfig usual;
  const auto whole_milliseconds = [](sim::Time time, const Node& node) {
    if (time % sim::kMillisecond != 0) node.fail("a keep-alive timeout is a whole number of ms");
    return time;
  };
  const auto above_zero = [](sim::Time time, const Node& node) {
    if (time < sim::kMillisecond) node.fail("a reconnect_delay is at least 1 ms");
    return time;
  };
  return Record<HostConfig>("NVMe host")
      .key("port", &HostConfig::port, port_number(), "The target's port")
      .by_default(std::to_string(usual.port))
      .key("nqn", &HostConfig::nqn, nqn(), "The subsystem; by default the one that a target has by default")
      .key("io_queues", &HostConfig::io_queues, integer(0, 1024),
           "How many to ask for; a target grants at most 128")
      .by_default(std::to_string(usual.io_queues))
      .key("queue_size", &HostConfig::queue_size, integer(wire::kNvmeSmallestQueue, 1024),
           "Entries of each; lowered to what the target takes")
      .by_default(std::to_string(usual.queue_size))
      .key("admin_queue_size", &HostConfig::admin_queue_size, integer(2, 256), "A target takes at most 32")
      .by_default(std::to_string(usual.admin_queue_size))
      .key("keep_alive", &HostConfig::keep_alive, duration().then(whole_milliseconds),
           "The timeout; a Keep Alive goes every half of it, and none for 0")
      .by_default("5s")
      .key("reconnect_delay", in_recovery(&nvme::Recovery::reconnect_delay), duration().then(above_zero),
           "The wait before each attempt to reconnect, 10 s by default. Without this key or one of the next "
           "two, the host does not reconnect")
      .key("ctrl_loss_tmo", in_recovery(&nvme::Recovery::ctrl_loss_tmo), duration_or_off(),
           "It gives up after this over `reconnect_delay` attempts, rounded up; 600 s by default")
      .key("fast_io_fail_tmo", in_recovery(&nvme::Recovery::fast_io_fail_tmo), duration_or_off(),
           "I/O stops waiting for a path that has been reconnecting this long; `off` by default")
      .key("cntlid", &HostConfig::cntlid, bits(16),
           "For the I/O queues' private data, in place of the right value")
      .key("recfmt", &HostConfig::recfmt, bits(16), "The same")
      .key("qid", &HostConfig::qid, integer(1, 65535), "The same")
      .key("hrqsize", &HostConfig::hrqsize, bits(16), "The same; a count")
      .key("hsqsize", &HostConfig::hsqsize, bits(16), "The same, and for their Connects; a count less one");
}

fabric::NodeId subsystem_of(const Scenario& scenario, fabric::NodeId host) {
  const std::optional<TargetConfig>& target = scenario.hosts[host].nvme_target;
  return target ? target->shares_subsystem_with.value_or(host) : host;
}

void check_can_share(const Scenario& scenario, fabric::NodeId host, fabric::NodeId first) {
  const auto refuse = [&](std::string_view why) {
    throw InputError(scenario.hosts[host].where,
                     fmt::format("{} cannot share a subsystem with {}, {}", quoted(scenario.name_of(host)),
                                 quoted(scenario.name_of(first)), why));
  };
  const TargetConfig& own = *scenario.hosts[host].nvme_target;
  const std::optional<TargetConfig>& other = scenario.hosts[first].nvme_target;
  if (!other) return refuse("which has no 'nvme_target'");
  if (const fabric::NodeId third = subsystem_of(scenario, first); third != first)
    refuse(fmt::format("which shares that of {}; name that host", quoted(scenario.name_of(third))));
  if (other->nqn != own.nqn) refuse("whose 'nqn' differs");
  if (other->namespace_size != own.namespace_size) refuse("whose 'namespace_size' differs");
  if (other->members.size() == kMostTargetsOfSubsystem)
    refuse(fmt::format("since a subsystem has at most {} targets", kMostTargetsOfSubsystem));
}

void check_paths(const Scenario& scenario, const NvmeConnectStep& step, const Location& where) {
  for (const fabric::NodeId target : step.to) {
    const std::string name = quoted(scenario.name_of(target));
    if (subsystem_of(scenario, target) != subsystem_of(scenario, step.to.front())) {
      throw InputError(where, fmt::format("{} and {} are not one subsystem; give the 'nvme_target' of one "
                                          "the key 'shares_subsystem_with'",
                                          quoted(scenario.name_of(step.to.front())), name));
    }
    if (std::ranges::max(step.adapter_ports) > scenario.network.topology.port_count(target))
      throw InputError(where, fmt::format("port 2 of {} has no cable; give the network 'ports: 2'", name));
  }
}

template <class T>
Type<std::vector<T>> distinct(const Type<T>& item) {
  return one_or_more(item).then([](std::vector<T> items, const Node& node) {
    if (items.empty()) node.fail("the list is empty");
    if (std::set(items.begin(), items.end()).size() < items.size()) node.fail("the list has an item twice");
    return items;
  });
}

}  // namespace

void join_nvme_subsystems(Scenario& scenario) {
  std::vector<Host>& hosts = scenario.hosts;
  for (fabric::NodeId id = 0; id < hosts.size(); ++id) {
    if (!hosts[id].nvme_target) continue;
    const fabric::NodeId first = subsystem_of(scenario, id);
    check_can_share(scenario, id, first);
    hosts[first].nvme_target->members.push_back(id);
  }
  std::set<const std::vector<Step>*> checked;
  for (fabric::NodeId id = 0; id < hosts.size(); ++id) {
    if (const fabric::NodeId first = subsystem_of(scenario, id); first != id)
      hosts[id].nvme_target->members = hosts[first].nvme_target->members;
    if (!hosts[id].steps || !checked.insert(hosts[id].steps.get()).second) continue;
    for_each_step(*hosts[id].steps, [&scenario](const Step& step) {
      if (const auto* const connect = std::get_if<NvmeConnectStep>(&step.action))
        check_paths(scenario, *connect, step.where);
    });
  }
}

Type<TargetConfig> nvme_target_keys() {
  const TargetConfig usual;
  return Record<TargetConfig>("nvme_target")
      .key("port", &TargetConfig::port, port_number(), "Where it listens")
      .by_default(std::to_string(usual.port))
      .key("nqn", &TargetConfig::nqn, nqn(), "Its subsystem's name")
      .key("shares_subsystem_with", &TargetConfig::shares_subsystem_with, host(),
           "Serve that target's namespace too, as another path to it")
      .key("max_queue_size", &TargetConfig::max_queue_size, integer(1, UINT32_MAX),
           "Entries of an I/O queue; clamped to between 16 and 256")
      .by_default(std::to_string(usual.max_queue_size))
      .key("metadata", &TargetConfig::metadata, boolean(),
           "Apply the limits of a port with metadata: 128 entries, and 128 KiB a command")
      .by_default("false")
      .key("check_cntlid", &TargetConfig::check_cntlid, boolean(),
           "Reject an I/O queue whose request names no live controller")
      .by_default("false")
      .key("strict", &TargetConfig::strict, boolean(),
           "Also check the queue ID, both sizes and both read depths, which Linux does not")
      .by_default("false")
      .key("receive_queue_size", &TargetConfig::receive_queue_size, integer(2, 65535),
           "The most receives that it posts for a queue, and so its CRQSIZE")
      .key("inline_data_size", &TargetConfig::inline_data_size, multiple_of(16, "units", size(0, 16 << 10)),
           "The most data in a capsule")
      .by_default("4KiB")
      .key("namespace_size", &TargetConfig::namespace_size, whole_blocks(nvme::kBlockSize, kLargestNamespace),
           "Any size costs the same")
      .by_default("1TiB")
      .key("latency", &TargetConfig::latency, duration(),
           "Of its storage, which serves any number of commands at once")
      .by_default("0")
      .type();
}

Type<NvmeConnectStep> nvme_connect_step() {
  Record<NvmeConnectStep> record("nvme_connect");
  record.shorthand("to")
      .key("to", &NvmeConnectStep::to, distinct(host()),
           "The target, or several that share a subsystem; I/O fails over between them")
      .required()
      .key("adapter_ports", &NvmeConnectStep::adapter_ports, distinct(integer(1, 2)),
           "The ports of the target's adapter to connect to; each is a path")
      .by_default("1")
      .key("name", &NvmeConnectStep::name, name(), "A name for later steps' `controller`")
      .include(host_config_keys(), &NvmeConnectStep::config);
  return with_nvme_outcome(record).type();
}

Type<NvmeIoStep> nvme_io_step(bool writes) {
  Record<NvmeIoStep> record = on_controller<NvmeIoStep>(writes ? "nvme_write" : "nvme_read");
  record
      .key("size", &NvmeIoStep::size, whole_blocks(nvme::kBlockSize, std::uint64_t{1} << 40),
           "Of each; one that is too long for a command is split")
      .by_default("4KiB")
      .key("count", &NvmeIoStep::count, integer(0, kMostRepeats), "How many; each follows the one before")
      .by_default("1")
      .key("offset", &NvmeIoStep::offset, whole_blocks(0, kLargestNamespace), "Where the first starts")
      .by_default("0")
      .key("depth", &NvmeIoStep::depth, integer(1, UINT32_MAX),
           "Commands outstanding at once; by default all that the queues hold");
  return with_nvme_outcome(record).type(
      {.opcode = writes ? wire::NvmeOpcode::kWrite : wire::NvmeOpcode::kRead});
}

Type<NvmeIoStep> nvme_flush_step() {
  Record<NvmeIoStep> record = on_controller<NvmeIoStep>("nvme_flush");
  return with_nvme_outcome(record).type({.opcode = wire::NvmeOpcode::kFlush});
}

Type<NvmeDiscoverStep> nvme_discover_step() {
  Record<NvmeDiscoverStep> record("nvme_discover");
  record.shorthand("to")
      .key("to", &NvmeDiscoverStep::to, host(), "The target")
      .required()
      .key("port", &NvmeDiscoverStep::port, port_number(), "The target's port")
      .by_default(std::to_string(wire::kNvmePort));
  return with_nvme_outcome(record).type();
}

Type<NvmeDisconnectStep> nvme_disconnect_step() {
  Record<NvmeDisconnectStep> record = on_controller<NvmeDisconnectStep>("nvme_disconnect");
  return with_nvme_outcome(record).type();
}

}  // namespace rdmasim::scenarios
