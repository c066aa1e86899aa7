#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>

#include "models/verbs/rdma_cm.h"

namespace rdmasim::verbs {

// The rdma_cm ports that a host's IDs are bound to, in each port space.
class PortTable {
 public:
  // Returns the bound range. If the caller asked for any port, the range has the one that was chosen.
  Result<BindParam> bind(QpType space, BindParam range);
  void release(QpType space, const BindParam& range) { first_by_last_.erase({space, range.last_port}); }

  // Gives an ID that was never bound the first source port from `drawn` on that no other such ID has. Ports
  // are shared only once all are taken.
  std::uint16_t borrow(std::uint16_t drawn);
  void give_back(std::uint16_t port);

 private:
  bool is_free(QpType space, const BindParam& range) const;

  std::map<std::pair<QpType, std::uint16_t>, std::uint16_t> first_by_last_;
  std::unordered_map<std::uint16_t, std::uint32_t> borrowers_;
  std::uint32_t ephemeral_binds_ = 0;
};

}  // namespace rdmasim::verbs
