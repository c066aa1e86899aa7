#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "models/fabric/directory.h"
#include "models/wire/sa_messages.h"

namespace rdmasim::sa {

// The subnet administrator. It knows every path, and keeps the service records that hosts write. It does no
// I/O: its host gives it each request, and sends the answer back.
class Administrator {
 public:
  Administrator(const fabric::Directory& directory, const fabric::Topology& topology)
      : directory_(directory), topology_(topology) {}

  // Returns nothing for a MAD that is not a Get of a path, or a Get or Set of a service.
  std::optional<wire::Mad> answer(const wire::Mad& request);

 private:
  using ServiceKey = std::tuple<std::uint64_t, wire::Gid, std::uint16_t>;  // ID, GID and P_Key

  wire::Mad find_path(const wire::Mad& request) const;
  wire::Mad set_service(const wire::Mad& request);
  wire::Mad find_service(const wire::Mad& request) const;
  // Returns null unless a cabled port has that GID, or that LID if no GID is given.
  const fabric::PortAddress* port_with(const std::optional<wire::Gid>& gid, std::uint16_t lid) const;
  std::uint64_t rate_of(const fabric::PortAddress& port) const;

  const fabric::Directory& directory_;
  const fabric::Topology& topology_;
  std::map<ServiceKey, wire::ServiceRecord> services_;
  std::set<std::pair<wire::ServiceRecord::Text, ServiceKey>> by_name_;
};

}  // namespace rdmasim::sa
