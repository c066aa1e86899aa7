#include "scenarios/run/event_log.h"

#include <utility>

namespace rdmasim::scenarios {

HostEvent& EventLog::append(HostEvent event) {
  journal_.add_event(host_, event.name, event.status);
  arrival_.notify();
  return events_.emplace_back(std::move(event));
}

void EventLog::add(const driver::CmEvent& event) {
  HostEvent& added = append({base::name_of(driver::kCmEvents, event.type), event.status, event.private_data});
  Connection& connection = connections_[event.id];
  connection.events.push(&added);
  if (event.type == driver::CmEventType::kDisconnected || event.type == driver::CmEventType::kRejected)
    connection.end = &added;
}

void EventLog::add(const driver::AsyncEvent& event) {
  append({base::name_of(driver::kAsyncEvents, event.type)});
}

const HostEvent* EventLog::take_next() {
  while (next_ < events_.size()) {
    HostEvent& event = events_[next_++];
    if (!std::exchange(event.consumed, true)) return &event;
  }
  return nullptr;
}

const HostEvent* EventLog::take_next_of(driver::CmId connection) {
  sim::Fifo<HostEvent*>& own = connections_[connection].events;
  while (!own.empty()) {
    HostEvent* const event = own.pop();
    if (!std::exchange(event->consumed, true)) return event;
  }
  return nullptr;
}

}  // namespace rdmasim::scenarios
