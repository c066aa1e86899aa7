#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "models/cm/agent.h"
#include "models/sa/administrator.h"
#include "models/sa/client.h"

namespace rdmasim::driver {

class CmService;

// A host's part in subnet administration. It connects the host's client to QP1, and on one host of the
// network the administrator too.
class CmSubnet : sim::Pinned {
 public:
  CmSubnet(CmService& service, const fabric::Config& network);

  sa::Client& client() { return client_; }
  // Returns nothing if the MAD is neither's. Otherwise it returns why the MAD was dropped, or an empty text.
  std::optional<std::string_view> receive(const cm::Peer& sender, const wire::Mad& mad);
  void port_changed(std::uint8_t port, bool is_up);
  // An administrator that has restarted asks each port to register again.
  void administrator_restarted();

 private:
  void send(std::uint8_t port, const wire::Mad& mad);

  CmService& service_;
  fabric::NodeId administrators_host_;
  std::optional<sa::Administrator> administrator_;
  sa::Client client_;
};

}  // namespace rdmasim::driver
