#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "models/verbs/work_requests.h"
#include "scenarios/run/region.h"
#include "scenarios/steps/verbs.h"
#include "sim/zones.h"

namespace rdmasim::scenarios {

// What a request needs beyond its step: the names in it, resolved.
struct Target {
  std::optional<HostRegion> remote;
  std::uint64_t address = 0;          // the region's, or an advertised one
  std::uint32_t key = 0;              // its key, or the one that the request invalidates or creates
  std::optional<std::uint32_t> size;  // in place of the step's
  std::optional<HostRegion> local;
  std::optional<base::Bytes> content;
  std::optional<verbs::UdDestination> datagram;
  std::optional<std::uint32_t> ah;
  std::optional<transport::Registration> registration;
  std::optional<fabric::NodeId> peer;

  void aim_at(const HostRegion& region) {
    remote = region;
    address = region.address;
    key = region.key;
  }
};

// A QP as the source of messages, which must arrive in order if it is reliable. Their patterns count up.
struct Sender {
  fabric::NodeId host = 0;
  std::uint32_t qpn = 0;
  bool is_reliable = true;
  sim::ZoneId peer_zone = 0;
  std::uint64_t last_send = 0;  // the patterns of the last send and write that arrived
  std::uint64_t last_write = 0;
};

// One work request, from its posting to its completion.
struct Transfer {
  const PostStep* step = nullptr;
  Sender* sender = nullptr;
  std::uint64_t wr_id = 0;  // as the scenario knows it
  sim::Time posted_at = 0;
  std::uint32_t size = 0;
  std::uint64_t pattern = 0;  // the pattern that it sends; 0 if its bytes are a step's or a region's

  // Its local buffer is one of these two.
  std::optional<base::Buffer> own_buffer;
  std::shared_ptr<Region> local;
  transport::SgList list;

  std::shared_ptr<Region> remote;  // null if that is not known
  std::uint64_t remote_offset = 0;
  std::size_t mark = 0;  // for the Verifier's own use

  // What its local buffer holds now.
  base::Payload content() const {
    const base::Buffer& buffer = local ? local->buffer() : *own_buffer;
    base::Payload all;
    for (const transport::Sge& sge : list) buffer.append_to(all, sge.address - buffer.address(), sge.length);
    return all;
  }
  // Returns the word's original value, for an atomic that has succeeded.
  std::uint64_t word_before() const { return base::from_little_endian(content().bytes()); }
  std::uint64_t word_after() const {
    const std::uint64_t before = word_before();
    if (step->verb == PostStep::Verb::kFetchAdd) return before + step->swap_add;
    return before == step->compare ? step->swap_add : before;
  }
};

}  // namespace rdmasim::scenarios
