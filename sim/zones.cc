#include "sim/zones.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "sim/task_group.h"
#include "sim/team.h"

namespace rdmasim::sim {
namespace {

// A window with fewer events is over before other threads could help.
constexpr std::uint64_t kFewestEventsToShare = 256;

Task<> run_and_report(Zones& zones, ZoneId zone, Task<> task, Zones::Letter report) {
  co_await std::move(task);
  zones.tell(zone, Zones::kControl, std::move(report));
}

}  // namespace

// The team's item 0 is the follower, and the zones come after it.
Zones::Zones(EventQueue& control, Division division, unsigned threads)
    : control_(control),
      division_(std::move(division)),
      zones_(is_divided() ? count() : 0),
      team_(is_divided() ? std::make_unique<Team>(threads, count() + 1) : nullptr) {}

Zones::~Zones() = default;

Channel& Zones::channel(ZoneId from, ZoneId to, Station* station) {
  Zone& sender = zones_[from];
  Inbox& inbox = station != nullptr ? station->inbox() : zones_[to].inbox;
  Channel*& channel = sender.channel_to[&inbox];
  if (channel == nullptr)
    channel = &sender.channels_out.emplace_back(sender.outbox, inbox.mail, zones_[to].any_mail);
  return *channel;
}

// A zone has one channel to an inbox at most, so each inbox gets its channels in the order of their zones.
void Zones::connect_channels() {
  for (Zone& zone : zones_) {
    for (const auto& [inbox, channel] : std::exchange(zone.channel_to, {}))
      inbox->channels.push_back(channel);
  }
  are_channels_connected_ = true;
}

void Zones::send(ZoneId from, ZoneId to, Letter letter) {
  if (from == kControl) {
    zones_[to].letters_in.push_back(std::move(letter));
  } else {
    zones_[from].letters_out.push_back({to, std::move(letter)});
  }
}

void Zones::sort_letters() {
  for (Zone& zone : zones_) {
    for (auto& [to, letter] : zone.letters_out) tell(kControl, to, std::move(letter));
    zone.letters_out.clear();
  }
}

void Zones::for_each(const std::function<void(ZoneId)>& work) {
  if (!is_divided()) return work(0);
  team_->run([&work](std::size_t item) {
    if (item > 0) work(static_cast<ZoneId>(item - 1));
  });
}

Task<> Zones::run_in_each(std::function<Task<>(ZoneId)> make_task) {
  if (!is_divided()) co_return co_await make_task(0);
  std::deque<TaskGroup> tasks;
  for (Zone& zone : zones_) tasks.emplace_back(zone.queue);
  ZoneId running = count();
  Signal all_done(control_);
  const Letter report = [&running, &all_done] {
    if (--running == 0) all_done.notify();
  };
  for_each([&](ZoneId zone) { tasks[zone].add(run_and_report(*this, zone, make_task(zone), report)); });
  co_await all_done.wait();
}

Task<> Zones::finish_instant() {
  if (is_divided()) {
    co_await instant_over_.wait();
    co_return;
  }
  while (control_.next_due() <= control_.now()) co_await Sleep(control_, 0);
}

void Zones::Zone::look_ahead() {
  next_due = queue.next_due();
  for (const Station* station : stations) next_due = std::min(next_due, station->next_due());
}

void Zones::look_at_queues() {
  for (Zone& zone : zones_) zone.look_ahead();
}

Time Zones::next_due_in_zones() const {
  Time due = kNever;
  for (const Zone& zone : zones_) {
    if (!zone.letters_in.empty()) return control_.now();
    due = std::min({due, zone.next_due, zone.outbox.earliest_sent});
  }
  // An idle zone's clock lags, and so does its estimate.
  return std::max(due, control_.now());
}

bool Zones::empty() {
  look_at_queues();
  return control_.empty() && !instant_over_.has_waiters() && next_due_in_zones() == kNever &&
         std::ranges::all_of(zones_, [](const Zone& zone) { return zone.letters_out.empty(); });
}

void Zones::Zone::run(Time start, Time end) {
  // So many cache lines of a frame reach to the end of its AETH and RETH.
  constexpr std::size_t kLinesOfHeaders = 3;
  const unsigned full_tray = std::exchange(outbox.tray, outbox.tray ^ 1);
  outbox.earliest_sent = kNever;
  events = 0;
  if (!any_mail.lower(full_tray) && letters_in.empty() && next_due > end) return;
  queue.advance_to(start);
  for (const Letter& letter : letters_in) letter();
  letters_in.clear();
  if (inbox.mail.lower(full_tray)) {
    for (Channel* channel : inbox.channels) {
      for (const Calendar::Entry& entry : channel->tray(full_tray).all()) {
        prefetch(entry.parcel.subject, kLinesOfHeaders);
        queue.post(entry.when, *entry.recipient, entry.parcel);
      }
      channel->tray(full_tray).shrink_to(0);
    }
  }
  const std::uint64_t of_queue = queue.run(end);
  events = of_queue;
  for (Station* station : stations) events += station->run(start, end, full_tray, desk);
  // A queue that runs dry stops at its last event, so the run's clock need not pass the last one of all.
  reached = events > of_queue ? end : queue.now();
  look_ahead();
}

bool Zones::is_worth_sharing() const {
  std::uint64_t letters = 0;
  for (const Zone& zone : zones_) letters += zone.letters_in.size();
  return events_of_last_window_ + letters >= kFewestEventsToShare;
}

std::uint64_t Zones::run_window(Time start, Time end) {
  if (onlooker_) onlooker_(start, end);
  if (follower_ != nullptr) follower_->collect();
  const auto work = [this, start, end](std::size_t item) {
    if (item > 0) {
      zones_[item - 1].run(start, end);
    } else if (follower_ != nullptr) {
      follower_->work();
    }
  };
  if (is_worth_sharing()) {
    team_->run(std::cref(work));
  } else {
    for (std::size_t item = 0; item <= zones_.size(); ++item) work(item);
  }

  Time reached = start;
  events_of_last_window_ = 0;
  events_of_busy_zones_.clear();
  for (const Zone& zone : zones_) {
    reached = std::max(reached, zone.reached);
    events_of_last_window_ += zone.events;
    if (zone.events > 0) events_of_busy_zones_.push_back(zone.events);
  }
  critical_path_.add_window(events_of_busy_zones_);
  control_.advance_to(reached);
  return events_of_last_window_;
}

std::uint64_t Zones::run_control(Time time) {
  if (onlooker_) onlooker_(time, time);
  for (Zone& zone : zones_) {
    zone.queue.advance_to(time);
    for (Station* station : zone.stations) station->advance_to(time);
  }
  control_.advance_to(time);
  const std::uint64_t events = control_.run(time);
  look_at_queues();
  return events;
}

std::uint64_t Zones::run(Time limit, std::uint64_t budget) {
  if (!is_divided()) return control_.run(limit, budget);
  if (!are_channels_connected_) connect_channels();
  look_at_queues();
  const Time span = budget == 1 ? 0 : lookahead() - 1;
  std::uint64_t done = 0;
  for (sort_letters(); done < budget && !control_.is_stopped(); sort_letters()) {
    const Time start = next_due_in_zones();
    const Time control_due = instant_over_.has_waiters() ? control_.now() : control_.next_due();
    const Time stop = std::min(control_due, limit);
    if (start == kNever && control_due == kNever) break;
    if (start <= stop) {
      done += run_window(start, start + std::min(span, stop - start));
      continue;
    }
    instant_over_.notify();
    done += run_control(stop);
    if (control_due > limit) break;
  }
  return std::min(done, budget);
}

}  // namespace rdmasim::sim
