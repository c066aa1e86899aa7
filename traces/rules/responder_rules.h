#pragma once

#include <memory>
#include <optional>

#include "traces/rules/fate.h"
#include "traces/rules/finding.h"
#include "traces/rules/request_log.h"

namespace rdmasim::traces {

// The duties of one QP as a responder, and the rule that a PSN stands for one request. Call received() with
// each request that reaches the QP, sent() with each of its responses, and close() when the connection is
// over. Where packets leave the responder's state in doubt, it judges nothing until they agree again.
class ResponderRules {
 public:
  struct Court {
    const Findings& report;
    // How far the order of sightings may be from the order in which a host acts.
    sim::Time skew = 0;
  };

  // A handshake or the run itself has told where the QP starts, so it cannot restart unseen.
  void start_at(std::uint32_t psn);
  void set_responder_mtu(std::uint16_t mtu) { log_.responder_mtu = mtu; }
  void set_requester_mtu(std::uint16_t mtu) { log_.requester_mtu = mtu; }
  // Packets that the rules cannot account for may reach the QP, so they judge it no more.
  void give_up();

  // Returns true if the packet is the next in order, and is seen for the first time.
  bool received(const Court& court, const Sighting& request, Fate fate);
  void sent(const Court& court, const Sighting& response);
  // Takes a new request of the QP's own.
  void note_own_request(const Court& court, const Sighting& request);
  // The QP's host has ended the connection.
  void note_end(const Sighting& drep);
  // Reports what is still held back. `silent_until` is when the requester stopped expecting answers.
  void close(const Court& court, std::optional<sim::Time> silent_until);

  [[gnu::always_inline]] void prefetch_log() const { log_.prefetch_latest(); }

  // Whether every request so far has been passed on in order.
  bool has_followed_all() const { return has_followed_all_; }
  bool has_early_packets() const { return log_.has_early_packets(); }
  bool has_refused() const { return has_refused_; }
  // Only a model's own checks know when its application registers a key again.
  bool knows_keys = true;

 private:
  using Message = RequestLog::Message;
  struct Mark {
    std::int64_t position = 0;
    std::uint64_t frame = 0;
    sim::Time time = 0;
  };
  // A request that must not be acknowledged.
  struct Illegal {
    Mark mark;
    Rule rule{};
    std::string why;
  };
  // A finding that later packets may yet explain.
  struct Suspicion {
    Finding finding;
    // It is dropped if the requests up to here appear at once. Without this, it awaits the next response.
    std::optional<std::int64_t> excused_at;
  };
  struct Keyed {
    std::uint32_t key = 0;
    std::uint64_t value = 0;
    std::uint64_t frame = 0;
  };
  // What most connections never need.
  struct Rare {
    std::optional<Illegal> illegal;
    std::optional<Suspicion> suspicion;
    std::optional<Mark> refusal;
    std::optional<Mark> end;
    sim::Fifo<Keyed> results;      // of atomics, by PSN
    sim::Fifo<Keyed> invalidated;  // R_Keys
  };
  // The last MSN that was judged, and between which counts it must have been.
  struct MsnMark {
    std::uint32_t msn = 0;
    RequestLog::Count least;
    RequestLog::Count most;
    std::uint64_t frame = 0;
  };
  // The requests that have asked for an answer since the last response.
  struct Silence {
    std::uint64_t frame = 0;
    sim::Time since = 0;
    std::uint32_t requests = 0;
    std::uint32_t retries = 0;
    std::uint32_t psn = 0;
    fabric::NodeId requester = 0;
    fabric::NodeId responder = 0;
  };

  Rare& rare();
  void forget();
  void convict(const Court& court, Finding finding);
  void suspect(const Court& court, Finding finding, std::int64_t excused_at);
  void settle(const Court& court, sim::Time now);

  void count_silence(const Sighting& request);
  bool accept(const Sighting& request, std::int64_t position, Fate fate);
  std::optional<Illegal> objection_to(const Sighting& request, std::int64_t position) const;
  void judge_duplicate(const Court& court, const Sighting& request, std::int64_t position, Fate fate);

  bool has_restarted(const Sighting& response, std::int64_t end);
  bool size_reads(const Court& court, const Sighting& response, std::int64_t position);
  bool judge_reach(const Court& court, const Sighting& response, std::int64_t end);
  void judge_fetched(const Court& court, const Sighting& response, std::int64_t position);
  void judge_result(const Court& court, const Sighting& response);
  void judge_nak(const Court& court, const Sighting& nak, std::int64_t position);
  void judge_refusal(const Court& court, const Sighting& nak, std::int64_t position);
  void advance(const Court& court, const Sighting& response, std::int64_t end);
  void judge_msn(const Court& court, const Sighting& response, std::optional<RequestLog::Count> completed);

  RequestLog log_;
  bool is_judged_ = true;
  bool is_anchored_ = false;
  bool has_followed_all_ = true;
  bool has_answered_ = false;
  bool has_refused_ = false;        // with its latest response
  bool has_had_duplicate_ = false;  // since the last MSN
  std::int64_t acknowledged_ = 0;
  // Requests before this may have come while the log was not kept.
  std::int64_t unknown_end_ = 0;
  sim::Time last_request_time_ = 0;
  Silence silence_;
  std::optional<MsnMark> msn_;
  std::unique_ptr<Rare> rare_;
};

}  // namespace rdmasim::traces
