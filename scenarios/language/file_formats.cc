#include "scenarios/language/file_formats.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "scenarios/language/line_words.h"

namespace rdmasim::scenarios {
namespace {

struct KnownFormat {
  FileFormat format;
  // It must match the start of the file, with single spaces and without comments and empty lines. Each N
  // stands for a whole number, and each F for one that may have a fraction.
  std::string_view start;
  std::string_view name;
  std::string_view advice;
};

constexpr KnownFormat kKnownFormats[] = {
    {FileFormat::kGoal, R"((/\*(.|\n)*?\*/\s*)*(num_ranks N|rank N ?\{))", "a GOAL schedule",
     "read it with 'traffic: [{goal: FILE}]'"},
    {FileFormat::kHtsimTopology, R"((\w+ N\n)*(tiers|podsize|tier) N\n)", "an htsim topology",
     "rdmasim does not read those; describe the network with 'fat_tree', 'leaf_spine' or 'links'"},
    {FileFormat::kHtsimMatrix, R"((nodes N\n)?(connections N\n|N->N ))", "an htsim connection matrix",
     "read it with 'traffic: [{htsim: FILE}]'"},
    {FileFormat::kSimaiWorkload, R"([a-z_]+( \w+: .*)?\nN\n\S+ -?N N (none|all|reduce))", "a SimAI workload",
     "rdmasim does not read those; write its collectives as entries of 'traffic' with 'after', or give a "
     "GOAL schedule"},
    {FileFormat::kHpccConfig, R"((.*\n)*(enable_qcn|cc_mode|topology_file|packet_payload_size) \S+\n)",
     "a configuration of the HPCC simulator or one of its forks",
     "rdmasim does not read those, but it reads the topology and flow files that they name"},
    {FileFormat::kSimaiTopology, R"(N N N N N [a-z]\S*\n)", "a SimAI topology",
     "read it with 'network: {topology: {simai: FILE}}'"},
    {FileFormat::kHpccTopology, R"(N N N( N)?\n(N( N)*\n)?N N F\S* F[a-z]+ F\n)", "an HPCC topology",
     "read it with 'network: {topology: {hpcc: FILE}}'"},
    {FileFormat::kHpccFlows, R"(N\nN N N N N F\n)", "an HPCC flow file",
     "read it with 'traffic: [{hpcc: FILE}]'"},
    {FileFormat::kConweaveFlows, R"(N\nN N N N F\n)", "a ConWeave flow file",
     "read it with 'traffic: [{conweave: FILE}]'"},
    {FileFormat::kHpccResults, R"([0-9a-f]+ [0-9a-f]+ N N N N N N\n)",
     "a table of results from the HPCC simulator or one of its forks",
     "rdmasim does not read those, but it reads the flow file that the run was given"},
    {FileFormat::kSizes, R"((F F\n){2})", "a distribution of flow sizes",
     "read it with 'traffic: [{pattern: poisson, sizes: FILE}]'"},
    {FileFormat::kCsv, R"((.*[,; ])?"?from"?[,; ](.*[,; ])?"?to\b)", "a table of flows",
     "read it with 'traffic: [{csv: FILE}]'"}};

std::string start_of(const IncludedFile& file) {
  constexpr int kLinesLookedAt = 30;
  const SourceText source = file.lines();
  std::string start;
  for (int index = 0, taken = 0; index < source.line_count() && taken < kLinesLookedAt; ++index) {
    const std::vector<std::string_view> words = words_of(source.line(index));
    if (words.empty() || words[0].starts_with('#') || words[0].starts_with("//")) continue;
    for (const std::string_view word : words) start.append(word).push_back(' ');
    start.back() = '\n';
    ++taken;
  }
  return start;
}

bool starts_like(const std::string& start, const KnownFormat& known) {
  std::string pattern = "(?i)^";
  for (const char letter : known.start) {
    if (letter == 'N') {
      pattern += R"(\d+)";
    } else if (letter == 'F') {
      pattern += R"(\d[\d.]*(e[-+]?\d+)?)";
    } else {
      pattern += letter;
    }
  }
  return RE2::PartialMatch(start, RE2(pattern));
}

}  // namespace

void refuse_other_format(const IncludedFile& file, FileFormat expected) {
  const std::string start = start_of(file);
  const KnownFormat* const known = std::ranges::find_if(
      kKnownFormats, [&start](const KnownFormat& one) { return starts_like(start, one); });
  if (known == std::end(kKnownFormats) || known->format == expected) return;
  throw InputError(
      Location::whole(file.name),
      fmt::format("this seems to be {}, and not {}; {}", known->name,
                  std::ranges::find(kKnownFormats, expected, &KnownFormat::format)->name, known->advice));
}

void refuse_binary_format(const std::string& bytes, const std::string& name) {
  // LogGOPSim's txt2bin starts its output with 4223, in 64 bits.
  constexpr std::string_view kBinaryGoal("\x7f\x10\0\0\0\0\0\0", 8);
  if (!bytes.starts_with(kBinaryGoal)) return;
  throw InputError(
      Location::whole(name),
      "this seems to be a binary GOAL schedule; 'goal' reads the text that txt2bin made it from");
}

}  // namespace rdmasim::scenarios
