#include "scenarios/language/cross_checks.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <type_traits>

#include "models/wire/payload_fields.h"

namespace rdmasim::scenarios {
namespace {

using Names = std::set<std::string>;

bool ever_crashes(const Host& host) {
  bool crashes = !host.crashes.empty();
  if (host.steps)
    for_each_step(*host.steps, [&crashes](const Step& step) {
      crashes |= std::holds_alternative<CrashStep>(step.action);
    });
  return crashes;
}

void check_known(const Name& name, const Names& known, std::string_view what) {
  if (name.empty() || known.contains(name.text)) return;
  throw InputError(name.where, unknown_name(what, name.text, {known.begin(), known.end()}));
}

template <class Action>
constexpr bool kNeedsScript = std::is_same_v<Action, AwaitPacketStep> ||
                              std::is_same_v<Action, SendPacketStep> || std::is_same_v<Action, ProvokeStep>;
template <class Action>
constexpr bool kOnlySteers = std::is_same_v<Action, SleepStep> || std::is_same_v<Action, RepeatStep> ||
                             std::is_same_v<Action, ParallelStep>;

// Sees one host's steps in the order they run.
class HostChecker {
 public:
  HostChecker(const Scenario& scenario, fabric::NodeId host, const std::vector<Names>& regions)
      : scenario_(scenario), host_(host), all_regions_(regions) {}

  void check_all(const std::vector<Step>& steps) {
    for (const Step& step : steps) {
      step_ = &step;
      if (made_.is_down) fail("comes after 'crash', which is for good; 'reboot' brings the host back");
      std::visit(
          [this]<class Action>(const Action& action) {
            const bool scripted = scenario_.hosts[host_].scripted;
            if (kNeedsScript<Action> && !scripted) fail("is for a host with 'scripted: true'");
            if (!kNeedsScript<Action> && !kOnlySteers<Action> && scripted)
              fail("needs a stack, and a scripted host has none");
            check(action);
          },
          step.action);
    }
  }

 private:
  // What the host has at that point of its steps.
  struct Made {
    Names regions;
    Names qps;
    Names controllers;
    Names programs;
    std::map<ObjectKind, Names> objects;
    std::map<std::string, PostStep::Verb> changing_keys;  // fast regions and windows
    bool has_qp = false;
    bool has_controller = false;
    bool is_down = false;
  };

  [[noreturn]] void fail(const std::string& what) const {
    throw InputError(step_->where, step_->keyword + " " + what);
  }

  template <class Action>
  void check(const Action& action) {
    if constexpr (std::is_base_of_v<OnQp, Action>) use_qp(action.qp);
  }

  void check(const RepeatStep& step) {
    const Step* const own = step_;
    check_all(step.steps);
    step_ = own;
    if (made_.is_down && step.times > 1) fail("would go on after 'crash', which is for good");
  }

  void check(const ParallelStep& step) {
    ++forks_;
    for (const std::vector<Step>& branch : step.branches) check_all(branch);
    --forks_;
  }

  void check(const CrashStep& step) {
    if (forks_ > 0) fail("cannot be in a branch of 'parallel'; the fault 'crash' strikes at any moment");
    made_ = {.is_down = step.downtime == sim::kNever};
  }

  void check(const MrStep& step) {
    make(ObjectKind::kPd, step.pd);
    if (made_.regions.insert(step.name.text).second || step.expect.name != "OK") return;
    throw InputError(step.name.where,
                     fmt::format("the host already has a region named {}", quoted(step.name.text)));
  }

  void check(const DeregMrStep& step) {
    check_known(step.name, made_.regions, "region");
    if (step.expect.name != "OK") return;
    made_.regions.erase(step.name.text);
    made_.changing_keys.erase(step.name.text);
  }

  void check(const KeyStep& step) {
    use_qp(step.qp);
    check_known(step.mr, made_.regions, "region");
    const PostStep::Verb verb = step.request.verb;
    if (verb == PostStep::Verb::kLocalInv) return check_known(step.name, made_.regions, "region");
    if (made_.regions.insert(step.name.text).second) made_.changing_keys[step.name.text] = verb;
    const auto made_by = made_.changing_keys.find(step.name.text);
    if (made_by != made_.changing_keys.end() && made_by->second == verb) return;
    throw InputError(step.name.where, fmt::format("the host already has another kind of region named {}",
                                                  quoted(step.name.text)));
  }

  void check(const CqStep& step) {
    make(ObjectKind::kChannel, step.channel);
    make(ObjectKind::kCq, step.name);
  }
  void check(const AhStep& step) {
    make(ObjectKind::kPd, step.pd);
    make(ObjectKind::kAh, step.name);
  }
  // A destroyed object's name stays known, since a scenario may show what a dead handle does.
  void check(const DestroyStep& step) { use(step.kind, step.name); }
  void check(const ResizeCqStep& step) { use_cq(step); }
  void check(const ArmCqStep& step) { use_cq(step); }
  void check(const WaitStep& step) { use_source(step.of); }
  void check(const AckEventsStep& step) {
    if (!step.of.is_given()) use_qp({});
    use_source(step.of);
  }

  void check(const CheckMrStep& step) const {
    check_known(step.name, made_.regions, "region");
    check_known(step.equals, made_.regions, "region");
  }

  void check(const QpStep& step) { make_qp(step.shape); }
  void check(const FwStep& step) { check_known(step.qp, made_.qps, "QP"); }
  void check(const SidrListenStep& step) { make_qp(step.shape); }

  void check(const PairStep& step) {
    check_known(step.qp, made_.qps, "QP");
    make_qp(step.name);
  }

  void check(const ConnectStep& step) {
    check_known(step.reused_qp, made_.qps, "QP");
    make_qp(step.shape);
  }

  void check(const AnswerStep& step) {
    check_known(step.reused_qp, made_.qps, "QP");
    if (!step.refusal) make_qp(step.shape);
  }

  void check(const PostStep& step) {
    use_region(step.remote);
    use_region(step.invalidate);
    use(ObjectKind::kAh, step.ah);
    check_known(step.advertise, made_.regions, "region");
    check_known(step.local, made_.regions, "region");
    use_qp(step.qp);
  }

  void check(const PollStep& step) {
    use_cq(step);
    check_known(step.invalidated, all_regions_[host_], "region");
  }

  void check(const ExecStep& step) {
    for (const fabric::NodeId other : step.once_waiting) {
      if (!scenario_.hosts[other].runs_programs)
        fail(fmt::format("would wait for the programs of {}, which has none",
                         quoted(scenario_.name_of(other))));
    }
    if (!step.name.empty()) made_.programs.insert(step.name.text);
  }
  void check(const KillStep& step) const { check_known(step.name, made_.programs, "program"); }
  void check(const WaitExitStep& step) const { check_known(step.name, made_.programs, "program"); }

  void check(const NvmeConnectStep& step) {
    made_.has_controller = true;
    if (!step.name.empty()) made_.controllers.insert(step.name.text);
  }

  void check(const NvmeDiscoverStep& /*step*/) const {}
  void check(const NvmeIoStep& step) { use_controller(step.controller); }
  void check(const NvmeDisconnectStep& step) { use_controller(step.controller); }

  void check(const AwaitPacketStep& step) {
    for (const AwaitPacketStep::Range& range : step.fields) {
      if (range.min) use_packet(range.min->reference);
      if (range.max) use_packet(range.max->reference);
    }
    for (const GivenBytes& given : step.bytes) use_packet(given.value.reference);
    if (step.from) not_itself(*step.from);
    if (!step.as.empty()) packets_[step.as.text] = step.kind;
  }

  void check(const SendPacketStep& step) {
    for (const SendPacketStep::Given& given : step.fields) use_packet(given.value.reference);
    for (const GivenBytes& given : step.bytes) use_packet(given.value.reference);
    if (step.size) use_packet(step.size->reference);
    if (step.to) not_itself(*step.to);
    use_region(step.remote);
    if (!step.as.empty()) packets_[step.as.text] = step.kind;
  }

  void use_packet(const std::optional<Reference>& reference) const {
    if (!reference) return;
    const auto packet = packets_.find(reference->packet.text);
    if (packet == packets_.end()) {
      std::vector<std::string> known;
      for (const auto& [name, kind] : packets_) known.push_back(name);
      throw InputError(reference->packet.where,
                       unknown_name("name of an earlier packet", reference->packet.text, known));
    }
    const std::optional<wire::PacketKind> kind = packet->second;
    const wire::Field* const field = wire::find_field(reference->field);
    if (!kind || (field != nullptr ? field->occurs_in(*kind)
                                   : wire::find_bytes_field(reference->field, *kind) != nullptr))
      return;
    throw InputError(reference->packet.where,
                     fmt::format("{} is a {}, which has no field {}", quoted(packet->first),
                                 base::name_of(wire::kPacketKinds, *kind), quoted(reference->field)));
  }

  void use_region(const std::optional<RegionName>& region) const {
    if (region)
      check_known(region->name, all_regions_[region->host], "region of " + scenario_.name_of(region->host));
  }

  void use_controller(const Name& name) const {
    if (!made_.has_controller) fail("needs a controller, but no nvme_connect comes before it");
    check_known(name, made_.controllers, "controller");
  }

  void make(ObjectKind kind, const Name& name) {
    if (!name.empty()) made_.objects[kind].insert(name.text);
  }

  void use(ObjectKind kind, const Name& name) {
    check_known(name, made_.objects[kind], base::name_of(kObjectKinds, kind));
  }

  void use_cq(const auto& step) {
    if (step.cq.empty()) use_qp(step.qp);
    use(ObjectKind::kCq, step.cq);
  }

  void use_source(const EventSource& source) {
    check_known(source.qp, made_.qps, "QP");
    use(ObjectKind::kCq, source.cq);
    use(ObjectKind::kSrq, source.srq);
    use(ObjectKind::kChannel, source.channel);
  }

  void make_qp(const QpShape& shape) {
    make(ObjectKind::kPd, shape.pd);
    make(ObjectKind::kSrq, shape.srq);
    for (const Name* cq : {&shape.cq, &shape.send_cq, &shape.recv_cq}) make(ObjectKind::kCq, *cq);
    make_qp(shape.name);
  }

  void make_qp(const Name& name) {
    made_.has_qp = true;
    if (!name.empty()) made_.qps.insert(name.text);
  }

  void use_qp(const Name& name) const {
    if (!made_.has_qp) fail("needs a QP, but no qp, pair, connect or accept step comes before it");
    check_known(name, made_.qps, "QP");
  }

  void not_itself(fabric::NodeId peer) const {
    if (peer == host_) fail("needs another host: a script does not talk to itself");
  }

  const Scenario& scenario_;
  fabric::NodeId host_;
  const std::vector<Names>& all_regions_;
  const Step* step_ = nullptr;
  Made made_;
  std::map<std::string, std::optional<wire::PacketKind>> packets_;
  unsigned forks_ = 0;
};

void check_has_stack(const Scenario& scenario, fabric::NodeId host, const Location& user) {
  if (!scenario.hosts[host].scripted) return;
  throw InputError(user, fmt::format("{} is scripted, and has no device or stack for this",
                                     quoted(scenario.name_of(host))));
}

void check_hosts_have_stacks(const Scenario& scenario) {
  for (fabric::NodeId id = 0; id < scenario.hosts.size(); ++id) {
    const Host& host = scenario.hosts[id];
    for (const auto* places :
         {&host.command_fault_places, &host.request_fault_places, &host.resolution_fault_places}) {
      for (const Location& place : *places) check_has_stack(scenario, id, place);
    }
    for (const auto* faults : {&host.catastrophes, &host.crashes}) {
      for (const TimedFault& fault : *faults) check_has_stack(scenario, id, fault.where);
    }
  }
  for (const Flow& flow : scenario.flows) {
    for (const fabric::NodeId host : {flow.from, flow.to}) check_has_stack(scenario, host, flow.shape->where);
  }
  for (const Arrivals& arrivals : scenario.arrivals) {
    for (fabric::NodeId host = 0; host < arrivals.hosts; ++host)
      check_has_stack(scenario, host, arrivals.shape.where);
    if (arrivals.to) check_has_stack(scenario, *arrivals.to, arrivals.shape.where);
  }
  for (const StormShape& storm : scenario.storms) {
    std::vector<fabric::NodeId> hosts = storm.clients;
    hosts.push_back(storm.to);
    for (const fabric::NodeId host : hosts) {
      check_has_stack(scenario, host, storm.where);
      if (!ever_crashes(scenario.hosts[host])) continue;
      throw InputError(storm.where,
                       fmt::format("{} crashes, and a storm's hosts cannot", quoted(scenario.name_of(host))));
    }
  }
}

}  // namespace

void check_references(const Scenario& scenario) {
  check_hosts_have_stacks(scenario);
  std::vector<Names> regions;
  for (const Host& host : scenario.hosts) {
    const auto collect = [&names = regions.emplace_back()](const Step& step) {
      if (const auto* const mr = std::get_if<MrStep>(&step.action)) names.insert(mr->name.text);
      if (const auto* const key = std::get_if<KeyStep>(&step.action)) names.insert(key->name.text);
    };
    if (host.steps) for_each_step(*host.steps, collect);
  }
  for (fabric::NodeId host = 0; host < scenario.hosts.size(); ++host) {
    if (scenario.hosts[host].steps)
      HostChecker(scenario, host, regions).check_all(*scenario.hosts[host].steps);
  }
}

}  // namespace rdmasim::scenarios
