#pragma once

#include "scenarios/run/host_state.h"

// Each of these carries out one kind of step, and throws StepFailure at an outcome that was not expected.
namespace rdmasim::scenarios {

// resource_steps.cc
sim::Task<> perform(HostState& host, const MrStep& step);
sim::Task<> perform(HostState& host, const DeregMrStep& step);
sim::Task<> perform(HostState& host, const QpStep& step);
sim::Task<> perform(HostState& host, const ModifyQpStep& step);
sim::Task<> perform(HostState& host, const QueryQpStep& step);
sim::Task<> perform(HostState& host, const PairStep& step);
sim::Task<> perform(HostState& host, const ArmCqStep& step);
sim::Task<> perform(HostState& host, const ArmSrqStep& step);

// The attributes that would make a QP work, under the ones given.
driver::QpAttr working_attributes(HostState& host, const HostQp& qp, const QpSettings& settings);

// transfer_steps.cc
sim::Task<> perform(HostState& host, const PostStep& step);
sim::Task<> perform(HostState& host, const PollStep& step);

// connection_steps.cc
sim::Task<> perform(HostState& host, const CmStep& step);
sim::Task<> perform(HostState& host, const DisconnectStep& step);
sim::Task<> perform(HostState& host, const WaitStep& step);

// Before the first step: has the host react to rdma_cm events, and counts its accepts and rejects.
void prepare_connections(HostState& host, const std::vector<Step>& steps);

// firmware_step.cc
sim::Task<> perform(HostState& host, const FwStep& step);

}  // namespace rdmasim::scenarios
