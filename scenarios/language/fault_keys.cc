#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "scenarios/language/keys.h"
#include "scenarios/language/network_plan.h"
#include "scenarios/language/scalars.h"

namespace rdmasim::scenarios {
namespace {

using fabric::NodeId;
using fabric::PacketFault;
using Action = PacketFault::Action;

constexpr base::Named<verbs::ResolutionStage> kResolutionStages[] = {
    {verbs::ResolutionStage::kAddress, "address"}, {verbs::ResolutionStage::kRoute, "route"}};

// Every kind of fault has this key. place_of reads it.
template <class Spec>
Record<Spec> with_optional_key(Record<Spec> record) {
  return record
      .unkept_key("optional", boolean(), "It need not strike; otherwise a run without it is inconclusive")
      .by_default("false");
}

FaultPlace place_of(const Node& fault) {
  const NodePtr optional = fault.find("optional");
  return {fault.where, optional && !optional->is_null() && boolean().read(*optional, {})};
}

// Reads the fields to rewrite. Only the changes in the resulting fault are used.
Type<PacketFault> field_changes() {
  Record<PacketFault> record("rewritable field");
  for (const wire::Field& field : wire::packet_fields()) {
    const auto add = [&field](PacketFault& fault, std::uint64_t value) {
      fault.changes.push_back({&field, value});
    };
    if (field.writable()) record.key(field.name(), add, field_value(field), "");
  }
  for (const std::string& field : bytes_field_names()) {
    const auto add = [field](PacketFault& fault, base::Bytes value) {
      fault.changed_bytes.push_back({field, std::move(value)});
    };
    record.key(field, add, bytes_value(field), "");
  }
  return record.type();
}

void take_changes(PacketFault& fault, PacketFault given) {
  fault.changes = std::move(given.changes);
  fault.changed_bytes = std::move(given.changed_bytes);
}

// The identity depends only on what the fault selects, so that neither another fault nor a new probability
// changes its random draws.
std::string identity_of(const std::string& keyword, const fabric::Pattern& pattern, const Scope& scope) {
  const auto name = [&scope](std::optional<NodeId> node) {
    return node ? scope.network->topology.name(*node) : "";
  };
  std::string identity = fmt::format("{} {} {}>{}", keyword,
                                     pattern.kind ? base::name_of(wire::kPacketKinds, *pattern.kind) : "",
                                     name(pattern.from), name(pattern.to));
  for (const auto& range : pattern.fields)
    identity += fmt::format(" {}={}-{}", range.field->name(), range.min, range.max);
  return identity;
}

void check_packet_fault(const PacketFault& fault, const Node& node) {
  if (node.find("nth") && fault.probability)
    node.at_or_self("probability").fail("give 'nth' or 'probability', not both");
  if (node.find("by") && fault.until) node.at_or_self("until").fail("give 'by' or 'until', not both");
  if (fault.action == Action::kDelay && !node.find("by") && !fault.until)
    node.fail("delay needs the key 'by' or 'until'");
  if (fault.action != Action::kRewrite) return;
  const Node& set = node.at_or_self("set");
  if (set.entries.empty()) set.fail("'set' needs at least one field");
  for (const auto& [field, value] : fault.changed_bytes)
    check_bytes_fit(field, value.size(), fault.pattern.kind, set.at_or_self(field));
  for (const auto& change : fault.changes)
    check_field_occurs(*change.field, fault.pattern, set.at_or_self(change.field->name()));
}

Type<Fault> packet_fault(Action action, const std::string& keyword) {
  Record<PacketFault> record(keyword);
  record.shorthand("packet")
      .include(pattern_keys(), &PacketFault::pattern, true)
      .key("nth", &PacketFault::nth, nth(), "Which matches to hit, from 1; by default all")
      .key("probability", &PacketFault::probability, probability(), "Or the chance of hitting each match");
  if (action == Action::kDelay || action == Action::kDuplicate) {
    Record<fabric::Pattern> trigger = pattern_keys();
    record
        .key("by", &PacketFault::by, duration(),
             action == Action::kDelay ? "How much later it arrives" : "How much later the copy arrives")
        .key("until", &PacketFault::until, trigger.shorthand("packet").type(),
             "Or hold it until such a packet is sent; it then arrives just after that one");
  }
  if (action == Action::kCorrupt) {
    record
        .key("past_tcp", &PacketFault::past_tcp, boolean(),
             "iWARP: TCP's checksum misses it too, so only MPA's CRC can tell")
        .by_default("false");
  }
  if (action == Action::kSplit) {
    record.key("every", &PacketFault::piece_size, size(1, 0xffff),
               "The size of the pieces; by default two, cut at random");
  }
  if (action == Action::kRewrite) {
    record
        .key("set", take_changes, field_changes(),
             "New values of transport, CM, iWARP or NVMe fields; the CRCs are made good")
        .required();
  }
  return with_optional_key(record)
      .type({.action = action})
      .then([keyword](PacketFault fault, const Node& node, const Scope& scope) -> Fault {
        check_packet_fault(fault, node);
        fault.identity = identity_of(keyword, fault.pattern, scope);
        return [fault, where = place_of(node)](Scenario& scenario) {
          scenario.faults.packets.push_back(fault);
          scenario.packet_fault_places.push_back(where);
        };
      });
}

Type<fabric::Trigger> trigger_keys() {
  return Record<fabric::Trigger>("after")
      .shorthand("packet")
      .include(pattern_keys(), &fabric::Trigger::pattern, true)
      .key("nth", &fabric::Trigger::nth, integer(1, UINT64_MAX), "Which match, from 1")
      .by_default("1")
      .type();
}

void check_has_one_start(const Node& fault) {
  if (fault.find("at") && fault.find("after"))
    fault.at_or_self("after").fail("give 'at' or 'after', not both");
}

struct LinkFault {
  std::optional<NodeId> host;
  std::optional<std::uint32_t> port;
  std::vector<NodeId> between;
  sim::Time at = 0;
  sim::Time duration = sim::kNever;
  std::uint64_t rate = 0;
  bool is_one_way = false;
  std::optional<fabric::Trigger> after;
};

std::vector<std::size_t> links_of(const LinkFault& fault, const Node& node,
                                  const fabric::Topology& topology) {
  if (fault.host.has_value() == (node.find("between") != nullptr))
    node.fail("a fault of a link needs either 'host' or 'between'");
  if (!fault.host && fault.between.size() != 2) node.at_or_self("between").fail("'between' takes two names");
  if (!fault.host && fault.port) node.at_or_self("port").fail("'port' goes with 'host', not with 'between'");
  if (!fault.host) {
    check_linked(topology, fault.between[0], fault.between[1], node.at_or_self("between").where);
    return topology.links_between(fault.between[0], fault.between[1]);
  }
  if (fault.port > topology.port_count(*fault.host))
    node.at_or_self("port").fail("port 2 of that host has no cable; give the network 'ports: 2'");
  return {topology.links_of(*fault.host)[fault.port.value_or(1) - 1]};
}

Record<LinkFault> link_fault_keys(const std::string& keyword) {
  return Record<LinkFault>(keyword)
      .key("host", &LinkFault::host, host(), "This host's link")
      .key("port", &LinkFault::port, integer(1, 2), "Which of its ports; by default 1")
      .key("between", &LinkFault::between, list_of(host_or_switch()), "Or the links between these two")
      .key("at", &LinkFault::at, duration(), "When")
      .by_default("0")
      .key("after", &LinkFault::after, trigger_keys(), "Or once such a packet has arrived, or been lost")
      .key("for", &LinkFault::duration, duration(), "How long; by default for good");
}

Type<Fault> link_fault(const Record<LinkFault>& keys) {
  return with_optional_key(keys).type().then(
      [](const LinkFault& fault, const Node& node, const Scope& scope) -> Fault {
        const fabric::Topology& topology = scope.network->topology;
        fabric::LinkOutage outage{links_of(fault, node, topology), fault.at, fault.duration, fault.rate};
        check_has_one_start(node);
        outage.after = fault.after;
        if (fault.is_one_way) outage.from = fault.host ? *fault.host : fault.between.front();
        for (const std::size_t link : outage.links) {
          if (fault.rate > topology.links()[link].cable.bits_per_second)
            node.at_or_self("rate").fail("it is above the link's own rate");
        }
        return [outage, where = place_of(node)](Scenario& scenario) {
          scenario.faults.outages.push_back(outage);
          scenario.outage_places.push_back(where);
        };
      });
}

Type<Fault> link_slow() {
  return link_fault(link_fault_keys("link_slow")
                        .key("rate", &LinkFault::rate, rate(), "What it slows to")
                        .required()
                        .key("one_way", &LinkFault::is_one_way, boolean(),
                             "Slow only what the host, or the first of the two, sends")
                        .by_default("false"));
}

// A fault of one host's device.
template <class Detail>
struct OnHost : Detail {
  NodeId host = 0;
};

Type<Fault> firmware_fault() {
  using Spec = OnHost<hca::CommandFault>;
  const auto hang = [](Spec& fault, bool hangs) { fault.delay = hangs ? sim::kNever : fault.delay; };
  const std::span device_statuses(hca::kStatuses, std::size(hca::kStatuses) - 2);
  const auto keys =
      Record<Spec>("firmware")
          .key("host", &Spec::host, host(), "Whose device")
          .required()
          .key("command", &Spec::opcode, command_name(), "Which command")
          .required()
          .key("nth", &Spec::nth, nth(),
               "Which of those commands, from 1, those of bring-up included; by default all")
          .key("status", &Spec::status, value_of("device status", device_statuses),
               "Answer with this, and do nothing")
          .key("delay", &Spec::delay, duration(), "Take this much longer")
          .key("hang", hang, boolean(), "Never complete; the driver times out and resets the device");
  return with_optional_key(keys).type().then([](const Spec& fault, const Node& node) -> Fault {
    if (!fault.status && !node.find("delay") && !node.find("hang"))
      node.fail("firmware needs the key 'status', 'delay' or 'hang'");
    return [fault, where = place_of(node)](Scenario& scenario) {
      scenario.hosts[fault.host].device.command_faults.push_back(fault);
      scenario.hosts[fault.host].command_fault_places.push_back(where);
    };
  });
}

Type<Fault> completion_error() {
  using Spec = OnHost<transport::RequestFault>;
  const std::span errors = std::span(verbs::kWcStatuses).subspan(1);
  const auto syndrome =
      row_of("completion error", errors, {"IBV_WC_"}).then([](auto* row, const Node& /*node*/) {
        return row->syndrome;
      });
  const auto set_queue = [](Spec& fault, Queue queue) { fault.on_receive_queue = queue == Queue::kRecv; };
  const auto keys =
      Record<Spec>("completion_error")
          .key("host", &Spec::host, host(), "Whose device")
          .required()
          .key("queue", set_queue, queue_name(), "The kind of work request")
          .by_default("send")
          .key("nth", &Spec::nth, nth(), "Which of those that the host posts, from 1; by default all")
          .key("syndrome", &Spec::syndrome, named_or_number(syndrome, 8),
               "The status, or a raw syndrome, that the request ends with")
          .required()
          .key("vendor_err", &Spec::vendor_syndrome, bits(8), "The vendor syndrome");
  return with_optional_key(keys).type().then([](const Spec& fault, const Node& node) -> Fault {
    if (fault.syndrome == transport::Syndrome::kSuccess)
      node.at_or_self("syndrome").fail("syndrome 0 is no error");
    return [fault, where = place_of(node)](Scenario& scenario) {
      scenario.hosts[fault.host].device.request_faults.push_back(fault);
      scenario.hosts[fault.host].request_fault_places.push_back(where);
    };
  });
}

Record<OnHost<TimedFault>> timed_fault_keys(const std::string& keyword) {
  using Spec = OnHost<TimedFault>;
  return Record<Spec>(keyword)
      .key("host", &Spec::host, host(), "Which host")
      .required()
      .key("at", &Spec::at, duration(), "When")
      .key("after", &Spec::after, trigger_keys(),
           "Or once such a packet has left this host; if another sends it, once it has arrived or been lost");
}

Type<Fault> timed_fault(const Record<OnHost<TimedFault>>& keys, std::vector<TimedFault> Host::*list) {
  return with_optional_key(keys).type().then([list](OnHost<TimedFault> fault, const Node& node) -> Fault {
    check_has_one_start(node);
    const NodePtr at = node.find("at");
    if (!fault.after && (!at || at->is_null())) node.fail("this fault needs the key 'at' or 'after'");
    fault.where = place_of(node);
    return [fault, list](Scenario& scenario) { (scenario.hosts[fault.host].*list).push_back(fault); };
  });
}

Type<Fault> crash_fault() {
  Record<OnHost<TimedFault>> keys = timed_fault_keys("crash fault");
  keys.key("for", &TimedFault::duration, duration(),
           "How long it stays down, before its steps start again; by default for good");
  return timed_fault(keys, &Host::crashes);
}

Type<Fault> nvme_stall_fault() {
  using Spec = OnHost<nvme::Stall>;
  const auto keys =
      Record<Spec>("nvme_stall")
          .key("host", &Spec::host, host(), "Which target")
          .required()
          .key("nth", &Spec::nth, nth(), "Which of the reads, writes and flushes that it gets, from 1")
          .by_default("1")
          .key("for", &Spec::duration, duration(), "How long it holds the command; by default for good");
  return with_optional_key(keys).type().then([](const Spec& fault, const Node& node) -> Fault {
    if (fault.duration == 0) node.at_or_self("for").fail("a stall of 0 changes nothing");
    return [fault, where = place_of(node)](Scenario& scenario) {
      Host& target = scenario.hosts[fault.host];
      if (!target.nvme_target)
        throw InputError(where, quoted(scenario.name_of(fault.host)) + " has no 'nvme_target' to stall");
      target.nvme_target->stalls.push_back(fault);
      target.nvme_stall_places.push_back(where);
    };
  });
}

Type<Fault> thread_order_fault() {
  struct Order {
    std::uint64_t seed = 0;
  };
  using Spec = OnHost<Order>;
  return Record<Spec>("thread_order")
      .key("host", &Spec::host, host(), "Whose programs")
      .required()
      .key("seed", &Spec::seed, integer(1, UINT64_MAX), "Which order")
      .required()
      .type()
      .then([](const Spec& fault, const Node& node) -> Fault {
        return [fault, where = node.where](Scenario& scenario) {
          if (!scenario.hosts[fault.host].runs_programs)
            throw InputError(where, "that host runs no program, and so has no threads");
          scenario.hosts[fault.host].thread_order = fault.seed;
        };
      });
}

Type<Fault> resolution_fault() {
  using Spec = OnHost<verbs::ResolutionFault>;
  const auto keys =
      Record<Spec>("resolution")
          .key("host", &Spec::host, host(), "Who resolves")
          .required()
          .key("stage", &Spec::stage, value_of("stage", kResolutionStages), "What it is resolving")
          .by_default("address")
          .key("nth", &Spec::nth, nth(), "Which of those, from 1; by default all")
          .key("delay", &Spec::delay, duration(), "How much later the answer comes; by default never");
  return with_optional_key(keys).type().then([](const Spec& fault, const Node& node) -> Fault {
    return [fault, where = place_of(node)](Scenario& scenario) {
      scenario.hosts[fault.host].cm.resolution_faults.push_back(fault);
      scenario.hosts[fault.host].resolution_fault_places.push_back(where);
    };
  });
}

}  // namespace

void number_alike_faults(std::vector<PacketFault>& faults) {
  std::map<std::string, std::size_t> counts;
  for (PacketFault& fault : faults)
    fault.identity += fmt::format("#{}", fault.probability ? counts[fault.identity]++ : 0);
}

Type<Fault> fault_keys() {
  const auto take = [](Fault& fault, Fault given) { fault = std::move(given); };
  return Record<Fault>("fault")
      .single_key()
      .key("drop", take, packet_fault(Action::kDrop, "drop"), "Loses packets")
      .key("duplicate", take, packet_fault(Action::kDuplicate, "duplicate"), "Delivers packets twice")
      .key("corrupt", take, packet_fault(Action::kCorrupt, "corrupt"),
           "Flips a bit, so that the receiver finds a bad CRC")
      .key("delay", take, packet_fault(Action::kDelay, "delay"),
           "Holds packets back, so that others overtake them")
      .key("rewrite", take, packet_fault(Action::kRewrite, "rewrite"), "Changes fields on the way")
      .key("split", take, packet_fault(Action::kSplit, "split"),
           "iWARP: cuts TCP segments into smaller ones, as a middlebox may")
      .key("link_down", take, link_fault(link_fault_keys("link_down")),
           "Cuts a link; routes change only with `reroute_after`")
      .key("link_slow", take, link_slow(), "Lowers a link's rate")
      .key("firmware", take, firmware_fault(), "Makes a firmware command fail, take long or hang")
      .key("completion_error", take, completion_error(), "Ends a work request in error when its turn comes")
      .key("catastrophic", take, timed_fault(timed_fault_keys("catastrophic"), &Host::catastrophes),
           "Kills a device; its driver resets it")
      .key("crash", take, crash_fault(), "Makes a host lose all its state, silently, whatever it is doing")
      .key("nvme_stall", take, nvme_stall_fault(),
           "Makes an NVMe target hold a command, and serve the others")
      .key("thread_order", take, thread_order_fault(),
           "Preempts the threads of a host's programs often, for up to 1 ms")
      .key("resolution", take, resolution_fault(), "Makes address or route resolution slow, or time out")
      .type();
}

}  // namespace rdmasim::scenarios
