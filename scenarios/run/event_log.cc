#include "scenarios/run/event_log.h"

namespace rdmasim::scenarios {

using verbs::CmEventType;

bool EventLog::is_unread(std::size_t place) const {
  const auto found = events_.find(place);
  return found != events_.end() && !found->second.consumed;
}

const HostEvent* EventLog::consume(std::size_t place) {
  HostEvent& event = events_.at(place);
  event.consumed = true;
  return &event;
}

void EventLog::append(HostEvent event) {
  sim::Fifo<std::size_t>& places = places_by_name_[event.name];
  while (!places.empty() && !is_unread(places.front())) places.pop();
  places.push(count_);
  named_.notify_one(event.name);
  named_.notify(std::nullopt);
  events_.emplace_hint(events_.end(), count_++, std::move(event));
}

void EventLog::file_last_under(Subject subject) {
  places_by_subject_.emplace(subject, count_ - 1);
  of_subject_.notify(subject);
}

void EventLog::add_foreign(const verbs::CmEvent& event) {
  if (!event.fails_the_call) journal_.add_event(host_, event);
  append({base::name_of(verbs::kCmEvents, event.type), event});
}

void EventLog::add(const verbs::CmEvent& event) {
  add_foreign(event);
  HostEvent& added = events_.rbegin()->second;
  Connection& connection = connections_[event.id];
  connection.events.push(&added);
  if (event.type == CmEventType::kDisconnected || event.type == CmEventType::kRejected)
    connection.end = &added;
  connection.places.push_back(count_ - 1);
  connection.is_over = event.type == CmEventType::kTimewaitExit || event.type == CmEventType::kRejected ||
                       (event.type == CmEventType::kDisconnected && !has_time_wait_);
  of_connection_.notify(event.id);
  file_last_under({Subject::Kind::kConnection, event.id});
}

void EventLog::add(const verbs::AsyncEvent& event) {
  journal_.add_event(host_, event);
  append({base::name_of(verbs::kAsyncEvents, event.type), {}, event});
  const verbs::EventSubject about = verbs::subject_of(event.type);
  if (about == verbs::EventSubject::kQp) file_last_under({Subject::Kind::kQp, event.object});
  if (about == verbs::EventSubject::kCq) file_last_under({Subject::Kind::kCq, event.object});
  if (about == verbs::EventSubject::kSrq) file_last_under({Subject::Kind::kSrq, event.object});
  if (event.channel != 0) file_last_under({Subject::Kind::kChannel, event.channel});
}

void EventLog::note_destroyed(verbs::CmId connection) {
  connections_[connection].destroyed = true;
  of_connection_.notify(connection);
}

void EventLog::forget(verbs::CmId connection, bool keeps_unread) {
  for (const std::size_t place : connections_.at(connection).places) {
    places_by_subject_.erase({{Subject::Kind::kConnection, connection}, place});
    if (!keeps_unread || !is_unread(place)) events_.erase(place);
  }
  connections_.erase(connection);
}

void EventLog::clear() {
  events_.clear();
  connections_.clear();
  places_by_name_.clear();
  places_by_subject_.clear();
  next_ = count_;
}

const HostEvent* EventLog::take_up_to(std::optional<std::string_view> name, bool leaves_others) {
  while (next_ < count_ && !is_unread(next_)) ++next_;
  std::size_t found = next_;
  if (name) {
    sim::Fifo<std::size_t>& places = places_by_name_[*name];
    while (!places.empty() && !is_unread(places.front())) places.pop();
    found = places.empty() ? count_ : places.front();
  }
  for (; !leaves_others && next_ < found; ++next_) {
    if (is_unread(next_)) consume(next_);
  }
  return found == count_ ? nullptr : consume(found);
}

const HostEvent* EventLog::take_about(std::span<const Subject> subjects,
                                      std::optional<std::string_view> name) {
  std::size_t oldest = count_;
  for (const Subject& subject : subjects) {
    auto entry = places_by_subject_.lower_bound({subject, 0});
    while (entry != places_by_subject_.end() && entry->first == subject && entry->second < oldest) {
      const HostEvent& event = events_.at(entry->second);
      if (!event.consumed && name.value_or(event.name) == event.name) oldest = entry->second;
      entry = event.consumed ? places_by_subject_.erase(entry) : std::next(entry);
    }
  }
  return oldest == count_ ? nullptr : consume(oldest);
}

// This returns even an event that a `wait` has consumed, since the step that drives the connection needs it
// too.
const HostEvent* EventLog::take_next_of(verbs::CmId connection) {
  sim::Fifo<HostEvent*>& own = connections_[connection].events;
  if (own.empty()) return nullptr;
  own.front()->consumed = true;
  return own.pop();
}

}  // namespace rdmasim::scenarios
