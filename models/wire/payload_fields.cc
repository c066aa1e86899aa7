#include "models/wire/payload_fields.h"

#include <algorithm>

#include "models/wire/cm_other_messages.h"
#include "models/wire/ip_cm.h"
#include "models/wire/mpa.h"
#include "models/wire/nvme_capsules.h"
#include "models/wire/nvme_cm.h"
#include "models/wire/sa_messages.h"
#include "models/wire/stream_fields.h"

namespace rdmasim::wire {
namespace {

using Condition = bool (*)(const Packet&);

bool always(const Packet& /*packet*/) {
  return true;
}

bool has_ip_header(const Packet& request) {
  return is_ip_service(read_bits(request.payload, MadHeader::kSize, kServiceId));
}

bool has_command(const Packet& packet) {
  return nvme_command_in(packet).has_value();
}

bool has_response(const Packet& packet) {
  return nvme_response_in(packet).has_value();
}

bool has_connect(const Packet& packet) {
  const std::optional<NvmeCommand> command = nvme_command_in(packet);
  return command && command->is(FabricsType::kConnect);
}

bool has_property(const Packet& packet) {
  const std::optional<NvmeCommand> command = nvme_command_in(packet);
  return command && (command->is(FabricsType::kPropertyGet) || command->is(FabricsType::kPropertySet));
}

bool has_blocks(const Packet& packet) {
  const std::optional<NvmeCommand> command = nvme_command_in(packet);
  return command && (command->opcode == NvmeOpcode::kRead || command->opcode == NvmeOpcode::kWrite);
}

class Collector {
 public:
  std::vector<PayloadField> fields;

  void add(const NamedBits& field, std::size_t start, const PacketKinds& kinds, Condition holds = always) {
    Bits bits = field.bits;
    bits.offset += start;
    const auto get = [bits, holds](const Packet& packet) -> std::optional<std::uint64_t> {
      if (!holds(packet)) return std::nullopt;
      return read_bits(packet.payload, 0, bits);
    };
    const auto set = [bits](Packet& packet, std::uint64_t value) {
      write_bits(packet.payload, 0, bits, value);
    };
    fields.push_back({field.name, bits.largest(), {kinds, get, set}});
  }

  template <Structure T>
  void add(std::size_t start, const PacketKinds& kinds, Condition holds = always) {
    for (const NamedBits& field : integer_fields<T>()) add(field, start, kinds, holds);
  }
};

template <Structure T>
void collect_bytes_fields(PacketKind kind, std::size_t start, const std::string& prefix,
                          std::vector<BytesField>& fields) {
  const T sample;
  T::layout(sample, [&]<class Member>(std::string_view name, const Member& /*member*/, auto place) {
    if constexpr (Structure<Member>) {
      collect_bytes_fields<Member>(kind, start + place.offset, prefix + std::string(name), fields);
    } else if constexpr (std::is_same_v<decltype(place), At>) {
      fields.push_back({prefix + std::string(name), kind, start + place.offset, sizeof(Member),
                        std::is_same_v<Member, Gid>});
    }
  });
}

std::vector<BytesField> all_bytes_fields() {
  std::vector<BytesField> fields;
  for_each_cm_message([&fields]<class Message>(const Message& /*blank*/) {
    const PacketKind kind = kind_of(Message::kAttribute);
    collect_bytes_fields<Message>(kind, MadHeader::kSize, "", fields);
  });
  for (const PacketKind kind : {PacketKind::kSaPathGet, PacketKind::kSaPathResponse})
    collect_bytes_fields<PathRecord>(kind, kSaRecordOffset, "", fields);
  for (const PacketKind kind :
       {PacketKind::kSaServiceSet, PacketKind::kSaServiceGet, PacketKind::kSaServiceResponse})
    collect_bytes_fields<ServiceRecord>(kind, kSaRecordOffset, "", fields);
  for (const PacketKind kind : {PacketKind::kMpaReq, PacketKind::kMpaRep}) {
    fields.push_back({"mpa_key", kind, 0, sizeof(MpaKey)});
    fields.push_back({"private_data", kind, MpaHeader::kSize, kMostMpaPrivateData});
  }
  return fields;
}

template <Structure T>
void collect_capsule_fields(std::size_t start, Condition holds, std::vector<CapsuleField>& fields) {
  for (NamedBits& field : integer_fields<T>()) {
    field.bits.offset += start;
    fields.push_back({field, holds});
  }
}

// A start frame's private data has no fixed size: it runs to the end of the payload.
base::Range extent_of(const BytesField& field, const Packet& packet) {
  const bool is_request = field.kind == PacketKind::kCmReq || field.kind == PacketKind::kCmSidrReq;
  if (is_request && field.name == "private_data" && has_ip_header(packet))
    return {field.offset + IpCmHeader::kSize, field.offset + field.size};
  if (!is_start_frame(field.kind) || field.offset < MpaHeader::kSize)
    return {field.offset, field.offset + field.size};
  return {private_data_offset(packet), packet.payload.size()};
}

}  // namespace

std::vector<PayloadField> payload_fields() {
  using enum PacketKind;
  Collector all;
  all.add<MadHeader>(0, mad_kinds());
  all.add({"port", kServicePort}, MadHeader::kSize, only({kCmReq, kCmSidrReq}), has_ip_header);
  for_each_cm_message([&all]<class Message>(const Message& /*blank*/) {
    all.add<Message>(MadHeader::kSize, only({kind_of(Message::kAttribute)}));
  });

  const auto private_data = [](PacketKind kind) { return find_bytes_field("private_data", kind)->offset; };
  for (const PacketKind kind : {kCmReq, kCmSidrReq})
    all.add<IpCmHeader>(private_data(kind), only({kind}), has_ip_header);
  all.add<NvmeRequest>(private_data(kCmReq) + IpCmHeader::kSize, only({kCmReq}));
  all.add<NvmeReply>(private_data(kCmRep), only({kCmRep}));
  all.add<NvmeReject>(private_data(kCmRej), only({kCmRej}));

  for (const CapsuleField& field : capsule_fields()) all.add(field.field, 0, only({kRcSend}), field.is_in);

  const PacketKinds paths = only({kSaPathGet, kSaPathResponse});
  const PacketKinds services = only({kSaServiceSet, kSaServiceGet, kSaServiceResponse});
  all.add<SaHeader>(SaHeader::kOffset, paths | services);
  all.add<PathRecord>(kSaRecordOffset, paths);
  all.add<ServiceRecord>(kSaRecordOffset, services);
  return all.fields;
}

std::vector<CapsuleField> capsule_fields() {
  std::vector<CapsuleField> fields;
  collect_capsule_fields<NvmeCommand>(0, has_command, fields);
  collect_capsule_fields<ConnectArguments>(NvmeCommand::kArgumentsOffset, has_connect, fields);
  collect_capsule_fields<PropertyArguments>(NvmeCommand::kArgumentsOffset, has_property, fields);
  collect_capsule_fields<BlockArguments>(NvmeCommand::kArgumentsOffset, has_blocks, fields);
  collect_capsule_fields<NvmeResponse>(0, has_response, fields);
  return fields;
}

const std::vector<BytesField>& bytes_fields() {
  static const std::vector<BytesField> fields = all_bytes_fields();
  return fields;
}

const BytesField* find_bytes_field(std::string_view name, PacketKind kind) {
  for (const BytesField& field : bytes_fields()) {
    if (field.kind == kind && field.name == name) return &field;
  }
  return nullptr;
}

base::Bytes without_padding(base::Bytes data) {
  while (!data.empty() && data.back() == 0) data.pop_back();
  return data;
}

std::optional<base::Bytes> get_bytes(const Packet& packet, PacketKind kind, std::string_view name) {
  const BytesField* const field = find_bytes_field(name, kind);
  if (field == nullptr) return std::nullopt;
  const auto [begin, end] = extent_of(*field, packet);
  return without_padding(packet.payload.slice(begin, end - begin).bytes());
}

bool set_bytes(Packet& packet, std::string_view name, base::Bytes value) {
  const BytesField* const field = find_bytes_field(name, kind_of(packet));
  if (field == nullptr) return false;
  const auto [begin, end] = extent_of(*field, packet);
  if (value.size() > end - begin) return false;
  value.resize(end - begin);
  base::Bytes whole = packet.payload.bytes();
  std::copy(value.begin(), value.end(), whole.data() + begin);
  packet.payload = base::Payload::copy_of(whole);
  return true;
}

}  // namespace rdmasim::wire
