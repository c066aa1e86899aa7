#pragma once

#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "models/driver/mlx4_provider.h"
#include "models/hca/device.h"
#include "models/verbs/verbs.h"
#include "scenarios/language/loader.h"

namespace rdmasim::test {

// Two InfiniBand hosts' worth of cable, with nothing plugged in yet.
struct Network {
  sim::EventQueue queue;
  scenarios::Scenario scenario = scenarios::parse_scenario("network: {transport: ib}", "rig");
  sim::Zones zones{queue};
  fabric::Fabric fabric{zones, scenario.network, scenario.faults, 1};
};

// A host whose verbs a test calls directly. It notes the commands and CQEs that cross to its device.
struct VerbsHost : hca::Monitor, driver::Monitor {
  VerbsHost(Network& its_network, fabric::NodeId node, const driver::Stack& stack)
      : network(its_network),
        device(network.queue, memory, network.fabric, node, config),
        adapter(device,
                {.stack = stack,
                 .directory = network.fabric.directory(),
                 .infiniband = true,
                 .pkey_table_size = 128},
                *this, false, {node, "test", "keys"}),
        peer_lid(network.fabric.directory().address(1 - node, 1).lid) {
    device.set_monitor(*this);
    finish(adapter.bring_up());
  }

  void command_done(const hca::Command& command, bool /*traced*/) override {
    commands.push_back(command.opcode);
  }
  void cqe_written(const hca::Entry& entry) override { cqes.push_back(entry); }

  template <class T>
  T finish(sim::Task<T> task) {
    network.queue.run();
    sim::invariant(task.done(), "a verb never returned");
    return task.result();
  }

  std::uint32_t make(sim::Task<verbs::Result<std::uint32_t>> task) {
    const verbs::Result<std::uint32_t> result = finish(std::move(task));
    EXPECT_EQ(result.why, "");
    return result.value();
  }

  // With a protection domain and a CQ of its own.
  void create_qp(verbs::QpType type, std::uint32_t cq_depth = 15) {
    pd = verbs.alloc_pd().value();
    cq = make(verbs.create_cq(cq_depth));
    qpn = verbs.create_qp({.type = type, .pd = pd, .send_cq = cq, .recv_cq = cq}).value();
  }

  verbs::Outcome modify(verbs::QpState state, verbs::AttrMask mask, std::uint32_t peer_qpn = 0xabc) {
    const verbs::QpAttr attributes{.qp_state = state, .dest_qp_num = peer_qpn, .ah_attr = {.dlid = peer_lid}};
    return finish(verbs.modify_qp(qpn, attributes, mask | verbs::attr::kState));
  }

  Network& network;
  hca::Config config;
  base::HostMemory memory;
  std::vector<hca::Opcode> commands;
  std::vector<hca::Entry> cqes;
  hca::Device device;
  driver::Adapter adapter;
  driver::Mlx4Provider provider{adapter, true};
  verbs::Verbs verbs{provider, network.queue};
  std::uint16_t peer_lid;
  std::uint32_t pd = 0;
  std::uint32_t cq = 0;
  std::uint32_t qpn = 0;
};

}  // namespace rdmasim::test
