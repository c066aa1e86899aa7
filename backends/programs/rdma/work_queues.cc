#include "backends/programs/rdma/queues.h"

#include <fmt/core.h>

#include "backends/programs/control/errors.h"
#include "backends/programs/rdma/conversions.h"

namespace rdmasim::programs {

namespace {

// The verbs layer knows a request by a serial number, whose lowest bit tells the queue of a failed one.
constexpr std::uint64_t kIsReceive = 1;

std::uint64_t new_serial(RdmaStack& stack, bool is_receive) {
  return ++stack.last_request << 1 | (is_receive ? kIsReceive : 0);
}

// Only the kernel may use the key that reaches all memory. Address 0 is in no buffer.
void bar_reserved_key(const verbs::Verbs& verbs, transport::SgList& list) {
  for (transport::Sge& sge : list) {
    if (sge.lkey == verbs.local_dma_lkey()) sge.address = 0;
  }
}

}  // namespace

ReceiveRing::ReceiveRing(const UserQueue::Home& home, std::uint32_t its_depth, std::uint32_t its_max_sge)
    : depth(its_depth),
      max_sge(its_max_sge),
      stack_(home.stack),
      ring_(home.rings, depth, kReceiveWqeHeader + max_sge * sizeof(rxe_sge)) {
  update_room();
}

void ReceiveRing::post_new(const std::function<verbs::Outcome(verbs::RecvWr)>& post) {
  for (base::ByteView wqe = ring_.take(); !wqe.empty(); wqe = ring_.take()) {
    verbs::Outcome outcome;
    try {
      verbs::RecvWr wr = receive_in(wqe);
      const std::uint64_t serial = new_serial(stack_, true);
      wr_ids_[serial] = std::exchange(wr.wr_id, serial);
      bar_reserved_key(stack_.verbs, wr.sg_list);
      outcome = post(std::move(wr));
      if (!outcome.ok()) wr_ids_.erase(serial);
    } catch (const Errno& error) {
      outcome = {error.value, "the request has more scatter entries than its queue takes"};
    }
    if (!outcome.ok()) stack_.note_refusal("the device", "ibv_post_recv", outcome);
  }
  update_room();
}

std::uint64_t ReceiveRing::retire(std::uint64_t serial) {
  const auto entry = wr_ids_.extract(serial);
  update_room();
  return entry ? entry.mapped() : 0;
}

void ReceiveRing::forget_all() {
  wr_ids_.clear();
  update_room();
}

UserSrq::UserSrq(const Home& home, std::uint32_t its_number, std::uint64_t its_user_handle,
                 std::uint32_t depth, std::uint32_t max_sge)
    : UserQueue(home, its_number, its_user_handle), receives(home, depth, max_sge) {
  stack().srqs[number] = this;
}

void UserSrq::post_receives() {
  receives.post_new([this](verbs::RecvWr wr) { return stack().verbs.post_srq_recv(number, std::move(wr)); });
}

void UserSrq::on_event(verbs::AsyncEventType type) {
  limit = 0;
  UserQueue::on_event(type);
}

UserQp::UserQp(const Home& home, std::uint32_t its_number, std::uint64_t its_user_handle,
               const Shape& its_shape)
    : UserQueue(home, its_number, its_user_handle),
      shape(its_shape),
      index_(++stack().kernel.qps_made),
      send_ring_(home.rings, shape.init.max_send_wr,
                 kSendWqeHeader + std::max<std::size_t>(*shape.init.max_inline_data,
                                                        shape.max_send_sge * sizeof(rxe_sge))) {
  if (!shape.init.srq) receives.emplace(home, shape.init.max_recv_wr, shape.max_recv_sge);
  update_room();
  stack().qps[number] = this;
  for (const std::uint32_t cq : {shape.init.send_cq, shape.init.recv_cq})
    stack().cqs.at(cq)->qps.insert(number);
}

UserQp::~UserQp() {
  forget_sends();
  stack().qps.erase(number);
  for (const std::uint32_t cq : {shape.init.send_cq, shape.init.recv_cq}) {
    if (stack().cqs.contains(cq)) stack().cqs.at(cq)->qps.erase(number);
  }
}

verbs::Outcome UserQp::post_send(base::ByteView wqe) {
  base::ByteView inline_data;
  verbs::SendWr wr;
  try {
    wr = send_in(wqe, shape.init.type == verbs::QpType::kUd, inline_data);
  } catch (const Errno& error) {
    return {error.value, "the card does not have the request's opcode"};
  }
  const std::uint64_t serial = new_serial(stack(), false);
  const std::uint64_t wr_id = std::exchange(wr.wr_id, serial);
  wr.signaled = wr.signaled || shape.signals_all;
  const bool is_signaled = wr.signaled;
  bar_reserved_key(stack().verbs, wr.sg_list);
  Kernel& kernel = stack().kernel;
  // The driver copies inline data within the call.
  std::optional<base::Buffer> copy;
  if (wr.send_inline) {
    copy.emplace(kernel.run.backend.memory(kernel.host), base::Memory(inline_data.size()));
    if (!inline_data.empty()) copy->write(0, base::Payload::copy_of(inline_data));
    wr.sg_list = {{copy->address(), static_cast<std::uint32_t>(inline_data.size()), 0}};
  } else if (!transport::fetches(wr.opcode)) {
    stack().regions.watch_send(serial, {number, wr_id, wr.sg_list});
  }
  verbs::Outcome outcome = stack().verbs.post_send(number, std::move(wr));
  if (outcome.ok()) {
    sends_[serial] = {wr_id, kernel.now(), is_signaled};
    kernel.run.journal.request_posted();
  } else {
    stack().regions.end_watch(serial, false);
  }
  return outcome;
}

verbs::Outcome UserQp::post_sends() {
  stack().note_work_goes_on();
  verbs::Outcome outcome;
  for (base::ByteView wqe = send_ring_.take(); !wqe.empty(); wqe = send_ring_.take()) {
    if (outcome.ok()) outcome = post_send(wqe);
  }
  update_room();
  return outcome;
}

void UserQp::post_receives() {
  if (receives)
    receives->post_new([this](verbs::RecvWr wr) { return stack().verbs.post_recv(number, std::move(wr)); });
}

// The unsignaled requests before it have succeeded, or they would have had completions of their own.
std::uint64_t UserQp::retire_send(const verbs::WorkCompletion& completion) {
  std::uint64_t wr_id = 0;
  for (auto send = sends_.begin(); send != sends_.end() && send->first <= completion.wr_id;) {
    const bool is_own = send->first == completion.wr_id;
    if (!is_own && send->second.is_signaled) {
      ++send;
      continue;
    }
    if (is_own) wr_id = send->second.wr_id;
    if (is_own && completion.ok())
      stack().kernel.run.journal.add_latency(completion.completed_at - send->second.posted_at);
    stack().regions.end_watch(send->first, completion.ok());
    send = sends_.erase(send);
  }
  update_room();
  return wr_id;
}

void UserQp::retire(verbs::WorkCompletion& completion) {
  const bool is_receive = (completion.wr_id & kIsReceive) != 0;
  if (is_receive) {
    completion.wr_id =
        (receives ? *receives : stack().srqs.at(*shape.init.srq)->receives).retire(completion.wr_id);
  } else {
    completion.wr_id = retire_send(completion);
  }
  stack().has_completed_work = true;
  if (!completion.ok()) note_state(verbs::QpState::kErr);
  scenarios::Journal& journal = stack().kernel.run.journal;
  if (completion.status != verbs::WcStatus::kWrFlushErr) journal.request_completed(completion.completed_at);
  journal.add_completion({stack().kernel.host, completion, std::nullopt, index_,
                          is_receive ? scenarios::Queue::kRecv : scenarios::Queue::kSend});
}

void UserQp::forget_sends() {
  for (const auto& [serial, send] : std::exchange(sends_, {})) stack().regions.end_watch(serial, false);
}

void UserQp::note_state(verbs::QpState state) {
  if (state == verbs::QpState::kErr && !frame_of_failure_) frame_of_failure_ = stack().kernel.frames_so_far();
  if (state != verbs::QpState::kReset) return;
  frame_of_failure_ = frame_of_disconnect_ = std::nullopt;
  forget_sends();
  update_room();
  if (receives) receives->forget_all();
}

void UserQp::note_disconnected() {
  if (!frame_of_disconnect_) frame_of_disconnect_ = stack().kernel.frames_so_far();
}

void UserQp::on_event(verbs::AsyncEventType type) {
  using enum verbs::AsyncEventType;
  if (type == kQpFatal || type == kQpReqErr || type == kQpAccessErr || type == kQpLastWqeReached)
    note_state(verbs::QpState::kErr);
  UserQueue::on_event(type);
}

std::string UserQp::describe_work() const {
  return fmt::format("its QP {:#x} is in {}, with {} and {} outstanding", number,
                     base::name_of(verbs::kQpStates, stack().verbs.true_qp_state(number)),
                     base::counted(sends_.size(), "send"),
                     receives ? base::counted(receives->outstanding(), "receive") : "an SRQ");
}

std::string UserQp::why_dead() const {
  if (stack().verbs.true_qp_state(number) == verbs::QpState::kErr) {
    const std::optional<std::uint64_t> frame = frame_of_failure_ ? frame_of_failure_ : frame_of_disconnect_;
    return frame ? fmt::format("its QP {:#x} has been in ERR since frame {}", number, *frame)
                 : fmt::format("its QP {:#x} is in ERR", number);
  }
  return frame_of_disconnect_
             ? fmt::format("the connection of its QP {:#x} ended at frame {}", number, *frame_of_disconnect_)
             : "";
}

}  // namespace rdmasim::programs
