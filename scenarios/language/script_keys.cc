#include <fmt/core.h>

#include "models/wire/advertisement.h"
#include "scenarios/language/step_parts.h"

namespace rdmasim::scenarios {
namespace {

using wire::PacketKind;
using ScriptBytes = ScriptValue<base::Bytes>;

constexpr std::size_t kMostDataBytes = wire::kLargestPathMtu;

std::vector<std::string> number_field_names() {
  std::vector<std::string> names;
  for (const wire::Field& field : wire::packet_fields()) names.push_back(field.name());
  return names;
}

bool is_reference(const Node& node) {
  return node.is_scalar() && node.text.starts_with("${");
}

// The sum may stand inside the braces or after them.
Reference read_reference(const Node& node, const std::vector<std::string>& fields, bool takes_sum) {
  std::string text = node.text.substr(2);
  const std::size_t end = text.find('}');
  if (end == std::string::npos) node.fail("'${' without its '}'");
  text.erase(end, 1);
  const std::size_t dot = text.rfind('.', end);
  if (dot == std::string::npos) node.fail("expected ${NAME.field}, but this is " + node.described());
  std::string rest = text.substr(dot + 1);
  std::erase(rest, ' ');
  const std::size_t sign = rest.find_first_of("+-");
  Reference reference{{text.substr(0, dot), node.where}, rest.substr(0, sign)};
  if (std::find(fields.begin(), fields.end(), reference.field) == fields.end()) {
    node.fail(unknown_name(takes_sum ? "numeric field" : "field of bytes", reference.field, fields));
  }
  if (sign == std::string::npos) return reference;
  if (!takes_sum) node.fail("nothing can be added to " + quoted(reference.field));
  const auto amount = static_cast<std::int64_t>(
      integer(0, INT64_MAX).read(*make_scalar(rest.substr(sign + 1), node.where), {}));
  reference.plus = rest[sign] == '+' ? amount : -amount;
  return reference;
}

// The schema lets anything with ${...} in it stand for any value.
Type<ScriptNumber> number_or_reference(const Type<std::uint64_t>& literal) {
  return {literal.shape, [literal](const Node& node, const Scope& scope) {
            return is_reference(node)
                       ? ScriptNumber{.reference = read_reference(node, number_field_names(), true)}
                       : ScriptNumber{literal.read(node, scope)};
          }};
}

Type<ScriptBytes> bytes_or_reference(const std::string& field) {
  const Type<base::Bytes> literal = bytes_value(field);
  return {literal.shape, [literal](const Node& node, const Scope& scope) {
            return is_reference(node)
                       ? ScriptBytes{.reference = read_reference(node, bytes_field_names(), false)}
                       : ScriptBytes{literal.read(node, scope)};
          }};
}

// There are too many of these keys for a table, so the reference gives them a plain list.
template <class Step>
void add_bytes_fields(Record<Step>& record) {
  for (const std::string& field : bytes_field_names()) {
    const auto add = [field](Step& step, ScriptBytes value) {
      step.bytes.push_back({field, std::move(value)});
    };
    record.key(field, add, bytes_or_reference(field), "").in_group("Scripted fields");
  }
}

void check_bytes_fields(const std::vector<GivenBytes>& fields, std::optional<PacketKind> kind,
                        const Node& node) {
  for (const GivenBytes& given : fields)
    check_bytes_fit(given.field, given.value.literal.size(), kind, node.at_or_self(given.field));
}

Type<AwaitPacketStep::Range> range_of(const wire::Field& field) {
  using Range = AwaitPacketStep::Range;
  const Type<ScriptNumber> value = number_or_reference(field_value(field));
  const auto exactly = [&field](const ScriptNumber& only, const Node& /*node*/) {
    return Range{&field, only, only};
  };
  return scalar_or(value.then(exactly),
                   Record<Range>("range")
                       .key("min", &Range::min, value, "")
                       .key("max", &Range::max, value, "")
                       .finally([](const Range& range, const Node& node, const Scope& /*scope*/) {
                         if (!range.min && !range.max) node.fail("a range needs 'min' or 'max'");
                       })
                       .type({&field}));
}

Type<Bounds<sim::Time>> window() {
  const Type<Bounds<sim::Time>> bounds = bounds_of(duration());
  return bounds.then([](Bounds<sim::Time> given, const Node& node) {
    if (node.is_scalar()) given.min.reset();
    return given;
  });
}

void check_await(const AwaitPacketStep& step, const Node& node, const Scope& /*scope*/) {
  for (const AwaitPacketStep::Range& range : step.fields)
    check_field_occurs(*range.field, {.kind = step.kind}, node.at_or_self(range.field->name()));
  check_bytes_fields(step.bytes, step.kind, node);
  if (step.absent && step.latest == sim::kNever)
    node.at_or_self("absent").fail("'absent' needs a time in 'within'");
  if (step.absent && (step.next || !step.as.empty() || step.earliest > 0)) {
    node.at_or_self("absent").fail("'absent' goes with neither 'next', 'as' nor a 'min' in 'within'");
  }
}

void check_stream_send(const SendPacketStep& step, const Node& node) {
  for (const Node::Entry& entry : node.entries) {
    const std::string& key = entry.key->text;
    const bool is_below_mpa =
        key.starts_with("tcp_") || key == "mss" || key == "window_scale" || key == "ip_length";
    if (is_below_mpa)
      entry.key->fail("a scripted host's TCP fills in its own headers; a 'rewrite' fault can change them");
  }
  if (step.forgery != wire::Forgery())
    node.fail("an iWARP frame has none of the forged fields; it has 'crc32c' and 'ulpdu_length'");
}

void check_send(const SendPacketStep& step, const Node& node, const Scope& scope) {
  const std::string_view name = base::name_of(wire::kPacketKinds, step.kind);
  for (const SendPacketStep::Given& given : step.fields)
    check_field_occurs(*given.field, {.kind = step.kind}, node.at_or_self(given.field->name()));
  check_bytes_fields(step.bytes, step.kind, node);
  const bool carries_data = wire::find_field("size")->occurs_in(step.kind);
  if (step.part != wire::Part::kOnly && (!carries_data || step.kind == PacketKind::kUdSend))
    node.at_or_self("part").fail(fmt::format("{} is always one packet", name));
  if (step.data && (wire::is_cm(step.kind) || wire::is_start_frame(step.kind)))
    node.at_or_self("data").fail(fmt::format("{} takes 'private_data'", name));
  if (step.data && wire::is_sa(step.kind))
    node.at_or_self("data").fail(fmt::format("{} has only fields", name));
  if (step.data && step.size) node.at_or_self("data").fail("give 'size' or 'data', not both");
  if (step.kind == PacketKind::kPfc && scope.network->is_infiniband())
    node.fail("InfiniBand has no pause frames");
  if (wire::is_stream(step.kind)) check_stream_send(step, node);
  const bool names_memory = wire::find_field("rkey")->occurs_in(step.kind) ||
                            step.kind == PacketKind::kRdmapWrite ||
                            step.kind == PacketKind::kRdmapReadRequest;
  if ((step.remote || step.uses_advertised) && !names_memory)
    node.at_or_self(step.remote ? "remote" : "advertised").fail(fmt::format("{} names no memory", name));
  for (const std::string_view key : {"lrh_length", "vcrc", "udp_length"}) {
    const NodePtr given = node.find(key);
    if (given && scope.network->is_infiniband() == (key == "udp_length"))
      given->fail(fmt::format("this network's packets have no {}", key));
  }
}

Record<wire::Forgery> forgery_keys() {
  using wire::Forgery;
  return Record<Forgery>("Forged fields")
      .key("ip_length", &Forgery::ip_length, bits(16),
           "IPv4's total length, or the payload length of IPv6 or a GRH")
      .key("udp_length", &Forgery::udp_length, bits(16), "The UDP length")
      .key("lrh_length", &Forgery::lrh_length, bits(11), "The LRH's packet length, in words")
      .key("pad", &Forgery::pad, bits(2), "The BTH's pad count")
      .key("icrc", &Forgery::icrc, bits(32), "The invariant CRC")
      .key("vcrc", &Forgery::vcrc, bits(16), "The variant CRC");
}

}  // namespace

Type<AwaitPacketStep> await_packet_step() {
  using Step = AwaitPacketStep;
  const auto set_window = [](Step& step, const Bounds<sim::Time>& bounds) {
    step.earliest = bounds.min.value_or(0);
    step.latest = bounds.max.value_or(sim::kNever);
  };
  Record<Step> record("await_packet");
  record.shorthand("packet")
      .key("packet", &Step::kind, packet_name(), "The packet's name")
      .by_default("any")
      .key("from", &Step::from, host(), "Its sender")
      .unkept_key("to", host(), "The scripted host itself, as a pattern may say")
      .key("within", set_window, window(),
           "How long after the step starts it must come, at the latest or between two times")
      .key("as", &Step::as, name(),
           "A name, so that later steps can use `${NAME.field}` and `${NAME.field + 1}`")
      .key("next", &Step::next, boolean(),
           "It must be the very next packet; otherwise others are passed over")
      .by_default("false")
      .key("absent", &Step::absent, boolean(), "No such packet may come `within` that time")
      .by_default("false");
  for (const wire::Field& field : wire::packet_fields()) {
    const auto add = [](Step& step, Step::Range range) { step.fields.push_back(std::move(range)); };
    record.key(field.name(), add, range_of(field), "").in_group("Scripted fields");
  }
  add_bytes_fields(record);
  return record.finally(check_await).type();
}

Type<SendPacketStep> send_packet_step() {
  using Step = SendPacketStep;
  const auto sendable = [](std::optional<PacketKind> kind, const Node& node) {
    if (!kind || kind == PacketKind::kUnknown || kind == PacketKind::kTcpAck)
      node.fail("a script sends CM, transport, PFC and iWARP packets, each by its own name");
    return *kind;
  };
  const auto set_advertisement = [](Step& step, std::uint64_t length) {
    const auto bytes = wire::encode(wire::Advertisement{0x10000, 0x1234, static_cast<std::uint32_t>(length)});
    step.data = base::Bytes(bytes.begin(), bytes.end());
  };
  Record<Step> record("send_packet");
  record.shorthand("packet")
      .key("packet", &Step::kind, packet_name().then(sendable), "The packet's name")
      .required()
      .key("to", &Step::to, host(), "By default the peer of the script's last packet, or the only other host")
      .key("as", &Step::as, name(),
           "A name, so that later steps can use `${NAME.field}` and `${NAME.field + 1}`")
      .key("adapter_port", &Step::adapter_port, integer(1, 2), "The port that it leaves by, and goes to")
      .by_default("1")
      .key("sl", &Step::sl, bits(4), "The service level; with a VLAN, the priority")
      .key("part", &Step::part, value_of("part", wire::kParts), "Of its message")
      .by_default("only")
      .key("size", &Step::size, number_or_reference(size(0, kLargestMessage)),
           "Of the payload, which cuts or pads a MAD; of a read request, what it asks for")
      .key("data", &Step::data, data(kMostDataBytes), "Or the payload's bytes")
      .key("remote", &Step::remote, region(),
           "Gives the address and the key or STag; the step waits until it is registered")
      .key("advertised", &Step::uses_advertised, boolean(),
           "Or takes them from the last Send of 16 bytes that was awaited, as rping lays it out")
      .by_default("false")
      .key("advertise", set_advertisement, size(0, UINT32_MAX),
           "As the payload, offers a buffer of this size at 0x10000 with key 0x1234, as rping does")
      .key("offset", &Step::offset, size(0, UINT64_MAX), "Where in that region")
      .by_default("0")
      .include(forgery_keys(), &Step::forgery, true);
  for (const wire::Field& field : wire::packet_fields()) {
    const auto add = [&field](Step& step, ScriptNumber value) {
      step.fields.push_back({&field, std::move(value)});
    };
    if (field.writable())
      record.key(field.name(), add, number_or_reference(field_value(field)), "").in_group("Scripted fields");
  }
  add_bytes_fields(record);
  return record.finally(check_send).type();
}

}  // namespace rdmasim::scenarios
