#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "models/congestion/feedback.h"
#include "sim/time.h"

// Congestion control. An algorithm is one file that defines an Algorithm, and a line in algorithms.cc. Rates
// are in bits per second.
namespace rdmasim::congestion {

inline constexpr std::uint64_t kMbps = 1'000'000;

// When and how a CNP is to be sent.
struct Cnp {
  sim::Time due = 0;
  std::uint8_t dscp = 0;
  std::uint8_t priority = 0;
};

// What a control knows of its QP's way to the peer.
struct Path {
  std::uint64_t line_rate = 0;
  sim::Time base_rtt = 0;  // of the network's longest path, when it is idle
  std::uint32_t mtu = 0;
  bool trims = false;
};

// The congestion control of one QP. hca::Throttle drives it:
// 1. Algorithm::make() creates it.
// 2. rate() and window() are read before each data packet, and on_sent() is called when the packet leaves.
// 3. on_cnp(), on_round_trip() and on_feedback() report feedback to the sender, whenever that arrives.
// 4. on_mark() is called at the receiver, for each packet with an ECN mark.
// It has no timers. Each call gives the time, and the control first does whatever was due by then.
class Control {
 public:
  virtual ~Control() = default;

  // The rate is always above 0.
  virtual std::uint64_t rate(sim::Time now) = 0;
  // The bytes that may be in flight; 0 if it sets no limit of its own.
  virtual std::uint64_t window() const { return 0; }

  virtual void on_feedback(sim::Time /*now*/, const Feedback& /*feedback*/) {}
  virtual void on_sent(sim::Time /*now*/, std::uint32_t /*bytes*/) {}
  virtual void on_cnp(sim::Time /*now*/) {}
  virtual void on_round_trip(sim::Time /*now*/, sim::Time /*round_trip*/) {}
  // A packet has come with an ECN mark. Returns the CNP to answer it with, unless an earlier answer is still
  // waiting for its time.
  virtual std::optional<Cnp> on_mark(sim::Time /*now*/) { return std::nullopt; }
};

// A parameter becomes a key of the scenario, under the algorithm's name.
struct Parameter {
  enum class Unit : std::uint8_t { kNumber, kFlag, kTime, kRate };

  std::string_view name;
  Unit unit;
  std::string_view usual;  // the default, as a scenario would write it
  std::string_view meaning;
  std::uint64_t least = 0;
  std::uint64_t most = UINT32_MAX;  // applies only to numbers
};

enum class Signal : std::uint8_t {
  kCnp,        // the receiver answers marks with CNPs
  kRoundTrip,  // one packet at a time asks for an ACK, and is timed
  kEcho,       // every packet is acknowledged, and its ACK says whether it was marked
  kTelemetry,  // every packet is acknowledged, and its ACK brings back what the switches wrote into it
  kSack,       // selective ACKs tell of marks, round trips and trims
};

// How switches mark packets, unless a scenario says otherwise.
struct Marks {
  enum class Unit : std::uint8_t { kNone, kBytes, kBytesAt100Gbps, kBdps };

  double min = 0;
  double max = 0;
  double probability = 0;
  Unit unit = Unit::kNone;
};

// A variant of an algorithm, and what it needs of the network.
struct Dialect {
  struct Default {
    std::string_view parameter;
    std::string_view value;
  };

  std::string_view name = {};
  Signal signal{};
  bool has_window = false;  // of one bandwidth-delay product, unless a scenario says otherwise
  Marks marks = {};
  std::span<const Default> defaults = {};  // in place of the parameters' own
};

struct Settings;

struct Algorithm {
  std::string_view name;
  std::string_view meaning;
  std::span<const Parameter> parameters;
  std::span<const Dialect> dialects;  // the first is the default
  std::unique_ptr<Control> (*make)(const Settings& settings, const Path& path);
};

template <class SomeControl>
std::unique_ptr<Control> make(const Settings& settings, const Path& path) {
  return std::make_unique<SomeControl>(settings, path);
}

struct Settings {
  const Algorithm* algorithm = nullptr;  // null for none
  const Dialect* dialect = nullptr;
  std::vector<std::uint64_t> values;  // by parameter

  std::uint64_t get(std::string_view parameter) const;
  sim::Time time(std::string_view parameter) const { return static_cast<sim::Time>(get(parameter)); }
};

std::span<const Algorithm* const> algorithms();

}  // namespace rdmasim::congestion
