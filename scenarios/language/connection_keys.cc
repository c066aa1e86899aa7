#include "models/base/text.h"
#include "models/driver/result.h"
#include "scenarios/language/step_parts.h"

namespace rdmasim::scenarios {
namespace {

using driver::ConnParam;

Type<Expected> event_keys(const std::string& label, const Type<std::string_view>& event,
                          bool event_required) {
  Record<Expected> record(label);
  record.shorthand("event").key("event", &Expected::name, event, "The event");
  if (event_required) record.required();
  return record
      .key("status", &Expected::status, signed_integer(),
           "Its status: a reject's reason, or a negative errno")
      .key("private_data", &Expected::private_data, data(driver::kReplyPrivateData),
           "What the peer sent, less the zeros that pad it")
      .type();
}

// A call that fails at once gives an errno, and no event.
template <class T>
Record<T>& with_cm_outcome(Record<T>& record, driver::CmEventType usual) {
  const auto names = Outcomes().add(driver::kCmEvents).add(std::span(driver::kErrors).subspan(1));
  const std::string_view usual_name = base::name_of(driver::kCmEvents, usual);
  const auto set = [usual_name](T& step, Expected expected) {
    if (expected.name.empty()) expected.name = usual_name;
    step.expect = std::move(expected);
  };
  return record
      .key("expect", set, event_keys("outcome", names.type("rdma_cm outcome", {"RDMA_CM_EVENT_"}), false),
           "How it ends")
      .by_default(std::string(usual_name));
}

Record<ConnParam> conn_param_keys() {
  const auto count = [](std::uint64_t given, const Node& /*node*/) {
    return std::min<std::uint64_t>(given, 7);
  };
  return Record<ConnParam>("Connection parameters")
      .key("initiator_depth", &ConnParam::initiator_depth, bits(8),
           "Reads and atomics that this side may have outstanding")
      .by_default("16")
      .key("responder_resources", &ConnParam::responder_resources, bits(8),
           "Those that it accepts; the peer's numbers bound both")
      .by_default("16")
      .key("retry_count", &ConnParam::retry_count, bits(8).then(count),
           "For both QPs, at most 7; only `connect`'s counts")
      .by_default("7")
      .key("rnr_retry_count", &ConnParam::rnr_retry_count, bits(8).then(count),
           "For the peer's QP; 7 is for ever")
      .by_default("7")
      .key("timeout", &ConnParam::ack_timeout, bits(5),
           "The ack timeout; by default 17 on RoCE and 19 on InfiniBand")
      .key("min_rnr_timer", &ConnParam::min_rnr_timer, bits(5), "The code of the RNR wait; 0 is 655.36 ms")
      .by_default("0");
}

}  // namespace

Record<QpShape> qp_shape_keys() {
  const Type<Name> srq = {choice_of({name().shape, boolean().shape}),
                          [](const Node& node, const Scope& scope) {
                            return base::lower_case(node.text) == "false" ? Name() : name().read(node, scope);
                          }};
  const QpShape usual;
  return Record<QpShape>("New QPs")
      .key("name", &QpShape::name, name(), "A name for later steps' `qp`")
      .key("sq_depth", &QpShape::sq_depth, bits(32), "Requests that the send queue holds")
      .by_default(std::to_string(usual.sq_depth))
      .key("rq_depth", &QpShape::rq_depth, bits(32), "The same for the receive queue, or for a new SRQ")
      .by_default(std::to_string(usual.rq_depth))
      .key("cq_depth", &QpShape::cq_depth, integer(1, UINT32_MAX),
           "Entries of a new CQ, rounded up to 2^n - 1; by default the two depths' sum")
      .key("cq", &QpShape::cq, name(),
           "Share the CQ of this name, made at first mention; by default the QP has its own")
      .key("srq", &QpShape::srq, srq,
           "Take receives from the SRQ of this name, made at first mention; `true` will do as a name")
      .key("pd", &QpShape::pd, name(), "The protection domain, made at first mention; by default the host's")
      .key("max_sge", &QpShape::max_sge, integer(1, 255), "Scatter entries per request")
      .by_default(std::to_string(usual.max_sge))
      .key("max_inline_data", &QpShape::max_inline_data, size(0, UINT32_MAX), "The longest inline message")
      .by_default(std::to_string(usual.max_inline_data));
}

Type<CmStep> cm_step(CmStep::Verb verb) {
  struct Variant {
    std::string keyword;
    std::size_t room;
    std::string after;
    driver::CmEventType usual;
  };
  const Variant variants[] = {
      {"connect", driver::kRequestPrivateData, "How long it thinks between the REP and its RTU",
       driver::CmEventType::kEstablished},
      {"accept", driver::kReplyPrivateData, "How long it thinks before the REP",
       driver::CmEventType::kEstablished},
      {"reject", driver::kRejectPrivateData, "How long it thinks before the REJ",
       driver::CmEventType::kConnectRequest}};
  const Variant& variant = variants[static_cast<int>(verb)];
  const auto set_data = [](CmStep& step, base::Bytes bytes) { step.param.private_data = std::move(bytes); };

  Record<CmStep> record(variant.keyword);
  if (verb == CmStep::Verb::kConnect) record.key("to", &CmStep::to, host(), "The server").required();
  record.key("port", &CmStep::port, integer(1, 65535), "The server's port")
      .required()
      .key("private_data", set_data, data(variant.room), "At most " + std::to_string(variant.room) + " bytes")
      .key("after", &CmStep::after, duration(), variant.after)
      .by_default("0")
      .include(conn_param_keys(), &CmStep::param, true);
  if (verb == CmStep::Verb::kConnect) {
    record.key("path_mtu", &CmStep::path_mtu, path_mtu(), "By default the network's")
        .key("sl", &CmStep::sl, bits(4), "The service level; with a VLAN, the priority");
  }
  if (verb != CmStep::Verb::kReject) {
    record.include(qp_shape_keys(), &CmStep::shape, true)
        .key("recv", &CmStep::recv, early_receives(), "Receives to post before the peer can send");
  }
  return with_cm_outcome(record, variant.usual).type({.verb = verb});
}

Type<DisconnectStep> disconnect_step() {
  Record<DisconnectStep> record = on_qp<DisconnectStep>("disconnect");
  return with_cm_outcome(record, driver::CmEventType::kDisconnected).type();
}

Type<WaitStep> wait_step() {
  const auto event = Outcomes()
                         .add(driver::kCmEvents)
                         .add(driver::kAsyncEvents)
                         .type("event", {"RDMA_CM_EVENT_", "IBV_EVENT_"});
  return event_keys("wait", event, true).then([](Expected expected, const Node& /*node*/) {
    return WaitStep{std::move(expected)};
  });
}

}  // namespace rdmasim::scenarios
