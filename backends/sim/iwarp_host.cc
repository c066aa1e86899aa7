#include "backends/sim/iwarp_host.h"

#include <algorithm>

#include "traces/describe_device.h"

namespace rdmasim::backends {

IwarpHost::Life::Life(IwarpHost& host, std::size_t number)
    : device{host.around().queue,
             host.memory(),
             host.tcp_,
             host.config().mpa,
             host.config().iwarp_driver,
             host.config().device.limits.max_sge,
             host.config().device.limits.max_inline_data,
             host.request_faults_,
             host,
             verbs::Resolver(host.around().queue, host.config().cm, host.around().fabric.directory(),
                             host.around().fabric.port(host.id(), 1), false),
             rnic::StagTable(host.random("keys", number))} {}

IwarpHost::IwarpHost(const Surroundings& around, fabric::NodeId id, Shortcut& shortcut)
    : Machine(around, id),
      tcp_(around.queue, around.fabric, around.scenario.network, id, config().tcp, random("tcp", 0)),
      request_faults_(config().device.request_faults) {
  lives_.emplace_back(*this, 0);
  shortcut.attach(id, tcp_);
  tcp_.on_link_change([this](std::uint8_t port, bool up) {
    for (const Program& program : lives_.back().programs)
      program.provider.raise(
          {up ? verbs::AsyncEventType::kPortActive : verbs::AsyncEventType::kPortErr, port});
  });
}

void IwarpHost::fail_device() {
  if (!lives_.back().device.is_on) return;
  note(traces::Inside::kIncident, "its adapter fails");
  for (Program& program : lives_.back().programs) {
    program.provider.raise({verbs::AsyncEventType::kDeviceFatal});
    program.cm.on_device_failed();
    program.provider.abort_all();
  }
}

void IwarpHost::power_off() {
  Life& life = lives_.back();
  if (!life.device.is_on) return;
  life.device.is_on = false;
  note(traces::Inside::kIncident, "crashes");
  tcp_.set_power(false);
  for (Program& program : life.programs) {
    // Applications get no more events. A flow outlives the crash, so it must still learn that its pairing has
    // failed.
    program.cm.on_event(nullptr);
    program.cm.power_off();
    program.pairing_cm.power_off();
    program.provider.abort_all();
  }
  note_device_reset();
}

sim::Task<> IwarpHost::power_on() {
  note(traces::Inside::kIncident, "boots");
  tcp_.set_power(true);
  lives_.emplace_back(*this, lives_.size());
  co_return;
}

scenarios::Application IwarpHost::new_application(scenarios::Owner owner) {
  Program& program = lives_.back().programs.emplace_back(lives_.back().device, owner);
  return {program.verbs, program.cm, program.pairing, nullptr, &program.cm};
}

void IwarpHost::add_counters(scenarios::Metrics& metrics) {
  metrics.retransmits += tcp_.retransmits();
  metrics.qp_errors += qp_errors_;
  if (!lives_.back().device.is_on) return;
  metrics.qps_left += qps_freed();
  for (const Program& program : lives_.back().programs) {
    metrics.qps_left += program.provider.qp_count();
    metrics.cm_ids_left += program.cm.connection_count();
  }
}

std::uint64_t IwarpHost::retransmits_of(std::uint32_t qpn) const {
  for (const Program& program : lives_.back().programs) {
    if (const rnic::QueuePair* const qp = program.provider.find_qp(qpn)) return qp->retransmits();
  }
  return 0;
}

std::uint64_t IwarpHost::most_resolutions(verbs::ResolutionStage stage) const {
  std::uint64_t most = 0;
  for (const Life& life : lives_) most = std::max(most, life.device.resolver.count_of(stage));
  return most;
}

void IwarpHost::completed(const verbs::WorkCompletion& completion) {
  sim::Hash& digest = around().journal.digest();
  digest.add(static_cast<std::uint64_t>(completion.completed_at));
  digest.add(std::uint64_t{id()} << 32 | completion.qp_num);
  digest.add(std::uint64_t{completion.byte_len} << 16 | static_cast<std::uint64_t>(completion.opcode) << 8 |
             static_cast<std::uint64_t>(completion.status));
  if (around().probe != nullptr) around().probe->completed(completion.status);
  if (!completion.ok()) note_failure(completion.qp_num, completion.status);
  if (shows(traces::Inside::kCompletion))
    note(traces::Inside::kCompletion, traces::describe_completion(completion));
}

}  // namespace rdmasim::backends
