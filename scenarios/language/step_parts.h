#pragma once

#include <string>
#include <utility>

#include "scenarios/language/keys.h"
#include "scenarios/language/scalars.h"

// What the files that describe steps share.
namespace rdmasim::scenarios {

inline constexpr std::size_t kMostGivenBytes = 64 << 10;

Type<Expected> errno_name();
Record<QpShape> qp_shape_keys();

Type<PostStep> post_step(PostStep::Verb verb);
Type<PostStep> early_receives();
Type<PollStep> poll_step();
Type<CheckMrStep> check_mr_step();

Type<KeyStep> key_step(PostStep::Verb verb);
Type<bool> fill_kind();
Type<DestroyQpStep> destroy_qp_step();
Type<DestroyStep> destroy_step(ObjectKind kind);
Type<CqStep> cq_step();
Type<ResizeCqStep> resize_cq_step();
Type<AhStep> ah_step();
Record<EventSource> event_source_keys(bool has_channel);
Type<AckEventsStep> ack_events_step();
Type<QueryDeviceStep> query_device_step();
Type<QueryPortStep> query_port_step();
Type<QueryPortStep> query_gid_step();
Type<QueryPortStep> query_pkey_step();
Type<ConnectStep> connect_step();
Type<ConnectStep> sidr_query_step();
Type<AnswerStep> accept_step();
Type<AnswerStep> reject_step();
Type<ListenStep> listen_step();
Type<SidrListenStep> sidr_listen_step();
Type<DisconnectStep> disconnect_step();
Type<AbortStep> abort_step();
Type<AltPathStep> alt_path_step();
Type<WaitStep> wait_step();
Type<Address> host_or_address();
Type<RegisterServiceStep> register_service_step();
Type<FindServiceStep> find_service_step();
Type<FwStep> fw_step();

Type<ExecStep> exec_step();
Type<KillStep> kill_step();
Type<WaitExitStep> wait_exit_step();

Type<ProvokeStep> provoke_step();
Type<AwaitPacketStep> await_packet_step();
Type<SendPacketStep> send_packet_step();
Type<NvmeConnectStep> nvme_connect_step();
Type<NvmeIoStep> nvme_io_step(bool writes);
Type<NvmeIoStep> nvme_flush_step();
Type<NvmeDiscoverStep> nvme_discover_step();
Type<NvmeDisconnectStep> nvme_disconnect_step();

template <class T>
Record<T> on_qp(std::string keyword) {
  return Record<T>(std::move(keyword)).key("qp", &T::qp, name(), "The QP; by default the host's latest");
}

template <class T>
Record<T>& with_errno(Record<T>& record) {
  return record.key("expect", &T::expect, errno_name(), "How the call ends").by_default("OK");
}

// For a step that acts on a named CQ, or else on a QP's.
template <class T>
Record<T> on_cq(std::string keyword, std::string_view meaning) {
  return on_qp<T>(std::move(keyword))
      .key("cq", &T::cq, name(), meaning)
      .finally([](const T& step, const Node& node, const Scope& /*scope*/) {
        if (!step.qp.empty() && !step.cq.empty()) node.at_or_self("cq").fail("give 'qp' or 'cq', not both");
      });
}

}  // namespace rdmasim::scenarios
