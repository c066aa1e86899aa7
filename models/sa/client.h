#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "models/verbs/cm_config.h"
#include "models/verbs/result.h"
#include "models/wire/sa_messages.h"
#include "sim/signal.h"
#include "sim/task_group.h"

namespace rdmasim::sa {

// The request by which rdma_cm asks for a path.
wire::Mad path_query(std::uint64_t service_id, const wire::Gid& source, const wire::Gid& destination,
                     std::uint16_t pkey);
wire::Mad service_registration(const wire::ServiceRecord& record);

// A host's side of subnet administration: its queries with their retries, its cache of paths, and the service
// records that it must write again. Its host passes on each response, and tells it of the ports' events.
class Client : sim::Pinned {
 public:
  // Sends a MAD to the administrator from one of the host's ports.
  using Sender = std::function<void(std::uint8_t port, const wire::Mad&)>;
  // A query ends early once this returns false.
  using IsWanted = std::function<bool()>;

  // `config` must outlive the client. `first_transaction` must differ from boot to boot.
  Client(sim::EventQueue& queue, const verbs::CmConfig& config, std::uint64_t first_transaction, Sender send);

  // Fails with ETIMEDOUT, or with EINVAL if the administrator refuses or its record is of no use.
  sim::Task<verbs::Result<wire::PathRecord>> find_path(std::uint8_t port, wire::Mad query, sim::Time timeout,
                                                       IsWanted is_wanted);
  // These two return the response, whatever its status.
  sim::Task<verbs::Result<wire::Mad>> register_service(std::uint8_t port, wire::ServiceRecord record,
                                                       sim::Time timeout);
  sim::Task<verbs::Result<wire::Mad>> ask(std::uint8_t port, wire::Mad request, sim::Time timeout,
                                          IsWanted is_wanted);

  // Returns why the response was dropped, or nothing.
  std::string_view receive(const wire::Mad& response);
  void forget_paths() { paths_.clear(); }
  // Writes the port's service records again, since the administrator may have lost them.
  void register_again(std::uint8_t port);
  void power_off() { background_.cancel(); }

 private:
  struct Query;

  struct Registration {
    wire::ServiceRecord record;
    sim::Time timeout = 0;
  };

  void expire_paths();
  sim::Task<> write_again(std::uint8_t port, std::uint64_t service_id);

  sim::EventQueue& queue_;
  const verbs::CmConfig& config_;
  std::uint64_t next_transaction_;
  Sender send_;
  std::map<std::uint64_t, Query*> queries_;                               // by transaction ID
  std::map<std::pair<std::uint8_t, wire::Gid>, wire::PathRecord> paths_;  // by own port and destination
  sim::Time paths_valid_from_;
  std::map<std::pair<std::uint8_t, std::uint64_t>, Registration> services_;  // by own port and service ID
  sim::TaskGroup background_;
};

}  // namespace rdmasim::sa
