// What lies behind the failures of connections, calls, firmware commands and NVMe. The wordings are Linux's,
// and the IBT_ names are illumos's.
#pragma once

#include "analysis/explain/symptoms.h"
#include "models/base/names.h"

namespace rdmasim::analysis {

inline constexpr Symptom kCmEventSymptoms[] = {
    {"ADDR_ERROR", "", "=address error", "cm/resolution-errors",
     "The peer is down; or the route to it leaves by an interface that has no RDMA device"},
    {"ROUTE_ERROR", "IBT_PATH_RECORDS_NOT_FOUND", "=route error", "infiniband/dead-administrator",
     "The subnet administrator is dead or overloaded, or the hosts share no partition"},
    {"CONNECT_ERROR", "", "=connect error", "iwarp/no-rtr-in-common",
     "The peer asked for read depths that this device cannot hold; on iWARP the two sides did not agree in "
     "MPA"},
    {"UNREACHABLE", "IBT_CM_FAILURE_TIMEOUT", "=unreachable", "cm/unreachable",
     "The peer is down, or the network drops UDP port 4791 or that VLAN or priority; or the server takes "
     "longer "
     "to accept than the CM's retries last"},
    {"REJECTED", "IBT_CM_FAILURE_REJ_RCV", "=rejected", "cm/reject",
     "The event's status says why: 8 is a port where nobody listens, 10 a stale connection, and 28 the "
     "peer's "
     "application"},
    {"DISCONNECTED", "IBT_CM_EVENT_CONN_CLOSED", "=disconnected", "cm/disconnect-flushes",
     "The peer disconnected, or its process ended. Flushed receives follow, and are no further fault"},
    {"DEVICE_REMOVAL", "IBT_HCA_DETACH_EVENT", "=device removal", "verbs/device-removal",
     "The driver was unloaded, or it reset the adapter after a fault"},
    {"TIMEWAIT_EXIT", "", "timewait exit", "cm/time-wait", "This is normal, some time after a disconnect"},
};

inline constexpr Symptom kRejectSymptoms[] = {
    {"1|3", "", "", "", "The peer has run out of QPs, memory or IDs"},
    {"4", "IB_CM_REJ_TIMEOUT", "", "cm/abort-by-client",
     "The peer stopped waiting for this side's answer, or destroyed its ID during the handshake"},
    {"6", "IB_CM_REJ_INVALID_COMM_ID", "invalid comm ID", "cm/stacks-unknown-ids",
     "The peer has rebooted, or had already given the connection up"},
    {"8", "IB_CM_REJ_INVALID_SERVICE_ID", "invalid service ID", "cm/no-listener",
     "The server has not started yet, or listens on another port, address or port space"},
    {"9|31", "", "", "cm/stacks-early-rejects", "The peer's stack lacks that transport or version of the CM"},
    {"10", "IB_CM_REJ_STALE_CONN", "stale conn|stale connection", "cm/stale-after-reboot",
     "One side rebooted or reused a QP, and the other still has a connection with that QP number. That old "
     "connection is now ended, so try again"},
    {"12|13|14|15|16|17|32", "", "", "",
     "The path in the request does not fit the peer's port, often because its address changed or a cached "
     "path "
     "is out of date"},
    {"18|19|20|21|22|23|33", "", "", "",
     "The alternate path in the request does not fit any port of the peer"},
    {"24|25", "", "", "cm/redirects", "The service is elsewhere, and the REJ says where"},
    {"26", "IB_CM_REJ_INVALID_MTU", "", "", "The path MTU is larger than the peer's port allows"},
    {"27", "", "insufficient resp resources", "", "This side wants more reads at once than the peer accepts"},
    {"28", "IB_CM_REJ_CONSUMER_DEFINED", "consumer defined", "cm/reject",
     "The peer's application called rdma_reject, or destroyed the ID. The private data may say why; NVMe "
     "puts "
     "its own status there"},
    {"30", "", "duplicate local comm ID", "cm/stacks-reused-id",
     "A rebooted peer gave out an ID that is still in use here"},
};

// The reasons from 1 up.
inline constexpr std::string_view kIllumosRejects[] = {"IBT_CM_NO_CHAN",           "IBT_CM_NO_EEC",
                                                       "IBT_CM_NO_RESC",           "IBT_CM_TIMEOUT",
                                                       "IBT_CM_NOT_SUPPORTED",     "IBT_CM_INVALID_CID",
                                                       "IBT_CM_INVALID_COMM_INS",  "IBT_CM_INVALID_SID",
                                                       "IBT_CM_INVALID_SRV_TYPE",  "IBT_CM_CONN_STALE",
                                                       "IBT_CM_INVALID_RDC",       "IBT_CM_PRIM_GID",
                                                       "IBT_CM_PRIM_LID",          "IBT_CM_INVALID_PRIM_SL",
                                                       "IBT_CM_INVALID_PRIM_TC",   "IBT_CM_INVALID_PRIM_HOP",
                                                       "IBT_CM_INVALID_PRIM_RATE", "IBT_CM_ALT_GID",
                                                       "IBT_CM_ALT_LID",           "IBT_CM_INVALID_ALT_SL",
                                                       "IBT_CM_INVALID_ALT_TC",    "IBT_CM_INVALID_ALT_HOP",
                                                       "IBT_CM_INVALID_ALT_RATE",  "IBT_CM_REDIRECT_CM",
                                                       "IBT_CM_PORT_REDIRECT",     "IBT_CM_INVALID_MTU",
                                                       "IBT_CM_INSUFF_RESOURCE",   "IBT_CM_CONSUMER",
                                                       "IBT_CM_RNR_RETRY_CNT_REJ", "IBT_CM_DUP_COM_ID",
                                                       "IBT_CM_CLASS_NO_SUPPORT",  "IBT_CM_INVALID_PRIM_FLOW",
                                                       "IBT_CM_INVALID_ALT_FLOW"};

inline constexpr Symptom kErrnoSymptoms[] = {
    {"ETIMEDOUT", "", "=Connection timed out", "cm/unreachable",
     "From rdma_cm, the peer or the subnet administrator never answered. From a driver, the firmware did "
     "not"},
    {"ECONNRESET", "", "=Connection reset by peer", "iwarp/reject",
     "An iWARP peer rejected or reset the connection. Linux's NVMe host also reports every REJ this way"},
    {"ECONNREFUSED", "", "=Connection refused", "iwarp/no-listener",
     "The server has not started yet, or listens on another port or address"},
    {"ENOMEM", "IBT_CHAN_FULL|IBT_INSUFF_RESOURCE", "=Cannot allocate memory", "completions/queue-full",
     "From a post, the queue is full: completions are not polled, or no request is signaled. From a "
     "registration "
     "or a new queue, the limit of locked memory (ulimit -l) is too low"},
    {"EINVAL", "IBT_INVALID_PARAM|IBT_CHAN_STATE_INVALID", "=Invalid argument", "drivers/attribute-checks",
     "A transition lacks an attribute or has one too many; a size exceeds the device's limit; an address "
     "lacks "
     "the GRH that RoCE needs; a post came too early"},
    {"EBUSY", "IBT_CQ_BUSY|IBT_PD_IN_USE|IBT_MR_IN_USE|IBT_SRQ_IN_USE", "=Device or resource busy",
     "verbs/teardown", "Objects must be destroyed in the reverse order of their making"},
    {"EADDRINUSE", "IBT_CM_SERVICE_EXISTS", "=Address already in use", "cm/port-range",
     "Another server, or an earlier one that is still running, has the port"},
    {"EIO", "", "=Input/output error", "firmware/hung-command",
     "The adapter failed or was reset; the kernel's log has the first fault"},
    {"EPROTO", "", "=Protocol error", "iwarp/no-rtr-in-common", "The two iWARP peers did not agree in MPA"},
    {"ENODEV", "", "=No such device", "", "The address is on no interface that has an RDMA device"},
    {"EHOSTUNREACH|ENETUNREACH", "", "", "cm/resolution-errors",
     "There is no route to the peer from that source address or GID"},
};

inline constexpr Symptom kNakSymptoms[] = {
    {"0x60", "", "PSN sequence error", "rc/reordering",
     "A packet was lost or overtaken; the requester resends"},
    {"0x61", "", "", "rc/read-depth-exceeded", "See REM_INV_REQ_ERR, which the requester gets"},
    {"0x62", "", "", "events/out-of-bounds", "See REM_ACCESS_ERR, which the requester gets"},
    {"0x63", "", "", "completions/bad-receive-lkey", "See REM_OP_ERR, which the requester gets"},
};

inline constexpr Symptom kCommandSymptoms[] = {
    {"BAD_QP_STATE", "", "", "firmware/statuses",
     "An error moved the QP without the driver's knowledge, or an earlier transition had failed"},
    {"BAD_OP|BAD_PARAM|BAD_INDEX|BAD_RES_STATE|BAD_SYS_STATE", "", "", "firmware/statuses",
     "A driver's bug, or firmware that is older than the driver expects"},
    {"INTERNAL_ERR", "", "", "firmware/crashed-device", "The firmware has crashed"},
    {"TIMEOUT", "", "go bit not cleared", "firmware/hung-command",
     "The firmware hangs, or its interrupts do not arrive"},
};

inline constexpr Symptom kNvmeSymptoms[] = {
    {"INVALID_RECFMT|INVALID_HSQSIZE|NO_RSC", "", "", "nvme/rejects",
     "The host's admin queue is larger than 32 entries, the peer is no NVMe host, or the target cannot make "
     "a QP "
     "of that size"},
    {"INVALID_QID|INVALID_HRQSIZE|INVALID_IRD|INVALID_ORD|INVALID_CNTLID", "", "", "nvme/strict-rejects",
     "The target checks the request more strictly than Linux's does, and the host sends a value that it "
     "should "
     "not"},
    {"CONNECT_INVALID_PARAM", "", "Connect Invalid Data Parameter|Connect Invalid SQE Parameter",
     "nvme/command-errors",
     "The subsystem's name is wrong or is not offered on that port; a queue is too large; or the target has "
     "dropped the controller since the admin queue connected"},
    {"LBA_RANGE", "", "", "nvme/command-errors", "The namespace is smaller than the host believes"},
    {"HOST_PATH_ERROR", "", "host path error", "nvme/target-crash",
     "The connection failed while the command was outstanding, so the target may or may not have carried it "
     "out"},
};

// Lines of Linux's NVMe host and target that have no code.
inline constexpr base::Named<Symptom> kNvmeMessages[] = {
    {{"", "", "starting error recovery|Reconnecting in", "nvme/reboot",
      "A completion failed, a command timed out or the target disconnected; the lines before say which"},
     "error-recovery",
     "The NVMe host takes its queues down, holds I/O back, and reconnects every reconnect_delay"},
    {{"", "", "", "nvme/stalled-command", "The target died or lost its link, or its storage stalls"},
     "command-timeout",
     "An NVMe command was not answered within the host's timeout, so the host resets the controller"},
    {{"", "", "Failed reconnect attempt", "nvme/gives-up",
      "The target is still down or has not set its port up again. I/O fails once ctrl_loss_tmo is over"},
     "failed-reconnect",
     "The NVMe host could not reach its target, and will try again"},
    {{"", "", "seconds) expired!", "nvme/host-crash",
      "The host died or lost its link, or was too busy to send anything"},
     "keep-alive-expired",
     "The NVMe target has heard nothing from a host for its keep-alive time, and drops the controller"},
    {{"", "", "failed nvme_keep_alive_end_io|(Keep Alive) QID 0 timeout", "nvme/keep-alive-times-out",
      "The target died or lost its link while the host was idle"},
     "keep-alive-failed",
     "The NVMe host's Keep Alive was not answered"},
};

}  // namespace rdmasim::analysis
