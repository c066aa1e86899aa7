#include "backends/real/limits.h"

#include <fmt/core.h>

#include <algorithm>

#include "backends/real/port_fit.h"
#include "scenarios/language/cross_checks.h"
#include "scenarios/run/expectations.h"
#include "scenarios/triggers.h"

namespace rdmasim::backends {
namespace {

using namespace scenarios;

// Each listening port needs an rdma_cm ID of its own.
constexpr unsigned kMostListeningPorts = 256;

[[noreturn]] void refuse_on_device(const Location& where, std::string_view what) {
  throw InputError(where, fmt::format("{}{}", kDeviceRefusal, what));
}

// For each kind of step, returns what a real device lacks for it, or nothing.
struct DeviceLack {
  std::string_view operator()(const FwStep& /*step*/) const { return "raw firmware commands ('fw')"; }
  std::string_view operator()(const CrashStep& /*step*/) const { return "a crash or reboot of the host"; }
  std::string_view operator()(const ExecStep& /*step*/) const {
    return "'exec'; run the program on the device yourself";
  }
  std::string_view operator()(const AltPathStep& /*step*/) const { return kAlternatePaths; }
  std::string_view operator()(const NvmeConnectStep& /*step*/) const { return kNvme; }
  std::string_view operator()(const NvmeDiscoverStep& /*step*/) const { return kNvme; }

  std::string_view operator()(const KeyStep& step) const {
    return step.request.verb == PostStep::Verb::kFastReg ? "fast registration, which only the kernel has"
                                                         : "";
  }
  std::string_view operator()(const ConnectStep& step) const {
    if (!step.to.host) return "a connection to an address that is no host's; the device decides addresses";
    if (step.sl)
      return "'sl' on a connection, since rdma_cm takes that from the route; 'pair' has 'ah_attr: {sl}'";
    if (step.param.with_alternate_path) return kAlternatePaths;
    return step.shape.type == verbs::QpType::kUc ? kUc : "";
  }

  std::string_view operator()(const AnswerStep& step) const {
    if (step.refusal && step.refusal->reason != wire::RejectReason::kConsumer) return kReasons;
    return step.shape.type == verbs::QpType::kUc ? kUc : "";
  }

  std::string_view operator()(const ListenStep& step) const {
    if (unsigned{step.param.last_port} - step.param.first_port >= kMostListeningPorts)
      return "listening on more than 256 ports";
    return step.param.type == verbs::QpType::kUc ? kUc : "";
  }

  std::string_view operator()(const SidrListenStep& step) const {
    return step.refusal && step.refusal->redirect ? kReasons : "";
  }
  std::string_view operator()(const auto& /*step*/) const { return {}; }

  static constexpr std::string_view kAlternatePaths =
      "alternate paths by the CM, which librdmacm does not offer";
  static constexpr std::string_view kUc = "UC by the CM; 'pair' joins UC QPs";
  static constexpr std::string_view kReasons = "a reject reason or redirect, which librdmacm does not offer";
  static constexpr std::string_view kNvme =
      "NVMe, whose fast registration only the kernel has; --backend wire runs it against a real peer";
};

void check_host_on_device(const Host& host) {
  if (host.scripted)
    refuse_on_device(host.where, "a scripted host; --backend wire runs one against a real peer");
  if (host.stack != &driver::kLinux)
    refuse_on_device(host.where, fmt::format("'stack: {}'", host.stack->name));
  if (host.nvme_target) refuse_on_device(host.where, DeviceLack::kNvme);
  for (const base::QuirkInfo& quirk : base::kQuirks) {
    if (host.quirks.has(quirk.value)) refuse_on_device(host.where, fmt::format("the quirk {}", quirk.name));
  }
  for (const Location& place : host.command_fault_places) refuse_on_device(place, "a firmware fault");
  for (const Location& place : host.request_fault_places) refuse_on_device(place, "a completion_error fault");
  for (const Location& place : host.resolution_fault_places) refuse_on_device(place, "a resolution fault");
  for (const TimedFault& fault : host.catastrophes) refuse_on_device(fault.where, "a catastrophic fault");
  for (const TimedFault& fault : host.crashes) refuse_on_device(fault.where, "a crash fault");
  if (!host.steps) return;
  for_each_step(*host.steps, [](const Step& step) {
    if (const std::string_view call = call_below_rdma_cm(step); !call.empty())
      refuse_on_device(step.where, fmt::format("librdmacm has no {}", call));
    const std::string_view lack = std::visit(DeviceLack(), step.action);
    if (!lack.empty()) refuse_on_device(step.where, lack);
  });
}

void refuse_traffic(const Scenario& scenario, std::string_view why) {
  if (!scenario.flows.empty()) throw InputError(scenario.flows.front().shape->where, std::string(why));
  if (!scenario.arrivals.empty()) throw InputError(scenario.arrivals.front().shape.where, std::string(why));
  if (!scenario.storms.empty()) throw InputError(scenario.storms.front().where, std::string(why));
}

// Returns what the step needs to know about its peer that only a simulated peer can tell, or nothing.
std::string_view needs_from_peer(const Step& step, fabric::NodeId model) {
  constexpr std::string_view kRegion = "the key of its region; use 'advertised', or 'rkey' and 'offset'";
  const auto is_peers = [model](const std::optional<RegionName>& name) {
    return name && name->host != model;
  };
  if (std::holds_alternative<PairStep>(step.action)) return "its QP, for 'pair'; use connect or accept";
  if (const auto* const post = std::get_if<PostStep>(&step.action)) {
    if (post->to) return "its latest QP; use sidr_query";
    return is_peers(post->remote) || is_peers(post->invalidate) ? kRegion : "";
  }
  const auto* const send = std::get_if<SendPacketStep>(&step.action);
  return send != nullptr && is_peers(send->remote) ? "the key of its region; give the packet's fields" : "";
}

}  // namespace

void check_fit_for_device(const Scenario& scenario, bool runs_one_host) {
  if (scenario.rules_only) refuse_on_device(scenario.where, "judging with 'rules_only'");
  if (scenario.network.subnet_administrator)
    refuse_on_device(scenario.where, "'subnet_administrator'; a real fabric has its own");
  for (std::size_t i = 0; i < scenario.faults.packets.size(); ++i)
    refuse_on_device(scenario.packet_fault_places[i], "a packet fault; --backend wire has them");
  for (const Location& place : scenario.outage_places) refuse_on_device(place, "a fault of a link");
  for (const Host& host : scenario.hosts) check_host_on_device(host);
  if (const std::optional<Location> place = find_given_lid(scenario))
    refuse_on_device(*place, "a 'dlid' of the scenario's own, which could be a stranger's on a real subnet");
  if (!scenario.watch.is_empty()) refuse_on_device(scenario.watch.where, "watching ports or flows");
  for (const Flow& flow : scenario.flows) {
    if (flow.follows && flow.shape->verb == PostStep::Verb::kWrite)
      refuse_on_device(flow.shape->where, "waiting for a write to land; use 'op: send'");
  }
  for (const Job& job : scenario.jobs) {
    const auto waits_for_arrival = [](const Triggers::Role& role) {
      return role.on_arrival != Triggers::kNone;
    };
    if (job.triggers && scenario.flows[job.first_flow].shape->verb == PostStep::Verb::kWrite &&
        std::ranges::any_of(job.triggers->roles, waits_for_arrival))
      refuse_on_device(job.where, "waiting for a write to land; use 'op: send'");
  }
  if (runs_one_host)
    refuse_traffic(scenario, "'traffic' needs all its hosts in one process; leave out --host");
}

void check_fit_for_wire(const Scenario& scenario, fabric::NodeId model) {
  if (scenario.hosts.size() != 2)
    throw InputError(
        scenario.where,
        fmt::format("the wire backend needs two hosts, the model and its real peer, but there are {}",
                    scenario.hosts.size()));
  if (scenario.network.is_infiniband())
    throw InputError(scenario.where, "the wire backend speaks RoCEv2 and iWARP, and not native InfiniBand");
  refuse_traffic(scenario, "a real peer runs no 'traffic'; write steps");
  if (!scenario.watch.is_empty())
    throw InputError(scenario.watch.where, "only a simulated fabric's ports and flows can be watched");
  const Host& peer = scenario.hosts[1 - model];
  std::vector<FaultPlace> faults = peer.command_fault_places;
  faults.insert(faults.end(), peer.request_fault_places.begin(), peer.request_fault_places.end());
  faults.insert(faults.end(), peer.resolution_fault_places.begin(), peer.resolution_fault_places.end());
  faults.insert(faults.end(), peer.nvme_stall_places.begin(), peer.nvme_stall_places.end());
  for (const auto* timed : {&peer.catastrophes, &peer.crashes}) {
    for (const TimedFault& fault : *timed) faults.push_back(fault.where);
  }
  if (!faults.empty())
    throw InputError(faults.front(), "this fault is within the real peer, where nothing can be injected");
  if (!scenario.hosts[model].steps) return;
  for_each_step(*scenario.hosts[model].steps, [model](const Step& step) {
    const std::string_view need = needs_from_peer(step, model);
    if (!need.empty()) throw InputError(step.where, fmt::format("a real peer does not tell {}", need));
  });
}

void judge_what_a_device_shows(const Scenario& scenario, bool runs_one_host, RunResult& result) {
  Scenario visible = scenario;
  Expectations& expect = visible.expect;
  const auto skip_if = [&result](auto& list, std::string_view why, const auto& is_hidden) {
    std::erase_if(list, [&](const auto& item) {
      if (is_hidden(item)) result.not_checked.push_back({item.where, std::string(why)});
      return is_hidden(item);
    });
  };
  const auto always = [](const auto& /*item*/) { return true; };
  skip_if(expect.packets, "verbs do not show packets", always);
  skip_if(expect.counts, "verbs do not show packets", always);
  skip_if(expect.firmware, "verbs do not show firmware commands", always);
  skip_if(expect.violations, "the rules judge packets, which verbs do not show", always);
  skip_if(expect.metrics,
          runs_one_host ? "this process sees only its own host"
                        : "the device decides timing, and does not tell of packets",
          [runs_one_host](const Expectations::Metric& bound) {
            const auto member = bound.metric->member;
            return runs_one_host || (member != &Metrics::bytes_delivered && member != &Metrics::connections &&
                                     member != &Metrics::connect_failures);
          });
  judge_totals(visible, result);
}

}  // namespace rdmasim::backends
