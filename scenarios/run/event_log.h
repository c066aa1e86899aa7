#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "models/verbs/completion.h"
#include "models/verbs/rdma_cm.h"
#include "scenarios/run/journal.h"
#include "sim/fifo.h"
#include "sim/signal.h"

namespace rdmasim::scenarios {

struct HostEvent {
  std::string_view name;
  verbs::CmEvent cm;  // blank for an asynchronous event
  std::optional<verbs::AsyncEvent> async;
  bool consumed = false;

  bool is(verbs::CmEventType type) const { return name == base::name_of(verbs::kCmEvents, type); }
};

// A host's rdma_cm and asynchronous events in one order. `wait` reads them all; the steps that drive a
// connection read that connection's, and what they read is consumed.
class EventLog {
 public:
  // What an event is about. A CQ_EVENT is about its channel too.
  struct Subject {
    enum class Kind : std::uint8_t { kQp, kCq, kSrq, kChannel, kConnection };

    Kind kind = Kind::kQp;
    std::uint32_t number = 0;

    auto operator<=>(const Subject&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
  };

  EventLog(Journal& journal, sim::EventQueue& queue, fabric::NodeId host, bool has_time_wait)
      : journal_(journal),
        host_(host),
        has_time_wait_(has_time_wait),
        named_(queue),
        of_connection_(queue),
        of_subject_(queue) {}

  void add(const verbs::CmEvent& event);
  void add(const verbs::AsyncEvent& event);
  // Adds an event of another application on the host, which has its own IDs. Only `wait` sees it.
  void add_foreign(const verbs::CmEvent& event);
  void note_destroyed(verbs::CmId connection);
  // No step can name the connection any more. Its unread events may be kept for a `wait` that names nothing.
  void forget(verbs::CmId connection, bool keeps_unread);
  void clear();
  // Each event wakes one task that waits for its name, and all that wait for any.
  sim::Signal::Waiter next_named(std::optional<std::string_view> name) { return named_.wait(name); }
  sim::Signal::Waiter next_about(Subject subject) { return of_subject_.wait(subject); }
  // Notified at a connection's events, and when its ID is destroyed.
  sim::KeyedSignal<verbs::CmId>& of_connection() { return of_connection_; }

  // These return null if there is no such event yet. Branches that wait in parallel do not consume each
  // other's events.
  const HostEvent* take_up_to(std::optional<std::string_view> name, bool leaves_others);
  const HostEvent* take_about(std::span<const Subject> subjects, std::optional<std::string_view> name);
  const HostEvent* take_next_of(verbs::CmId connection);

  // The connection's DISCONNECTED or REJECTED, consumed or not.
  const HostEvent* end_of(verbs::CmId connection) { return connections_[connection].end; }
  // Whether the connection will have no more events.
  bool is_over(verbs::CmId connection) { return connections_[connection].is_over; }
  bool is_destroyed(verbs::CmId connection) { return connections_[connection].destroyed; }

 private:
  struct Connection {
    sim::Fifo<HostEvent*> events;
    const HostEvent* end = nullptr;
    bool destroyed = false;
    bool is_over = false;
    std::vector<std::size_t> places;
  };

  void append(HostEvent event);
  bool is_unread(std::size_t place) const;
  const HostEvent* consume(std::size_t place);
  void file_last_under(Subject subject);

  Journal& journal_;
  fabric::NodeId host_;
  bool has_time_wait_;
  std::map<std::size_t, HostEvent> events_;  // by place, which counts all that have come
  std::size_t count_ = 0;
  std::size_t next_ = 0;  // all before it are consumed
  std::map<verbs::CmId, Connection> connections_;
  std::map<std::string_view, sim::Fifo<std::size_t>> places_by_name_;
  sim::KeyedSignal<std::optional<std::string_view>> named_;
  sim::KeyedSignal<verbs::CmId> of_connection_;
  std::set<std::pair<Subject, std::size_t>> places_by_subject_;
  sim::KeyedSignal<Subject> of_subject_;
};

}  // namespace rdmasim::scenarios
