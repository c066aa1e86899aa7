#include "backends/sim/host.h"

#include <algorithm>

#include "traces/describe.h"
#include "traces/rules.h"

namespace rdmasim::backends {
namespace {

using Options = traces::Ladder::Options;

// One cause can fail thousands of QPs, and each can flush thousands of requests.
constexpr std::size_t kMostQpFailures = 100;
constexpr std::size_t kMostEntriesKept = 4;

}  // namespace

Host::Host(const Surroundings& around, fabric::NodeId id)
    : around_(around),
      id_(id),
      config_(around.scenario.hosts[id]),
      device_(around.queue, memory_, around.fabric, id, config_.device),
      adapter_(device_, platform(), *this, config_.polls_for_commands,
               {around.seed, around.scenario.name_of(id), "keys"}),
      step_verbs_(adapter_, true),
      traffic_verbs_(adapter_, false),
      cm_(adapter_, step_verbs_, config_.cm, {around.seed, around.scenario.name_of(id), "cm"}) {
  device_.set_monitor(*this);
}

driver::Platform Host::platform() const {
  return {.stack = *config_.stack,
          .quirks = config_.quirks,
          .directory = around_.fabric.directory(),
          .infiniband = around_.scenario.network.is_infiniband(),
          .pkey_table_size = device_.board().pkey_table_size(),
          .port_mtu = around_.fabric.port(id_, 1).active_mtu()};
}

void Host::add_to_digest(const hca::Entry& entry) {
  sim::Hash& digest = around_.journal.digest();
  digest.add(static_cast<std::uint64_t>(around_.queue.now()));
  digest.add(id_);
  digest.add(entry);
}

void Host::cqe_written(std::uint32_t /*cqn*/, const hca::Entry& entry) {
  add_to_digest(entry);
  if (shows(&Options::cqes)) note(traces::describe_cqe(entry));
  if (hca::is_error_cqe(entry)) record_failure(entry);
}

void Host::record_failure(const hca::Entry& entry) {
  using QpFailure = scenarios::RunResult::QpFailure;
  const std::uint32_t qpn = wire::decode<hca::ErrorCqe>(entry).qpn;
  const sim::Time now = around_.queue.now();
  std::vector<QpFailure>& failures = around_.journal.result().qp_failures;
  auto failure = std::find_if(failures.begin(), failures.end(), [&](const QpFailure& other) {
    return other.host == id_ && other.time == now && other.context.local_qpn == qpn;
  });
  if (failure == failures.end()) {
    if (failures.size() == kMostQpFailures) return;
    const driver::Mlx4Verbs& owner = step_verbs_.owns_qp(qpn) ? step_verbs_ : traffic_verbs_;
    // Raw commands can make a QP that the driver knows nothing of.
    const driver::QpState belief = owner.owns_qp(qpn) ? owner.qp_state(qpn) : driver::QpState::kReset;
    failure = failures.insert(failures.end(), {id_, now, *device_.peek_qp(qpn), belief});
  }
  if (++failure->entry_count <= kMostEntriesKept) failure->first_entries.push_back(entry);
}

void Host::eqe_written(const hca::Entry& entry) {
  add_to_digest(entry);
  const bool ends_command = wire::decode<hca::Eqe>(entry).type == hca::EventType::kCommandDone;
  if (shows(&Options::events) && !ends_command) note(traces::describe_eqe(entry));
}

void Host::command_done(const hca::Command& command, bool traced) {
  if (shows(&Options::firmware) || (around_.ladder != nullptr && command.status == hca::Status::kTimeout))
    note(traces::describe_command(command));
  if (command.status == hca::Status::kTimeout) ++around_.journal.result().metrics.command_timeouts;
  if (!traced || !config_.steps) return;
  around_.journal.result().firmware.push_back({id_, around_.queue.now(), command.opcode, command.status});
}

void Host::cqe_parsed(const hca::Entry& entry, std::uint32_t bytes_read) {
  if (std::optional<std::string> why = traces::judge_cqe_read(entry, bytes_read)) {
    around_.journal.violate(traces::Rule::kInvalidFieldRead, id_, std::move(*why));
  }
}

}  // namespace rdmasim::backends
