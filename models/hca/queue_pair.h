#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <variant>

#include "models/congestion/reading.h"
#include "models/hca/doorbell.h"
#include "models/hca/entries.h"
#include "models/hca/network_port.h"
#include "models/hca/qp_context.h"
#include "models/hca/qp_owner.h"
#include "models/hca/throttle.h"
#include "models/transport/engine.h"
#include "models/transport/rc_requester.h"
#include "models/transport/rc_responder.h"
#include "models/transport/sack_requester.h"
#include "models/transport/sack_responder.h"
#include "models/transport/unreliable.h"
#include "sim/timer.h"

namespace rdmasim::hca {

// A QP as the device runs it: its state, its paths, and the transport engines that work for it.
class QueuePair final : private QpOwner {
 public:
  QueuePair(Resources& resources, const QpContext& context);

  // The context as QUERY_QP reports it.
  QpContext query() const;
  std::uint32_t mtu() const { return parameters_.mtu; }
  using QpOwner::retransmits;
  // Reading changes nothing. There is no reading while the QP has no request in progress.
  std::optional<congestion::Reading> read_throttle() const;
  const wire::Route& route() const { return route_; }

  // Applies a transition. `next` has been checked, and holds the new state.
  void change(const QpContext& next, bool report_drained);

  void post_send(transport::SendRequest&& request);
  void post_receive(transport::ReceiveRequest request);
  void report_first_packet(bool wanted) { reports_first_packet_ = wanted; }

  // Returns why the packet was discarded, or nothing.
  std::string_view receive(const NetworkPort& port, const wire::Packet& packet);

  // The port calls this when the half's turn has come. Returns false if the half has no packet for that lane.
  bool take_turn(Half half, unsigned lane, wire::Packet& packet);

  // These two only prefetch.
  void anticipate_receiving(const wire::Packet& packet) const;
  static void anticipate_turn(const Turn& turn);

 private:
  template <class AnyRequester, class AnyResponder>
  struct Engines {
    Engines(const transport::Parameters& parameters, transport::Owner& owner)
        : requester(parameters, owner), responder(parameters, owner) {}

    AnyRequester requester;
    AnyResponder responder;
  };
  using RcEngines = Engines<transport::RcRequester, transport::RcResponder>;
  using SackEngines = Engines<transport::SackRequester, transport::SackResponder>;
  using UcEngines = Engines<transport::UnreliableRequester, transport::UcResponder>;
  using UdEngines = Engines<transport::UnreliableRequester, transport::UdResponder>;

  template <class Pair>
  void make_engines();

  void prepare_sending();
  void take_feedback(const congestion::Feedback& feedback) override;
  [[gnu::noinline]] void steer(Half half, wire::Packet& packet);
  bool migrate() override;
  void switch_to_alternate_path();
  void apply_context();
  std::string_view check_path(const NetworkPort& port, const wire::Packet& packet);
  unsigned lane_of(Half half) const;

  void start_send(transport::SendRequest&& request);
  void send_cnp(const congestion::Cnp& cnp);
  bool is_held_back(Half half);

  void reschedule(Half half);
  void reschedule_both();
  [[gnu::cold, gnu::noinline]] void handle_failures();
  void stop();

  sim::EventQueue& queue_;
  transport::Requester* requester_ = nullptr;
  transport::Responder* responder_ = nullptr;
  Pipeline* pipeline_;
  std::unique_ptr<Throttle> throttle_;  // null if nothing limits the QP or watches it
  std::unique_ptr<congestion::Sprayer> sprayer_;
  NetworkPort* port_ = nullptr;
  std::uint16_t pkey_ = 0;

  bool stopped_ = false;
  bool established_ = false;
  bool reports_first_packet_ = false;
  bool report_drained_ = false;
  bool is_steered_ = false;  // its packets do not all have the same route
  Turn requester_turn_{*this, Half::kRequester};
  Turn responder_turn_{*this, Half::kResponder};
  transport::Parameters parameters_;
  wire::Route route_;
  sim::Timer timer_;
  std::unique_ptr<Doorbell> doorbell_;  // null unless posting takes time
  // They lie within the QP, so that one prefetch reaches them too. The largest are kept outside, so that they
  // do not make every QP larger.
  std::variant<std::monostate, RcEngines, UcEngines, UdEngines, std::unique_ptr<SackEngines>> engines_;
};

}  // namespace rdmasim::hca
