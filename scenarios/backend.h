#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "models/base/host_memory.h"
#include "models/fabric/directory.h"
#include "models/iwarp/byte_stream.h"
#include "models/verbs/rdma_cm.h"
#include "models/verbs/verbs.h"
#include "models/wire/cm_messages.h"
#include "models/wire/codec.h"
#include "sim/event_queue.h"
#include "sim/task.h"
#include "sim/zones.h"

namespace rdmasim::driver {
class RawFirmware;
}  // namespace rdmasim::driver

namespace rdmasim::traces {
enum class Inside : std::uint8_t;
}  // namespace rdmasim::traces

namespace rdmasim::scenarios {

class Journal;
class Pairing;
class Programs;
class Verifier;

// The interfaces that one program on a host uses. They last until the run ends, but stop working if the host
// crashes.
struct Application {
  verbs::Verbs& verbs;
  verbs::RdmaCm& cm;
  Pairing& pairing;
  driver::RawFirmware* firmware = nullptr;  // only the simulated mlx4 card has it
  verbs::KernelCm* kernel_cm = nullptr;     // the same as `cm`, on a simulated host
};

// Whose application it is. The result lists firmware commands for all but kBackground, and flushes for
// kSteps.
enum class Owner : std::uint8_t { kSteps, kNvmeHost, kProgram, kBackground };

// Gives a script direct access to its host's ports.
class RawPorts {
 public:
  using Receiver = std::function<void(const wire::Packet&, fabric::NodeId from, std::uint64_t frame)>;

  virtual ~RawPorts() = default;
  virtual void on_packet(Receiver receiver) = 0;
  virtual wire::Route route_for(const verbs::AhAttr& address, std::uint8_t port) = 0;
  virtual wire::CmPath path_for(const verbs::AhAttr& address, std::uint8_t port) = 0;
  virtual void send(std::uint8_t port, wire::Packet packet, const wire::Forgery& forgery) = 0;
};

// On iWARP a scripted host runs TCP, and its script reads and writes the byte streams.
class RawStreams {
 public:
  using User = std::shared_ptr<iwarp::StreamUser>;

  struct Arrival {
    const wire::Packet& segment;
    std::uint64_t frame = 0;
  };

  virtual ~RawStreams() = default;
  // The host accepts connections on every port.
  virtual void on_connection(std::function<User(fabric::NodeId from)> acceptor) = 0;
  virtual void connect(User user, const fabric::PortAddress& peer, std::uint16_t port,
                       std::uint8_t priority) = 0;
  // Describes the segment that is being delivered to a user now.
  virtual Arrival arriving() const = 0;
};

// Where a scenario runs. Steps and traffic know nothing of hosts beyond this.
class Backend {
 public:
  virtual ~Backend() = default;

  // Only a run that has nothing but flows and storms may have several zones. Each has its own journal and
  // verifier.
  virtual sim::Zones& zones() = 0;
  sim::EventQueue& queue() { return zones().control(); }
  virtual Journal& journal(sim::ZoneId zone) = 0;
  virtual Verifier& verifier(sim::ZoneId zone) = 0;
  // False for a host that another process or a real stack plays.
  virtual bool is_local(fabric::NodeId /*host*/) const { return true; }
  // Whether hosts give their QPs the same numbers in the same order, so that a peer's QPN can be predicted.
  virtual bool numbers_qps_alike() const { return true; }
  // Whether a message can arrive before the call that posted it has returned, as on a software device.
  virtual bool delivers_within_calls() const { return false; }

  // A simulated host can make and destroy objects in no time and unseen by faults. That lets a run keep only
  // the objects that are in use. See InstantCommands.
  virtual bool has_instant_commands() const { return false; }
  virtual void set_instant_commands(fabric::NodeId /*host*/, bool /*are_instant*/) {}
  // A QP was destroyed only to save memory. It still counts as left, so that the saving changes no result.
  virtual void note_qp_freed(fabric::NodeId /*host*/) {}
  // Ends when every host's device is up, or has failed to come up.
  virtual sim::Task<> start() = 0;

  virtual Application new_application(fabric::NodeId host, Owner owner) = 0;
  // Null if the scenario has no `exec` step.
  virtual Programs* programs() { return nullptr; }
  virtual RawPorts& raw_ports(fabric::NodeId scripted_host) = 0;
  virtual RawStreams& raw_streams(fabric::NodeId scripted_host) = 0;
  virtual base::HostMemory& memory(fabric::NodeId host) = 0;
  virtual const fabric::Directory& directory() = 0;
  virtual std::uint32_t port_mtu(fabric::NodeId host) = 0;

  // The links that a packet with these headers would cross from that port. There are none if it would not
  // arrive, or if the backend does not know the network.
  virtual std::vector<fabric::Hop> hops_for(const fabric::PortAddress& /*from*/,
                                            const wire::Packet& /*packet*/) {
    return {};
  }

  // Whether a QP in RTS has been set up so that a send may stay outstanding with no timer running.
  virtual bool may_wait_for_ever(fabric::NodeId /*host*/, std::uint32_t /*qpn*/) { return true; }

  // How many packets the QP has sent again; 0 if the backend cannot tell. Call it in the host's zone.
  virtual std::uint64_t retransmits_of(fabric::NodeId /*host*/, std::uint32_t /*qpn*/) { return 0; }

  // Adds a row about an application on the host to the run's timelines.
  virtual void note(fabric::NodeId /*host*/, traces::Inside /*what*/, const std::string& /*text*/) {}

  // The host loses all its state, and sends nothing to the network. It starts afresh, with no applications.
  virtual void power_off(fabric::NodeId host) = 0;
  virtual sim::Task<> power_on(fabric::NodeId host) = 0;

  const fabric::PortAddress& address(fabric::NodeId host, unsigned port) {
    return directory().address(host, port);
  }
};

// While this lives, the host's verbs return without waiting, if `is_wanted`.
class InstantCommands : sim::Pinned {
 public:
  InstantCommands(Backend& backend, fabric::NodeId host, bool is_wanted = true)
      : backend_(is_wanted ? &backend : nullptr), host_(host) {
    if (backend_ != nullptr) backend_->set_instant_commands(host_, true);
  }
  ~InstantCommands() {
    if (backend_ != nullptr) backend_->set_instant_commands(host_, false);
  }

 private:
  Backend* backend_;
  fabric::NodeId host_;
};

}  // namespace rdmasim::scenarios
