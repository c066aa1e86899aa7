#include "backends/programs/rdma/stack.h"

#include <fmt/core.h>

#include "backends/programs/kernel/process.h"
#include "backends/programs/rdma/cm_channel.h"
#include "backends/programs/rdma/context.h"

namespace rdmasim::programs {

RdmaStack::RdmaStack(Program& program)
    : kernel(program.kernel),
      application(kernel.run.backend.new_application(kernel.host, scenarios::Owner::kProgram)),
      verbs(application.verbs),
      cm(*application.kernel_cm),
      locked_memory(kernel.run.scenario.hosts[kernel.host].locked_memory, !kernel.run.scenario.network.iwarp),
      regions(kernel),
      background_(kernel.queue) {
  verbs.on_event([this](const verbs::AsyncEvent& event) { on_event(event); });
  cm.on_event([this](const verbs::CmEvent& event) { on_event(event); });
  add_device_files(program.files, *this);
}

void RdmaStack::power_off() {
  is_on_ = false;
  verbs.on_event(nullptr);
  cm.on_event(nullptr);
  background_.cancel();
}

std::uint32_t RdmaStack::gid_count() const {
  const fabric::Config& network = kernel.run.scenario.network;
  return network.is_infiniband() || network.iwarp ? 1 : 4;
}

void RdmaStack::note_refusal(std::string_view caller, std::string_view call,
                             const verbs::Outcome& outcome) const {
  kernel.note(traces::Inside::kIncident, fmt::format("{}: {} fails with {}: {}", caller, call,
                                                     strerrorname_np(outcome.error), outcome.why));
}

void RdmaStack::require(const Thread& thread, const verbs::Outcome& outcome) const {
  if (outcome.ok()) return;
  note_refusal(thread.name(), thread.library_call, outcome);
  // The caller takes this one to mean that it should wait.
  throw Errno{outcome.error == EAGAIN ? ENOMEM : outcome.error};
}

void RdmaStack::note_thread_stopped() {
  for (Context* context : contexts) context->look_for_receives();
}

bool RdmaStack::has_working_qp() const {
  return std::ranges::any_of(qps, [](const auto& entry) { return entry.second->why_dead().empty(); });
}

void RdmaStack::note_unmapped(const ProcessMemory& memory, std::uint64_t address, std::uint64_t length) {
  // These libraries keep regions registered on purpose, hear of each munmap, and deregister them later.
  const auto caches_registrations = [](const Mapping& mapping) {
    constexpr std::string_view kLibraries[] = {"/libucm.so", "/libfabric.so", "/libopen-pal.so"};
    return std::ranges::any_of(kLibraries, [&mapping](std::string_view name) {
      return mapping.path.find(name) != std::string::npos;
    });
  };
  regions.note_unmapped(memory, address, length,
                        [&] { return std::ranges::none_of(memory.mappings(), caches_registrations); });
  // A program that has done its work may be freeing its memory on the way out, and that does no harm.
  if (!has_completed_work) regions.report_suspects();
}

void RdmaStack::note_work_goes_on() {
  if (regions.has_suspects() && has_working_qp()) regions.report_suspects();
}

Awaited RdmaStack::awaited_in_memory() const {
  if (qps.empty() || has_working_qp()) return {Prospect::kPeer, "a change in memory"};
  return {Prospect::kNothing, "a change in memory; " + qps.begin()->second->why_dead()};
}

void RdmaStack::on_event(const verbs::AsyncEvent& event) {
  if (event.type != verbs::AsyncEventType::kCqEvent) kernel.run.journal.add_event(kernel.host, event);
  const auto tell = [&event](const auto& objects) {
    if (const auto found = objects.find(event.object); found != objects.end())
      found->second->on_event(event.type);
  };
  switch (verbs::subject_of(event.type)) {
    case verbs::EventSubject::kQp: tell(qps); break;
    case verbs::EventSubject::kCq: tell(cqs); break;
    case verbs::EventSubject::kSrq: tell(srqs); break;
    case verbs::EventSubject::kPortOrDevice:
      for (Context* context : contexts) context->add_device_event(event);
  }
  kernel.note_activity();
}

void RdmaStack::on_event(const verbs::CmEvent& event) {
  kernel.run.journal.add_event(kernel.host, event);
  const bool is_request = event.type == verbs::CmEventType::kConnectRequest;
  if (const auto found = ids.find(is_request ? event.listener : event.id); found != ids.end())
    found->second->on_event(event);
  kernel.note_activity();
}

}  // namespace rdmasim::programs
