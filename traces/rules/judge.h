#pragma once

#include <cstdint>

#include "sim/invariant.h"
#include "traces/rules/cm_rules.h"
#include "traces/rules/iwarp_rules.h"
#include "traces/rules/nvme_rules.h"
#include "traces/rules/rc_rules.h"

namespace rdmasim::traces {

// Holds hosts to the protocol rules. It is told of packets, and of a few things that drivers do; it knows
// nothing of the engines. A host is blamed for failing to answer only what it is known to have received.
class Judge : sim::Pinned {
 public:
  Judge(std::size_t hosts, Findings report);

  void sent(const Sighting& sighting);
  // A fault may have made the packet differ from what its sender sent.
  void received(const Sighting& sighting, bool is_as_sent = true);

  void request_reported() { cm_.request_reported(); }
  void qp_reset(fabric::NodeId host, std::uint32_t qpn);
  // By a reset or a crash, what the host's device had yet to send is lost, and its QPs are.
  void device_reset(fabric::NodeId host);
  void command_failed(fabric::NodeId host) { nvme_.command_failed(host); }
  // That any host has been asked for.
  sim::Time longest_mra_wait() const { return cm_.longest_mra_wait(); }
  NvmeRules& nvme() { return nvme_; }
  RcRules& rc() { return rc_; }
  IwarpRules& iwarp() { return iwarp_; }

  // A run that was cut short leaves its last questions open.
  void finish(sim::Time now, bool ran_out);

 private:
  Findings report_;
  RcRules rc_;
  NvmeRules nvme_;
  CmRules cm_;
  IwarpRules iwarp_;
};

}  // namespace rdmasim::traces
