#include "scenarios/run/event_log.h"

#include <fmt/core.h>

#include "models/base/text.h"
#include "models/wire/payload_fields.h"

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

std::string describe_bytes(const base::Bytes& data) {
  const base::Bytes content = wire::without_padding(data);
  const std::string text(content.begin(), content.end());
  return base::printable(text) == text ? quoted(text) : "{hex: " + base::to_hex(content) + "}";
}

std::string describe_difference(const base::Payload& wanted, const base::Payload& got) {
  if (base::same_bytes(wanted, got)) return {};
  constexpr std::uint64_t kShown = 16;
  constexpr std::uint64_t kStride = 4096;
  std::uint64_t at = 0;
  for (const std::uint64_t step : {kStride, std::uint64_t{1}}) {
    while (base::same_bytes(wanted.slice(at, step), got.slice(at, step))) at += step;
  }
  const auto show = [at](const base::Payload& data) { return base::to_hex(data.slice(at, kShown).bytes()); };
  return fmt::format("expected the bytes {} from byte {} on, got {}", show(wanted), at,
                     at < got.size() ? show(got) : "none");
}

}  // namespace rdmasim::scenarios
