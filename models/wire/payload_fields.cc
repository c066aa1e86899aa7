#include "models/wire/payload_fields.h"

#include <algorithm>

#include "models/wire/cm_other_messages.h"
#include "models/wire/ip_cm.h"
#include "models/wire/nvme_capsules.h"
#include "models/wire/nvme_cm.h"

namespace rdmasim::wire {
namespace {

using Condition = bool (*)(const Packet&);

bool always(const Packet& /*packet*/) {
  return true;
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

// The bytes around the field stay as they are described.
void write_into(base::Payload& payload, Bits bits, std::uint64_t value) {
  const std::size_t end = bits.offset + bits.size;
  base::Bytes start = payload.slice(0, end).bytes();
  write_bits(start, bits, value);
  base::Payload changed = base::Payload::copy_of(start);
  changed.append(payload.slice(end, payload.size() - end));
  payload = std::move(changed);
}

class Collector {
 public:
  std::vector<PayloadField> fields;

  void add(const NamedBits& field, std::size_t start, const PacketKinds& kinds, Condition holds = always) {
    Bits bits = field.bits;
    bits.offset += start;
    const auto get = [bits, holds](const Packet& packet) -> std::optional<std::uint64_t> {
      if (!holds(packet)) return std::nullopt;
      return read_bits(packet.payload.slice(0, bits.offset + bits.size).bytes(), bits);
    };
    const auto set = [bits](Packet& packet, std::uint64_t value) { write_into(packet.payload, bits, value); };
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
    if (kind != PacketKind::kCmReq && kind != PacketKind::kCmSidrReq) return;
    fields.back().offset += IpCmHeader::kSize;
    fields.back().size -= IpCmHeader::kSize;
  });
  return fields;
}

}  // namespace

std::vector<PayloadField> payload_fields() {
  using enum PacketKind;
  Collector all;
  all.add<MadHeader>(0, cm_kinds());
  all.add({"port", kServicePort}, MadHeader::kSize, only({kCmReq, kCmSidrReq}));
  for_each_cm_message([&all]<class Message>(const Message& /*blank*/) {
    all.add<Message>(MadHeader::kSize, only({kind_of(Message::kAttribute)}));
  });

  const auto private_data = [](PacketKind kind) { return find_bytes_field("private_data", kind)->offset; };
  for (const PacketKind kind : {kCmReq, kCmSidrReq})
    all.add<IpCmHeader>(private_data(kind) - IpCmHeader::kSize, only({kind}));
  all.add<NvmeRequest>(private_data(kCmReq), only({kCmReq}));
  all.add<NvmeReply>(private_data(kCmRep), only({kCmRep}));
  all.add<NvmeReject>(private_data(kCmRej), only({kCmRej}));

  const PacketKinds send = only({kRcSend});
  all.add<NvmeCommand>(0, send, has_command);
  all.add<ConnectArguments>(NvmeCommand::kArgumentsOffset, send, has_connect);
  all.add<PropertyArguments>(NvmeCommand::kArgumentsOffset, send, has_property);
  all.add<BlockArguments>(NvmeCommand::kArgumentsOffset, send, has_blocks);
  all.add<NvmeResponse>(0, send, has_response);
  return all.fields;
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
  return without_padding(packet.payload.slice(field->offset, field->size).bytes());
}

bool set_bytes(Packet& packet, std::string_view name, base::Bytes value) {
  const BytesField* const field = find_bytes_field(name, kind_of(packet));
  if (field == nullptr || value.size() > field->size) return false;
  value.resize(field->size);
  base::Bytes mad = packet.payload.bytes();
  std::copy(value.begin(), value.end(), mad.data() + field->offset);
  packet.payload = base::Payload::copy_of(mad);
  return true;
}

}  // namespace rdmasim::wire
