// The NVMe host and the NVMe target of a machine. Each is an application of its own.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "models/nvme/device.h"
#include "models/nvme/target.h"
#include "scenarios/run/event_log.h"
#include "scenarios/run/world.h"

namespace rdmasim::scenarios {

class NvmeTarget : sim::Pinned {
 public:
  NvmeTarget(World& world, fabric::NodeId host);
  ~NvmeTarget() { disk_.remove_controllers_of(host_); }

  void set_periodic_timers(bool running) { target_.set_keep_alive_timers(running); }

 private:
  fabric::NodeId host_;
  Disk& disk_;
  nvme::Target target_;
};

class NvmeHost : sim::Pinned {
 public:
  // What one `nvme_connect` has made.
  struct Attachment {
    Attachment(NvmeHost& host, const NvmeConnectStep& step);

    std::vector<fabric::NodeId> targets;  // by path
    nvme::Device device;
  };

  NvmeHost(World& world, fabric::NodeId host, EventLog& events);

  Attachment& add(const NvmeConnectStep& step) { return attachments_.emplace_back(*this, step); }
  // The attachment becomes the latest one.
  void note_connected(Attachment& attachment, const Name& name);
  // An empty name finds the latest attachment. Returns null if there is none.
  Attachment* find(const Name& name) { return by_name_[name.text]; }
  void set_periodic_timers(bool running);
  // When the latest attempt to reconnect any path began, or the next one will.
  sim::Time latest_attempt_time() const;

  nvme::Environment& environment() { return environment_; }
  nvme::Controller::Options path_to(fabric::NodeId target, unsigned adapter_port);

 private:
  std::vector<nvme::Controller::Options> paths_of(const NvmeConnectStep& step);

  World& world_;
  fabric::NodeId host_;
  nvme::Environment environment_;
  std::deque<Attachment> attachments_;
  std::map<std::string, Attachment*> by_name_;
};

}  // namespace rdmasim::scenarios
