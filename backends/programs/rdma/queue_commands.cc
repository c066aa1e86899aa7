#include "backends/programs/rdma/context.h"

#include <fmt/core.h>
#include <infiniband/verbs.h>

#include "backends/programs/kernel/process.h"
#include "backends/programs/rdma/conversions.h"
#include "models/verbs/post_checks.h"

namespace rdmasim::programs {

namespace {

std::shared_ptr<Context> context_at(const Process& process, int descriptor) {
  auto context = std::dynamic_pointer_cast<Context>(process.find_file(descriptor));
  if (!context) throw Errno{EBADF};
  return context;
}

std::uint32_t handle_of_call(const Thread& thread) {
  return static_cast<std::uint32_t>(thread.argument(1));
}

sim::Task<long> serve_empty_poll(Thread& thread) {
  thread.library_call = "ibv_poll_cq";
  const std::weak_ptr<UserCq> weak =
      context_at(thread.process, thread.int_argument(0))->cq(handle_of_call(thread));
  const Describe what = [weak] {
    const std::shared_ptr<UserCq> cq = weak.lock();
    return cq ? cq->awaited() : Awaited{Prospect::kOwnProcess, "a CQ that has been destroyed"};
  };
  const bool has_made_progress = thread.argument(2) != 0;
  if (has_made_progress) thread.idling.restart(thread.kernel.now());
  co_return co_await thread.idle(Idling::Key(Idling::Source::kCq, handle_of_call(thread)), what);
}

long serve_posted_receives(Thread& thread) {
  const std::shared_ptr<Context> context = context_at(thread.process, thread.int_argument(0));
  const bool is_shared = thread.real.call_number() == shim::kPostedToSrq;
  thread.library_call = is_shared ? "ibv_post_srq_recv" : "ibv_post_recv";
  thread.effect = Thread::Effect::kDataPath;
  is_shared ? context->srq(handle_of_call(thread))->post_receives()
            : context->qp(handle_of_call(thread))->post_receives();
  return 0;
}

long serve_hooked_context(Thread& thread) {
  thread.library_call = "ibv_open_device";
  context_at(thread.process, thread.int_argument(0))->is_hooked = true;
  return 0;
}

ib_uverbs_create_qp_resp described(const UserQp& qp) {
  const UserQp::Shape& shape = qp.shape;
  return {qp.number,          qp.number,          shape.init.max_send_wr,      shape.init.max_recv_wr,
          shape.max_send_sge, shape.max_recv_sge, *shape.init.max_inline_data, 0};
}

rxe_create_qp_resp rings_of(const UserQp& qp) {
  return {qp.receives ? qp.receives->ring().place() : mminfo{}, qp.send_ring().place()};
}

void answer_query(const Command& command, const verbs::QpAttr& attributes, const UserQp::Shape& shape) {
  ib_uverbs_query_qp_resp response = queried_attributes(attributes);
  response.max_send_wr = shape.init.max_send_wr;
  response.max_recv_wr = shape.init.max_recv_wr;
  response.max_send_sge = shape.max_send_sge;
  response.max_recv_sge = shape.max_recv_sge;
  response.max_inline_data = *shape.init.max_inline_data;
  response.sq_sig_all = shape.signals_all;
  command.respond(command.as<ib_uverbs_query_qp>().response, response);
}

// Linux's modify_qp in uverbs_cmd.c makes these checks before any driver sees the call.
verbs::Outcome check_ports_of_addresses(const ib_uverbs_modify_qp& given, std::uint8_t port_of_qp) {
  const auto has = [&given](verbs::AttrMask bit) { return (given.attr_mask & bit) != 0; };
  const auto differs = [](std::string_view address, unsigned its_port, std::string_view other,
                          unsigned port) {
    return verbs::invalid(fmt::format("{}.port_num is {}, but {} is {}", address, its_port, other, port));
  };
  const bool goes_to_rtr = has(verbs::attr::kState) && given.qp_state == IBV_QPS_RTR;
  const std::uint8_t port = goes_to_rtr ? port_of_qp : given.port_num;
  if (has(verbs::attr::kAv) && (goes_to_rtr || has(verbs::attr::kPort)) && given.dest.port_num != port)
    return differs("ah_attr", given.dest.port_num, "the QP's port", port);
  if (has(verbs::attr::kAltPath) && given.alt_dest.port_num != given.alt_port_num)
    return differs("alt_ah_attr", given.alt_dest.port_num, "alt_port_num", given.alt_port_num);
  return {};
}

}  // namespace

void add_verbs_calls(CallTable& table) {
  table.add(shim::kEmptyPoll, serve_empty_poll);
  for (const long call : {shim::kPostedToQp, shim::kPostedToSrq}) table.add(call, serve_posted_receives);
  table.add(shim::kContextHooked, serve_hooked_context);
}

void Context::look_for_receives() {
  if (is_hooked) return;
  for (const auto& [handle, one] : owned_.qps) one->post_receives();
  for (const auto& [handle, one] : owned_.srqs) one->post_receives();
}

void Context::note_destroyed(Thread& thread, const UserQueue& queue, std::string_view kind) {
  const std::uint32_t events = queue.async_events_read + queue.completion_events_read;
  thread.just_destroyed = {queue.user_handle,
                           fmt::format("{}: it has taken {} of {} {}", thread.library_call,
                                       base::counted(events, "event"), kind, queue.number)};
}

void Context::create_channel(const Command& command) {
  const int channel = command.thread.process.add_file(
      command.thread, std::make_shared<EventFile>("ibv_get_cq_event"), O_CLOEXEC);
  command.respond(command.as<std::uint64_t>(), channel);
}

sim::Task<> Context::create_cq(const Command& command) {
  const auto& given = command.as<ib_uverbs_create_cq>();
  const auto channel =
      std::dynamic_pointer_cast<EventFile>(command.thread.process.find_file(given.comp_channel));
  if (given.comp_channel >= 0 && !channel) throw Errno{EBADF};
  if (given.comp_vector != 0)
    stack_.require(command.thread, verbs::invalid("the device has only completion vector 0"));
  LockedMemory::Pin pin = stack_.value_of(command.thread, stack_.locked_memory.pin_cq(given.cqe));
  const std::uint32_t number = stack_.value_of(command.thread, co_await verbs_.create_cq(given.cqe));
  const auto made = std::make_shared<UserCq>(home_, number, given.user_handle, given.cqe, channel);
  made->pin = std::move(pin);
  owned_.cqs[number] = made;
  command.respond(given.response, number, given.cqe, made->ring().place());
}

sim::Task<> Context::resize_cq(const Command& command) {
  const auto& given = command.as<ib_uverbs_resize_cq>();
  const std::shared_ptr<UserCq> resized = cq(given.cq_handle);
  if (resized->ring().size() > given.cqe)
    stack_.require(command.thread, verbs::invalid("the CQ holds more completions than that"));
  LockedMemory::Pin pin = stack_.value_of(command.thread, stack_.locked_memory.pin_cq(given.cqe));
  stack_.require(command.thread, co_await verbs_.resize_cq(given.cq_handle, given.cqe));
  resized->pin = std::move(pin);
  resized->resize(given.cqe);
  command.respond(given.response, given.cqe, 0, resized->ring().place());
}

sim::Task<> Context::destroy_cq(const Command& command) {
  const auto& given = command.as<ib_uverbs_destroy_cq>();
  const std::shared_ptr<UserCq> destroyed = cq(given.cq_handle);
  const verbs::Outcome outcome = co_await verbs_.destroy_cq(given.cq_handle);
  if (!verbs_.has_cq(given.cq_handle)) owned_.cqs.erase(given.cq_handle);
  stack_.require(command.thread, outcome);
  note_destroyed(command.thread, *destroyed, "CQ");
  command.respond(given.response, destroyed->completion_events_read, destroyed->async_events_read);
}

void Context::arm_cq(const Command& command) {
  const auto& given = command.as<ib_uverbs_req_notify_cq>();
  const std::shared_ptr<UserCq> armed = cq(given.cq_handle);
  command.thread.effect = Thread::Effect::kDataPath;
  armed->take_completions();
  armed->is_armed = true;
  stack_.require(command.thread, verbs_.req_notify_cq(given.cq_handle, given.solicited_only != 0));
}

// The plain command and the extended one give these members the same names.
template <class Request>
std::shared_ptr<UserQp> Context::make_qp(const Thread& thread, const Request& given) {
  const std::uint32_t max_recv_sge = given.is_srq != 0 ? 0 : given.max_recv_sge;
  const UserQp::Shape shape{
      {.type = qp_type_from(given.qp_type),
       .pd = among(owned_.pds, given.pd_handle),
       .send_cq = cq(given.send_cq_handle)->number,
       .recv_cq = cq(given.recv_cq_handle)->number,
       .srq = given.is_srq != 0 ? std::optional(srq(given.srq_handle)->number) : std::nullopt,
       .max_send_wr = given.max_send_wr,
       .max_recv_wr = given.is_srq != 0 ? 0 : given.max_recv_wr,
       .max_sge = std::max({given.max_send_sge, max_recv_sge, 1U}),
       .max_inline_data = given.max_inline_data},
      given.max_send_sge,
      max_recv_sge,
      given.sq_sig_all != 0};
  LockedMemory::Pin pin =
      stack_.value_of(thread, stack_.locked_memory.pin_qp(shape.init, shape.max_send_sge, max_recv_sge));
  const std::uint32_t qpn = stack_.value_of(thread, verbs_.create_qp(shape.init));
  const auto made = std::make_shared<UserQp>(home_, qpn, given.user_handle, shape);
  made->pin = std::move(pin);
  return owned_.qps[qpn] = made;
}

void Context::create_qp(const Command& command) {
  const auto& given = command.as<ib_uverbs_create_qp>();
  const std::shared_ptr<UserQp> made = make_qp(command.thread, given);
  command.respond(given.response, described(*made), rings_of(*made));
}

void Context::create_qp_extended(const Command& command) {
  struct Request {
    ib_uverbs_ex_cmd_hdr header;
    ib_uverbs_ex_create_qp qp;
  };
  const auto& given = command.as<Request>();
  if (given.qp.create_flags != 0 || given.qp.comp_mask != 0)
    stack_.require(command.thread,
                   {EOPNOTSUPP, "the card has no flags of creation, and no indirection tables"});
  const std::shared_ptr<UserQp> made = make_qp(command.thread, given.qp);
  const ib_uverbs_ex_create_qp_resp response{described(*made), 0, sizeof(response)};
  command.respond(given.header.response, response, rings_of(*made));
}

sim::Task<> Context::modify_qp(const Command& command) {
  const auto& given = command.as<ib_uverbs_modify_qp>();
  const std::shared_ptr<UserQp> modified = qp(given.qp_handle);
  verbs::QpAttr attributes = attributes_from(given);
  verbs::AttrMask mask = given.attr_mask;
  stack_.require(command.thread, check_ports_of_addresses(given, modified->port));
  // After RTR, a new address also sets the QP's port.
  const bool goes_to_rtr = (mask & verbs::attr::kState) != 0 && given.qp_state == IBV_QPS_RTR;
  if ((mask & verbs::attr::kAv) != 0 && !goes_to_rtr) {
    mask |= verbs::attr::kPort;
    attributes.port_num = given.dest.port_num;
  }
  stack_.require(command.thread, co_await verbs_.modify_qp(given.qp_handle, attributes, mask));
  if ((mask & verbs::attr::kPort) != 0) modified->port = attributes.port_num;
  if ((given.attr_mask & verbs::attr::kState) != 0) modified->note_state(attributes.qp_state);
}

sim::Task<> Context::query_qp(const Command& command) {
  const auto& given = command.as<ib_uverbs_query_qp>();
  const UserQp::Shape shape = qp(given.qp_handle)->shape;
  answer_query(command, stack_.value_of(command.thread, co_await verbs_.query_qp(given.qp_handle)), shape);
}

sim::Task<> Context::destroy_qp(const Command& command) {
  const auto& given = command.as<ib_uverbs_destroy_qp>();
  const std::shared_ptr<UserQp> destroyed = qp(given.qp_handle);
  const verbs::Outcome outcome = co_await verbs_.destroy_qp(given.qp_handle);
  if (!verbs_.has_qp(given.qp_handle)) owned_.qps.erase(given.qp_handle);
  stack_.require(command.thread, outcome);
  note_destroyed(command.thread, *destroyed, "QP");
  command.respond(given.response, destroyed->async_events_read);
}

void Context::ring_doorbell(const Command& command) {
  command.thread.effect = Thread::Effect::kDataPath;
  stack_.require(command.thread, qp(command.as<ib_uverbs_post_send>().qp_handle)->post_sends());
}

sim::Task<> Context::create_srq(const Command& command) {
  const auto& given = command.as<ib_uverbs_create_srq>();
  const std::uint32_t pd = among(owned_.pds, given.pd_handle);
  stack_.require(command.thread, verbs::at_most("max_sge", given.max_sge, verbs_.query_device().max_srq_sge));
  LockedMemory::Pin pin =
      stack_.value_of(command.thread, stack_.locked_memory.pin_srq(given.max_wr, given.max_sge));
  const std::uint32_t number = stack_.value_of(command.thread, co_await verbs_.create_srq(pd, given.max_wr));
  const auto made = std::make_shared<UserSrq>(home_, number, given.user_handle, given.max_wr, given.max_sge);
  made->pin = std::move(pin);
  owned_.srqs[number] = made;
  command.respond(given.response, number, given.max_wr, given.max_sge, number,
                  rxe_create_srq_resp{made->receives.ring().place(), number, 0});
}

sim::Task<> Context::modify_srq(const Command& command) {
  const auto& given = command.as<ib_uverbs_modify_srq>();
  const std::shared_ptr<UserSrq> modified = srq(given.srq_handle);
  if ((given.attr_mask & IBV_SRQ_MAX_WR) != 0)
    stack_.require(command.thread, verbs::invalid("the card cannot resize an SRQ"));
  if ((given.attr_mask & IBV_SRQ_LIMIT) == 0) co_return;
  stack_.require(command.thread, co_await verbs_.arm_srq(given.srq_handle, given.srq_limit));
  modified->limit = given.srq_limit;
}

void Context::query_srq(const Command& command) {
  const auto& given = command.as<ib_uverbs_query_srq>();
  const std::shared_ptr<UserSrq> queried = srq(given.srq_handle);
  command.respond(given.response, ib_uverbs_query_srq_resp{queried->receives.depth, queried->receives.max_sge,
                                                           queried->limit, 0});
}

sim::Task<> Context::destroy_srq(const Command& command) {
  const auto& given = command.as<ib_uverbs_destroy_srq>();
  const std::shared_ptr<UserSrq> destroyed = srq(given.srq_handle);
  const verbs::Outcome outcome = co_await verbs_.destroy_srq(given.srq_handle);
  if (!verbs_.has_srq(given.srq_handle)) owned_.srqs.erase(given.srq_handle);
  stack_.require(command.thread, outcome);
  note_destroyed(command.thread, *destroyed, "SRQ");
  command.respond(given.response, destroyed->async_events_read);
}

}  // namespace rdmasim::programs
