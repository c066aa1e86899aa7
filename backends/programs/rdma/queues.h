#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>

#include "backends/programs/rdma/event_file.h"
#include "backends/programs/rdma/ring.h"
#include "backends/programs/rdma/stack.h"

namespace rdmasim::programs {

// A program's CQs, QPs and SRQs. Each stands between a ring of the provider and the object of the verbs
// layer.

// What the three have in common.
class UserQueue : public EventSource, sim::Pinned {
 public:
  // What a queue needs of its context.
  struct Home {
    RdmaStack& stack;
    std::shared_ptr<RingFile> rings;
    std::shared_ptr<EventFile> async_events;
  };

  UserQueue(const Home& home, std::uint32_t its_number, std::uint64_t its_user_handle)
      : EventSource{its_user_handle}, number(its_number), home_(home) {}
  ~UserQueue() { home_.async_events->remove_events_of(&async_events_read); }

  const std::uint32_t number;
  LockedMemory::Pin pin;
  void on_event(verbs::AsyncEventType type);

 protected:
  const Home& home() const { return home_; }
  RdmaStack& stack() const { return home_.stack; }

 private:
  Home home_;
};

// It moves each completion to its ring as soon as the device has written it.
class UserCq final : public UserQueue {
 public:
  UserCq(const Home& home, std::uint32_t its_number, std::uint64_t its_user_handle, std::uint32_t depth,
         std::shared_ptr<EventFile> channel);
  ~UserCq();

  std::set<std::uint32_t> qps;
  bool is_armed = false;

  const Ring& ring() const { return *ring_; }
  void resize(std::uint32_t depth);
  void take_completions();
  void on_event(verbs::AsyncEventType type);
  Awaited awaited() const;

 private:
  sim::Task<> follow_device();
  sim::Task<> fail_qps();
  void report_overrun();

  std::uint32_t depth_;
  std::unique_ptr<Ring> ring_;
  std::shared_ptr<EventFile> channel_;
  bool has_reported_overrun_ = false;
  bool has_failed_ = false;
  sim::TaskGroup tasks_;
};

// The receive queue of a QP, or an SRQ.
class ReceiveRing {
 public:
  ReceiveRing(const UserQueue::Home& home, std::uint32_t its_depth, std::uint32_t its_max_sge);

  const std::uint32_t depth;
  const std::uint32_t max_sge;
  const Ring& ring() const { return ring_; }

  // Posts what the program has added to the ring.
  void post_new(const std::function<verbs::Outcome(verbs::RecvWr)>& post);
  // Returns the program's wr_id.
  std::uint64_t retire(std::uint64_t serial);
  void forget_all();
  std::size_t outstanding() const { return wr_ids_.size(); }

 private:
  void update_room() { ring_.allow(depth - std::min(depth, static_cast<std::uint32_t>(wr_ids_.size()))); }

  RdmaStack& stack_;
  Ring ring_;
  std::unordered_map<std::uint64_t, std::uint64_t> wr_ids_;  // by serial
};

class UserSrq final : public UserQueue {
 public:
  UserSrq(const Home& home, std::uint32_t its_number, std::uint64_t its_user_handle, std::uint32_t depth,
          std::uint32_t max_sge);
  ~UserSrq() { stack().srqs.erase(number); }

  ReceiveRing receives;
  std::uint32_t limit = 0;

  void post_receives();
  void on_event(verbs::AsyncEventType type);
};

class UserQp final : public UserQueue {
 public:
  struct Shape {
    verbs::QpInitAttr init;
    std::uint32_t max_send_sge = 0;
    std::uint32_t max_recv_sge = 0;
    bool signals_all = false;
  };

  UserQp(const Home& home, std::uint32_t its_number, std::uint64_t its_user_handle, const Shape& its_shape);
  ~UserQp();

  const Shape shape;
  std::uint8_t port = 0;  // as the program last set it; Linux does not follow a migration
  const Ring& send_ring() const { return send_ring_; }
  std::optional<ReceiveRing> receives;  // unless it has an SRQ

  // Posts what the program has added to the ring. The first refusal drops the requests after it.
  verbs::Outcome post_sends();
  void post_receives();
  // Gives the completion the program's wr_id, and records it.
  void retire(verbs::WorkCompletion& completion);

  void note_state(verbs::QpState state);
  void note_disconnected();
  void on_event(verbs::AsyncEventType type);
  // Why no more work can succeed on it; empty if some may.
  std::string why_dead() const;
  std::string describe_work() const;

 private:
  struct Send {
    std::uint64_t wr_id = 0;
    sim::Time posted_at = 0;
    bool is_signaled = false;
  };

  verbs::Outcome post_send(base::ByteView wqe);
  std::uint64_t retire_send(const verbs::WorkCompletion& completion);
  void forget_sends();
  void update_room() {
    send_ring_.allow(shape.init.max_send_wr -
                     std::min(shape.init.max_send_wr, static_cast<std::uint32_t>(sends_.size())));
  }

  std::uint32_t index_;  // among the QPs of the host's programs, from 1
  Ring send_ring_;
  std::map<std::uint64_t, Send> sends_;  // by serial
  std::optional<std::uint64_t> frame_of_failure_;
  std::optional<std::uint64_t> frame_of_disconnect_;
};

}  // namespace rdmasim::programs
