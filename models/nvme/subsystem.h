#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "models/base/memory.h"
#include "models/nvme/config.h"
#include "models/wire/address.h"
#include "models/wire/nvme_capsules.h"
#include "sim/time.h"

namespace rdmasim::nvme {

// A target's place in a subsystem that may have several.
struct Membership {
  static constexpr std::uint16_t kLastCntlid = 0xffef;

  struct Port {
    wire::Gid address{};
    std::uint16_t service = 0;
  };

  std::vector<Port> ports;  // of all the targets
  std::size_t own_port = 0;
  // The targets divide the controller IDs, which are unique in a subsystem.
  std::uint16_t first_cntlid = 1;
  std::uint16_t last_cntlid = kLastCntlid;
};

// A target's controllers, for I/O and for discovery, and its one namespace. It does no I/O: it takes requests
// and commands, and gives answers.
class Subsystem {
 public:
  // A submission queue, as far as commands are concerned.
  struct Queue {
    wire::NvmeRequest request;
    std::uint16_t cntlid = 0;  // this and the fields below are 0 until Connect succeeds
    std::uint16_t qid = 0;
    std::uint32_t entries = 0;
    std::uint16_t head = 0;
  };

  struct Answer {
    wire::NvmeStatus status = wire::NvmeStatus::kSuccess;
    std::uint64_t result = 0;
    base::Payload data;
    bool is_withheld = false;  // the command stays outstanding
  };

  // `config` and `storage` must outlive the subsystem.
  Subsystem(const TargetConfig& config, base::Memory& storage, Membership membership = {})
      : config_(config),
        storage_(storage),
        membership_(std::move(membership)),
        last_cntlid_(membership_.last_cntlid) {}

  // Returns why the queue must be refused, if it must. The depths are those that the host's REQ allows the
  // target.
  std::optional<wire::NvmeRefusal> judge(base::ByteView private_data, std::uint8_t initiator_depth,
                                         std::uint8_t responder_resources) const;

  // `data` is what the host has sent with the command.
  Answer execute(Queue& queue, const wire::NvmeCommand& command, const base::Payload& data);
  // Removing an admin queue removes its controller too.
  void remove(const Queue& queue);

  // Returns 0 if the controller has no timeout, or is gone.
  sim::Time keep_alive_timeout(std::uint16_t cntlid) const;
  // A command has come on one of the controller's queues.
  void note_activity(std::uint16_t cntlid);
  // Whether any command has come since the last call.
  bool take_activity(std::uint16_t cntlid);

 private:
  static constexpr std::uint32_t kVersion = 0x00010300;

  struct Controller {
    sim::Time keep_alive_timeout = 0;
    bool is_for_discovery = false;
    bool was_active = false;
    std::uint32_t enabled_events = 0;
    unsigned event_requests = 0;
    std::uint32_t configuration = 0;
    std::uint32_t status = 0;
    std::set<std::uint16_t> io_queues;
  };

  std::uint16_t largest_queue() const;
  std::uint8_t mdts() const;
  std::uint16_t free_cntlid();
  Answer connect(Queue& queue, const wire::NvmeCommand& command, const base::Payload& data);
  Answer get_property(const Controller& controller, const wire::PropertyArguments& property) const;
  static Answer set_property(Controller& controller, const wire::PropertyArguments& property);
  Answer transfer(const wire::NvmeCommand& command, const base::Payload& data);

  // These are in admin_commands.cc.
  Answer administer(Controller& controller, std::uint16_t cntlid, const wire::NvmeCommand& command) const;
  static Answer use_feature(Controller& controller, const wire::NvmeCommand& command);
  Answer identify(const wire::NvmeCommand& command) const;
  Answer identify_controller(const Controller& controller, std::uint16_t cntlid) const;
  Answer get_log(const Controller& controller, const wire::NvmeCommand& command) const;
  base::Bytes discovery_log() const;

  const TargetConfig& config_;
  base::Memory& storage_;
  Membership membership_;
  std::map<std::uint16_t, Controller> controllers_;
  std::uint16_t last_cntlid_;
};

}  // namespace rdmasim::nvme
