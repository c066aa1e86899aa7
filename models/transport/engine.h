#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "models/congestion/feedback.h"
#include "models/transport/behaviour.h"
#include "models/transport/work_request.h"
#include "models/wire/packet.h"
#include "sim/time.h"

// The two halves of a queue pair. They do no I/O and have no clock: a caller feeds them packets and the time,
// and pulls packets and a deadline. They fill in the transport headers from the opcode on. The caller fills
// in the route, P_Key, destination QP and MigReq.
namespace rdmasim::transport {

enum class Access : std::uint8_t { kRemoteRead, kRemoteWrite };

// With selective repeat or ACKs, a responder holds this many packets beyond a gap, so the requester sends no
// further.
inline constexpr std::uint32_t kSelectiveWindow = 4096;

struct SackSettings {
  std::uint32_t ack_every = 0;  // bytes
  // A packet is lost if it is still missing this long after a later one was known to have arrived.
  std::uint32_t span = kSelectiveWindow;  // in packets, from the oldest that is not acknowledged
  sim::Time reorder_window = 0;
  bool allows_for_round_trips = false;  // that wait grows by twice the longest round trip so far
  // It is also lost this long after an ACK was asked for. The time doubles with each try.
  sim::Time resend_after = sim::kNever;
  sim::Time base_rtt = 0;
};

// The engines read these as they go, so a change takes effect at once.
struct Parameters {
  wire::Service service = wire::Service::kRc;
  std::uint32_t mtu = wire::kLargestPathMtu;
  std::uint32_t ack_interval = 256;  // packets between AckReq bits within a message; a power of two
  std::uint8_t ack_timeout = 14;     // exponent; 0 for never
  bool repeats_selectively = false;
  bool probes_after_timeout = false;  // with selective repeat
  bool reports_feedback = false;
  std::uint8_t retry_count = 7;
  std::uint8_t rnr_retry = 7;  // 7 is for ever
  std::uint8_t min_rnr_timer = 12;
  std::uint32_t initiator_depth = 16;
  std::uint32_t responder_resources = 16;
  bool remote_read = false;
  bool remote_write = false;
  bool remote_atomic = false;
  std::uint32_t qkey = 0;
  Behaviour behaviour;
  sim::Time shortest_ack_timeout = 0;
  std::uint64_t window = 0;  // a packet may leave while fewer bytes are in flight; 0 for no limit
  const SackSettings* sack = nullptr;
};

// What the engines need of the device around them. None of these may call back into an engine.
class Owner {
 public:
  virtual ~Owner() = default;

  // These access local memory, and return false on a protection error.
  virtual bool gather(const SgList& list, std::uint32_t offset, std::uint32_t length, base::Payload& out) = 0;
  virtual bool scatter(const SgList& list, std::uint32_t offset, const base::Payload& data) = 0;

  // These access memory on the peer's behalf, and return false if the key does not allow it.
  virtual bool permits(Access access, std::uint32_t rkey, std::uint64_t address, std::uint32_t length) = 0;
  virtual bool read(std::uint32_t rkey, std::uint64_t address, std::uint32_t length, base::Payload& out) = 0;
  virtual bool write(std::uint32_t rkey, std::uint64_t address, const base::Payload& data) = 0;
  // Returns the word's original value.
  virtual std::optional<std::uint64_t> atomic(wire::Operation operation, const wire::AtomicEth& request) = 0;
  virtual bool invalidate(std::uint32_t rkey) = 0;

  // Binds a window, registers a region or invalidates a key. False if that is not allowed.
  virtual bool change_key(const SendRequest& request) = 0;

  virtual std::optional<ReceiveRequest> take_receive() = 0;
  virtual void complete_send(const SendRequest& request, Syndrome syndrome) = 0;
  virtual void complete_receive(const ReceiveRequest& request, const wire::Packet& last,
                                std::uint32_t length) = 0;
  virtual void fail_receive(const ReceiveRequest& request, Syndrome syndrome) = 0;

  // This is called when the retries have run out. Returns true if there is another path to try.
  virtual bool migrate() = 0;
  virtual void count_retransmission() = 0;
  virtual void count_reordered() {}
  // This is called only with Parameters::reports_feedback.
  virtual void take_feedback(const congestion::Feedback& /*feedback*/) {}
};

class Requester {
 public:
  virtual ~Requester() = default;

  virtual void start(std::uint32_t psn) = 0;
  virtual void post(SendRequest&& request) = 0;

  virtual bool has_packet() const = 0;
  // Returns false if no packet was made. A bad request then fails, or waits for those before it.
  virtual bool next_packet(sim::Time now, wire::Packet& packet) = 0;
  // Where the next packet goes, if the request and not the QP decides that.
  virtual const wire::Route* next_route() const { return nullptr; }

  // The caller has given the packet that was just made a UDP source port of its own.
  virtual void note_entropy(const wire::Packet& /*packet*/) {}

  virtual void receive(sim::Time /*now*/, const wire::Packet& /*response*/) {}
  virtual sim::Time deadline() const { return sim::kNever; }
  virtual void expire(sim::Time /*now*/) {}

  // While draining, requests that have begun are finished, and no new one begins.
  void set_draining(bool draining) { draining_ = draining; }
  virtual bool is_drained() const = 0;

  // After a request has failed nothing more is sent, and the rest waits to be flushed.
  bool has_failed() const { return failed_; }
  void recover() { failed_ = false; }
  virtual void flush() = 0;

  virtual std::uint32_t next_psn() const = 0;

 protected:
  bool is_draining() const { return draining_; }
  void set_failed() { failed_ = true; }

 private:
  bool draining_ = false;
  bool failed_ = false;
};

// Why a responder has stopped. A failed receive reports itself in its completion; the others need an event.
enum class ResponderFault : std::uint8_t { kNone, kInvalidRequest, kAccessViolation, kReceiveFailed };

class Responder {
 public:
  virtual ~Responder() = default;

  virtual void start(std::uint32_t /*psn*/) {}

  // Returns why the packet was discarded without an answer. Routine discards return nothing.
  virtual std::string_view receive(const wire::Packet& request) = 0;

  virtual bool has_packet() const { return false; }
  // Whether the next packet is read data, which takes turns with requests; acknowledgements go first.
  virtual bool has_data() const { return false; }
  virtual bool next_packet(wire::Packet& /*packet*/) { return false; }

  ResponderFault fault() const { return fault_; }

  // Flushes the receive in use. Call it when the QP enters the error state.
  virtual void stop() {}

  virtual std::uint32_t expected_psn() const { return 0; }
  virtual std::uint32_t msn() const { return 0; }

 protected:
  void set_fault(ResponderFault fault) { fault_ = fault; }

 private:
  ResponderFault fault_ = ResponderFault::kNone;
};

}  // namespace rdmasim::transport
