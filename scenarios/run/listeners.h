#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "scenarios/run/host_state.h"
#include "sim/fifo.h"
#include "sim/signal.h"

namespace rdmasim::scenarios {

// A host's listening ports, and the requests that wait there for a step.
class Listeners {
 public:
  struct Listener {
    Listener(verbs::CmId its_id, const verbs::ListenParam& its_ports, sim::EventQueue& queue)
        : id(its_id), ports(its_ports), new_request(queue) {}

    verbs::CmId id;
    verbs::ListenParam ports;
    sim::Fifo<verbs::CmEvent> requests;
    sim::Signal new_request;
    // This is set for a datagram service.
    const SidrListenStep* service = nullptr;
    std::uint32_t service_qpn = 0;
  };

  explicit Listeners(HostState& host) : host_(host) {}

  // Before the first step: learns how many accepts and rejects each port will see.
  void count_answers(const std::vector<Step>& steps);
  verbs::Result<Listener*> listen(const verbs::ListenParam& ports);
  // The listener that covers the step's port; a new one if there is none.
  verbs::Result<Listener*> listener_for(const AnswerStep& step);
  verbs::CmEvent take_request(Listener& listener, const AnswerStep& step);
  void on_request(const verbs::CmEvent& request);
  // From now on the listener answers by itself, with that QP.
  void serve(Listener& listener, const SidrListenStep& step, std::uint32_t qpn);
  void close_all() {
    by_last_port_.clear();
    listeners_.clear();
  }

 private:
  // The type, whether the number is a raw service ID, and that or the port.
  using Port = std::tuple<verbs::QpType, bool, std::uint64_t>;

  static Port port_of(const AnswerStep& step);
  static Port first_of(const verbs::ListenParam& ports);
  static Port last_of(const verbs::ListenParam& ports);

  void count_answers(const std::vector<Step>& steps, std::uint64_t times);
  bool has_steps_left(const Listener& listener) const;
  sim::Task<> refuse_unwanted(Listener& listener);
  sim::Task<> serve_datagram_request(const Listener& listener, verbs::CmId request);

  HostState& host_;
  std::map<Port, std::uint64_t> steps_left_;  // the steps that have not had their request yet
  std::map<verbs::CmId, Listener> listeners_;
  std::map<Port, Listener*> by_last_port_;
};

verbs::ListenParam listen_param(verbs::QpType type, const Service& service);
// "port 7471" or "service 0x1000000000000404".
std::string describe_service(const Service& service);
verbs::RejectParam reject_param(World& world, const Refusal& refusal, const base::Bytes& private_data);
wire::Gid ip_of(World& world, const Address& address);

}  // namespace rdmasim::scenarios
