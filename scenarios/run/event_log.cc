#include "scenarios/run/event_log.h"

namespace rdmasim::scenarios {

using driver::CmEventType;

void EventLog::add_foreign(const driver::CmEvent& event) {
  if (!event.fails_the_call) journal_.add_event(host_, event);
  events_.push_back({base::name_of(driver::kCmEvents, event.type), event});
  arrival_.notify();
}

void EventLog::add(const driver::CmEvent& event) {
  add_foreign(event);
  HostEvent& added = events_.back();
  Connection& connection = connections_[event.id];
  connection.events.push(&added);
  if (event.type == CmEventType::kDisconnected || event.type == CmEventType::kRejected)
    connection.end = &added;
}

void EventLog::add(const driver::AsyncEvent& event) {
  journal_.add_event(host_, event);
  events_.push_back({base::name_of(driver::kAsyncEvents, event.type)});
  arrival_.notify();
}

void EventLog::note_destroyed(driver::CmId connection) {
  connections_[connection].destroyed = true;
  arrival_.notify();
}

void EventLog::clear() {
  events_.clear();
  connections_.clear();
  next_ = 0;
}

const HostEvent* EventLog::take_up_to(std::optional<std::string_view> name, bool leaves_others) {
  while (next_ < events_.size() && events_[next_].consumed) ++next_;
  for (std::size_t index = next_; index < events_.size(); ++index) {
    HostEvent& event = events_[index];
    const bool matches = !event.consumed && name.value_or(event.name) == event.name;
    if (matches || !leaves_others) event.consumed = true;
    if (matches) return &event;
  }
  return nullptr;
}

// Even one that a `wait` has consumed, since the step that drives the connection needs it too.
const HostEvent* EventLog::take_next_of(driver::CmId connection) {
  sim::Fifo<HostEvent*>& own = connections_[connection].events;
  if (own.empty()) return nullptr;
  own.front()->consumed = true;
  return own.pop();
}

}  // namespace rdmasim::scenarios
