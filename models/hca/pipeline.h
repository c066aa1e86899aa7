#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <unordered_map>
#include <utility>

#include "models/fabric/host_port.h"
#include "models/hca/timing.h"
#include "models/transport/work_request.h"

namespace rdmasim::hca {

// Works out when a card is done with requests and packets. A packet is stored and forwarded three times, over
// the sender's PCIe link, the wire and the receiver's, while the next ones follow it. Both ports share it.
class Pipeline final : public fabric::Pace {
 public:
  using MtuOfQp = std::function<std::uint32_t(std::uint32_t qpn)>;

  Pipeline(const sim::EventQueue& queue, const Timing& timing, MtuOfQp mtu_of)
      : queue_(queue), timing_(timing), mtu_of_(std::move(mtu_of)) {}

  const Timing& timing() const { return timing_; }
  // From the doorbell until the request's first packet could leave.
  sim::Time time_to_fetch(const transport::SendRequest& request, std::uint32_t mtu) const;
  // What two such cards add to the round trip of a full packet and its ACK.
  sim::Time time_to_answer(std::uint32_t mtu) const {
    return over_pcie(mtu) + 2 * timing_.receive + timing_.completion;
  }
  // Charges any context cache miss to this QP's packet, which the port is about to take.
  void use_context(std::uint32_t qpn) { stall_ += time_for_context(qpn); }

 private:
  sim::Time idle_after(const wire::Packet& packet, sim::Time wire_time) override;
  sim::Time done_with(const wire::Packet& packet) override;

  sim::Time over_pcie(std::uint32_t bytes) const { return time_at_rate(bytes, timing_.pcie_rate); }
  sim::Time message_cost(const wire::OpcodeInfo& last) const;
  sim::Time latency_of(const wire::Packet& packet) const;
  sim::Time time_for_context(std::uint32_t qpn);

  const sim::EventQueue& queue_;
  const Timing& timing_;
  MtuOfQp mtu_of_;
  sim::Time reading_until_ = 0;
  sim::Time writing_until_ = 0;
  sim::Time stall_ = 0;
  std::list<std::uint32_t> cached_;  // the QP that was used last comes first
  std::unordered_map<std::uint32_t, std::list<std::uint32_t>::iterator> places_;
};

}  // namespace rdmasim::hca
