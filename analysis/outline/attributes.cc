#include "analysis/outline/attributes.h"

#include <span>

#include "models/wire/fields.h"
#include "models/wire/payload_fields.h"

namespace rdmasim::analysis {
namespace {

using wire::PacketKind;

using Names = std::span<const std::string_view>;

constexpr std::string_view kManagementFields[] = {"initiator_depth",
                                                  "responder_resources",
                                                  "retry_count",
                                                  "rnr_retry_count",
                                                  "remote_response_timeout",
                                                  "max_cm_retries",
                                                  "flow_control",
                                                  "srq",
                                                  "answered",
                                                  "reason",
                                                  "service_timeout",
                                                  "status"};
// Addresses are left out, as they are of other packets.
constexpr std::string_view kRecordFields[] = {"path_sl", "mtu_code", "packet_lifetime"};
constexpr std::string_view kStartFields[] = {"revision", "crc",       "markers", "rejected",
                                             "enhanced", "ird",       "ord",     "peer_to_peer",
                                             "rtr_send", "rtr_write", "rtr_read"};
constexpr std::string_view kCommandFields[] = {"qid", "sqsize", "property", "slba", "nlb"};
constexpr std::string_view kOtherAttributes[] = {
    "uc",         "path_mtu",   "timeout",      "alt_path",    "private_data", "size",        "packets",
    "partial",    "key",        "offset",       "invalidates", "imm",          "solicited",   "compare",
    "swap",       "add",        "syndrome",     "psn",         "cause",        "nvme_opcode", "nvme_status",
    "mad_status", "service_id", "service_name", "service_data"};
constexpr std::string_view kAdminWords[] = {"cdw10", "cdw11", "cdw12"};

class Gatherer {
 public:
  Gatherer(const traces::Captured& item, const traces::Place& place) : item_(item), packet_(*item.packet) {
    if (wire::is_cm(item.kind)) {
      management(*place.connection);
    } else if (wire::is_sa(item.kind)) {
      administration();
    } else if (wire::is_start_frame(item.kind)) {
      start_frame();
    } else if (wire::is_rdmap(item.kind)) {
      segment();
    } else {
      transport();
    }
    if (place.connection->is_nvme) capsule();
  }

  std::vector<Attribute> attributes;

 private:
  void add(std::string_view name, std::uint64_t value) {
    attributes.push_back({name, static_cast<std::int64_t>(value)});
  }
  void add_flag(std::string_view name, bool is_set) {
    if (is_set) add(name, 1);
  }
  void add_fields(Names names) {
    for (const std::string_view name : names) {
      const wire::Field& field = *wire::find_field(name);
      const std::optional<std::uint64_t> value = field.get(packet_, item_.kind);
      if (value && (*value != 0 || field.largest() > 1)) add(name, *value);
    }
  }
  void add_private_data(base::Bytes data) {
    if (!data.empty()) attributes.push_back({"private_data", 0, std::move(data)});
  }

  void management(const traces::Connection& connection) {
    const wire::Mad mad = *wire::mad_of(packet_);
    if (item_.kind == PacketKind::kCmReq) {
      const auto req = wire::message_in<wire::Req>(mad);
      add_flag("uc", req.transport_type == wire::Req::kUc);
      add("path_mtu", wire::is_mtu_code(req.path_mtu) ? wire::mtu_bytes(req.path_mtu) : 0);
      add("timeout", req.primary.ack_timeout);
      add_flag("alt_path", req.has_alternate());
    }
    add_fields(kManagementFields);
    base::Bytes data = wire::get_bytes(packet_, item_.kind, "private_data").value_or(base::Bytes());
    // The private data of a REQ without an IP CM header is left out, since it holds the application's own
    // addresses.
    if (item_.kind != PacketKind::kCmReq || connection.sides[1].port) add_private_data(std::move(data));
  }

  void administration() {
    if (const std::uint16_t status = wire::mad_header_of(packet_).status; status != 0)
      return add("mad_status", status);
    if (item_.kind == PacketKind::kSaPathResponse) add_fields(kRecordFields);
    if (item_.kind == PacketKind::kSaPathGet || item_.kind == PacketKind::kSaPathResponse) return;
    if (const std::uint64_t id = *wire::find_field("service_id")->get(packet_, item_.kind); id != 0)
      add("service_id", id);
    for (const std::string_view name : {"service_name", "service_data"}) {
      base::Bytes bytes = *wire::get_bytes(packet_, item_.kind, name);
      if (!bytes.empty()) attributes.push_back({name, 0, std::move(bytes)});
    }
  }

  void start_frame() {
    add_fields(kStartFields);
    add_private_data(wire::start_frame_in(packet_).value_or(wire::StartFrame()).private_data);
  }

  void segment() {
    const std::optional<wire::DdpSegment> ddp = wire::segment_in(packet_);
    if (!ddp || !packet_.tag.starts_message) return;
    if (const std::optional<wire::ReadRequest> read = ddp->read_request()) {
      add("size", read->size);
      if (read->size > 0) add_target(read->source_stag, read->source_offset);
    } else if (item_.kind == PacketKind::kRdmapTerminate) {
      add("cause", static_cast<std::uint16_t>(wire::Terminate::from(ddp->payload).cause));
    } else if (item_.kind == PacketKind::kRdmapWrite && !ddp->payload.empty()) {
      add_target(ddp->tagged.stag, ddp->tagged.offset);
    }
    add_flag("solicited", wire::is_solicited(ddp->control.opcode));
    if (wire::invalidates(ddp->control.opcode)) add("invalidates", ddp->untagged.invalidate_stag);
  }

  // An empty message's key and address mean nothing, so they are left out.
  void transport() {
    const wire::OpcodeInfo& info = packet_.info();
    if (item_.kind == PacketKind::kRcReadRequest) add("size", packet_.reth.dma_length);
    if (info.has(wire::kReth) && packet_.reth.dma_length > 0) add_target(packet_.reth.rkey, packet_.reth.va);
    if (info.has(wire::kAtomicEth)) {
      add_target(packet_.atomic.rkey, packet_.atomic.va);
      const bool swaps = info.operation == wire::Operation::kCompareSwap;
      if (swaps) add("compare", packet_.atomic.compare);
      add(swaps ? "swap" : "add", packet_.atomic.swap_add);
    }
    if (info.has(wire::kImmediate)) add("imm", packet_.immediate.value);
    if (info.has(wire::kIeth)) add("invalidates", packet_.ieth.rkey);
    add_flag("solicited", packet_.bth.solicited && info.ends());
    if (item_.kind == PacketKind::kRcNak || item_.kind == PacketKind::kRcRnrNak)
      add("syndrome", packet_.aeth.syndrome);
  }

  void add_target(std::uint32_t key, std::uint64_t address) {
    add("key", key);
    add("offset", address);
  }

  void capsule() {
    if (const std::optional<wire::NvmeCommand> command = wire::nvme_command_in(packet_)) {
      add("nvme_opcode", static_cast<std::uint8_t>(command->opcode));
      add_fields(kCommandFields);
    } else if (const std::optional<wire::NvmeResponse> response = wire::nvme_response_in(packet_)) {
      add("nvme_status", static_cast<std::uint16_t>(response->status));
    }
  }

  const traces::Captured& item_;
  const wire::Packet& packet_;
};

}  // namespace

std::vector<Attribute> attributes_of(const traces::Captured& item, const traces::Place& place) {
  return Gatherer(item, place).attributes;
}

void name_admin_arguments(Outline& outline) {
  const auto is_of_blocks = [](const Attribute& each) { return each.name == "slba" || each.name == "nlb"; };
  for (Conversation& conversation : outline.conversations) {
    bool is_admin = false;
    for (Event& event : conversation.sides[0][Lane::kRequests]) {
      // Only a Connect command has a `qid`.
      if (const Attribute* const qid = event.find("qid")) is_admin = qid->number == 0;
      if (!is_admin || event.capsule.size() < wire::NvmeCommand::kSize) continue;
      if (std::erase_if(event.attributes, is_of_blocks) == 0) continue;
      base::ByteView words = base::ByteView(event.capsule).subspan(wire::NvmeCommand::kArgumentsOffset);
      for (const std::string_view name : kAdminWords) {
        event.attributes.push_back(
            {name, static_cast<std::int64_t>(base::from_little_endian(words.first(4)))});
        words = words.subspan(4);
      }
    }
  }
}

std::vector<std::string> attribute_names() {
  std::vector<std::string> all;
  for (const Names names : {Names(kManagementFields), Names(kRecordFields), Names(kStartFields),
                            Names(kCommandFields), Names(kOtherAttributes), Names(kAdminWords)})
    all.insert(all.end(), names.begin(), names.end());
  return all;
}

base::Bytes capsule_in(const traces::Captured& item) {
  const wire::Packet& packet = *item.packet;
  if (!wire::nvme_command_in(packet) && !wire::nvme_response_in(packet)) return {};
  const base::Payload data = packet.route.is_tcp() ? wire::segment_in(packet)->payload : packet.payload;
  return data.slice(0, wire::NvmeCommand::kSize).bytes();
}

}  // namespace rdmasim::analysis
