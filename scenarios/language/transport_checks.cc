#include <fmt/core.h>

#include "scenarios/language/cross_checks.h"

namespace rdmasim::scenarios {
namespace {

[[noreturn]] void refuse_on_iwarp(const Location& where, std::string_view what) {
  throw InputError(where, fmt::format("iWARP has no {}", what));
}

// Returns what the step needs and iWARP lacks, or nothing.
std::string_view missing_on_iwarp(const Scenario& scenario, const Step& step) {
  const auto& action = step.action;
  if (std::holds_alternative<FwStep>(action))
    return "firmware commands: its adapter is simulated from the verbs down";
  if (std::holds_alternative<AltPathStep>(action)) return "alternate paths";
  if (std::holds_alternative<AhStep>(action)) return "address handles, since it has no datagrams";
  if (step.keyword.starts_with("sidr_")) return "datagram services";
  if (const std::string_view call = call_below_rdma_cm(step); !call.empty()) return call;
  if (const auto* const connect = std::get_if<ConnectStep>(&action))
    return connect->param.with_alternate_path ? "alternate paths" : "";
  if (const auto* const answer = std::get_if<AnswerStep>(&action)) {
    const bool has_reason = answer->refusal && answer->refusal->reason != wire::RejectReason::kConsumer;
    return has_reason ? "reject reasons or redirects, only private data" : "";
  }
  const auto* const pair = std::get_if<PairStep>(&action);
  return pair != nullptr && scenario.hosts[pair->with].scripted
             ? "way to pair with a scripted host; use connect or accept"
             : "";
}

void check_script_step(const Scenario& scenario, const Step& step) {
  std::optional<wire::PacketKind> kind;
  if (const auto* const send = std::get_if<SendPacketStep>(&step.action)) kind = send->kind;
  if (const auto* const await = std::get_if<AwaitPacketStep>(&step.action)) kind = await->kind;
  if (kind && wire::is_sa(*kind) && !scenario.network.is_infiniband())
    throw InputError(step.where,
                     fmt::format("{} needs 'transport: ib'", base::name_of(wire::kPacketKinds, *kind)));
  if (!kind || wire::is_stream(*kind) == scenario.network.iwarp) return;
  throw InputError(step.where,
                   fmt::format("{} {} 'transport: iwarp'", base::name_of(wire::kPacketKinds, *kind),
                               scenario.network.iwarp ? "does not exist on" : "needs"));
}

void check_has_administrator(const Scenario& scenario, const Step& step) {
  const bool asks = std::holds_alternative<RegisterServiceStep>(step.action) ||
                    std::holds_alternative<FindServiceStep>(step.action);
  if (!asks || scenario.network.subnet_administrator) return;
  throw InputError(
      step.where,
      fmt::format("{} needs a network with 'transport: ib' and a 'subnet_administrator'", step.keyword));
}

void check_flow(const Scenario& scenario, const FlowShape& shape) {
  if (scenario.network.iwarp && shape.priority) refuse_on_iwarp(shape.where, "'priority' of a flow's own");
}

void check_faults(const Scenario& scenario) {
  for (std::size_t i = 0; i < scenario.faults.packets.size(); ++i) {
    const fabric::PacketFault& fault = scenario.faults.packets[i];
    if (!scenario.network.iwarp && (fault.past_tcp || fault.action == fabric::PacketFault::Action::kSplit))
      throw InputError(scenario.packet_fault_places[i],
                       "this fault is for TCP, and needs 'transport: iwarp'");
  }
  if (!scenario.network.iwarp) return;
  for (const Host& host : scenario.hosts) {
    for (const Location& place : host.command_fault_places)
      refuse_on_iwarp(place, "firmware commands to fail");
  }
  for (const Expectations::Firmware& commands : scenario.expect.firmware)
    refuse_on_iwarp(commands.where, "firmware commands to expect");
}

}  // namespace

std::string_view call_below_rdma_cm(const Step& step) {
  constexpr std::string_view kServiceIds = "raw service IDs; use 'port'";
  return std::visit(
      [&]<class Action>(const Action& action) -> std::string_view {
        if constexpr (requires { action.service.id; }) {
          if (action.service.id) return kServiceIds;
        }
        if constexpr (requires { action.reused_qp; }) {
          if (!action.reused_qp.empty()) return "recycling of a QP by the CM; leave out 'qp'";
        }
        if constexpr (std::is_same_v<Action, ListenStep>) {
          if (action.param.services) return kServiceIds;
        }
        if constexpr (std::is_same_v<Action, DisconnectStep>) {
          if (!action.private_data.empty()) return "private data on a disconnection";
        }
        return {};
      },
      step.action);
}

void check_transport(const Scenario& scenario) {
  check_faults(scenario);
  for (const Flow& flow : scenario.flows) check_flow(scenario, *flow.shape);
  for (const Arrivals& arrivals : scenario.arrivals) check_flow(scenario, arrivals.shape);
  for (const Host& host : scenario.hosts) {
    if (!host.steps) continue;
    for_each_step(*host.steps, [&scenario](const Step& step) {
      check_script_step(scenario, step);
      check_has_administrator(scenario, step);
      const std::string_view missing = scenario.network.iwarp ? missing_on_iwarp(scenario, step) : "";
      if (!missing.empty()) refuse_on_iwarp(step.where, missing);
    });
  }
}

}  // namespace rdmasim::scenarios
