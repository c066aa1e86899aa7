#include "scenarios/run/transfers.h"

#include <fmt/core.h>

#include "models/base/text.h"

namespace rdmasim::scenarios {
namespace {

using transport::SendOpcode;
using Verb = PostStep::Verb;

// Scatter entries lie this far apart, to catch a device that takes them for one buffer.
constexpr std::uint32_t kGap = 64;

SendOpcode opcode_of(const PostStep& step) {
  switch (step.verb) {
    case Verb::kWrite: return step.imm ? SendOpcode::kWriteImmediate : SendOpcode::kWrite;
    case Verb::kRead: return SendOpcode::kRead;
    case Verb::kFetchAdd: return SendOpcode::kFetchAdd;
    case Verb::kCmpSwap: return SendOpcode::kCompareSwap;
    case Verb::kFastReg: return SendOpcode::kFastRegister;
    case Verb::kLocalInv: return SendOpcode::kLocalInvalidate;
    case Verb::kBindMw: return SendOpcode::kBindWindow;
    default: break;
  }
  if (step.invalidate) return SendOpcode::kSendInvalidate;
  return step.imm ? SendOpcode::kSendImmediate : SendOpcode::kSend;
}

}  // namespace

// Patterns start at a random point, low enough never to wrap.
Transfers::Transfers(World& world, fabric::NodeId host, verbs::Verbs& verbs, std::string_view purpose)
    : world_(world), host_(host), verbs_(verbs), last_pattern_(world.random(host, purpose).next() >> 1) {}

void Transfers::add_qp(std::uint32_t qpn, const verbs::QpInitAttr& init) {
  add_qp(qpn, init, senders_.emplace_back(Sender{host_, qpn, init.type == verbs::QpType::kRc}));
}

std::string Transfers::describe_outstanding(std::uint32_t qpn) const {
  const Qp& qp = qps_.at(qpn);
  const std::string receives = qp.init.srq ? "an SRQ" : base::counted(qp.receives.size(), "receive");
  return fmt::format("{} and {} outstanding", base::counted(qp.sends.size(), "send-queue request"), receives);
}

bool Transfers::is_overfull(std::uint32_t qpn, const PostStep& step) const {
  const Qp& qp = qps_.at(qpn);
  if (step.sges > qp.init.max_sge.value_or(UINT32_MAX)) return true;
  if (step.verb == Verb::kRecv) return qp.receives.size() > qp.init.max_recv_wr;
  return qp.sends.size() > qp.init.max_send_wr ||
         (step.send_inline && step.size > qp.init.max_inline_data.value_or(UINT32_MAX));
}

HostRegion Transfers::add_region(std::uint64_t size, bool with_pattern) {
  const std::uint64_t pattern = with_pattern ? ++last_pattern_ : 0;
  const std::shared_ptr<Region> region =
      world_.verifier.new_region(host_, world_.backend.memory(host_), size, pattern);
  if (with_pattern) region->buffer().write(0, base::Payload(base::Extent::generated(pattern, size)));
  return {region, 0, host_, region->buffer().address(), size, pattern};
}

void Transfers::put_at_start(const HostRegion& region, base::ByteView bytes) {
  const base::Payload content = base::Payload::copy_of(bytes);
  region.region->buffer().write(0, content);
  world_.verifier.note_given(region, content);
}

void Transfers::provide_buffer(Transfer& request, const Target& target) {
  const PostStep& step = *request.step;
  if (target.local) {
    request.local = target.local->region;
    request.list = {{target.local->address, request.size, step.lkey.value_or(target.local->key)}};
    return;
  }
  base::Buffer& buffer =
      request.own_buffer.emplace(world_.backend.memory(host_),
                                 base::Memory(std::uint64_t{request.size} + std::uint64_t{kGap} * step.sges));
  base::Payload content;
  if (target.content) {
    content = base::Payload::copy_of(*target.content);
  } else if (step.verb == Verb::kSend || step.verb == Verb::kWrite) {
    request.pattern = ++last_pattern_;
    content = base::Payload(base::Extent::generated(request.pattern, request.size));
  }
  std::uint32_t start = 0;
  for (std::uint64_t piece = 0; piece < step.sges; ++piece) {
    const auto end = static_cast<std::uint32_t>(request.size * (piece + 1) / step.sges);
    const std::uint64_t place = start + piece * kGap;
    request.list.push_back(
        {buffer.address() + place, end - start, step.lkey.value_or(verbs_.local_dma_lkey())});
    if (!content.empty()) buffer.write(place, content.slice(start, end - start));
    start = end;
  }
}

verbs::Outcome Transfers::post(std::uint32_t qpn, const PostStep& step, const Target& target) {
  const auto found = qps_.find(qpn);
  if (found == qps_.end()) return verbs::invalid("the QP has been destroyed");
  Qp& qp = found.value();
  const auto [id, request] = requests_.add();
  request.step = &step;
  request.sender = qp.sender;
  request.wr_id = step.wr_id.value_or(qp.requests_posted + 1);
  request.posted_at = world_.queue.now();
  request.size = target.size.value_or(step.size);
  if (!step.changes_key()) provide_buffer(request, target);

  verbs::Outcome outcome;
  if (step.verb != Verb::kRecv) {
    outcome = post_send(qp, id, request, target);
  } else if (qp.init.srq) {
    outcome = verbs_.post_srq_recv(*qp.init.srq, {id, request.list});
    if (outcome.ok()) srq_receives_[*qp.init.srq].insert(id);
  } else {
    outcome = verbs_.post_recv(qpn, {id, request.list});
    if (outcome.ok()) qp.receives.push(id);
  }
  if (outcome.ok()) {
    ++qp.requests_posted;
  } else {
    requests_.erase(id);
  }
  return outcome;
}

verbs::Outcome Transfers::post_send(Qp& qp, std::uint64_t id, Transfer& request, const Target& target) {
  const PostStep& step = *request.step;

  verbs::Outcome outcome = verbs_.post_send(qp.sender->qpn, {.wr_id = id,
                                                             .opcode = opcode_of(step),
                                                             .sg_list = request.list,
                                                             .signaled = step.signaled,
                                                             .solicited = step.solicited,
                                                             .fence = step.fence,
                                                             .send_inline = step.send_inline,
                                                             .imm = step.imm.value_or(0),
                                                             .remote_addr = target.address + step.offset,
                                                             .rkey = step.rkey.value_or(target.key),
                                                             .compare = step.compare,
                                                             .swap_add = step.swap_add,
                                                             .ud = target.datagram,
                                                             .ah = target.ah,
                                                             .registration = target.registration});
  if (!outcome.ok()) return outcome;
  qp.sends.push(id);
  if (step.changes_key()) return outcome;
  world_.journal.request_posted();
  if (target.remote) request.remote = target.remote->region;
  request.remote_offset = step.offset + (target.remote ? target.remote->offset : 0);
  world_.verifier.note_posted(request, target);
  return outcome;
}

void Transfers::note_success(const Transfer& request) {
  if (!request.step->changes_key()) world_.verifier.check_succeeded(request);
}

base::Payload Transfers::take_message(const Qp& qp, const Transfer& receive,
                                      const verbs::WorkCompletion& completion) {
  const std::uint32_t skipped = qp.init.type == verbs::QpType::kUd ? wire::kGrhSize : 0;
  Verifier::Message message{completion.qp_num, {}, completion.byte_len - skipped, completion.imm};
  if (completion.opcode == verbs::WcOpcode::kRecv)
    message.data = receive.content().slice(skipped, message.size);
  world_.verifier.check_received(host_, message);
  return std::move(message.data);
}

void Transfers::release(std::uint64_t id) {
  const Transfer& request = requests_.at(id);
  if (request.step->verb != Verb::kRecv && !request.step->changes_key()) world_.verifier.note_ended(request);
  requests_.erase(id);
}

void Transfers::remove_qp(std::uint32_t qpn) {
  forget_requests(qpn);
  qps_.erase(qpn);
}

void Transfers::remove_srq(std::uint32_t srq) {
  for (const std::uint64_t id : srq_receives_[srq]) release(id);
  srq_receives_.erase(srq);
}

void Transfers::forget_requests(std::uint32_t qpn) {
  Qp& qp = qps_.at(qpn);
  world_.verifier.note_lost_completions();
  while (!qp.sends.empty()) release(qp.sends.pop());
  for (const std::uint64_t id : std::exchange(qp.overtaken_reads, {})) release(id);
  while (!qp.receives.empty()) release(qp.receives.pop());
}

void Transfers::report_passed_over(const Transfer& request) {
  if (!world_.scenario.rules_only || world_.requests_may_vanish || !verbs_.query_device().completes_in_order)
    return;
  world_.journal.violate(
      traces::Rule::kCompletedOutOfOrder, host_,
      fmt::format("a later request of its queue completed before wr_id {}", request.wr_id));
}

// The unsignaled requests before it succeeded, or they would have had completions of their own.
void Transfers::retire_up_to(Qp& qp, std::uint64_t id) {
  for (std::uint64_t earlier = qp.sends.pop(); earlier != id; earlier = qp.sends.pop()) {
    const Transfer& request = requests_.at(earlier);
    if (request.step->signaled) report_passed_over(request);
    if (request.step->signaled && request.step->verb == Verb::kRead) {
      qp.overtaken_reads.insert(earlier);
      continue;
    }
    if (!request.step->signaled) note_success(request);
    release(earlier);
  }
}

std::optional<Finished> Transfers::poll(std::uint32_t cq) {
  const verbs::Result<std::optional<verbs::WorkCompletion>> polled = verbs_.poll_cq(cq);
  if (!polled.ok() || !polled.value()) return std::nullopt;
  const std::optional<verbs::WorkCompletion>& completion = polled.value();
  const std::uint64_t id = completion->wr_id;
  const Transfer* const posted = requests_.find(id);
  if (posted == nullptr) {
    world_.journal.violate(
        traces::Rule::kCompletedTwice, host_,
        fmt::format("QP {:#x} completed a request that was not outstanding", completion->qp_num));
    return poll(cq);
  }
  const Transfer& request = *posted;
  Qp& qp = qps_.at(completion->qp_num);
  qp.has_completed_any = true;
  Finished finished{*completion, request.step->verb == Verb::kRecv ? Queue::kRecv : Queue::kSend};
  finished.completion.wr_id = request.wr_id;

  if (finished.queue == Queue::kRecv) {
    // Any earlier receives were lost when raw commands reset the QP.
    while (!qp.init.srq && qp.receives.front() != id) {
      report_passed_over(requests_.at(qp.receives.front()));
      release(qp.receives.pop());
    }
    if (!qp.init.srq) qp.receives.pop();
    if (qp.init.srq) srq_receives_[*qp.init.srq].erase(id);
    if (completion->ok()) finished.message = take_message(qp, request, *completion);
  } else {
    if (qp.overtaken_reads.erase(id) == 0) retire_up_to(qp, id);

    if (completion->ok() && !request.step->changes_key()) {
      note_success(request);
      if (request.step->is_atomic()) finished.value = request.word_before();
      world_.journal.add_latency(completion->completed_at - request.posted_at);
    }
  }
  if (completion->status != verbs::WcStatus::kWrFlushErr && !request.step->changes_key())
    world_.journal.request_completed(completion->completed_at);
  release(id);
  return finished;
}

}  // namespace rdmasim::scenarios
