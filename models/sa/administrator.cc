#include "models/sa/administrator.h"

#include <algorithm>
#include <vector>

#include "models/verbs/cm_paths.h"

namespace rdmasim::sa {
namespace {

using wire::MadHeader;
using wire::PathRecord;
using wire::SaStatus;
using wire::ServiceRecord;

// A response repeats the headers of its request. Without a record, its data is zeros.
wire::Mad response_to(const wire::Mad& request, SaStatus status, base::ByteView record = {}) {
  auto header = wire::decode<MadHeader>(request);
  header.method = MadHeader::kGetResponse;
  header.status = static_cast<std::uint16_t>(status);
  wire::Mad response{};
  wire::encode(header, response);
  wire::encode(wire::SaHeader{.attribute_offset = static_cast<std::uint16_t>(record.size() / 8),
                              .component_mask = wire::sa_header_of(request).component_mask},
               base::ByteSpan(response).subspan(wire::SaHeader::kOffset));
  std::ranges::copy(record, response.begin() + wire::kSaRecordOffset);
  return response;
}

bool matches(const ServiceRecord& record, const ServiceRecord& wanted, std::uint64_t components) {
  const auto agrees = [components](std::uint64_t component, bool is_equal) {
    return is_equal || (components & component) == 0;
  };
  return agrees(ServiceRecord::kId, record.id == wanted.id) &&
         agrees(ServiceRecord::kGid, record.gid == wanted.gid) &&
         agrees(ServiceRecord::kPkey, record.pkey == wanted.pkey) &&
         agrees(ServiceRecord::kName, record.name == wanted.name);
}

}  // namespace

std::optional<wire::Mad> Administrator::answer(const wire::Mad& request) {
  const auto header = wire::decode<MadHeader>(request);
  if (header.base_version != 1 || header.management_class != wire::kSaClass ||
      header.class_version != wire::kSaVersion)
    return std::nullopt;
  if (header.attribute == PathRecord::kAttribute && header.method == MadHeader::kGet)
    return find_path(request);
  if (header.attribute != ServiceRecord::kAttribute) return std::nullopt;
  if (header.method == MadHeader::kGet) return find_service(request);
  if (header.method == MadHeader::kSet) return set_service(request);
  return std::nullopt;
}

const fabric::PortAddress* Administrator::port_with(const std::optional<wire::Gid>& gid,
                                                    std::uint16_t lid) const {
  if (gid) {
    // The directory finds IP addresses too.
    const fabric::PortAddress* const port = directory_.find(*gid);
    return port != nullptr && port->gid == *gid && port->lid != 0 ? port : nullptr;
  }
  const fabric::EndpointId endpoint =
      directory_.destination_of({.dlid = lid, .framing = wire::Framing::kIbLocal});
  if (endpoint == fabric::kNoEndpoint) return nullptr;
  return &directory_.address(fabric::host_of(endpoint), endpoint % fabric::kPortsPerHost + 1);
}

std::uint64_t Administrator::rate_of(const fabric::PortAddress& port) const {
  return topology_.links()[topology_.links_of(port.host)[port.port - 1U]].cable.bits_per_second;
}

wire::Mad Administrator::find_path(const wire::Mad& request) const {
  const auto wanted = wire::record_in<PathRecord>(request);
  const std::uint64_t components = wire::sa_header_of(request).component_mask;
  const auto has = [components](std::uint64_t any) { return (components & any) != 0; };
  if (!has(PathRecord::kSgid | PathRecord::kSlid) || !has(PathRecord::kDgid | PathRecord::kDlid))
    return response_to(request, SaStatus::kInsufficientComponents);
  const fabric::PortAddress* const source =
      port_with(has(PathRecord::kSgid) ? std::optional(wanted.sgid) : std::nullopt, wanted.slid);
  const fabric::PortAddress* const destination =
      port_with(has(PathRecord::kDgid) ? std::optional(wanted.dgid) : std::nullopt, wanted.dlid);
  if (source == nullptr || destination == nullptr) return response_to(request, SaStatus::kNoRecords);
  const PathRecord path{.service_id = has(PathRecord::kServiceId) ? wanted.service_id : 0,
                        .dgid = destination->gid,
                        .sgid = source->gid,
                        .dlid = destination->lid,
                        .slid = source->lid,
                        .reversible = true,
                        .pkey = has(PathRecord::kPkey) ? wanted.pkey : wire::kDefaultPkey,
                        .mtu_selector = PathRecord::kExactly,
                        .mtu = wire::mtu_code(wire::kLargestPathMtu),
                        .rate_selector = PathRecord::kExactly,
                        .rate = verbs::rate_code(std::min(rate_of(*source), rate_of(*destination))),
                        .lifetime_selector = PathRecord::kExactly,
                        .packet_lifetime = verbs::kInfinibandPacketLifetime};
  return response_to(request, SaStatus::kOk, wire::encode(path));
}

wire::Mad Administrator::set_service(const wire::Mad& request) {
  if ((wire::sa_header_of(request).component_mask & ServiceRecord::kIdentity) != ServiceRecord::kIdentity)
    return response_to(request, SaStatus::kInsufficientComponents);
  const auto record = wire::record_in<ServiceRecord>(request);
  const ServiceKey key(record.id, record.gid, record.pkey);
  ServiceRecord& kept = services_[key];
  by_name_.erase({kept.name, key});
  kept = record;
  by_name_.emplace(record.name, key);
  return response_to(request, SaStatus::kOk, wire::encode(record));
}

// A Get has room for one record, so the search ends at the second.
wire::Mad Administrator::find_service(const wire::Mad& request) const {
  const auto wanted = wire::record_in<ServiceRecord>(request);
  const std::uint64_t components = wire::sa_header_of(request).component_mask;
  std::vector<const ServiceRecord*> found;
  const auto look_at = [&](const ServiceRecord& record) {
    if (matches(record, wanted, components)) found.push_back(&record);
  };
  if ((components & ServiceRecord::kName) != 0 && (components & ServiceRecord::kId) == 0) {
    for (auto entry = by_name_.lower_bound({wanted.name, {}});
         entry != by_name_.end() && entry->first == wanted.name && found.size() < 2; ++entry)
      look_at(services_.at(entry->second));
  } else {
    const bool has_id = (components & ServiceRecord::kId) != 0;
    for (auto entry = services_.lower_bound({has_id ? wanted.id : 0, {}, 0});
         entry != services_.end() && (!has_id || entry->second.id == wanted.id) && found.size() < 2; ++entry)
      look_at(entry->second);
  }
  if (found.size() == 1) return response_to(request, SaStatus::kOk, wire::encode(*found.front()));
  return response_to(request, found.empty() ? SaStatus::kNoRecords : SaStatus::kTooManyRecords);
}

}  // namespace rdmasim::sa
