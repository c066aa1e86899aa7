#include "backends/sim/host.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/cm/state_table.h"
#include "models/driver/qp_translation.h"
#include "traces/describe_device.h"
#include "traces/rules/cqe_rules.h"

namespace rdmasim::backends {
namespace {

using traces::Inside;

// A QP that fails can flush thousands of requests.
constexpr std::size_t kMostEntriesKept = 4;

verbs::WcStatus status_in(const hca::Entry& entry) {
  if (!hca::is_error_cqe(entry)) return verbs::WcStatus::kSuccess;
  const auto* const row = std::ranges::find(verbs::kWcStatuses, wire::decode<hca::ErrorCqe>(entry).syndrome,
                                            [](const auto& each) { return each.syndrome; });
  return row != std::end(verbs::kWcStatuses) ? row->value : verbs::WcStatus::kGeneralErr;
}

}  // namespace

Host::Software::Software(Host& host, std::size_t life)
    : adapter(host.device_, host.platform(), host, host.config().polls_for_commands,
              host.random("keys", life)),
      cm(adapter, host.config().cm, host.random("cm", life)) {}

Host::Host(const Surroundings& around, fabric::NodeId id)
    : Machine(around, id), device_(around.queue, memory(), around.fabric, id, config().device) {
  device_.set_monitor(*this);
  lives_.emplace_back(*this, 0);
  watch_cm();
}

void Host::watch_cm() {
  if (!shows(Inside::kState) && around().probe == nullptr) return;
  software().cm.agent().observe([this](cm::Role role, cm::State from, cm::Input input) {
    if (around().probe != nullptr) around().probe->cm_stepped(role, from, input);
    if (!shows(Inside::kState)) return;
    const cm::State to = cm::find_transition(role, from, input)->to.value_or(from);
    if (to == from) return;
    note(Inside::kState, fmt::format("CM goes from {} to {} on {}", base::name_of(cm::kStates, from),
                                     base::name_of(cm::kStates, to), base::name_of(cm::kInputs, input)));
  });
}

void Host::watch_qp(std::uint32_t qpn) {
  if (!shows(Inside::kState)) return;
  const auto context = device_.peek_qp(qpn);
  note_state(qpn, context ? driver::verbs_state(context->state) : verbs::QpState::kReset);
}

void Host::tell_of_ready_qp(std::uint32_t qpn) {
  const auto context = device_.peek_qp(qpn);
  if (!context || context->service != hca::ServiceType::kRc) return;
  const fabric::Directory& directory = around().fabric.directory();
  wire::Route route{.destination_mac = context->primary.remote_mac, .dlid = context->primary.remote_lid};
  if (around().scenario.network.is_infiniband()) route.framing = wire::Framing::kIbLocal;
  const fabric::EndpointId peer = directory.destination_of(route);
  if (peer == fabric::kNoEndpoint) return;
  judge().qp_ready({{id(), qpn},
                    {fabric::host_of(peer), context->remote_qpn},
                    context->next_receive_psn,
                    static_cast<std::uint16_t>(wire::mtu_bytes(context->mtu))});
}

void Host::power_off() {
  if (!is_on_) return;
  is_on_ = false;
  note(Inside::kIncident, "crashes");
  software().cm.power_off();
  for (Program& program : software().programs) program.cm.power_off();
  software().adapter.power_off();
  note_device_reset();
}

void Host::fail_device() {
  note(Inside::kIncident, "its adapter fails");
  device_.crash();
}

sim::Task<> Host::power_on() {
  note(Inside::kIncident, "boots");
  is_on_ = true;
  lives_.emplace_back(*this, lives_.size());
  watch_cm();
  return bring_up();
}

scenarios::Application Host::new_application(scenarios::Owner owner) {
  Program& program = software().programs.emplace_back(software().cm, owner);
  return {program.verbs, program.cm, program.pairing, &program.provider, &program.cm};
}

void Host::add_counters(scenarios::Metrics& metrics) {
  metrics.retransmits += device_.board().counters.retransmits;
  metrics.reordered += device_.board().counters.reordered;
  metrics.qp_errors += device_.board().counters.qp_errors;
  metrics.qps_left += device_.qp_count() + qps_freed();
  metrics.cm_ids_left += is_on_ ? software().cm.id_count() : 0;
}

void Host::audit_leaks(bool had_raw_commands) {
  if (!is_on_) return;
  const std::vector<cm::Id> ids = software().cm.agent().ids();
  const auto orphans =
      std::ranges::count_if(ids, [this](cm::Id one) { return !software().cm.has_owner(one); });
  if (orphans > 0)
    around().journal.violate(traces::Rule::kLeakedCmId, id(),
                             fmt::format("no application has {} of its CM's IDs", orphans));
  std::size_t owned = 0;
  for (const Program& program : software().programs) owned += program.provider.qps_on_device();
  if (device_.qp_count() > owned && !had_raw_commands)
    around().journal.violate(
        traces::Rule::kLeakedQp, id(),
        fmt::format("no application has {} of its device's QPs", device_.qp_count() - owned));
}

bool Host::may_wait_for_ever(std::uint32_t qpn) const {
  const std::optional<hca::QpContext> context = device_.peek_qp(qpn);
  return !context || (context->service == hca::ServiceType::kRc && context->primary.ack_timeout == 0);
}

std::uint64_t Host::most_resolutions(verbs::ResolutionStage stage) const {
  std::uint64_t most = 0;
  for (const Software& life : lives_) most = std::max(most, life.cm.resolver().count_of(stage));
  return most;
}

driver::Platform Host::platform() const {
  // A real peer may still hold a connection of an earlier run, and would reject the same QPN as stale.
  const std::vector<scenarios::Host>& hosts = around().scenario.hosts;
  const bool faces_real_peer = hosts.size() == 2 && hosts[1 - id()].is_foreign;
  const auto skipped_qps = static_cast<std::uint32_t>(faces_real_peer ? around().seed % 1024 * 64 : 0);
  return {.stack = *config().stack,
          .behaviour = config().mlx4_driver,
          .directory = around().fabric.directory(),
          .infiniband = around().scenario.network.is_infiniband(),
          .pkey_table_size = device_.board().pkey_table_size(),
          .port_mtu = around().fabric.port(id(), 1).active_mtu(),
          .skipped_qps = skipped_qps};
}

void Host::add_to_digest(const hca::Entry& entry) {
  sim::Hash& digest = around().journal.digest();
  digest.add(static_cast<std::uint64_t>(around().queue.now()));
  digest.add(id());
  digest.add(entry);
}

void Host::cqe_written(const hca::Entry& entry) {
  add_to_digest(entry);
  if (shows(Inside::kCompletion)) note(Inside::kCompletion, traces::describe_cqe(entry));
  if (around().probe != nullptr) around().probe->completed(status_in(entry));
  if (!hca::is_error_cqe(entry)) return;
  const std::uint32_t qpn = wire::decode<hca::ErrorCqe>(entry).qpn;
  note_failure(qpn, status_in(entry));
  watch_qp(qpn);
  record_failure(entry);
}

void Host::record_failure(const hca::Entry& entry) {
  using QpFailure = scenarios::RunResult::QpFailure;
  const std::uint32_t qpn = wire::decode<hca::ErrorCqe>(entry).qpn;
  const sim::Time now = around().queue.now();
  std::vector<QpFailure>& failures = around().journal.result().qp_failures;
  auto failure = std::find_if(failures.begin(), failures.end(), [&](const QpFailure& other) {
    return other.host == id() && other.time == now && other.context.local_qpn == qpn;
  });
  if (failure == failures.end()) {
    if (failures.size() == QpFailure::kMostKept) return;
    // Raw commands can make a QP that the driver knows nothing of.
    verbs::QpState belief = verbs::QpState::kReset;
    for (const Program& program : software().programs) {
      if (program.provider.find_qp(qpn) == nullptr) continue;
      belief = program.verbs.qp_state(qpn);
      // NVMe flushes its receives whenever it closes a queue, which is not a failure.
      if (belief == verbs::QpState::kErr && program.owner != scenarios::Owner::kSteps) return;
    }
    failure = failures.insert(failures.end(), {id(), now, *device_.peek_qp(qpn), belief});
  }
  if (++failure->entry_count <= kMostEntriesKept) failure->first_entries.push_back(entry);
}

void Host::eqe_written(const hca::Entry& entry) {
  add_to_digest(entry);
  const auto event = wire::decode<hca::Eqe>(entry);
  if (shows(Inside::kEvent) && event.type != hca::EventType::kCommandDone)
    note(Inside::kEvent, traces::describe_eqe(entry));
  using Type = hca::EventType;
  const bool fails_qp = event.type == Type::kQpCatastrophic || event.type == Type::kInvalidRequest ||
                        event.type == Type::kAccessViolation;
  if (fails_qp) watch_qp(event.object);
}

void Host::tell_judge(const hca::Command& command) {
  if (command.opcode == hca::Opcode::kInit2Rtr && command.status == hca::Status::kOk)
    tell_of_ready_qp(command.input_modifier & ~hca::kModifierFlag);
  if (command.opcode == hca::Opcode::kToRst) judge().qp_reset(id(), command.input_modifier);
}

void Host::command_done(const hca::Command& command, bool traced) {
  if (around().probe != nullptr) around().probe->command_done(id(), command, around().queue.now());
  const Inside what = command.status == hca::Status::kTimeout ? Inside::kIncident : Inside::kFirmware;
  if (shows(what)) note(what, traces::describe_command(command));
  if (hca::is_qp_command(command.opcode) && command.status == hca::Status::kOk)
    watch_qp(command.input_modifier & ~hca::kModifierFlag);
  if (command.status == hca::Status::kTimeout) ++around().journal.result().metrics.command_timeouts;
  if (command.status != hca::Status::kOk) judge().nvme().excuse_retry(id());
  tell_judge(command);
  if (command.opcode == hca::Opcode::kClosePort || command.opcode == hca::Opcode::kCloseHca) device_lost();
  if (!traced || !config().steps) return;
  if (!around().journal.keeps_lists() && around().scenario.expect.firmware.empty()) return;
  around().journal.result().firmware.push_back({id(), around().queue.now(), command.opcode, command.status});
}

void Host::cqe_parsed(const hca::Entry& entry, std::uint32_t bytes_read) {
  if (std::optional<std::string> why = traces::judge_cqe_read(entry, bytes_read)) {
    around().journal.violate(traces::Rule::kInvalidFieldRead, id(), std::move(*why));
  }
}

}  // namespace rdmasim::backends
