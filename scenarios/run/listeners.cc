#include "scenarios/run/listeners.h"

#include <fmt/core.h>

#include <algorithm>

namespace rdmasim::scenarios {

using verbs::Result;
using Listener = Listeners::Listener;

wire::Gid ip_of(World& world, const Address& address) {
  return address.host ? world.backend.address(*address.host, address.port).ip : address.ip;
}

verbs::ListenParam listen_param(verbs::QpType type, const Service& service) {
  verbs::ListenParam param{type, service.port, service.port};
  if (service.id) param.services = {*service.id, *service.id};
  return param;
}

std::string describe_service(const Service& service) {
  return service.id ? fmt::format("service {:#x}", *service.id) : fmt::format("port {}", service.port);
}

verbs::RejectParam reject_param(World& world, const Refusal& refusal, const base::Bytes& private_data) {
  verbs::RejectParam param{private_data, refusal.reason};
  if (refusal.redirect) param.redirect = ip_of(world, *refusal.redirect);
  return param;
}

Listeners::Port Listeners::port_of(const AnswerStep& step) {
  return first_of(listen_param(step.shape.type, step.service));
}

Listeners::Port Listeners::first_of(const verbs::ListenParam& ports) {
  return {ports.type, ports.services.has_value(), ports.services ? ports.services->first : ports.first_port};
}

Listeners::Port Listeners::last_of(const verbs::ListenParam& ports) {
  return {ports.type, ports.services.has_value(), ports.services ? ports.services->last : ports.last_port};
}

void Listeners::count_answers(const std::vector<Step>& steps) {
  steps_left_.clear();
  count_answers(steps, 1);
}

void Listeners::count_answers(const std::vector<Step>& steps, std::uint64_t times) {
  // This is more than any run reaches, and small enough to multiply and add without overflow.
  constexpr std::uint64_t kCountless = std::uint64_t{1} << 31;
  for (const Step& step : steps) {
    if (const auto* const loop = std::get_if<RepeatStep>(&step.action)) {
      count_answers(loop->steps, std::min(kCountless, times * std::min(kCountless, loop->times)));
    } else if (const auto* const fork = std::get_if<ParallelStep>(&step.action)) {
      for (const std::vector<Step>& branch : fork->branches) count_answers(branch, times);
    } else if (const auto* const answer = std::get_if<AnswerStep>(&step.action)) {
      steps_left_[port_of(*answer)] += times;
    }
  }
}

bool Listeners::has_steps_left(const Listener& listener) const {
  const verbs::ListenParam& ports = listener.ports;
  return std::any_of(steps_left_.lower_bound(first_of(ports)), steps_left_.upper_bound(last_of(ports)),
                     [](const auto& entry) { return entry.second > 0; });
}

Result<Listener*> Listeners::listen(const verbs::ListenParam& ports) {
  const Result<verbs::CmId> id = host_.app().cm.listen(ports);
  if (!id.ok()) return verbs::Outcome(id);
  Listener& listener = listeners_.try_emplace(id.value(), id.value(), ports, host_.world.queue).first->second;
  return by_last_port_[last_of(ports)] = &listener;
}

Result<Listener*> Listeners::listener_for(const AnswerStep& step) {
  const auto next = by_last_port_.lower_bound(port_of(step));
  if (next != by_last_port_.end() && first_of(next->second->ports) <= port_of(step)) return next->second;
  return listen(listen_param(step.shape.type, step.service));
}

verbs::CmEvent Listeners::take_request(Listener& listener, const AnswerStep& step) {
  verbs::CmEvent request = listener.requests.pop();
  host_.app().cm.claim(request.id);
  --steps_left_[port_of(step)];
  if (!has_steps_left(listener)) host_.background().add(refuse_unwanted(listener));
  return request;
}

void Listeners::on_request(const verbs::CmEvent& request) {
  Listener& listener = listeners_.at(request.listener);
  if (listener.service != nullptr) {
    host_.background().add(serve_datagram_request(listener, request.id));
    return;
  }
  listener.requests.push(request);
  listener.new_request.notify_one();
  if (listener.ports.type != verbs::QpType::kUd && !has_steps_left(listener))
    host_.background().add(refuse_unwanted(listener));
}

void Listeners::serve(Listener& listener, const SidrListenStep& step, std::uint32_t qpn) {
  listener.service = &step;
  listener.service_qpn = qpn;
  while (!listener.requests.empty()) on_request(listener.requests.pop());
}

sim::Task<> Listeners::refuse_unwanted(Listener& listener) {
  co_await sim::Sleep(host_.world.queue, 0);
  while (!listener.requests.empty()) host_.app().cm.reject(listener.requests.pop().id, {});
}

sim::Task<> Listeners::serve_datagram_request(const Listener& listener, verbs::CmId request) {
  const SidrListenStep& step = *listener.service;
  verbs::RdmaCm& cm = host_.app().cm;
  cm.claim(request);
  co_await sim::Sleep(host_.world.queue, step.after);
  if (step.refusal) {
    cm.reject(request, reject_param(host_.world, *step.refusal, step.private_data));
  } else {
    const verbs::ConnParam param{.private_data = step.private_data, .qp_num = listener.service_qpn};
    co_await cm.accept(request, param);
  }
  cm.destroy(request);
}

}  // namespace rdmasim::scenarios
