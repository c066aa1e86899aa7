#include "models/base/host_memory.h"
#include "scenarios/language/step_parts.h"

namespace rdmasim::scenarios {
namespace {

Type<MrStep> mr_step() {
  Record<MrStep> record("mr");
  record.key("name", &MrStep::name, name(), "What other hosts call it, as HOST.NAME")
      .required()
      .key("size", &MrStep::size, size(0, base::HostMemory::kLargestBuffer),
           "Any size costs the same: memory is described, not stored")
      .required()
      .key("access", &MrStep::access, access_flags(),
           "What peers may do; by default, everything. `mw_bind` lets windows be bound to it")
      .key("fill", &MrStep::fill_pattern, fill_kind(), "What it holds at first")
      .by_default("zeros")
      .key("data", &MrStep::data, data(kMostGivenBytes), "Bytes that it starts with, ahead of the fill")
      .key("pd", &MrStep::pd, name(), "Its protection domain, made at first mention; by default the host's")
      .finally([](MrStep& step, const Node& node, const Scope& /*scope*/) {
        if (step.data && step.data->size() > step.size)
          node.at_or_self("data").fail("the data is longer than the region");
      });

  return with_errno(record).type({.access = verbs::access::kRemote});
}

Type<DeregMrStep> dereg_mr_step() {
  Record<DeregMrStep> record("dereg_mr");
  record.shorthand("name").key("name", &DeregMrStep::name, name(), "The region").required();
  return with_errno(record).type();
}

Type<QpStep> qp_step() {
  const auto set_type = [](QpStep& step, verbs::QpType type) { step.shape.type = type; };
  Record<QpStep> record("qp");
  record.key("type", set_type, value_of("QP type", verbs::kQpTypes, {"IBV_QPT_"}), "Its transport")
      .by_default("rc")
      .include(qp_shape_keys(), &QpStep::shape, true);
  return with_errno(record).type();
}

Type<ModifyQpStep> modify_qp_step() {
  const auto omit = [](ModifyQpStep& step, const std::vector<verbs::AttrMask>& bits) {
    for (const verbs::AttrMask bit : bits) step.omit |= bit;
  };
  Record<ModifyQpStep> record = on_qp<ModifyQpStep>("modify_qp");
  record.include(attribute_keys(AttributeUse::kModify), &ModifyQpStep::settings, true)
      .key("omit", omit, one_or_more(value_of("attribute", verbs::kAttributes)),
           "Required attributes to leave out; the others get working defaults");
  return with_errno(record).type();
}

Type<QueryQpStep> query_qp_step() {
  Record<QueryQpStep> record = on_qp<QueryQpStep>("query_qp");
  return with_errno(record.include(attribute_keys(AttributeUse::kQuery), &QueryQpStep::settings, true))
      .type();
}

Type<PairStep> pair_step() {
  Record<PairStep> record = on_qp<PairStep>("pair");
  record.shorthand("with")
      .key("with", &PairStep::with, host(),
           "The other host, which must run `pair` too. A host that names itself twice joins two QPs of its "
           "own")
      .required()
      .key("name", &PairStep::name, name(), "A name for the QP")
      .include(attribute_keys(AttributeUse::kConnect), &PairStep::settings, true);
  return with_errno(record).type();
}

Type<ArmCqStep> arm_cq_step() {
  Record<ArmCqStep> record = on_cq<ArmCqStep>("arm_cq", "The CQ; by default that of the QP's receives");
  record
      .key("solicited_only", &ArmCqStep::solicited_only, boolean(),
           "Only for a solicited receive, or an error")
      .by_default("false");
  return with_errno(record).type();
}

Type<ArmSrqStep> arm_srq_step() {
  Record<ArmSrqStep> record = on_qp<ArmSrqStep>("arm_srq");
  record.shorthand("limit")
      .key("limit", &ArmSrqStep::limit, bits(16), "Raise the event when fewer receives are left")
      .required();
  return with_errno(record).type();
}

Type<SleepStep> sleep_step() {
  return duration().then([](sim::Time time, const Node& /*node*/) { return SleepStep{time}; });
}

// The shape refers to the list of steps by its label, because this is a part of that list's own description.
Type<std::vector<Step>> inner_steps() {
  return {make_shape({.kind = Shape::Kind::kList,
                      .parts = {make_shape({.kind = Shape::Kind::kReference, .label = "step"})}}),
          [](const Node& node, const Scope& scope) { return step_list().read(node, scope); }};
}

Type<ParallelStep> parallel_step() {
  const Type<std::vector<Step>> steps = inner_steps();
  const Type<std::vector<Step>> branch{
      steps.shape, [steps](const Node& node, const Scope& scope) {
        if (!node.is_list())
          node.fail("each branch of 'parallel' is a list of steps, but this is " + node.described());
        return steps.read(node, scope);
      }};
  return list_of(branch).then([](std::vector<std::vector<Step>> branches, const Node& /*node*/) {
    return ParallelStep{std::move(branches)};
  });
}

Type<CrashStep> reboot_step() {
  return Record<CrashStep>("reboot")
      .shorthand("after")
      .key("after", &CrashStep::downtime, duration(), "How long the host stays down")
      .by_default("0")
      .type();
}

Type<RepeatStep> repeat_step() {
  return Record<RepeatStep>("repeat")
      .key("times", &RepeatStep::times, integer(0, kMostRepeats), "How often")
      .required()
      .key("steps", &RepeatStep::steps, inner_steps(), "What")
      .required()
      .type();
}

void add_object_steps(Record<Step>& record) {
  using Post = PostStep::Verb;
  record
      .key("destroy_qp", &Step::action, destroy_qp_step(),
           "Destroys a QP, and the CQ that was its own; its requests and unpolled completions vanish")
      .key("cq", &Step::action, cq_step(), "Creates a CQ that QPs can share")
      .key("resize_cq", &Step::action, resize_cq_step(), "Changes a CQ's depth, and keeps its entries")
      .key("destroy_cq", &Step::action, destroy_step(ObjectKind::kCq),
           "Destroys a CQ; EBUSY while a QP uses it")
      .key("destroy_srq", &Step::action, destroy_step(ObjectKind::kSrq),
           "Destroys an SRQ; EBUSY while a QP uses it")
      .key("destroy_channel", &Step::action, destroy_step(ObjectKind::kChannel),
           "Destroys a completion channel; EBUSY while a CQ uses it")
      .key("dealloc_pd", &Step::action, destroy_step(ObjectKind::kPd),
           "Frees a protection domain; EBUSY while anything is in it")
      .key("create_ah", &Step::action, ah_step(), "Creates an address handle for datagrams")
      .key("destroy_ah", &Step::action, destroy_step(ObjectKind::kAh), "Destroys one")
      .key("ack_events", &Step::action, ack_events_step(),
           "Acknowledges events that `wait` took with `ack: false`")
      .key("fast_reg", &Step::action, key_step(Post::kFastReg),
           "Posts the registration of a new region, which completes as REG_MR")
      .key("bind_mw", &Step::action, key_step(Post::kBindMw),
           "Posts the binding of a type 2 window to a part of a region, which completes as BIND_MW")
      .key("local_inv", &Step::action, key_step(Post::kLocalInv),
           "Posts the invalidation of such a region's or window's key, which completes as LOCAL_INV")
      .key("query_device", &Step::action, query_device_step(), "Asserts the device's attributes")
      .key("query_port", &Step::action, query_port_step(), "Asserts a port's attributes")
      .key("query_gid", &Step::action, query_gid_step(), "Asserts an entry of a port's GID table")
      .key("query_pkey", &Step::action, query_pkey_step(), "Asserts an entry of a port's P_Key table");
}

void add_verbs_steps(Record<Step>& record) {
  using Post = PostStep::Verb;
  record.key("mr", &Step::action, mr_step(), "Registers a memory region")
      .key("dereg_mr", &Step::action, dereg_mr_step(),
           "Deregisters one, or frees a window; peers keep its old key")
      .key("check_mr", &Step::action, check_mr_step(), "Asserts what a region holds")
      .key("qp", &Step::action, qp_step(), "Creates a QP, in RESET")
      .key("modify_qp", &Step::action, modify_qp_step(), "Calls ibv_modify_qp")
      .key("query_qp", &Step::action, query_qp_step(), "Asks the device, and asserts the attributes given")
      .key("pair", &Step::action, pair_step(),
           "Joins two QPs without the CM and takes both to RTS; makes an RC QP unless the latest is "
           "in RESET or INIT")
      .key("connect", &Step::action, connect_step(), "Connects a new QP through rdma_cm")
      .key("listen", &Step::action, listen_step(),
           "Listens before the first accept, on a range of ports or with a backlog")
      .key("accept", &Step::action, accept_step(), "Waits for a request and accepts it on a new QP")
      .key("reject", &Step::action, reject_step(), "Waits for a request and refuses it")
      .key("disconnect", &Step::action, disconnect_step(), "Disconnects, and waits for DISCONNECTED")
      .key("abort", &Step::action, abort_step(), "Destroys the QP's rdma_cm ID, in whatever state it is")
      .key("load_alt_path", &Step::action, alt_path_step(),
           "Sends a LAP, waits for the APR, and loads the path")
      .key("sidr_listen", &Step::action, sidr_listen_step(),
           "Makes a UD QP, and from then on names it to whoever asks")
      .key("sidr_query", &Step::action, sidr_query_step(),
           "Makes a UD QP, finds a service through SIDR, and aims later sends at it")
      .key("register_service", &Step::action, register_service_step(),
           "Writes a service record to the subnet administrator, and again whenever the port comes back")
      .key("find_service", &Step::action, find_service_step(), "Asks the subnet administrator for one")
      .key("recv", &Step::action, post_step(Post::kRecv), "Posts receives, to the QP's SRQ if it has one")
      .key("send", &Step::action, post_step(Post::kSend), "Posts sends")
      .key("write", &Step::action, post_step(Post::kWrite), "Posts RDMA writes")
      .key("read", &Step::action, post_step(Post::kRead), "Posts RDMA reads")
      .key("fetch_add", &Step::action, post_step(Post::kFetchAdd), "Posts atomic additions")
      .key("cmp_swap", &Step::action, post_step(Post::kCmpSwap), "Posts atomic compare-and-swaps")
      .key("poll", &Step::action, poll_step(),
           "Waits for the QP's next completions, and asserts their fields")
      .key("arm_cq", &Step::action, arm_cq_step(), "Asks for one CQ_EVENT from a CQ")
      .key("arm_srq", &Step::action, arm_srq_step(), "Asks for one SRQ_LIMIT_REACHED from the QP's SRQ")
      .key("wait", &Step::action, wait_step(),
           "Consumes the host's events, the queued ones first, up to the first match");
}

Type<Step> describe_step() {
  Record<Step> record("step");
  add_verbs_steps(record.single_key());
  add_object_steps(record);
  return record.key("fw", &Step::action, fw_step(), "Issues a firmware command past the driver's checks")
      .key("nvme_connect", &Step::action, nvme_connect_step(),
           "Connects to an NVMe target: the admin queue, then the I/O queues")
      .key("nvme_write", &Step::action, nvme_io_step(true),
           "Writes to the namespace, and waits for the responses")
      .key("nvme_read", &Step::action, nvme_io_step(false), "Reads from it, and verifies the data")
      .key("nvme_flush", &Step::action, nvme_flush_step(), "Sends a Flush, and waits for the response")
      .key("nvme_discover", &Step::action, nvme_discover_step(),
           "Connects to a discovery controller, reads its log and disconnects")
      .key("nvme_disconnect", &Step::action, nvme_disconnect_step(),
           "Shuts the controller down, and disconnects its queues")
      .key("await_packet", &Step::action, await_packet_step(), "On a scripted host: waits for a packet")
      .key("send_packet", &Step::action, send_packet_step(), "On a scripted host: sends a packet")
      .key("provoke", &Step::action, provoke_step(),
           "On a scripted host: ends the set-up of a case of conformance")
      .key("exec", &Step::action, exec_step(),
           "Runs a program on the host, and waits for its end; needs `--allow-exec`")
      .key("kill", &Step::action, kill_step(), "Sends a signal to a program")
      .key("wait_exit", &Step::action, wait_exit_step(), "Waits for the end of a program in the background")
      .key("crash", &Step::action, Record<CrashStep>("crash").type(),
           "Loses all the host's state, silently and for good")
      .key("reboot", &Step::action, reboot_step(),
           "Crashes, and goes on with the next step on a fresh device and CM")
      .key("parallel", &Step::action, parallel_step(), "Runs lists of steps side by side, and waits for all")
      .key("sleep", &Step::action, sleep_step(), "Waits that long")
      .key("repeat", &Step::action, repeat_step(), "Runs steps several times")
      .finally([](Step& step, const Node& node, const Scope& /*scope*/) {
        step.where = node.entries[0].key->where;
        step.keyword = node.entries[0].key->text;
      })
      .type();
}

}  // namespace

const Type<std::vector<Step>>& step_list() {
  static const Type<std::vector<Step>> steps = list_of(describe_step());
  return steps;
}

}  // namespace rdmasim::scenarios
