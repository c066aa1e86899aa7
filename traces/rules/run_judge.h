#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <tuple>

#include "sim/flat_lookup.h"
#include "sim/lookup.h"
#include "traces/rules/judge.h"
#include "traces/rules/stream_watcher.h"

namespace rdmasim::traces {

// A seat that keeps its dialogue alive.
struct OwnedSeat {
  std::shared_ptr<Dialogue> dialogue;
  std::size_t side = 0;

  Seat seat() const { return {dialogue.get(), side}; }
};

struct JudgedQp {
  OwnedSeat owner;
  fabric::NodeId peer_host = fabric::kNoNode;
  std::optional<std::uint32_t> peer_qpn;
  // Frames before this one may come from an earlier connection.
  std::uint64_t first_frame = 0;
  // The peer's QP has its seat in the same dialogue, or has had it.
  bool is_joined = false;
  bool has_agreed = false;  // in a handshake
};

// The QPs of a host whose responses go to one QP. If there have been several at once, their packets cannot be
// told apart.
struct Aiming {
  OwnedSeat owner;
  std::uint32_t count = 0;
};

// Shows a run to the judge. It is told which QPs a model has joined, and so never guesses. A script or a real
// peer tells nothing, so its QP is known from its peer's, or from the handshake.
class RunJudge : sim::Pinned {
 public:
  // A model's QP that is ready to receive.
  struct ReadyQp {
    HostKey own;
    HostKey peer;
    std::uint32_t first_psn = 0;  // that it expects
    std::uint16_t mtu = 0;
  };

  explicit RunJudge(Findings report) : judge_(std::move(report), 0) {}

  // A script or a real peer plays the host.
  void set_opaque(fabric::NodeId host) { opaque_.insert(host); }
  // Frames' numbers will not tell which was sent first.
  void note_frames_unordered() { are_frames_ordered_ = false; }

  // Prefetches what received() will need for that packet.
  void anticipate(const wire::Packet& packet, fabric::NodeId from, fabric::NodeId to) const;
  void sent(const Sighting& sighting);
  void received(const Sighting& sighting, Fate fate = Fate::kUntouched);

  void qp_ready(const ReadyQp& ready);
  void qp_reset(fabric::NodeId host, std::uint32_t qpn);
  // Call this when a reset or a crash loses the host's QPs, and whatever its device had yet to send.
  void device_reset(fabric::NodeId host);
  void add_nvme_qp(const HostKey& qp);
  // On iWARP, a QP has begun a TCP connection from that port.
  void stream_opened(const HostKey& qp, std::uint16_t port);
  void finish(sim::Time now, bool ran_out) { judge_.finish(now, ran_out); }

  CmRules& cm() { return judge_.cm(); }
  NvmeRules& nvme() { return judge_.nvme(); }

 private:
  // A responder, and the QP that its responses go to.
  using Aim = std::tuple<fabric::NodeId, fabric::NodeId, std::uint32_t>;
  // A host, its port, the peer and the peer's port.
  using Ports = std::tuple<fabric::NodeId, std::uint16_t, fabric::NodeId, std::uint16_t>;
  struct StreamEnd {
    OwnedSeat owner;
    StreamWatcher watcher;
    std::uint32_t initial_sequence = 0;
  };

  bool is_opaque(fabric::NodeId host) const { return opaque_.contains(host); }
  JudgedQp& add_qp(const HostKey& own, const HostKey& peer);
  void remove_qp(const HostKey& key);
  JudgedQp& receiver_of(const Sighting& request);
  Seat responder_of(const Sighting& response) const;
  void mad_sent(const Sighting& sighting, const wire::Mad& mad);
  void connected(const ConnectedQp& end);
  void attach_nvme(const HostKey& qp, Seat seat);

  // These are in run_streams.cc.
  void open_stream(const Sighting& syn);
  void segment_sent(const Sighting& sighting);
  void segment_received(const Sighting& sighting, Fate fate);

  Judge judge_;
  std::set<fabric::NodeId> opaque_;
  bool are_frames_ordered_ = true;
  std::uint64_t frames_ = 0;
  sim::FlatLookup<HostKey, JudgedQp> qps_;
  sim::FlatLookup<Aim, Aiming> aims_;
  sim::Lookup<HostKey, std::uint32_t> opaque_qpns_;  // by communication ID
  // The QPs of NVMe hosts, each with its queue from its REQ until it is connected.
  sim::Lookup<HostKey, std::optional<NvmeQueue>> nvme_qps_;
  std::set<HostKey> nvme_ports_;
  sim::Lookup<Ports, StreamEnd> streams_;
};

}  // namespace rdmasim::traces
