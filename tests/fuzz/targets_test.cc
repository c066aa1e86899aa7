// Keeps the libFuzzer targets sound between searches.
#include "tests/fuzz/targets.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <set>

#include "models/iwarp/mpa_framer.h"
#include "models/wire/codec.h"
#include "models/wire/mad.h"
#include "models/wire/nvme_capsules.h"
#include "tests/support/captures.h"
#include "tests/support/random_bytes.h"

namespace rdmasim::test {
namespace {

using base::Bytes;
using Corpora = std::map<std::string_view, std::vector<Bytes>>;

Bytes file_bytes(const std::string& path) {
  std::ifstream in(RDMASIM_SOURCE_DIR "/" + path, std::ios::binary);
  return Bytes(std::istreambuf_iterator<char>(in), {});
}

void add_packets(Corpora& corpora) {
  corpora["ethernet"] = frames_in("rxe-rping.pcap");
  Bytes& exchange = corpora["cm"].emplace_back();
  for (const Bytes& frame : corpora["ethernet"]) {
    wire::Packet packet = wire::parse(wire::LinkLayer::kEthernet, frame).packet;
    packet.route = {.slid = 1, .dlid = 2, .framing = wire::Framing::kIbLocal};
    wire::emit(packet, corpora["infiniband"].emplace_back());
    const std::optional<wire::Mad> mad = wire::mad_of(packet);
    if (!mad) continue;
    // The low bit of a message's length names its sender, and the two take turns.
    const std::uint8_t length = exchange.size() % 2 == 0 ? 238 : 239;
    exchange.push_back(length);
    exchange.insert(exchange.end(), mad->begin() + 17, mad->begin() + 17 + length);
  }
}

void add_streams(Corpora& corpora, sim::Random& random) {
  wire::DdpSegment send = wire::DdpSegment::of(wire::RdmapOpcode::kSend);
  send.payload = base::Payload::copy_of(random_bytes(random, 300));
  corpora["ddp"] = {send.ulpdu().slice(0, 64).bytes()};
  for (std::uint8_t format = 0; format < 4; ++format) {
    iwarp::MpaFramer framer;
    base::Payload stream = framer.start_frame({}).bytes;
    framer.begin_fpdus({.markers = (format & 1) != 0, .crc = (format & 2) != 0});
    for (int i = 0; i < 2; ++i) stream.append(framer.fpdu(send).bytes);
    // The target supplies the key, and takes a byte in its place that also makes pieces of 17 bytes.
    Bytes input = stream.slice(wire::kMpaRequestKey.size() - 1, stream.size()).bytes();
    input[0] = static_cast<std::uint8_t>(64 + format);
    corpora["mpa-stream"].push_back(input);
  }
}

Corpora valid_inputs(sim::Random& random) {
  const auto command = wire::encode(wire::NvmeCommand());
  Corpora corpora;
  corpora["capture"] = {file_bytes("tests/captures/rxe-bad-rkey.pcap"),
                        file_bytes("tests/captures/siw-bad-rkey.pcap")};
  corpora["scenario"] = {file_bytes("scenarios/library/cm/lost-rtu.yaml")};
  corpora["nvme"] = {Bytes(command.begin(), command.end())};
  for (const char* const target : {"workload", "log", "uverbs"}) {
    const std::filesystem::path folder = std::filesystem::path("tests/fuzz/seeds") / target;
    std::set<std::filesystem::path> seeds;
    for (const auto& file : std::filesystem::directory_iterator(RDMASIM_SOURCE_DIR / folder))
      seeds.insert(folder / file.path().filename());
    for (const std::filesystem::path& seed : seeds) corpora[target].push_back(file_bytes(seed));
  }
  add_packets(corpora);
  add_streams(corpora, random);
  return corpora;
}

// One in four is cut short, and the others have up to three bits flipped.
Bytes mutant_of(Bytes input, sim::Random& random) {
  const std::uint64_t flips = random.below(4);
  if (flips == 0) input.resize(random.below(input.size()));
  for (std::uint64_t i = 0; i < flips; ++i) wire::flip_bit(input, random.below(8 * input.size()));
  return input;
}

TEST(FuzzTargets, BearMutantsOfValidInputsOfWhichAFairShareGetsPastTheFirstCheck) {
  constexpr std::size_t kMutants = 48;
  sim::Random random(1, "fuzz", "mutants");
  const Corpora corpora = valid_inputs(random);
  for (const FuzzTarget& target : fuzz_targets()) {
    SCOPED_TRACE(target.name);
    ASSERT_TRUE(corpora.contains(target.name));
    const std::vector<Bytes>& inputs = corpora.at(target.name);
    for (const Bytes& input : inputs) ASSERT_TRUE(target.run(input));
    // A target that said yes to anything would make the count below worthless.
    EXPECT_FALSE(target.run(Bytes{'['}));
    EXPECT_NO_THROW(target.run({}));
    std::size_t past = 0;
    for (std::size_t i = 0; i < kMutants; ++i) {
      if (target.run(mutant_of(inputs[i % inputs.size()], random))) ++past;
    }
    EXPECT_GE(past, kMutants / 3);
  }
}

}  // namespace
}  // namespace rdmasim::test
