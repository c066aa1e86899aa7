#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <vector>

#include "sim/calendar.h"

namespace rdmasim::sim {

class Channel;

// Channels have two trays. While the senders fill one in a window, the receiver empties what the other got in
// the window before. These flags say which trays have something.
struct MailFlags {
  void raise(unsigned tray) { flags_[tray].store(true, std::memory_order_relaxed); }
  bool lower(unsigned tray) {
    if (!flags_[tray].load(std::memory_order_relaxed)) return false;
    flags_[tray].store(false, std::memory_order_relaxed);
    return true;
  }

 private:
  std::array<std::atomic<bool>, 2> flags_{};
};

// The sending side of a zone's channels.
struct Outbox {
  unsigned tray = 0;  // that is being filled
  Time earliest_sent = kNever;
};

// The receiving side of the channels to one event queue or one station. Parcels of one instant are delivered
// in the order of their channels, and then in that of sending.
struct Inbox {
  MailFlags mail;
  std::vector<Channel*> channels;
};

// A growing array of parcels. It is not a vector, because g++ does not inline a vector's push_back.
class Parcels {
 public:
  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  std::span<Calendar::Entry> all() const { return {entries_.get(), size_}; }
  void shrink_to(std::size_t size) { size_ = static_cast<std::uint32_t>(size); }

  // Appends entries and returns the first. The caller must fill them.
  [[gnu::always_inline]] Calendar::Entry* extend(std::size_t count = 1) {
    if (size_ + count > capacity_) [[unlikely]]
      grow(size_ + count);
    Calendar::Entry* const first = &entries_[size_];
    size_ += static_cast<std::uint32_t>(count);
    return first;
  }

 private:
  [[gnu::noinline]] void grow(std::size_t least) {
    capacity_ = static_cast<std::uint32_t>(std::max<std::size_t>(least + least / 2, 8));
    auto larger = std::make_unique<Calendar::Entry[]>(capacity_);
    std::ranges::copy(all(), larger.get());
    entries_ = std::move(larger);
  }

  std::unique_ptr<Calendar::Entry[]> entries_;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
};

// Carries parcels from one zone to an inbox, which another thread may be running.
class alignas(64) Channel : Pinned {
 public:
  Channel(Outbox& from, MailFlags& of_inbox, MailFlags& of_zone)
      : from_(from), of_inbox_(of_inbox), of_zone_(of_zone) {}

  // `when` must lie beyond this window.
  [[gnu::always_inline]] void post(Time when, Recipient& recipient, const Parcel& parcel) {
    Parcels& tray = trays_[from_.tray];
    if (tray.empty()) {
      of_inbox_.raise(from_.tray);
      of_zone_.raise(from_.tray);
    }
    *tray.extend() = {when, &recipient, parcel};
    from_.earliest_sent = std::min(from_.earliest_sent, when);
  }

  Parcels& tray(unsigned index) { return trays_[index]; }

 private:
  Outbox& from_;
  MailFlags& of_inbox_;
  MailFlags& of_zone_;
  std::array<Parcels, 2> trays_;
};

}  // namespace rdmasim::sim
