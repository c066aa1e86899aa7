#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "models/hca/config.h"
#include "models/hca/memory_table.h"
#include "models/hca/monitor.h"
#include "models/hca/network_port.h"
#include "models/hca/pipeline.h"
#include "models/hca/queue_pair.h"
#include "models/hca/queues.h"

namespace rdmasim::hca {

// How the device gets its driver's attention. These calls must not post to the device.
class Interrupts {
 public:
  virtual ~Interrupts() = default;
  virtual void interrupt(std::uint32_t eqn) = 0;
  // Stands in for a driver that spins on the command register.
  virtual void register_freed() = 0;
  // QP1 is modelled without queues, so its datagrams go straight to the driver. Returns why the datagram was
  // dropped, or nothing.
  virtual std::string_view management_datagram(std::uint8_t port, const wire::Packet& packet) = 0;
};

struct Counters {
  std::uint64_t retransmits = 0;
  std::uint64_t reordered = 0;
  std::uint64_t qp_errors = 0;  // QPs that the device itself put into ERR or SQE
};

// The parts of the device that outlive a reset.
struct Board {
  sim::EventQueue& queue;
  base::HostMemory& memory;
  const Config& config;
  const fabric::Config& network;
  std::array<NetworkPort*, fabric::kPortsPerHost> ports{};
  Interrupts* driver = nullptr;
  Monitor* monitor = nullptr;
  Pipeline* pipeline = nullptr;  // null unless the configuration has a timing
  Counters counters;
  transport::RequestFaults request_faults{config.request_faults};

  NetworkPort& port(unsigned number) const { return *ports[number - 1]; }
  // The size of the P_Key table; entries past the configured ones are invalid.
  std::size_t pkey_table_size() const { return network.is_infiniband() ? 128 : config.pkeys.size(); }
};

// The objects of a running device, from INIT_HCA to CLOSE_HCA or a reset.
class Resources : sim::Pinned {
 public:
  Resources(Board& device_board, const TableSizes& table_sizes)
      : board(device_board), sizes(table_sizes), memory_table(board.memory) {}

  Board& board;
  TableSizes sizes;
  MemoryTable memory_table;
  std::map<std::uint32_t, EventQueue> eqs;
  std::unordered_map<std::uint32_t, CompletionQueue> cqs;
  std::map<std::uint32_t, SharedReceiveQueue> srqs;
  bool has_special_qps = false;

  // A QP exists here from RST2INIT to TORST.
  QueuePair* find_qp(std::uint32_t qpn) const { return qpn < qps_.size() ? qps_[qpn].get() : nullptr; }
  void set_qp(std::uint32_t qpn, std::unique_ptr<QueuePair> qp);
  std::size_t qp_count() const;
  // By number; some are null.
  const std::vector<std::unique_ptr<QueuePair>>& qps() const { return qps_; }

  // Sends an event to the EQ that its type is mapped to.
  void raise(const Eqe& event);

  // False if the CQ has overrun, now or before.
  bool complete(std::uint32_t cqn, Entry entry, bool solicited);

  std::optional<transport::ReceiveRequest> take_shared_receive(std::uint32_t srqn);

  std::uint32_t consumer_index(const CompletionQueue& cq) const;

 private:
  void write_event(std::uint32_t eqn, const Eqe& event);

  std::vector<std::unique_ptr<QueuePair>> qps_;
};

}  // namespace rdmasim::hca
