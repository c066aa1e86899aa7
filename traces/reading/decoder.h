#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <set>
#include <string_view>
#include <vector>

#include "traces/reading/addresses.h"
#include "traces/reading/capture_reader.h"
#include "traces/reading/mpa_stream.h"

namespace rdmasim::traces {

struct Tally {
  std::uint64_t frames = 0;
  std::uint64_t unrelated = 0;
  std::uint64_t unreadable = 0;  // RDMA, but cut within its headers or its CM message
  std::uint64_t cut = 0;
  std::uint64_t damaged = 0;
  std::uint64_t copies = 0;
  std::set<unsigned> unknown_links;
};

// Turns frames into RDMA packets and iWARP frames. Its memory follows hosts and open TCP connections.
class Decoder {
 public:
  using Listener = MpaStream::Listener;
  // Hears why an iWARP stream can no longer be followed, from that segment on.
  using TroubleListener = std::function<void(const Captured&, std::string_view why)>;

  explicit Decoder(Listener listener, TroubleListener on_trouble = nullptr)
      : listener_(std::move(listener)), on_trouble_(std::move(on_trouble)) {}

  void read_all(CaptureReader& reader);
  // A simulated packet, with no detour through its bytes. Its hosts keep their numbers.
  void take(const fabric::SentPacket& sent, std::string_view fault_note);

  const Addresses& addresses() const { return addresses_; }
  const Tally& tally() const { return tally_; }

 private:
  // An address and a port, and another; the lesser end first.
  using Ends =
      std::tuple<std::uint64_t, std::uint64_t, std::uint16_t, std::uint64_t, std::uint64_t, std::uint16_t>;
  struct Connection {
    MpaStream stream;
    bool initiator_is_first = true;
    bool is_mpa = false;
    bool is_lingering = false;
    std::uint64_t serial = 0;
    std::uint64_t frames_before_mpa = 0;
    std::uint32_t first_sequence = 0;
  };
  struct Recent {
    std::uint64_t fingerprint = 0;
    sim::Time time = 0;
    std::uint64_t epoch = 0;
  };

  void take(const Record& record, bool may_hold_copies);
  bool repeats_recent(const Captured& item, std::uint64_t fingerprint);
  // Its packet is in packet_.
  void take_segment(Captured segment, bool has_hosts);
  Connection* connection_for(const Captured& segment, const Ends& ends, bool from_first);
  void linger(const Ends& ends, Connection& connection);

  Listener listener_;
  TroubleListener on_trouble_;
  Addresses addresses_;
  Tally tally_;
  wire::Packet packet_;
  std::vector<bool> has_good_icrcs_;  // by host
  std::array<Recent, 1024> recent_{};
  std::uint64_t epoch_ = 1;
  sim::Lookup<Ends, Connection> connections_;
  // Connections that have closed, or may not be MPA at all. The oldest are forgotten.
  std::deque<std::pair<Ends, std::uint64_t>> lingering_;
  std::uint64_t last_serial_ = 0;
};

}  // namespace rdmasim::traces
