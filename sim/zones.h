#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "sim/channel.h"
#include "sim/critical_path.h"
#include "sim/event_queue.h"
#include "sim/signal.h"
#include "sim/station.h"
#include "sim/task.h"

namespace rdmasim::sim {

class Team;

using ZoneId = std::uint32_t;

// How a run is divided. The default is a single zone.
struct Division {
  ZoneId zones = 1;
  std::vector<ZoneId> zone_of_node;
  Time lookahead = kNever;  // the least time that a parcel takes from one zone to another
};

// Runs a simulation whose nodes are divided into zones, each with an event queue of its own.
//
// The zones advance in windows no longer than the lookahead. Nothing sent in a window can arrive in it, so
// they may run in any order or at once, and the number of threads changes no result. Within a zone, the event
// queue runs through the window first, and then each station.
//
// Whatever concerns several zones is an event of the control queue. Those fire between windows, when every
// zone's clock shows their time, and may touch anything. With a single zone, its queue is the control queue.
class Zones : Pinned {
 public:
  using Letter = std::function<void()>;
  static constexpr ZoneId kControl = UINT32_MAX;

  // Work that lags one window behind the zones, such as writing a capture.
  class Follower {
   public:
    virtual ~Follower() = default;
    // Takes what the zones have left for it, while they stand still.
    virtual void collect() = 0;
    // Deals with that, while they run.
    virtual void work() = 0;
  };

  explicit Zones(EventQueue& control, Division division = {}, unsigned threads = 1);
  ~Zones();

  ZoneId count() const { return division_.zones; }
  bool is_divided() const { return count() > 1; }
  ZoneId of(std::uint32_t node) const { return is_divided() ? division_.zone_of_node[node] : 0; }
  Time lookahead() const { return division_.lookahead; }
  EventQueue& queue(ZoneId zone) { return is_divided() ? zones_[zone].queue : control_; }
  EventQueue& control() { return control_; }
  const CriticalPath& critical_path() const { return critical_path_; }

  // These two set a divided run up, before the first run(). Only the zone that is named first may call them.
  // A channel leads to a station, or with null to the event queue of `to`.
  void add_station(ZoneId zone, Station& station) { zones_[zone].stations.push_back(&station); }
  Channel& channel(ZoneId from, ZoneId to, Station* station);
  void set_follower(Follower& follower) { follower_ = &follower; }
  // The onlooker is called before each window and each turn of the control, with the times that it will span.
  // Stopping a divided run at another time would move the windows, and with them the order of ties.
  void set_onlooker(std::function<void(Time start, Time end)> onlooker) { onlooker_ = std::move(onlooker); }

  // Has a zone or the control call `letter` after this window, which is before any parcel posted from now on
  // arrives. If the letter need not travel, it is called at once.
  template <class Call>
  void tell(ZoneId from, ZoneId to, Call letter) {
    if (from == to || !is_divided()) return letter();
    send(from, to, std::move(letter));
  }

  // These two are for the control. The first does work in every zone while the clock stands, and the second
  // runs a task in each and ends with the last.
  void for_each(const std::function<void(ZoneId)>& work);
  Task<> run_in_each(std::function<Task<>(ZoneId)> make_task);
  // Keeps the control waiting, with the clock at a stand, until nothing more is due at this instant. Only one
  // task may wait so at a time.
  Task<> finish_instant();

  // These work like EventQueue's. A window is never cut short for the budget, but with a budget of 1 it spans
  // a single instant.
  std::uint64_t run(Time limit = kNever, std::uint64_t budget = UINT64_MAX);
  bool empty();

 private:
  struct Addressed {
    ZoneId to = 0;
    Letter letter;
  };

  struct alignas(64) Zone {
    void look_ahead();
    void run(Time start, Time end);

    EventQueue queue;
    std::vector<Station*> stations;
    Station::Desk desk;
    Outbox outbox;
    std::deque<Channel> channels_out;
    std::map<Inbox*, Channel*> channel_to;
    std::vector<Addressed> letters_out;
    std::vector<Letter> letters_in;
    Time next_due = kNever;
    std::uint64_t events = 0;  // of the latest window
    Time reached = 0;
    // Other zones write these, so they have a cache line of their own.
    alignas(64) MailFlags any_mail;
    Inbox inbox;  // of the queue
  };

  void send(ZoneId from, ZoneId to, Letter letter);
  void connect_channels();
  void sort_letters();
  Time next_due_in_zones() const;
  void look_at_queues();
  bool is_worth_sharing() const;
  std::uint64_t run_window(Time start, Time end);
  std::uint64_t run_control(Time time);

  EventQueue& control_;
  Division division_;
  std::vector<Zone> zones_;  // none unless the run is divided
  std::unique_ptr<Team> team_;
  Follower* follower_ = nullptr;
  std::function<void(Time, Time)> onlooker_;
  bool are_channels_connected_ = false;
  Signal instant_over_{control_};
  std::uint64_t events_of_last_window_ = 0;
  std::vector<std::uint64_t> events_of_busy_zones_;
  CriticalPath critical_path_;
};

}  // namespace rdmasim::sim
