#pragma once

#include <cstdint>
#include <vector>

#include "sim/channel.h"
#include "sim/event_queue.h"

namespace rdmasim::sim {

// The clock of one node in a divided run, for a node that lives on parcels alone, such as a switch.
//
// All that reaches the node in a window is known when the window begins. So the station sorts just that, and
// delivers it in one go while the node's state is in the nearest cache. That is several times quicker than
// taking turns with other nodes in an event queue.
class Station : Pinned {
 public:
  class Node {
   public:
    virtual ~Node() = default;
    // That many parcels are about to come, so the node may prefetch its state.
    virtual void expect(std::size_t parcels) = 0;
    // Sends whatever the node has put off. Returns when it will next have something to send, or kNever.
    virtual Time end_window() = 0;
  };

  // Space to sort in, which a zone's stations share.
  struct Desk {
    Parcels due;
    std::vector<std::uint32_t> bins;
    std::vector<std::uint64_t> keys;
  };

  explicit Station(Node& node) : node_(node) {}

  const Time& clock() const { return now_; }
  Inbox& inbox() { return inbox_; }
  Time next_due() const { return next_due_; }

  // This is for the node's parcels to itself. They come after the arrivals of their instant.
  void post(Time when, Recipient& recipient, const Parcel& parcel);
  // Nothing may be due before that time.
  void advance_to(Time time) { now_ = std::max(now_, time); }

  // Delivers what is due by `end`, including the mail in that tray, and returns how many parcels that was.
  std::uint64_t run(Time start, Time end, unsigned tray, Desk& desk) {
    const bool has_mail = inbox_.mail.lower(tray);
    return has_mail || next_due_ <= end ? run_window(start, end, tray, desk) : 0;
  }

 private:
  std::uint64_t run_window(Time start, Time end, unsigned tray, Desk& desk);
  void gather(Time end, unsigned tray, Parcels& due);
  std::uint64_t deliver_own_before(Time time);

  Time now_ = 0;
  Time next_due_ = kNever;
  Time window_end_ = -1;  // of the window that is being run
  Node& node_;
  Parcels waiting_;                   // for a later window
  std::vector<Calendar::Entry> own_;  // for this window; the earliest is last
  Inbox inbox_;
};

// Where a node reads the time and posts parcels to itself: at its station if it has one, or else on its
// zone's event queue.
class Agenda {
 public:
  explicit Agenda(EventQueue& queue, Station* station = nullptr)
      : clock_(station != nullptr ? station->clock() : queue.clock()), queue_(queue), station_(station) {}

  Time now() const { return clock_; }
  EventQueue& queue() const { return queue_; }
  Station* station() const { return station_; }

  [[gnu::always_inline]] void post(Time when, Recipient& recipient, const Parcel& parcel = {}) const {
    if (station_ != nullptr) {
      station_->post(when, recipient, parcel);
    } else {
      queue_.post(when, recipient, parcel);
    }
  }

 private:
  const Time& clock_;
  EventQueue& queue_;
  Station* station_;
};

}  // namespace rdmasim::sim
