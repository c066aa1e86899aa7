#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include "models/fabric/fabric.h"
#include "models/hca/command_register.h"
#include "models/hca/firmware.h"
#include "models/hca/resources.h"

namespace rdmasim::hca {

// The HCA: a two-port ConnectX ("Hermon") adapter, as its driver sees it. Commands, contexts, CQEs and EQEs
// cross the interface as bytes. Work requests cross it as structs, together with their doorbell. A driver
// uses it in this order:
// 1. attach(), to receive interrupts.
// 2. write() and read() on the command register, to start the device, create its queues and move its QPs.
// 3. The doorbells, to post requests and arm queues. The fabric then pulls packets from the ports, and the
//    device writes CQEs and EQEs into host memory.
// 4. write() to the reset register, which discards every object.
class Device final : private CommandRegister::Client {
 public:
  Device(sim::EventQueue& queue, base::HostMemory& memory, fabric::Fabric& fabric, fabric::NodeId host,
         const Config& config);

  void attach(Interrupts& driver) { board_.driver = &driver; }
  void set_monitor(Monitor& monitor) { board_.monitor = &monitor; }

  // BAR 0: the command register and the reset register.
  void write(std::uint32_t offset, std::uint32_t value);
  std::uint32_t read(std::uint32_t offset) const;

  // No card has this. It carries a command out at once, past the register and its faults.
  Status execute_instantly(const Command& command) { return firmware_.execute(command); }

  // These are the doorbells. A doorbell for an object that the device does not hold is ignored.
  void post_send(std::uint32_t qpn, transport::SendRequest&& request);
  void post_receive(std::uint32_t qpn, transport::ReceiveRequest request);
  void post_shared_receive(std::uint32_t srqn, transport::ReceiveRequest request);
  void arm_cq(std::uint32_t cqn, Arm arm);
  void arm_eq(std::uint32_t eqn, std::uint32_t consumer);
  // Whether the QP's first packet raises COMM_EST even in RTS. In RTR it always does.
  void report_first_packet(std::uint32_t qpn, bool wanted);

  // Makes the device fail with a catastrophic error.
  void crash() { firmware_.crash(); }

  base::Strikes strikes_of_command_fault(std::size_t index) const {
    return command_register_.strikes_of(index);
  }

  NetworkPort& port(unsigned number) { return board_.port(number); }
  const Board& board() const { return board_; }

  // Looks at a QP without a command, for diagnosis.
  std::optional<QpContext> peek_qp(std::uint32_t qpn) const;
  // How many packets the QP has sent again; 0 if there is no such QP.
  std::uint32_t retransmits_of(std::uint32_t qpn) const;
  // Reads the busy QP with the lowest number among those whose peer is on that host.
  std::optional<congestion::Reading> read_qp_towards(fabric::NodeId peer,
                                                     const fabric::Directory& directory) const;
  std::size_t qp_count() const {
    return firmware_.resources() != nullptr ? firmware_.resources()->qp_count() : 0;
  }

 private:
  Status execute(const Command& command) override { return firmware_.execute(command); }
  void report_by_event(std::uint16_t token, Status status) override;
  void register_freed() override { board_.driver->register_freed(); }

  QueuePair* find_qp(std::uint32_t qpn) const;

  std::unique_ptr<Pipeline> pipeline_;
  Board board_;
  std::array<NetworkPort, fabric::kPortsPerHost> ports_;
  Firmware firmware_;
  CommandRegister command_register_;
};

}  // namespace rdmasim::hca
