#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "models/base/text.h"
#include "models/verbs/ib_cm.h"
#include "models/wire/mpa.h"
#include "scenarios/language/step_parts.h"

namespace rdmasim::scenarios {
namespace {

using verbs::CmEventType;
using verbs::ConnParam;
using verbs::QpType;

constexpr base::Named<QpType> kConnectedTypes[] = {{QpType::kRc, "RC"}, {QpType::kUc, "UC"}};

Record<Expected> event_keys(const std::string& label, const Type<std::string_view>& event,
                            bool event_required) {
  Record<Expected> record(label);
  record.shorthand("event").key("event", &Expected::name, event, "The event");
  if (event_required) record.required();
  return record
      .key("status", &Expected::status, signed_integer(),
           "Its status: a REJ's reason, a SIDR_REP's status, or a negative errno")
      .key("private_data", &Expected::private_data, data(wire::kMostMpaPrivateData),
           "What the peer sent, less the zeros that pad it")
      .key("responder_resources", &Expected::responder_resources, bits(8),
           "As the event gives them: the peer's initiator depth")
      .key("initiator_depth", &Expected::initiator_depth, bits(8),
           "As the event gives it: the peer's responder resources");
}

// A call that fails at once gives an errno, and no event.
template <class T>
Record<T>& with_cm_outcome(Record<T>& record, CmEventType usual) {
  const auto names = Outcomes().add(verbs::kCmEvents).add(std::span(verbs::kErrors).subspan(1));
  const std::string_view usual_name = base::name_of(verbs::kCmEvents, usual);
  const auto set = [usual_name](T& step, Expected expected) {
    if (expected.name.empty()) expected.name = usual_name;
    step.expect = std::move(expected);
  };
  return record
      .key("expect", set,
           event_keys("outcome", names.type("rdma_cm outcome", {"RDMA_CM_EVENT_"}), false).type(),
           "How it ends")
      .by_default(std::string(usual_name));
}

void check_port_or_service_id(const Node& node) {
  if (node.find("port") && node.find("service_id"))
    node.at_or_self("service_id").fail("give 'port' or 'service_id', not both");
  if (!node.find("port") && !node.find("service_id")) node.fail("this step needs 'port' or 'service_id'");
}

Record<Service> service_keys(std::string_view port_meaning) {
  return Record<Service>("service")
      .key("port", &Service::port, port_number(), port_meaning)
      .key("service_id", &Service::id, bits(64),
           "In place of `port`: a raw service ID, whose requests have no IP CM header")
      .finally([](const Service& /*service*/, const Node& node, const Scope& /*scope*/) {
        check_port_or_service_id(node);
      });
}

Record<ConnParam> conn_param_keys() {
  const auto at_most_seven = [](std::uint64_t given, const Node& /*node*/) {
    return std::min<std::uint64_t>(given, 7);
  };
  return Record<ConnParam>("Connection parameters")
      .key("initiator_depth", &ConnParam::initiator_depth, bits(8),
           "Reads and atomics that this side may have outstanding")
      .by_default("16")
      .key("responder_resources", &ConnParam::responder_resources, bits(8),
           "Those that it accepts; the peer's numbers bound both")
      .by_default("16")
      .key("retry_count", &ConnParam::retry_count, bits(8).then(at_most_seven),
           "For both QPs, at most 7; only `connect`'s counts")
      .by_default("7")
      .key("rnr_retry_count", &ConnParam::rnr_retry_count, bits(8).then(at_most_seven),
           "For the peer's QP; 7 is for ever")
      .by_default("7")
      .key("flow_control", &ConnParam::flow_control, boolean(), "The message's flow control bit")
      .by_default("false")
      .key("timeout", &ConnParam::ack_timeout, bits(5),
           "The ack timeout; by default 17 on RoCE and 19 on InfiniBand")
      .key("min_rnr_timer", &ConnParam::min_rnr_timer, bits(5), "The code of the RNR wait; 0 is 655.36 ms")
      .by_default("0");
}

template <class T>
void add_type(Record<T>& record) {
  const auto set = [](T& step, QpType type) { step.shape.type = type; };
  record
      .key("type", set, value_of("connection type", kConnectedTypes, {"IBV_QPT_"}),
           "Each type has ports of its own")
      .by_default("rc");
}

void check_room(std::size_t size, std::size_t room, const Expected& expect, const Node& node) {
  if (size <= room || expect.is_any() || expect.name == "EINVAL") return;
  node.at_or_self("private_data")
      .fail(fmt::format("private_data: this is {} bytes, but there is room for {}", size, room));
}

// `raw_room` applies with a raw service ID.
template <class T>
void add_private_data(Record<T>& record, std::size_t cm_room, std::size_t raw_room) {
  const std::string with_service_id =
      raw_room == cm_room ? "" : fmt::format(" ({} with `service_id`)", raw_room);
  const auto set = [](T& step, const base::Bytes& bytes) { step.param.private_data = bytes; };
  record
      .key("private_data", set, data(UINT16_MAX),
           fmt::format(
               "At most {} bytes{}, or on iWARP 508, and 512 in revision 1; with more, the call gives EINVAL",
               cm_room, with_service_id))
      .finally([cm_room, raw_room](const T& step, const Node& node, const Scope& scope) {
        const std::size_t room = step.service.id ? raw_room : cm_room;
        check_room(step.param.private_data.size(), scope.network->iwarp ? wire::kMostMpaPrivateData : room,
                   step.expect, node);
      });
}

template <class T>
void add_qp(Record<T>& record) {
  record.include(qp_shape_keys(), &T::shape, true)
      .key("recv", &T::recv, early_receives(), "Receives to post before the peer can send");
}

template <class T>
void add_reuse(Record<T>& record) {
  record
      .key("qp", &T::reused_qp, name(),
           "Reset this QP and connect it, in place of a new one; illumos first waits for the end of its "
           "time-wait")
      .finally(
          [shape = qp_shape_keys().reader().shape](const T& step, const Node& node, const Scope& /*scope*/) {
            for (const Key& key : shape.keys) {
              if (!step.reused_qp.empty() && node.find(key.name))
                node.at_or_self(key.name).fail(
                    fmt::format("'{}' is for a new QP, but 'qp' names one that exists", key.name));
            }
          });
}

template <class T>
void add_abort(Record<T>& record, std::string_view since) {
  record.key("abort_after", &T::abort_after, duration(),
             "Destroy the ID if it has not ended this long after " + std::string(since) +
                 "; the outcome is ECANCELED");
}

Record<ConnectStep> request_keys(const std::string& keyword, std::size_t room, std::size_t raw_room) {
  Record<ConnectStep> record(keyword);
  record.key("to", &ConnectStep::to, host_or_address(), "The server, or an IP address")
      .required()
      .include(service_keys("The server's port"), &ConnectStep::service);
  add_private_data(record, room, raw_room);
  record.key("sl", &ConnectStep::sl, bits(4), "The service level; with a VLAN, the priority")
      .key("resolve_timeout", &ConnectStep::resolve_timeout, duration(),
           "For the address, and again for the route")
      .by_default("2s")
      .key("follow_redirects", &ConnectStep::follow_redirects, boolean(),
           "Try again where a redirect points, with a new QP")
      .by_default("false");
  add_abort(record, "the start");
  add_qp(record);
  return with_cm_outcome(record, CmEventType::kEstablished);
}

Record<AnswerStep> answer_keys(const std::string& keyword, std::size_t room, const std::string& message) {
  Record<AnswerStep> record(keyword);
  record.include(service_keys("The server's port"), &AnswerStep::service);
  add_type(record);
  add_private_data(record, room, room);
  record.key("after", &AnswerStep::after, duration(), "How long it thinks before the " + message)
      .by_default("0")
      .include(conn_param_keys(), &AnswerStep::param, true);
  add_abort(record, "it takes the request");
  return record;
}

}  // namespace

// A host's name, or else an IP address.
Type<Address> host_or_address() {
  const Type<Address> plain{host().shape, [](const Node& node, const Scope& scope) {
                              const std::optional<wire::Gid> ip = wire::parse_ip(node.text);
                              if (ip && !scope.nodes.contains(node.text)) return Address{.ip = *ip};
                              return Address{.host = host().read(node, scope)};
                            }};
  return scalar_or(plain, Record<Address>("address")
                              .key("host", &Address::host, host(), "The host")
                              .required()
                              .key("adapter_port", &Address::port, integer(1, 2), "Which port of its adapter")
                              .by_default("1")
                              .type());
}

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
      .key("send_cq", &QpShape::send_cq, name(), "The same, for the send queue alone")
      .key("recv_cq", &QpShape::recv_cq, name(), "The same, for the receive queue alone")
      .key("srq", &QpShape::srq, srq,
           "Take receives from the SRQ of this name, made at first mention; `true` will do as a name")
      .key("pd", &QpShape::pd, name(), "The protection domain, made at first mention; by default the host's")
      .key("max_sge", &QpShape::max_sge, integer(1, 255),
           "Scatter entries per request; by default the card's most")
      .key("max_inline_data", &QpShape::max_inline_data, size(0, UINT32_MAX),
           "The longest inline message; by default the card's longest");
}

Type<ConnectStep> connect_step() {
  const auto set_after = [](ConnectStep& step, sim::Time time) { step.param.delay_before_rtu = time; };
  const auto set_alternate = [](ConnectStep& step, bool wanted) { step.param.with_alternate_path = wanted; };
  Record<ConnectStep> record =
      request_keys("connect", verbs::kRequestPrivateData, verbs::kRawRequestPrivateData);
  add_reuse(record);
  add_type(record);
  return record.key("after", set_after, duration(), "How long it thinks between the REP and its RTU or RTR")
      .by_default("0")
      .include(conn_param_keys(), &ConnectStep::param, true)
      .key("path_mtu", &ConnectStep::path_mtu, path_mtu(), "By default the network's")
      .key("alt_path", set_alternate, boolean(), "Name the path between the two other ports as the alternate")
      .by_default("false")
      .type();
}

Type<ConnectStep> sidr_query_step() {
  return request_keys("sidr_query", verbs::kSidrRequestPrivateData, verbs::kRawSidrRequestPrivateData)
      .type({.shape = {.type = QpType::kUd}});
}

Type<AnswerStep> accept_step() {
  Record<AnswerStep> record = answer_keys("accept", verbs::kReplyPrivateData, "REP");
  add_reuse(record);
  add_qp(record);
  return with_cm_outcome(record, CmEventType::kEstablished).type();
}

Type<AnswerStep> reject_step() {
  using wire::RejectReason;
  const auto set_redirect = [](AnswerStep& step, const Address& target) {
    step.refusal = {RejectReason::kPortAndCmRedirect, target};
  };
  const auto set_reason = [](AnswerStep& step, std::uint64_t reason) {
    step.refusal->reason = static_cast<RejectReason>(reason);
  };
  Record<AnswerStep> record = answer_keys("reject", verbs::kRejectPrivateData, "REJ");
  record.key("redirect", set_redirect, host_or_address(), "Where the client should go instead")
      .key("reason", set_reason, bits(16), "By default 28, or 24 with a redirect; 25 gives the GID alone")
      .key("recv", &AnswerStep::recv, early_receives(),
           "Has no effect; it lets a `reject` stand in for an `accept`");
  return with_cm_outcome(record, CmEventType::kConnectRequest).type({.refusal = Refusal()});
}

Type<ListenStep> listen_step() {
  using Ports = verbs::ListenParam;
  const auto set_first = [](Ports& given, std::uint64_t id) { given.services = {id, id}; };
  const auto set_last = [](Ports& given, std::uint64_t id) {
    if (given.services) given.services->last = id;
  };
  Record<Ports> ports("ports");
  ports.key("port", &Ports::first_port, port_number(), "The port")
      .key("last_port", &Ports::last_port, port_number(),
           "Listen on all up to this one; their requests share one queue")
      .key("service_id", set_first, bits(64), "In place of `port`: a raw service ID")
      .key("last_service_id", set_last, bits(64), "Listen for all up to this one")
      .key("type", &Ports::type, value_of("connection type", kConnectedTypes, {"IBV_QPT_"}),
           "Each type has ports of its own")
      .by_default("rc")
      .key("backlog", &Ports::backlog, integer(1, UINT32_MAX),
           "Requests that may wait for a step; further REQs are dropped")
      .by_default(std::to_string(Ports().backlog))
      .finally([](Ports& given, const Node& node, const Scope& /*scope*/) {
        check_port_or_service_id(node);
        const std::string_view misfit = given.services ? "last_port" : "last_service_id";
        if (node.find(misfit))
          node.at_or_self(misfit).fail(
              fmt::format("'{}' needs '{}'", misfit, given.services ? "port" : "service_id"));
        if (given.services && given.services->last < given.services->first)
          node.at_or_self("last_service_id").fail("'last_service_id' is below 'service_id'");
        if (given.last_port == 0) given.last_port = given.first_port;
        if (given.last_port < given.first_port)
          node.at_or_self("last_port").fail("'last_port' is below 'port'");
      });
  Record<ListenStep> record("listen");
  return with_errno(record.shorthand("port").include(ports, &ListenStep::param)).type();
}

Type<SidrListenStep> sidr_listen_step() {
  const auto set_refusal = [](SidrListenStep& step, bool refuses) {
    step.refusal = refuses ? std::optional(Refusal()) : std::nullopt;
  };
  const auto set_redirect = [](SidrListenStep& step, const Address& target) {
    step.refusal = {.redirect = target};
  };
  Record<SidrListenStep> record("sidr_listen");
  record.shorthand("port")
      .include(service_keys("The service's port"), &SidrListenStep::service)
      .key("private_data", &SidrListenStep::private_data, data(verbs::kSidrReplyPrivateData),
           "At most 136 bytes, in each answer")
      .key("after", &SidrListenStep::after, duration(), "How long it thinks before each answer")
      .by_default("0")
      .key("reject", set_refusal, boolean(), "Answer with status 2")
      .by_default("false")
      .key("redirect", set_redirect, host_or_address(), "Answer with status 4, and this address")
      .finally([](const SidrListenStep& /*step*/, const Node& node, const Scope& /*scope*/) {
        if (node.find("reject") && node.find("redirect"))
          node.at_or_self("redirect").fail("give 'reject' or 'redirect', not both");
      });
  add_qp(record);
  return with_errno(record).type();
}

Type<DisconnectStep> disconnect_step() {
  Record<DisconnectStep> record = on_qp<DisconnectStep>("disconnect");
  record
      .key("private_data", &DisconnectStep::private_data, data(UINT16_MAX),
           "At most 220 bytes in a DREQ, or 224 in the DREP of a host with `auto_disconnect: false`")
      .finally([](const DisconnectStep& step, const Node& node, const Scope& /*scope*/) {
        check_room(step.private_data.size(), verbs::kDrepPrivateData, step.expect, node);
      });
  return with_cm_outcome(record, CmEventType::kDisconnected).type();
}

Type<AbortStep> abort_step() {
  return on_qp<AbortStep>("abort").type();
}

Type<AltPathStep> alt_path_step() {
  const auto set_local = [](AltPathStep& step, std::uint64_t port) { step.ports.local = port; };
  const auto set_remote = [](AltPathStep& step, std::uint64_t port) { step.ports.remote = port; };
  const Outcomes outcomes = Outcomes().add(wire::kAprStatuses).add(std::span(verbs::kErrors).subspan(1));
  return on_qp<AltPathStep>("load_alt_path")
      .key("local_port", set_local, integer(1, 2),
           "By default the adapter port that the connection is not using")
      .key("remote_port", set_remote, integer(1, 2), "The same at the peer")
      .key("expect", &AltPathStep::expect, outcomes.expected("APR outcome", {"IB_CM_APR_"}),
           "The APR's status, or an errno")
      .by_default("LOADED")
      .type();
}

Type<WaitStep> wait_step() {
  const auto event = Outcomes()
                         .add(verbs::kCmEvents)
                         .add(verbs::kAsyncEvents)
                         .type("event", {"RDMA_CM_EVENT_", "IBV_EVENT_"});
  return Record<WaitStep>("wait")
      .shorthand("event")
      .include(event_keys("wait", event, true), &WaitStep::event)
      .include(event_source_keys(true), &WaitStep::of)
      .key("ack", &WaitStep::acknowledges, boolean(),
           "Acknowledge it. If not, destroying its QP, CQ or SRQ waits for `ack_events`")
      .by_default("true")
      .type();
}

}  // namespace rdmasim::scenarios
