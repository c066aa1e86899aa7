#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "models/base/verdict.h"
#include "scenarios/files/command_files.h"

// The commands, with their arguments parsed. They throw InputError and EnvironmentError.
namespace rdmasim::cli {

enum class Exit : std::uint8_t {
  kHeld = 0,
  kFailed = 1,
  kBadInput = 2,
  kEnvironment = 3,
  kUnproved = 4,
  kInternalError = 70,
  kSignalled = 128,  // plus the signal's number
};

constexpr Exit exit_for(base::Verdict verdict) {
  if (verdict == base::Verdict::kPass) return Exit::kHeld;
  return verdict == base::Verdict::kFail ? Exit::kFailed : Exit::kUnproved;
}

struct RunArguments {
  std::string file;
  std::vector<std::string> overrides;
  std::optional<std::uint64_t> seed;
  std::string pcap;
  std::string report;
  bool reports_packets = false;
  std::string tap;
  std::vector<std::string> link;
  std::uint16_t snap_length = UINT16_MAX;
  std::string flows;
  std::string series;
  std::string ladder = "auto";
  std::vector<std::string> show;
  bool json = false;
  unsigned threads = 0;

  bool allows_exec = false;
  bool runs_twice = false;
  std::string gdb_host;
  std::string gdb_at;

  std::string backend = "sim";
  std::string host;
  std::string timeout;
  // For a device.
  std::string device;
  std::optional<std::uint8_t> port;
  std::optional<std::uint32_t> gid_index;
  std::string listen;
  std::string join;
  std::string save;
  std::string profile;
  // For the wire.
  std::string peer;
  std::string address;
  std::string interface;
  std::string frames;
  std::optional<std::uint32_t> mtu;
  std::optional<std::uint32_t> overwritten_namespace;
};

Exit run(const RunArguments& arguments);
// For a scenario that `inputs` has been provided with.
Exit run_scenario(scenarios::CommandFiles& inputs, const RunArguments& arguments);
Exit exec(const std::vector<std::string>& commands, RunArguments arguments);
Exit replay(RunArguments arguments);
Exit list_devices(bool json);
Exit validate(const std::vector<std::string>& files, const std::vector<std::string>& overrides,
              bool allows_exec, bool json);
Exit schema(bool markdown);

std::vector<std::string> list_subjects();
Exit list(const std::string& subject, bool json);
Exit print_tables_page();
Exit explain(const std::vector<std::string>& words, bool json);

// Says what went wrong on standard error and, with `json`, as a document on standard output.
Exit report_error(const std::exception& error, bool json);
Exit report_usage_error(const std::string& message, bool json);

}  // namespace rdmasim::cli
