#pragma once

#include <vector>

#include "scenarios/run/strand.h"

// Each `perform` carries out one kind of step. It is a task if the step can take time, and takes a QP if the
// step cannot do without the one that its `qp` names.
namespace rdmasim::scenarios {

// control_steps.cc. A step that fails stops the queue, since later failures would only be its consequences.
sim::Task<> run_strand(HostState& host, const std::vector<Step>& steps, HostQpPtr latest_qp);
// Returns false unless the scenario goes on after a step has failed.
bool note_mishap(HostState& host, const Step& step, const StepResult& result);
void fail_run(HostState& host, const Step& step, const std::string& why);

// program_steps.cc
StepTask perform(Strand& strand, const ExecStep& step);
StepResult perform(Strand& strand, const KillStep& step);
StepTask perform(Strand& strand, const WaitExitStep& step);

// memory_steps.cc
StepTask perform(Strand& strand, const MrStep& step);
StepResult perform(Strand& strand, const CheckMrStep& step);
StepTask perform(Strand& strand, const DeregMrStep& step);
StepTask perform(Strand& strand, const KeyStep& step, HostQp& qp);
sim::Task<HostRegion> await_region(Strand& strand, const RegionName& name);

// qp_steps.cc
StepTask perform(Strand& strand, const QpStep& step);
StepTask perform(Strand& strand, const ModifyQpStep& step, HostQp& qp);
StepTask perform(Strand& strand, const QueryQpStep& step, HostQp& qp);
StepTask perform(Strand& strand, const DestroyQpStep& step, HostQp& qp);
// Waits until that host has made a QP.
sim::Task<> await_qp_of(Strand& strand, fabric::NodeId peer);
// Returns attributes that would make a QP work, overridden by the ones given.
verbs::QpAttr working_attributes(HostState& host, const HostQp& qp, const QpSettings& settings);

// pair_step.cc
StepTask perform(Strand& strand, const PairStep& step);

// object_steps.cc
StepTask perform(Strand& strand, const CqStep& step);
StepTask perform(Strand& strand, const ResizeCqStep& step);
StepResult perform(Strand& strand, const ArmCqStep& step);
StepTask perform(Strand& strand, const ArmSrqStep& step, HostQp& qp);
StepResult perform(Strand& strand, const AhStep& step);
StepTask perform(Strand& strand, const DestroyStep& step);
StepResult perform(Strand& strand, const QueryDeviceStep& step);
StepResult perform(Strand& strand, const QueryPortStep& step);

// post_step.cc and poll_step.cc
StepTask perform(Strand& strand, const PostStep& step, HostQp& qp);
StepTask perform(Strand& strand, const PollStep& step);

// connection_steps.cc
StepTask perform(Strand& strand, const ConnectStep& step);
StepTask perform(Strand& strand, const AnswerStep& step);
StepResult perform(Strand& strand, const ListenStep& step);
StepTask perform(Strand& strand, const SidrListenStep& step);
StepTask perform(Strand& strand, const DisconnectStep& step, HostQp& qp);
StepResult perform(Strand& strand, const AbortStep& step, HostQp& qp);
StepTask perform(Strand& strand, const AltPathStep& step, HostQp& qp);

// service_steps.cc
StepTask perform(Strand& strand, const RegisterServiceStep& step);
StepTask perform(Strand& strand, const FindServiceStep& step);

// event_steps.cc
StepTask perform(Strand& strand, const WaitStep& step);
StepResult perform(Strand& strand, const AckEventsStep& step);
// `sent` is the event that carried the peer's data and depths.
StepResult compare(const Expected& expected, const HostEvent& event, const verbs::CmEvent& sent);

// firmware_step.cc
StepTask perform(Strand& strand, const FwStep& step);

// await_packet.cc and send_packet.cc
StepTask perform(Strand& strand, const AwaitPacketStep& step);
StepTask perform(Strand& strand, const SendPacketStep& step);

// conformance.cc
StepResult perform(Strand& strand, const ProvokeStep& step);
// Takes the outcome of a host's steps in a case of conformance, and then ends the tester's connection.
sim::Task<> conclude_case(Strand& strand, const StepResult& result, const std::vector<Step>& steps);

// nvme_steps.cc
StepTask perform(Strand& strand, const NvmeConnectStep& step);
StepTask perform(Strand& strand, const NvmeIoStep& step);
StepTask perform(Strand& strand, const NvmeDiscoverStep& step);
StepTask perform(Strand& strand, const NvmeDisconnectStep& step);

}  // namespace rdmasim::scenarios
