#include "models/verbs/post_checks.h"

#include <fmt/core.h>

namespace rdmasim::verbs {

Outcome at_most(std::string_view what, std::uint64_t value, std::uint64_t largest) {
  return value <= largest ? Outcome()
                          : invalid(fmt::format("{} is {}, but the most is {}", what, value, largest));
}

Outcome check_room(std::string_view queue, std::size_t used, std::uint32_t depth) {
  if (used < depth) return {};
  return {ENOMEM,
          fmt::format("the {} is full: it holds {} requests, and only polling a completion frees a place",
                      queue, depth)};
}

Outcome check_sges(const transport::SgList& list, std::uint32_t largest, int error) {
  if (list.size() <= largest) return {};
  return {error,
          fmt::format("the request has {} scatter entries, but the queue takes {}", list.size(), largest)};
}

Outcome check_cq_depth(std::uint32_t entries, const DeviceAttr& device) {
  return entries == 0 ? invalid("a CQ needs at least one entry")
                      : at_most("the CQ's depth", entries, device.max_cqe);
}

Outcome check_send_shape(const SendWr& wr, const QpInitAttr& qp) {
  if (wr.send_inline && transport::fetches(wr.opcode)) return invalid("only sends and writes can be inline");
  const std::uint64_t length = transport::total_length(wr.sg_list);
  if (length > UINT32_MAX) return invalid("the message is 4 GiB or longer");
  if (wr.send_inline && length > *qp.max_inline_data) {
    return {ENOMEM, fmt::format("{} bytes cannot go inline: the QP takes {}", length, *qp.max_inline_data)};
  }
  return {};
}

Result<transport::SendRequest> request_for(SendWr&& wr, const base::HostMemory& memory) {
  transport::SendRequest request{.opcode = wr.opcode,
                                 .signaled = wr.signaled,
                                 .solicited = wr.solicited,
                                 .fence = wr.fence,
                                 .length = static_cast<std::uint32_t>(transport::total_length(wr.sg_list)),
                                 .sges = std::move(wr.sg_list),
                                 .remote_address = wr.remote_addr,
                                 .rkey = wr.rkey,
                                 .immediate = wr.imm,
                                 .swap_add = wr.swap_add,
                                 .compare = wr.compare};
  if (wr.registration)
    request.registration = std::make_shared<const transport::Registration>(*wr.registration);
  for (std::size_t i = 0; wr.send_inline && i < request.sges.size(); ++i) {
    const transport::Sge& sge = request.sges[i];
    if (!memory.append_to(request.staged, sge.address, sge.length)) {
      return Outcome{EFAULT, "the inline data is not in memory"};
    }
  }
  return request;
}

}  // namespace rdmasim::verbs
