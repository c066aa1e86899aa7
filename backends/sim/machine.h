#pragma once

#include <fmt/core.h>
#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "backends/sim/probe.h"
#include "backends/sim/referee.h"
#include "models/congestion/reading.h"
#include "models/fabric/fabric.h"
#include "scenarios/backend.h"
#include "scenarios/run/journal.h"
#include "scenarios/scenario.h"
#include "traces/timeline.h"

namespace rdmasim::backends {

// What the hosts of one zone of a simulation share.
struct Surroundings {
  const scenarios::Scenario& scenario;
  std::uint64_t seed;
  sim::EventQueue& queue;
  fabric::Fabric& fabric;
  scenarios::Journal& journal;
  Referee& referee;
  const std::vector<traces::Timeline*>& timelines;
  Probe* probe;  // may be null
  sim::ZoneId zone = 0;
  std::function<void(fabric::NodeId)> tell_other_zones_of_reset;  // may be null
};

// A simulated host with an RDMA stack of any kind. It also records what the stack does in the run's results.
class Machine : sim::Pinned {
 public:
  Machine(const Surroundings& around, fabric::NodeId id) : around_(around), id_(id) {}
  virtual ~Machine() = default;

  virtual sim::Task<> bring_up() = 0;
  virtual void power_off() = 0;
  virtual sim::Task<> power_on() = 0;
  // The adapter fails, and its driver resets it.
  virtual void fail_device() = 0;
  // The subnet administrator has booted, and has lost what the host had registered.
  virtual void administrator_restarted() {}
  // See scenarios::InstantCommands.
  virtual void set_instant_commands(bool /*are_instant*/) {}
  void note_qp_freed() { ++qps_freed_; }
  virtual scenarios::Application new_application(scenarios::Owner owner) = 0;
  base::HostMemory& memory() { return memory_; }
  void note(traces::Inside what, const std::string& text) {
    for (traces::Timeline* timeline : around_.timelines) {
      if (timeline->shows(what)) timeline->note(around_.queue.now(), id_, what, text);
    }
  }

  virtual void add_counters(scenarios::Metrics& metrics) = 0;
  // Reports objects that the host still holds but no application owns. Call it once no event is left.
  virtual void audit_leaks(bool /*had_raw_commands*/) {}
  virtual bool may_wait_for_ever(std::uint32_t /*qpn*/) const { return false; }
  virtual std::uint64_t retransmits_of(std::uint32_t /*qpn*/) const { return 0; }
  // Nothing if no QP is sending to that host now.
  virtual std::optional<congestion::Reading> read_qp_towards(fabric::NodeId /*peer*/) const { return {}; }
  // `index` is the fault's position in the host's list. Only a host with firmware has command faults.
  virtual base::Strikes strikes_of_command_fault(std::size_t /*index*/) const { return {}; }
  virtual base::Strikes strikes_of_request_fault(std::size_t index) const = 0;
  // Resolutions are counted afresh at each boot, so this is the highest count of any one boot.
  virtual std::uint64_t most_resolutions(verbs::ResolutionStage stage) const = 0;

 protected:
  const Surroundings& around() const { return around_; }
  fabric::NodeId id() const { return id_; }
  const scenarios::Host& config() const { return around_.scenario.hosts[id_]; }
  traces::RunJudge& judge() { return around_.journal.judge(); }
  // `life` is the number of the boot.
  sim::Random random(std::string_view purpose, std::size_t life) const {
    const std::string& name = around_.scenario.name_of(id_);
    if (life == 0) return {around_.seed, name, purpose};
    return {around_.seed, name, fmt::format("{} {}", purpose, life)};
  }
  bool shows(traces::Inside what) const {
    return std::any_of(around_.timelines.begin(), around_.timelines.end(),
                       [what](const traces::Timeline* timeline) { return timeline->shows(what); });
  }
  // A flush only follows from a failure, or from a QP's orderly end.
  void note_failure(std::uint32_t qpn, verbs::WcStatus status) {
    if (status == verbs::WcStatus::kWrFlushErr || !shows(traces::Inside::kFailure)) return;
    note(traces::Inside::kFailure,
         fmt::format("a request on QP {:#x} fails with {}", qpn, base::name_of(verbs::kWcStatuses, status)));
  }
  // Notes a QP's state if that is new.
  void note_state(std::uint32_t qpn, verbs::QpState state) {
    const auto [last, is_first] = noted_states_.try_emplace(qpn, state);
    if (!is_first && std::exchange(last->second, state) == state) return;
    note(traces::Inside::kState,
         fmt::format("QP {:#x} is in {}", qpn, base::name_of(verbs::kQpStates, state)));
  }
  // See scenarios::Backend::note_qp_freed. A reset of the device would have lost them.
  std::uint64_t qps_freed() const { return qps_freed_; }
  void note_device_reset() {
    qps_freed_ = 0;
    judge().device_reset(id_);
    if (around_.tell_other_zones_of_reset) around_.tell_other_zones_of_reset(id_);
    for (fabric::Tap* tap : around_.fabric.taps(around_.zone)) tap->host_reset();
  }

 private:
  const Surroundings& around_;
  fabric::NodeId id_;
  base::HostMemory memory_;
  std::map<std::uint32_t, verbs::QpState> noted_states_;
  std::uint64_t qps_freed_ = 0;
};

}  // namespace rdmasim::backends
