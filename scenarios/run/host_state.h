#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scenarios/run/event_log.h"
#include "scenarios/run/named_objects.h"
#include "scenarios/run/polled_completions.h"
#include "scenarios/run/qp_setup.h"
#include "scenarios/run/step_result.h"
#include "scenarios/run/transfers.h"
#include "sim/task_group.h"

namespace rdmasim::scenarios {

struct HostQp {
  std::uint32_t qpn = 0;
  std::uint32_t index = 0;  // among the host's, from 1
  verbs::QpInitAttr init;
  std::uint8_t port = 1;
  std::uint32_t qkey = verbs::QpAttr().qkey;
  std::optional<verbs::CmId> connection;
  bool was_accepted = false;
  std::optional<fabric::NodeId> peer_host;
  std::optional<std::uint32_t> peer_qpn;
  std::optional<verbs::UdDestination> datagram_peer;
  base::Payload last_message;           // the latest message that a step has polled
  std::optional<std::uint32_t> own_cq;  // an unnamed CQ, which is destroyed with the QP
  bool is_destroyed = false;

  // Keeps what a peer must know to reach it.
  void remember_settings(const verbs::QpAttr& attributes, verbs::AttrMask mask) {
    if ((mask & verbs::attr::kPort) != 0) port = attributes.port_num;
    if ((mask & verbs::attr::kQkey) != 0) qkey = attributes.qkey;
  }
  // The number to use in calls. A destroyed QP gets a dead handle, since another QP may have its number by
  // now.
  std::uint32_t handle() const { return is_destroyed ? kDeadHandle : qpn; }
};

// Steps share ownership, since another branch may destroy the QP while they wait.
using HostQpPtr = std::shared_ptr<HostQp>;

struct PairOffer {
  QpEnd end;
  verbs::QpType type = verbs::QpType::kRc;
  std::uint32_t qkey = 0;
  bool done = false;
  verbs::Outcome outcome;  // once it is done
};

class HostState;
class Listeners;
class NvmeHost;
class NvmeTarget;
class Program;
class Script;
class Strand;
using Hosts = std::vector<std::unique_ptr<HostState>>;  // by node; null for a host that only carries traffic

// What a host's steps have made so far.
class HostState : sim::Pinned {
 public:
  HostState(World& shared, const Hosts& all_hosts, fabric::NodeId node);
  ~HostState();

  World& world;
  const Hosts& hosts;
  const fabric::NodeId id;
  EventLog events;
  PolledCompletions completions;
  NamedObjects objects;
  std::map<std::string, std::shared_ptr<Program>> programs;  // those that have names
  sim::Random psns;
  // Regions and offers outlast a crash, since peers may still hold them.
  std::map<std::string, HostRegion> regions;
  std::map<fabric::NodeId, std::deque<PairOffer>> offers;  // by peer, in order
  std::optional<std::uint32_t> latest_key;
  // Regions by their key's index. A region stays here while the device can reach it, even if its name has
  // been reused.
  std::multimap<std::uint32_t, std::shared_ptr<Region>> registered;
  HostQpPtr offered_to_itself;  // by a `pair` whose other half is still to come
  // Other hosts may wait on these signals. An offer is keyed by its peer and its index, and is signalled
  // twice: when it is made, and when it is done.
  sim::Signal new_qp;
  sim::KeyedSignal<std::string> new_region;
  sim::KeyedSignal<std::pair<fabric::NodeId, std::size_t>> offer_news;
  std::list<Strand*> strands;  // the strands that are running
  std::uint64_t rounds = 0;    // of all its loops

  const Host& config() const { return world.scenario.hosts[id]; }
  const std::string& name() const { return world.scenario.name_of(id); }

  // A life lasts from a boot to a crash. A scripted host has none.
  void begin_life();
  void end_life();
  bool is_alive() const { return app_.has_value(); }
  Application& app() { return *app_; }
  Transfers& transfers() { return transfers_.back(); }
  Listeners& listeners() { return *listeners_; }
  NvmeHost& nvme();
  Script& script() { return *script_; }
  // Starts or stops the periodic timers, such as keep-alives, which would keep a run going forever.
  void set_periodic_timers(bool running);

  verbs::Result<std::uint32_t> pd(const Name& name) { return objects.pd(app().verbs, name); }
  // The name may be empty.
  sim::Task<verbs::Result<std::uint32_t>> create_cq(const Name& name, std::uint32_t depth,
                                                    std::uint32_t channel);
  void forget_cq(std::uint32_t cq);

  HostQpPtr qp_numbered(std::uint32_t qpn) const { return qps_.at(qpn); }
  sim::Task<verbs::Result<HostQpPtr>> create_qp(const QpShape& shape);
  sim::Task<verbs::Outcome> destroy_qp(HostQp& qp);
  void name_qp(const Name& name, HostQpPtr qp);
  const HostQpPtr& latest_qp() const { return latest_; }
  // For a host that another process runs.
  void mirror_latest_qp(HostQp qp) { latest_ = std::make_shared<HostQp>(std::move(qp)); }
  // These two return null if the step that should have made the QP did not.
  HostQpPtr named_qp(const Name& name) { return named_qps_[name.text]; }
  HostRegion* find_region(const Name& name);

  // Takes one completion from a CQ, and sets it aside in `completions`. False if there is none.
  bool poll_once(std::uint32_t cq);
  // Polls the remaining completions, so that they are verified and listed too.
  void drain_completions();
  void record_qp_states();

  // The tasks that the application runs without a step.
  sim::TaskGroup& background() { return background_; }

 private:
  void on_event(const verbs::AsyncEvent& event);
  void on_event(const verbs::CmEvent& event);
  sim::Task<> answer_disconnect(verbs::CmId connection);
  sim::Task<verbs::Outcome> find_queues(const QpShape& shape, HostQp& qp);

  struct WhatStepsSee {
    // A raw command, an EBUSY or a DEVICE_REMOVAL could show that their objects are gone.
    bool closed_connections = false;
    bool unread_events = false;
  };

  // These four are in closed_connections.cc.
  const WhatStepsSee& what_steps_see();
  bool is_out_of_use(const HostQpPtr& qp);
  void free_ids_after_time_wait();
  sim::Task<> free_closed_connections();

  static constexpr std::size_t kQpsBeforeFirstSweep = 64;

  std::optional<Application> app_;
  std::deque<Transfers> transfers_;  // by life; the data check may still refer to the earlier ones
  std::unique_ptr<Listeners> listeners_;
  std::unique_ptr<NvmeHost> nvme_;
  std::unique_ptr<NvmeTarget> nvme_target_;
  std::unique_ptr<Script> script_;
  std::map<std::uint32_t, HostQpPtr> qps_;
  HostQpPtr latest_;
  std::map<std::string, HostQpPtr> named_qps_;
  std::set<std::uint32_t> cqs_;
  std::uint32_t qps_made_ = 0;
  std::size_t next_sweep_ = kQpsBeforeFirstSweep;
  std::vector<std::uint32_t> freed_qp_indexes_;
  sim::Fifo<verbs::CmId> ids_without_qp_;
  std::optional<WhatStepsSee> what_steps_see_;
  sim::TaskGroup background_;
};

}  // namespace rdmasim::scenarios
