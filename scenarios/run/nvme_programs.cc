#include "scenarios/run/nvme_programs.h"

#include <fmt/core.h>

#include "scenarios/run/qp_setup.h"
#include "traces/timeline.h"

namespace rdmasim::scenarios {
namespace {

nvme::Environment new_environment(World& world, fabric::NodeId host, Owner owner) {
  const Application app = world.backend.new_application(host, owner);
  return {
      world.queue, world.backend.memory(host), app.verbs, app.cm,
      [&world, host](const std::string& text) { world.backend.note(host, traces::Inside::kIncident, text); }};
}

nvme::Membership membership_of(World& world, fabric::NodeId host) {
  const std::vector<fabric::NodeId>& members = world.scenario.hosts[host].nvme_target->members;
  const std::size_t share = nvme::Membership::kLastCntlid / members.size();
  nvme::Membership membership;
  for (std::size_t index = 0; index < members.size(); ++index) {
    const fabric::NodeId member = members[index];
    if (member == host) {
      membership.own_port = membership.ports.size();
      membership.first_cntlid = static_cast<std::uint16_t>(index * share + 1);
      membership.last_cntlid = static_cast<std::uint16_t>((index + 1) * share);
    }
    for (unsigned port = 1; port <= world.scenario.network.topology.port_count(member); ++port) {
      membership.ports.push_back(
          {world.backend.address(member, port).ip, world.scenario.hosts[member].nvme_target->port});
    }
  }
  return membership;
}

nvme::Device::Observer counting_in(Metrics& metrics) {
  return {.on_reconnect = [&metrics] { ++metrics.nvme_reconnects; },
          .on_failover = [&metrics] { ++metrics.nvme_failovers; },
          .on_progress =
              [&metrics](sim::Time stall) {
                ++metrics.nvme_commands;
                metrics.nvme_stall_max_ns =
                    std::max(metrics.nvme_stall_max_ns, static_cast<std::uint64_t>(stall / sim::kNanosecond));
              }};
}

}  // namespace

NvmeTarget::NvmeTarget(World& world, fabric::NodeId host)
    : host_(host),
      disk_(*world.disk_of(host)),
      target_(new_environment(world, host, Owner::kBackground), *world.scenario.hosts[host].nvme_target,
              {disk_.storage(), world.nvme_commands_served[host], membership_of(world, host),
               [this](std::uint16_t cntlid, bool exists) {
                 if (exists) return disk_.add_controller({host_, cntlid});
                 disk_.remove_controller({host_, cntlid});
               }}) {}

NvmeHost::NvmeHost(World& world, fabric::NodeId host, EventLog& events)
    : world_(world), host_(host), environment_(new_environment(world, host, Owner::kNvmeHost)) {
  environment_.cm.on_event([this, &events](const verbs::CmEvent& event) {
    events.add_foreign(event);
    environment_.deliver(event);
  });
}

NvmeHost::Attachment::Attachment(NvmeHost& host, const NvmeConnectStep& step)
    : device(host.environment_, step.config, host.paths_of(step),
             counting_in(host.world_.journal.result().metrics)) {
  for (const fabric::NodeId target : step.to)
    targets.insert(targets.end(), step.adapter_ports.size(), target);
}

std::vector<nvme::Controller::Options> NvmeHost::paths_of(const NvmeConnectStep& step) {
  std::vector<nvme::Controller::Options> paths;
  for (const fabric::NodeId target : step.to) {
    for (const std::uint64_t port : step.adapter_ports) {
      std::string& name = paths.emplace_back(path_to(target, static_cast<unsigned>(port))).target_name;
      if (step.adapter_ports.size() > 1) name = fmt::format("port {} of {}", port, name);
    }
  }
  return paths;
}

nvme::Controller::Options NvmeHost::path_to(fabric::NodeId target, unsigned adapter_port) {
  traces::RunJudge& judge = world_.journal.judge();
  return {.target = world_.backend.address(target, adapter_port).ip,
          .target_name = world_.scenario.name_of(target),
          .host_number = host_ + 1,
          .behaviour = world_.scenario.hosts[host_].nvme_host,
          .connection = {.path_mtu = path_mtu_between(world_, host_, target), .path = world_.scenario.path},
          .on_new_queue =
              [this, &judge](std::uint32_t entries) {
                judge.nvme().queue_requested(host_, entries, world_.queue.now());
              },
          .on_new_qp =
              [this, &judge](std::uint32_t qpn) {
                judge.add_nvme_qp({host_, qpn});
              }};
}

void NvmeHost::note_connected(Attachment& attachment, const Name& name) {
  by_name_[""] = by_name_[name.text] = &attachment;
}

void NvmeHost::set_periodic_timers(bool running) {
  for (Attachment& attachment : attachments_) attachment.device.set_timers(running);
}

sim::Time NvmeHost::latest_attempt_time() const {
  sim::Time latest = 0;
  for (const Attachment& attachment : attachments_)
    latest = std::max(latest, attachment.device.latest_attempt_time());
  return latest;
}

}  // namespace rdmasim::scenarios
