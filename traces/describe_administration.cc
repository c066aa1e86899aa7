#include "traces/describe_administration.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/text.h"
#include "models/wire/sa_messages.h"

namespace rdmasim::traces {
namespace {

using wire::PathRecord;
using wire::ServiceRecord;

std::string describe_path_query(const PathRecord& path, std::uint64_t components) {
  return (components & PathRecord::kDgid) != 0 ? " path_dgid=" + wire::format_ip(path.dgid)
                                               : fmt::format(" path_dlid={}", path.dlid);
}

std::string describe_path_record(const PathRecord& path) {
  const std::string mtu =
      wire::is_mtu_code(path.mtu) ? fmt::format(" (MTU {})", wire::mtu_bytes(path.mtu)) : "";
  return fmt::format(" path_dlid={} path_sl={} packet_lifetime={} mtu_code={}{}", path.dlid, path.sl,
                     path.packet_lifetime, path.mtu, mtu);
}

std::string describe_service_record(const ServiceRecord& record, std::uint64_t components) {
  std::string text;
  if ((components & ServiceRecord::kId) != 0) text += fmt::format(" service_id={:#x}", record.id);
  const std::string name(record.name.begin(), std::ranges::find(record.name, 0));
  if (!name.empty()) text += fmt::format(" service_name=\"{}\"", base::printable(name));
  if ((components & ServiceRecord::kGid) != 0) text += " service_gid=" + wire::format_ip(record.gid);
  return text;
}

}  // namespace

std::string describe_administration(const wire::Packet& packet, wire::PacketKind kind) {
  const wire::Mad mad = *wire::mad_of(packet);
  const wire::SaStatus status = wire::sa_status_of(mad);
  if (wire::is_sa_response(kind) && status != wire::SaStatus::kOk) {
    return fmt::format(" mad_status={:#x} ({})", static_cast<unsigned>(status),
                       base::name_of(wire::kSaStatuses, status));
  }
  const std::uint64_t components =
      wire::is_sa_response(kind) ? UINT64_MAX : wire::sa_header_of(mad).component_mask;
  if (kind == wire::PacketKind::kSaPathGet)
    return describe_path_query(wire::record_in<PathRecord>(mad), components);
  if (kind == wire::PacketKind::kSaPathResponse)
    return describe_path_record(wire::record_in<PathRecord>(mad));
  return describe_service_record(wire::record_in<ServiceRecord>(mad), components);
}

}  // namespace rdmasim::traces
