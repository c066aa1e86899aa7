#include "tests/fuzz/targets.h"

#include <fmt/core.h>

#include "analysis/captures/check.h"
#include "analysis/captures/packet_text.h"
#include "analysis/explain/explain.h"
#include "analysis/outline/capture_outline.h"
#include "analysis/outline/diff.h"
#include "backends/sim/simulation.h"
#include "models/base/text.h"
#include "models/wire/codec.h"
#include "models/wire/nvme_capsules.h"
#include "scenarios/language/loader.h"
#include "scenarios/yaml/document.h"
#include "traces/describe.h"
#include "traces/field_text.h"
#include "traces/rules/run_judge.h"

namespace rdmasim::test {
namespace {

void read_out(const wire::Packet& packet) {
  const wire::PacketKind kind = wire::kind_of(packet);
  traces::describe_packet(packet, kind);
  traces::describe_capsule(packet, kind);
  traces::decode_fields(packet, kind, true);
}

bool fuzz_capture(base::ByteView bytes) {
  try {
    traces::CaptureReader reader(traces::source_of(bytes));
    analysis::check_capture(
        reader, {.on_packet = [](const auto& item, const auto& place,
                                 const auto& /*names*/) { analysis::describe_captured(item, place); },
                 .on_connection = [](const auto& connection,
                                     const auto& names) { analysis::summarize(connection, names); }});
    traces::CaptureReader again(traces::source_of(bytes));
    const analysis::Outline outline = analysis::outline_for_diff(again, false, {.acks = true}).views.front();
    sim::invariant(!analysis::first_divergence(outline, outline, {.acks = true, .timing = 0}),
                   "a capture differs from itself");
    return true;
  } catch (const traces::BadCapture&) {
    return false;
  }
}

// No mutation keeps a CRC, so the strict parser also gets what the lenient one has made of the bytes.
bool fuzz_frame(base::ByteView bytes, wire::LinkLayer link, traces::LinkType type) {
  wire::parse(link, bytes);
  wire::Packet packet;
  const traces::Dissection found = traces::dissect(type, bytes, packet);
  if (found.outcome != traces::Dissection::Outcome::kPacket) return false;
  read_out(packet);
  if (packet.payload.size() > wire::kLargestPathMtu) return true;
  base::Bytes first;
  wire::emit(packet, first);
  const wire::Parsed parsed = wire::parse(link, first);
  sim::invariant(parsed.error.empty(), "an emitted frame does not parse");
  base::Bytes second;
  wire::emit(parsed.packet, second);
  sim::invariant(first == second, "a frame changes when it is parsed and emitted");
  return true;
}

// The messages go to and fro between two hosts. Zeros fill what a short one lacks.
bool fuzz_cm(base::ByteView bytes) {
  traces::RunJudge judge([](const traces::Finding& /*unheard*/) {});
  bool has_message = false;
  for (std::uint64_t frame = 1; !bytes.empty(); ++frame) {
    const fabric::NodeId from = bytes[0] & 1;
    const base::ByteView body = bytes.subspan(1, std::min<std::size_t>(bytes[0], bytes.size() - 1));
    wire::Mad mad = wire::make_mad(wire::Rtu(), 0);
    constexpr std::size_t kAttributeEnd = 17;
    std::copy_n(body.begin(), std::min(body.size(), mad.size() - kAttributeEnd), mad.begin() + kAttributeEnd);
    const wire::Packet packet =
        wire::packet_for(mad, {}, wire::kDefaultPkey, static_cast<std::uint32_t>(frame));
    read_out(packet);
    const traces::Sighting sighting{frame, 0, from, 1 - from, wire::kind_of(packet), packet};
    has_message = has_message || (!body.empty() && wire::is_cm(sighting.kind));
    judge.sent(sighting);
    judge.received(sighting);
    bytes = bytes.subspan(1 + body.size());
  }
  judge.finish(0, true);
  return has_message;
}

bool fuzz_nvme(base::ByteView bytes) {
  const wire::Packet packet{.bth = {.opcode = 0x04}, .payload = base::Payload::copy_of(bytes)};
  read_out(packet);
  return wire::nvme_command_in(packet) || wire::nvme_response_in(packet);
}

bool fuzz_ddp(base::ByteView bytes) {
  const base::Payload ulpdu =
      base::Payload::copy_of(bytes.first(std::min<std::size_t>(bytes.size(), 0xffff)));
  const std::optional<wire::DdpSegment> segment = wire::DdpSegment::from(ulpdu);
  if (!segment) return false;
  sim::invariant(segment->ulpdu().size() == ulpdu.size(), "a segment changes its size");
  wire::Terminate::from(segment->payload).bytes();
  segment->as_rtr();
  read_out({.route = {.framing = wire::Framing::kTcpIpv4},
            .payload = wire::plain_fpdu(ulpdu),
            .tag = {.kind = wire::kind_of(segment->control.opcode)}});
  return true;
}

std::vector<base::Bytes> frames_in_stream(base::ByteView stream, wire::FpduFormat format, std::size_t piece) {
  iwarp::MpaParser parser(wire::kMpaRequestKey);
  parser.begin_fpdus(format);
  std::vector<base::Bytes> frames;
  for (std::size_t at = 0; at < stream.size(); at += piece) {
    parser.push(base::Payload::copy_of(stream.subspan(at, std::min(piece, stream.size() - at))));
    while (const std::optional<iwarp::ParsedFrame> frame = parser.next()) {
      frames.push_back(frame->bytes.bytes());
      read_out({.route = {.framing = wire::Framing::kTcpIpv4}, .payload = frame->bytes, .tag = frame->tag});
    }
  }
  return frames;
}

// The first byte chooses the format, and where the stream is cut.
bool fuzz_mpa_stream(base::ByteView bytes) {
  if (bytes.empty()) return false;
  const wire::FpduFormat format{.markers = (bytes[0] & 1) != 0, .crc = (bytes[0] & 2) != 0};
  base::Bytes stream(wire::kMpaRequestKey.begin(), wire::kMpaRequestKey.end());
  stream.insert(stream.end(), bytes.begin() + 1, bytes.end());
  const std::vector<base::Bytes> frames = frames_in_stream(stream, format, stream.size());
  sim::invariant(frames == frames_in_stream(stream, format, 1 + bytes[0] / 4U),
                 "the frames depend on where the stream is cut");
  // Nothing follows a bad start frame.
  return frames.size() > 1;
}

bool fuzz_scenario(base::ByteView bytes) {
  const std::string text(bytes.begin(), bytes.end());
  bool is_yaml = false;
  try {
    scenarios::parse_yaml(text, "fuzz.yaml");
    is_yaml = true;
    scenarios::parse_scenario(text, "fuzz.yaml");
    return true;
  } catch (const scenarios::InputError&) {
    return is_yaml;
  }
}

// The first byte chooses the format that the rest is read in.
bool fuzz_workload(base::ByteView bytes) {
  constexpr std::string_view kUses[] = {"traffic: [csv: /fuzzed]",
                                        "traffic: [hpcc: /fuzzed]",
                                        "traffic: [conweave: /fuzzed]",
                                        "traffic: [htsim: /fuzzed]",
                                        "traffic: [goal: /fuzzed]",
                                        "network: {topology: {hpcc: /fuzzed}}",
                                        "network: {topology: {simai: /fuzzed}}"};
  if (bytes.empty()) return false;
  const std::string_view use = kUses[bytes[0] % std::size(kUses)];
  scenarios::CommandFiles files;
  files.provide("/fuzzed", std::string(bytes.begin() + 1, bytes.end()));
  const std::string network = use.starts_with("traffic") ? "\nnetwork: {topology: {star: {hosts: 8}}}" : "";
  try {
    scenarios::read_scenario(scenarios::resolve_document(files, std::string(use) + network, "fuzz.yaml"));
    return true;
  } catch (const scenarios::InputError& error) {
    // An error further down shows that the start was understood.
    return error.where().file() == "/fuzzed" && error.where().line > 1;
  }
}

bool fuzz_log(base::ByteView bytes) {
  const std::string text(bytes.begin(), bytes.end());
  analysis::near_miss(text);
  return !analysis::explain_words({text}).empty();
}

// A program of its own turns the bytes into commands, and may crash or hang as it likes.
bool fuzz_uverbs(base::ByteView bytes) {
  constexpr std::size_t kLongestInput = 1024;
  const std::string text = fmt::format(
      "{{time_limit: 10s, hosts: {{a: {{steps: [exec: {{command: ['{}', '{}'], expect: any}}]}}}}}}",
      RDMASIM_UVERBS_PLAYER, base::to_hex(bytes.first(std::min(bytes.size(), kLongestInput))));
  scenarios::CommandFiles files(true);
  const scenarios::Scenario scenario =
      scenarios::read_scenario(scenarios::resolve_document(files, text, "fuzz.yaml"));
  return backends::simulate(scenario, 1).programs.at(0).ending == scenarios::ProgramEnd{.status = 0};
}

constexpr FuzzTarget kTargets[] = {
    {"capture", fuzz_capture},
    {"ethernet",
     [](base::ByteView bytes) {
       return fuzz_frame(bytes, wire::LinkLayer::kEthernet, traces::LinkType::kEthernet);
     }},
    {"infiniband",
     [](base::ByteView bytes) {
       return fuzz_frame(bytes, wire::LinkLayer::kInfiniband, traces::LinkType::kInfiniband);
     }},
    {"cm", fuzz_cm},
    {"nvme", fuzz_nvme},
    {"ddp", fuzz_ddp},
    {"mpa-stream", fuzz_mpa_stream},
    {"scenario", fuzz_scenario},
    {"workload", fuzz_workload},
    {"log", fuzz_log},
    {"uverbs", fuzz_uverbs}};

}  // namespace

std::span<const FuzzTarget> fuzz_targets() {
  return kTargets;
}

}  // namespace rdmasim::test
