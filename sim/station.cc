#include "sim/station.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace rdmasim::sim {
namespace {

using Entry = Calendar::Entry;

// Leaves a key for each due parcel, in order. A key has the time within the window above the parcel's index.
// Counting into bins of time leaves the keys nearly sorted, with few branches that depend on them.
void sort_due(Station::Desk& desk, Time start, Time end) {
  constexpr std::size_t kMostInserted = 1024;
  const std::span<const Entry> due = desk.due.all();
  const auto span_bits = static_cast<unsigned>(std::bit_width(static_cast<std::uint64_t>(end - start)));
  const unsigned bin_bits = std::min(span_bits, static_cast<unsigned>(std::bit_width(due.size())));
  const auto bin_of = [&](const Entry& entry) {
    return static_cast<std::size_t>(entry.when - start) >> (span_bits - bin_bits);
  };
  desk.bins.assign(std::size_t{1} << bin_bits, 0);
  if (desk.keys.size() < due.size()) desk.keys.resize(due.size());
  std::uint32_t* const bins = desk.bins.data();
  std::uint64_t* const keys = desk.keys.data();
  for (const Entry& entry : due) ++bins[bin_of(entry)];
  std::exclusive_scan(bins, bins + desk.bins.size(), bins, 0U);
  for (std::size_t index = 0; index < due.size(); ++index)
    keys[bins[bin_of(due[index])]++] = static_cast<std::uint64_t>(due[index].when - start) << 32 | index;
  if (due.size() > kMostInserted) return std::sort(keys, keys + due.size());
  for (std::size_t sorted = 1; sorted < due.size(); ++sorted) {
    const std::uint64_t key = keys[sorted];
    std::size_t place = sorted;
    for (; place > 0 && keys[place - 1] > key; --place) keys[place] = keys[place - 1];
    keys[place] = key;
  }
}

}  // namespace

void Station::post(Time when, Recipient& recipient, const Parcel& parcel) {
  invariant(when >= now_, "a parcel was posted for the past");
  if (when > window_end_) {
    *waiting_.extend() = {when, &recipient, parcel};
    next_due_ = std::min(next_due_, when);
    return;
  }
  const auto place =
      std::ranges::partition_point(own_, [when](const Entry& other) { return other.when > when; });
  own_.insert(place, {when, &recipient, parcel});
}

// Each parcel is written to both lists and kept in one, which needs no branch.
void Station::gather(Time end, unsigned tray, Parcels& due) {
  std::size_t mail = 0;
  for (Channel* channel : inbox_.channels) {
    const std::span<const Entry> entries = channel->tray(tray).all();
    prefetch(entries.data(), 3);
    mail += entries.size();
  }
  const std::size_t held = waiting_.size();
  due.shrink_to(0);
  Entry* next_due = due.extend(held + mail + 1);
  Entry* next_waiting = waiting_.extend(mail + 1) - held;
  Time earliest_waiting = kNever;
  const auto divide = [&](std::span<const Entry> entries) {
    for (const Entry entry : entries) {
      const bool is_due = entry.when <= end;
      *next_due = *next_waiting = entry;
      next_due += is_due ? 1 : 0;
      next_waiting += is_due ? 0 : 1;
      earliest_waiting = std::min(earliest_waiting, is_due ? kNever : entry.when);
    }
  };
  divide(waiting_.all().first(held));
  for (Channel* channel : inbox_.channels) {
    divide(channel->tray(tray).all());
    channel->tray(tray).shrink_to(0);
  }
  due.shrink_to(static_cast<std::size_t>(next_due - due.all().data()));
  waiting_.shrink_to(static_cast<std::size_t>(next_waiting - waiting_.all().data()));
  next_due_ = earliest_waiting;
}

inline std::uint64_t Station::deliver_own_before(Time time) {
  std::uint64_t count = 0;
  for (; !own_.empty() && own_.back().when < time; ++count) {
    const Entry entry = own_.back();
    own_.pop_back();
    now_ = entry.when;
    entry.recipient->take(entry.parcel);
  }
  return count;
}

std::uint64_t Station::run_window(Time start, Time end, unsigned tray, Desk& desk) {
  gather(end, tray, desk.due);
  const std::span<const Entry> due = desk.due.all();
  node_.expect(due.size());
  sort_due(desk, start, end);
  std::uint64_t count = due.size();
  window_end_ = end;
  for (const std::uint64_t key : std::span(desk.keys).first(due.size())) {
    const Entry& entry = due[static_cast<std::uint32_t>(key)];
    count += deliver_own_before(entry.when);
    now_ = entry.when;
    entry.recipient->take(entry.parcel);
  }
  count += deliver_own_before(kNever);
  window_end_ = -1;
  now_ = end;
  const Time next_to_send = node_.end_window();
  next_due_ = std::min(next_due_, next_to_send);
  // Even a window without parcels has moved the clock.
  return std::max<std::uint64_t>(count, 1);
}

}  // namespace rdmasim::sim
