#include "analysis/fuzz/history.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/hca/qp_transitions.h"
#include "sim/hash.h"

namespace rdmasim::analysis {
namespace {

constexpr std::size_t kMostTimes = 256;
constexpr std::size_t kUsualCount = 32;

class Recorder final : public fabric::Tap, public backends::Probe {
 public:
  Recorder(History& history, std::size_t hosts, SchedulePlayer::Details details)
      : history_(history), details_(details), hosts_(hosts) {
    history.packets.reserve(kUsualCount);
    history.commands.reserve(kUsualCount);
    history.times.reserve(kUsualCount);
  }

 private:
  struct Host {
    // These hold each kind's index in the history's lists plus one, or 0 if it has none.
    std::array<std::uint32_t, wire::kPacketKindCount> packet_places{};
    std::array<std::uint32_t, std::size(hca::kOpcodes)> command_places{};
    wire::PacketKind last_sent{};
    wire::PacketKind last_received{};
  };

  void sent(const fabric::SentPacket& sent, std::string_view /*fault_note*/) override {
    history_.features.set(packet_feature(sent.kind));
    if (sent.from >= hosts_.size()) return;
    Host& host = hosts_[sent.from];
    const auto kind = static_cast<std::size_t>(sent.kind);
    if (host.packet_places[kind] == 0) {
      history_.packets.push_back({sent.from, sent.kind});
      if (details_.samples) history_.packets.back().first = sent.packet;
      host.packet_places[kind] = static_cast<std::uint32_t>(history_.packets.size());
    }
    const std::uint64_t nth = ++history_.packets[host.packet_places[kind] - 1].count;
    if (details_.drops) history_.drops.push_back({.host = sent.from, .packet = sent.kind, .nth = nth});
    const std::uint64_t before =
        static_cast<std::uint64_t>(host.last_sent) << 8 | static_cast<std::uint64_t>(host.last_received);
    history_.features.set(guiding_feature(before, kind, sent.packet.bth.opcode));
    host.last_sent = sent.kind;
    note_time(sent.time);
  }

  bool follows_arrivals() const override { return true; }
  void delivered(const fabric::Cargo& cargo, fabric::NodeId host, sim::Time /*time*/) override {
    hosts_[host].last_received = wire::kind_of(cargo.packet);
  }

  void cm_stepped(cm::Role role, cm::State from, cm::Input input) override {
    history_.features.set(cm_feature(role, from, input));
  }

  void completed(verbs::WcStatus status) override { history_.features.set(status_feature(status)); }

  void command_done(fabric::NodeId host, const hca::Command& command, sim::Time time) override {
    if (command.status == hca::Status::kOk && hca::find_qp_transition(command.opcode) != nullptr)
      history_.features.set(transition_feature(command.opcode));
    const std::optional<std::size_t> row = hca::row_of(command.opcode);
    if (!row) return;
    std::uint32_t& place = hosts_[host].command_places[*row];
    if (place == 0) {
      history_.commands.push_back({host, command.opcode});
      place = static_cast<std::uint32_t>(history_.commands.size());
    }
    ++history_.commands[place - 1].count;
    if (hca::is_qp_command(command.opcode)) note_time(time);
  }

  // Once the list is full, every second entry is dropped, and times are recorded half as often.
  void note_time(sim::Time time) {
    std::vector<sim::Time>& times = history_.times;
    if (times_seen_++ % stride_ != 0) return;
    times.push_back(time);
    if (times.size() < kMostTimes) return;
    for (std::size_t i = 0; i < kMostTimes / 2; ++i) times[i] = times[2 * i];
    times.resize(kMostTimes / 2);
    stride_ *= 2;
  }

  History& history_;
  SchedulePlayer::Details details_;
  std::vector<Host> hosts_;
  std::uint64_t times_seen_ = 0;
  std::uint64_t stride_ = 1;
};

// Reduces a message to its wording: drops words with digits, plural endings, and everything from the first
// bracket on.
std::string wording_of(std::string_view message) {
  std::string wording;
  message = message.substr(0, message.find('('));
  while (!message.empty()) {
    std::string_view word = message.substr(0, message.find(' '));
    message.remove_prefix(std::min(word.size() + 1, message.size()));
    if (word.ends_with('s')) word.remove_suffix(1);
    if (word.find_first_of("0123456789") == std::string_view::npos) wording += word;
  }
  return wording;
}

}  // namespace

std::string cause_of(const traces::Finding& finding) {
  const traces::RuleInfo& rule = traces::info_of(finding.rule);
  if (rule.proof != traces::Proof::kHost) return std::string(rule.name);
  sim::Hash hash;
  hash.add(wording_of(finding.message));
  return fmt::format("{}-{:04x}", rule.name, hash.value() & 0xffff);
}

scenarios::RunResult SchedulePlayer::run(const scenarios::Scenario& scenario, backends::Observers observers) {
  if (!keep_going_()) throw Interrupted();
  observers.keep_going = [this](const backends::Progress& /*progress*/) { return keep_going_(); };
  scenarios::RunResult result = runner_.run(scenario, observers);
  if (result.interrupted) throw Interrupted();
  return result;
}

// Removes the schedule's faults. This is quicker than copying the scenario, which may have thousands of
// hosts.
void SchedulePlayer::take_back(const Schedule& schedule) {
  scenario_.faults.packets.resize(plain_.faults.packets.size());
  scenario_.packet_fault_places.resize(plain_.faults.packets.size());
  scenario_.faults.outages.resize(plain_.faults.outages.size());
  scenario_.outage_places.resize(plain_.faults.outages.size());
  for (const Disturbance& fault : schedule) {
    if (!fault.hits_packets()) scenario_.hosts[fault.host] = plain_.hosts[fault.host];
  }
}

History SchedulePlayer::play(const Schedule& schedule, Details details) {
  History history;
  Recorder recorder(history, plain_.hosts.size(), details);
  for (const Disturbance& fault : schedule) add_to_scenario(fault, scenario_);
  const scenarios::RunResult result = run(scenario_, {.taps = {&recorder}, .probe = &recorder});
  take_back(schedule);
  add_outcomes(result, history.features);
  for (const auto& violation : result.violations) {
    if (!violation.expected) history.failures.try_emplace(cause_of(violation), violation);
  }
  return history;
}

}  // namespace rdmasim::analysis
