#include "analysis/captures/bad_icrcs.h"

#include <fmt/core.h>

#include "sim/random.h"
#include "traces/describe.h"

namespace rdmasim::analysis {

namespace {

constexpr std::size_t kMostPacketsFollowed = 4096;
constexpr std::size_t kTellingTries = 3;

std::uint64_t content_of(const traces::Captured& item) {
  const wire::Packet& packet = *item.packet;
  const bool is_mad = wire::is_mad(item.kind);
  std::uint64_t hash = 0;
  for (const std::uint64_t part :
       {std::uint64_t{item.from}, std::uint64_t{item.to}, std::uint64_t{packet.bth.dest_qp},
        packet.payload.size(), static_cast<std::uint64_t>(item.kind),
        is_mad ? wire::mad_header_of(packet).transaction_id : packet.bth.psn})
    hash = sim::mix(hash + part);
  return hash;
}

}  // namespace

void BadIcrcs::take(const traces::Captured& item) {
  if (wire::is_stream(item.kind) || item.kind == wire::PacketKind::kPfc || item.is_copy) return;
  if (item.checksum == traces::Checksum::kGood) {
    if (item.from >= has_good_.size()) has_good_.resize(item.from + 1);
    has_good_[item.from] = true;
  }
  const bool is_bad = item.checksum == traces::Checksum::kBad && item.fate != traces::Fate::kAltered;
  if (tries_.empty() && !is_bad) return;
  latest_frames_[{item.from, item.to}] = item.frame;
  const std::uint64_t content = content_of(item);
  if (!is_bad) {
    tries_.erase(content);
    return;
  }
  const traces::Icrcs& icrcs = item.icrcs;
  const std::uint64_t variation = std::uint64_t{item.packet->route.ip_id} << 32 | item.packet->bth.psn;
  const auto known = tries_.find(content);
  if (known == tries_.end()) {
    if (tries_.size() < kMostPacketsFollowed)
      tries_[content] = {traces::finding_at(item.sighting(), traces::Rule::kBadIcrc, {}), icrcs, variation};
    return;
  }
  Tries& tries = known->second;
  const bool has_same_error = (icrcs.given ^ icrcs.expected) == (tries.first.given ^ tries.first.expected);
  const bool ignores_variation = icrcs.given == tries.first.given && variation != tries.variation;
  tries.is_alike = tries.is_alike &&
                   (has_same_error || ignores_variation || icrcs.given == __builtin_bswap32(icrcs.expected));
  if (tries.finding.evidence.size() + 1 < kTellingTries) tries.finding.evidence.push_back(item.frame);
}

std::vector<traces::Finding> BadIcrcs::findings() const {
  std::vector<traces::Finding> all;
  for (const auto& [content, tries] : tries_) {
    traces::Finding finding = tries.finding;
    if (!tries.is_alike || finding.evidence.size() + 1 < kTellingTries) continue;
    // If all of a host's ICRCs are bad and its peer answers, they were captured before its card filled them
    // in.
    const auto answer = latest_frames_.find({finding.peer, finding.by});
    if (!has_good_ones(finding.by) && answer != latest_frames_.end() && answer->second > finding.frame)
      continue;
    finding.message = fmt::format("its packet has a {}, and is wrong in the same way on every try",
                                  traces::describe_bad_icrc(tries.first.given, tries.first.expected));
    all.push_back(std::move(finding));
  }
  return all;
}

}  // namespace rdmasim::analysis
