#include "analysis/fuzz/coverage.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/cm/state_table.h"
#include "models/hca/qp_transitions.h"
#include "sim/hash.h"

namespace rdmasim::analysis {
namespace {

constexpr base::Named<cm::Role> kRoles[] = {{cm::Role::kLinux, "linux"},
                                            {cm::Role::kIllumosActive, "illumos active"},
                                            {cm::Role::kIllumosPassive, "illumos passive"}};

constexpr std::size_t kRoomForTable = 128;
constexpr std::size_t kTransitionsStart = std::size(kRoles) * std::size(cm::kStates) * std::size(cm::kInputs);
constexpr std::size_t kPacketsStart = kTransitionsStart + kRoomForTable;
constexpr std::size_t kStatusesStart = kPacketsStart + kRoomForTable;
constexpr std::size_t kCmEventsStart = kStatusesStart + kRoomForTable;
constexpr std::size_t kGuidesStart = kCmEventsStart + kRoomForTable;

std::size_t event_feature(verbs::CmEventType type) {
  return kCmEventsStart + static_cast<std::size_t>(type);
}

CoverageTable cm_table(const scenarios::Scenario& scenario) {
  CoverageTable table{"CM transitions"};
  for (const auto& role : kRoles) {
    const auto plays_it = [&role](const scenarios::Host& host) {
      return !host.is_outsider() && host.stack->cm->is_illumos == (role.value != cm::Role::kLinux);
    };
    if (std::ranges::none_of(scenario.hosts, plays_it)) continue;
    for (const auto& state : cm::kStates) {
      for (const auto& input : cm::kInputs) {
        if (cm::find_transition(role.value, state.value, input.value) == nullptr) continue;
        table.entries.push_back({cm_feature(role.value, state.value, input.value),
                                 fmt::format("{}: {} on {}", role.name, state.name, input.name)});
      }
    }
  }
  return table;
}

}  // namespace

std::size_t cm_feature(cm::Role role, cm::State from, cm::Input input) {
  const std::size_t row =
      static_cast<std::size_t>(role) * std::size(cm::kStates) + static_cast<std::size_t>(from);
  return row * std::size(cm::kInputs) + static_cast<std::size_t>(input);
}

std::size_t transition_feature(hca::Opcode qp_transition) {
  return kTransitionsStart + static_cast<std::size_t>(qp_transition);
}

std::size_t packet_feature(wire::PacketKind kind) {
  return kPacketsStart + static_cast<std::size_t>(kind);
}

std::size_t status_feature(verbs::WcStatus status) {
  return kStatusesStart + static_cast<std::size_t>(status);
}

std::size_t guiding_feature(std::uint64_t first, std::uint64_t second, std::uint64_t third) {
  return kGuidesStart +
         sim::mix(sim::mix(sim::mix(first) + second) + third) % (Features().size() - kGuidesStart);
}

void add_outcomes(const scenarios::RunResult& result, Features& features) {
  for (const auto& completion : result.completions) features.set(status_feature(completion.fields.status));
  for (const auto& event : result.events) {
    for (const auto& known : verbs::kCmEvents) {
      if (known.name == event.name) features.set(event_feature(known.value));
    }
    sim::Hash name;
    name.add(event.name);
    features.set(guiding_feature(name.value(), event.host, static_cast<std::uint8_t>(event.status)));
  }
  // Each further turn of an NVMe host's recovery is new ground, up to a few.
  constexpr std::uint64_t kMostTurns = 3;
  if (const scenarios::Metrics& metrics = result.metrics;
      metrics.nvme_reconnects + metrics.nvme_failovers > 0) {
    features.set(guiding_feature(std::min(metrics.nvme_reconnects, kMostTurns),
                                 std::min(metrics.nvme_failovers, kMostTurns),
                                 result.mishaps.empty() ? 0 : 1));
  }
  // A failed step is identified by its keyword, because its line depends on how the file is laid out.
  for (const auto& mishap : result.mishaps) {
    sim::Hash keyword;
    keyword.add(mishap.keyword);
    features.set(guiding_feature(keyword.value(), mishap.host, 0));
  }
}

std::vector<CoverageTable> coverage_tables(const scenarios::Scenario& scenario) {
  std::vector<CoverageTable> tables;
  if (!scenario.network.iwarp) {
    tables.push_back(cm_table(scenario));
    tables.push_back({"QP transitions"});
    for (const hca::QpTransition& row : hca::kQpTransitions)
      tables.back().entries.push_back({transition_feature(row.opcode), hca::command_name(row.opcode)});
  }
  tables.push_back({"packets"});
  for (const auto& row : wire::kPacketKinds) {
    if (wire::is_sa(row.value) && !scenario.network.subnet_administrator) continue;
    if (wire::is_stream(row.value) == scenario.network.iwarp)
      tables.back().entries.push_back({packet_feature(row.value), std::string(row.name)});
  }
  tables.push_back({"completion statuses"});
  for (const auto& row : verbs::kWcStatuses)
    tables.back().entries.push_back({status_feature(row.value), std::string(row.name)});
  tables.push_back({"CM events"});
  for (const auto& row : verbs::kCmEvents)
    tables.back().entries.push_back({event_feature(row.value), std::string(row.name)});
  return tables;
}

}  // namespace rdmasim::analysis
