#include "models/nvme/link.h"

#include <fmt/core.h>

#include <utility>

namespace rdmasim::nvme {
namespace {

using transport::SendOpcode;
using verbs::CmEventType;
using verbs::Outcome;

// A receive's wr_id is its buffer's index, with this bit.
constexpr std::uint64_t kReceiveBit = std::uint64_t{1} << 63;

}  // namespace

void Environment::deliver(const verbs::CmEvent& event) {
  if (const auto link = links.find(event.id); link != links.end()) link->second->deliver(event);
}

Link::Link(Environment& environment, verbs::CmId id)
    : environment_(environment), id_(id), event_came_(environment.queue) {
  environment_.links[id] = this;
}

sim::Task<Outcome> Link::open(Shape shape) {
  verbs::Verbs& verbs = environment_.verbs;
  const verbs::Result<std::uint32_t> cq = co_await verbs.create_cq(shape.sends + shape.receives);
  if (!cq.ok()) co_return Outcome(cq);
  cq_ = cq.value();
  const verbs::Result<std::uint32_t> qp = verbs.create_qp({.pd = environment_.pd,
                                                           .send_cq = cq.value(),
                                                           .recv_cq = cq.value(),
                                                           .max_send_wr = shape.sends,
                                                           .max_recv_wr = shape.receives,
                                                           .entries_per_send_wr = shape.entries_per_send});
  if (!qp.ok()) co_return Outcome(qp);
  qpn_ = qp.value();
  Outcome outcome = co_await environment_.cm.attach_qp(id_, qp.value(), false);
  while (outcome.ok() && receives_.size() < shape.receives) {
    receives_.emplace_back(environment_.memory, base::Memory(shape.capsule_size));
    outcome = post_receive(receives_.size() - 1);
  }
  co_return outcome;
}

Outcome Link::post_receive(std::size_t index) {
  const base::Buffer& buffer = receives_[index];
  const transport::Sge whole{buffer.address(), static_cast<std::uint32_t>(buffer.size()),
                             environment_.verbs.local_dma_lkey()};
  return environment_.verbs.post_recv(*qpn_, {kReceiveBit | index, {whole}});
}

void Link::deliver(const verbs::CmEvent& event) {
  // As in Linux, DEVICE_REMOVAL is ignored, because a failed device already shows in the completions.
  if (event.type == CmEventType::kAddrResolved || event.type == CmEventType::kTimewaitExit ||
      event.type == CmEventType::kDeviceRemoval)
    return;
  if (event.type != CmEventType::kRouteResolved && event.type != CmEventType::kEstablished) {
    ended_ = true;
    fail(fmt::format("rdma_cm reported {}", base::name_of(verbs::kCmEvents, event.type)));
  }
  events_.push(event);
  event_came_.notify();
}

sim::Task<verbs::CmEvent> Link::next_event() {
  while (events_.empty()) co_await event_came_.wait();
  co_return events_.pop();
}

void Link::fail(std::string why) {
  if (has_failed()) return;
  failure_ = std::move(why);
  if (cq_) environment_.verbs.cq_activity(*cq_).notify();
}

sim::Task<std::string> Link::serve(CapsuleReceiver on_capsule) {
  while (!has_failed()) {
    if (const std::optional<verbs::WorkCompletion> completion = environment_.verbs.poll_cq(*cq_).value()) {
      complete(*completion, on_capsule);
    } else {
      co_await environment_.verbs.cq_activity(*cq_).wait();
    }
  }
  co_return failure_;
}

void Link::complete(const verbs::WorkCompletion& completion, const CapsuleReceiver& on_capsule) {
  if (!completion.ok()) {
    fail(fmt::format("a work request ended with {}", base::name_of(verbs::kWcStatuses, completion.status)));
  } else if ((completion.wr_id & kReceiveBit) != 0) {
    const std::size_t index = completion.wr_id & ~kReceiveBit;
    const bool is_send = completion.opcode == verbs::WcOpcode::kRecv;
    const base::Payload capsule = receives_[index].read(0, is_send ? completion.byte_len : 0);
    if (const Outcome outcome = post_receive(index); !outcome.ok()) fail(outcome.why);
    on_capsule(capsule, completion.invalidated_rkey);
  } else {
    // The requests before this one were unsignaled, so they are done too.
    while (posted_.front().wr_id != completion.wr_id) posted_.pop();
    const Posted done = posted_.pop();
    if (done.on_done) done.on_done(done);
  }
}

void Link::post(verbs::SendWr wr, Posted posted) {
  if (has_failed()) return;
  wr.wr_id = posted.wr_id = ++last_wr_id_;
  posted_.push(std::move(posted));
  if (const Outcome outcome = environment_.verbs.post_send(*qpn_, std::move(wr)); !outcome.ok())
    fail(outcome.why);
}

void Link::post_data(verbs::SendWr wr, std::uint32_t length, const base::Payload& content,
                     std::function<void(const Posted&)> on_done) {
  auto buffer = std::make_unique<base::Buffer>(environment_.memory, base::Memory(length));
  buffer->write(0, content);
  wr.sg_list = {{buffer->address(), length, environment_.verbs.local_dma_lkey()}};
  post(std::move(wr), {.buffer = std::move(buffer), .on_done = std::move(on_done)});
}

void Link::send(const base::Payload& capsule, std::optional<std::uint32_t> key_to_invalidate) {
  post_data({.opcode = key_to_invalidate ? SendOpcode::kSendInvalidate : SendOpcode::kSend,
             .rkey = key_to_invalidate.value_or(0)},
            static_cast<std::uint32_t>(capsule.size()), capsule);
}

void Link::write(const base::Payload& data, const wire::NvmeSgl& to) {
  post_data({.opcode = SendOpcode::kWrite, .signaled = false, .remote_addr = to.address, .rkey = to.key},
            static_cast<std::uint32_t>(data.size()), data);
}

void Link::read(const wire::NvmeSgl& from, Receiver on_data) {
  post_data({.opcode = SendOpcode::kRead, .remote_addr = from.address, .rkey = from.key}, from.length, {},
            [on_data = std::move(on_data)](const Posted& done) {
              on_data(done.buffer->read(0, done.buffer->size()));
            });
}

void Link::register_buffer(std::uint32_t key, const base::Buffer& buffer) {
  namespace access = verbs::access;
  const transport::Registration memory{buffer.address(), buffer.size(),
                                       access::kLocalWrite | access::kRemoteRead | access::kRemoteWrite,
                                       buffer.address()};
  post({.opcode = SendOpcode::kFastRegister, .signaled = false, .rkey = key, .registration = memory}, {});
}

void Link::invalidate(std::uint32_t key, std::function<void()> on_done) {
  post({.opcode = SendOpcode::kLocalInvalidate, .rkey = key},
       {.on_done = [on_done = std::move(on_done)](const Posted& /*done*/) { on_done(); }});
}

sim::Task<> Link::close(bool waits_for_peer) {
  fail("the queue was closed");
  const Outcome disconnecting = co_await environment_.cm.disconnect(id_);
  while (waits_for_peer && disconnecting.ok() && !ended_) co_await event_came_.wait();
  environment_.cm.destroy(id_);
  Outcome outcome;
  if (qpn_) outcome = co_await environment_.verbs.destroy_qp(*qpn_);
  const std::optional<std::uint32_t> cq = std::exchange(cq_, std::nullopt);
  if (cq && outcome.ok()) co_await environment_.verbs.destroy_cq(*cq);
}

}  // namespace rdmasim::nvme
