#include "analysis/import/import.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "analysis/import/conversation_writer.h"
#include "analysis/import/losses.h"
#include "analysis/import/nvme_writer.h"
#include "analysis/import/selection.h"
#include "analysis/outline/capture_outline.h"
#include "analysis/outline/views.h"
#include "backends/sim/simulation.h"
#include "models/base/quirks.h"
#include "models/base/text.h"
#include "scenarios/language/loader.h"

namespace rdmasim::analysis {
namespace {

using traces::Transport;

// The search for losses and quirks ends when its runs have had this many packets and steps.
constexpr std::uint64_t kSearchBudget = 3'000'000;

class ViewTap final : public DecodingTap {
 public:
  Views views{/*from_every_place=*/true, /*with_acks=*/false};

 private:
  void take(const traces::Captured& item) override { views.take(item); }
};

// Counts packets as a fault's `nth` does.
class CountingTap final : public fabric::Tap {
 public:
  void sent(const fabric::SentPacket& sent, std::string_view /*fault_note*/) override {
    ++counts_[{sent.kind, sent.from}];
  }

  std::map<Draft::Victim, std::uint64_t> by_victim(const Draft& draft) const {
    std::map<Draft::Victim, std::uint64_t> named;
    for (const auto& [key, count] : counts_) {
      if (key.second < draft.hosts.size())
        named[{std::string(base::name_of(wire::kPacketKinds, key.first)), draft.hosts[key.second].name}] =
            count;
    }
    return named;
  }

 private:
  std::map<std::pair<wire::PacketKind, fabric::NodeId>, std::uint64_t> counts_;
};

// How a draft's run compares with the capture.
struct Trial {
  std::optional<Divergence> divergence;
  std::string failure;
  std::vector<std::string> violations;
  std::map<Draft::Victim, std::uint64_t> packets_sent;
  bool is_valid = true;

  bool is_exact() const { return is_valid && !divergence && failure.empty(); }
  // A higher score is better.
  std::pair<std::uint64_t, bool> score() const {
    if (!is_valid) return {0, false};
    return {divergence ? divergence->frame_in_a() : UINT64_MAX, failure.empty()};
  }
};

// Writes a scenario for an outline, and runs it.
class Attempt {
 public:
  // `work` is what the runs of all attempts have cost. The conversations of `nvme` become NVMe steps.
  Attempt(Outline chosen, const BlindSpots& blind_spots, std::uint64_t& work, const NvmeSessions& nvme = {})
      : blind_spots_(blind_spots), work_(work) {
    chosen_.push_back(std::move(chosen));
    write_steps(nvme);
    const auto handshake_drops = draft_.drops;
    // Losses are found by the numbers of the connections, and must not be those of an outage.
    if (nvme.failed_queues == 0 && !nvme.have_unanswered_io()) {
      add_data_losses(outline().conversations, draft_, [this](const Draft& draft, fabric::Tap& tap) {
        return work_ < kSearchBudget && simulate(draft, tap).is_valid;
      });
    }
    trial_ = try_out(draft_);
    if (!nvme.sessions.empty() && !failure().empty() && draft_.drops != handshake_drops) {
      draft_.drops = handshake_drops;
      draft_.remark("Lost packets are left out, since the NVMe host would not outlive their loss.");
      trial_ = try_out(draft_);
    }
    if (!nvme.sessions.empty() && !trial_.is_exact())
      draft_.remark("The NVMe host sends its own admin commands, and not the capture's.");
    while (!trial_.is_exact() && improve()) {
    }
  }

  // Why its run fails; empty if it passes.
  const std::string& failure() const { return trial_.failure; }

  // `omissions` tell what of the capture is not in the outline.
  Imported finish(const std::string& name, const std::vector<std::string>& omissions) {
    draft_.description = "Imported from " + name;
    draft_.remarks.insert(draft_.remarks.begin(), omissions.begin(), omissions.end());
    draft_.violations = trial_.violations;
    draft_.keep_faults_within(trial_.packets_sent);
    if (trial_.divergence)
      draft_.remark("Its run differs from the capture, first in " + trial_.divergence->text() + ".");
    return {draft_.yaml(), outline().conversations.size(), draft_.remarks,
            trial_.is_exact() && leniency_.ignored.empty() && omissions.empty()};
  }

 private:
  const Outline& outline() const { return chosen_.front(); }

  std::size_t host_for(fabric::NodeId node) {
    const auto [entry, is_new] = hosts_.try_emplace(node, hosts_.size());
    const std::size_t index = entry->second;
    if (is_new)
      draft_.hosts.push_back({index == 0   ? "client"
                              : index == 1 ? "server"
                                           : fmt::format("host{}", index + 1),
                              outline().hosts[node]});
    return index;
  }

  void write_steps(const NvmeSessions& nvme) {
    const std::vector<Conversation>& conversations = outline().conversations;
    const Transport transport = conversations.front().transport;
    if (transport == Transport::kRoceV1) draft_.remark("RoCEv1 is run as RoCEv2.");
    if (modelled(transport) != Transport::kRoce)
      draft_.network.push_back(
          fmt::format("transport: {}", base::name_of(traces::kTransportNames, transport)));
    DraftContext context{.draft = draft_, .has_many_qps = conversations.size() > 1};
    std::map<const Conversation*, ConversationWriter> writers;
    for (const Conversation& conversation : conversations) {
      const std::size_t first = host_for(conversation.sides[0].host);
      const std::array hosts{first, host_for(conversation.sides[1].host)};
      if (!nvme.conversations.contains(conversation.number))
        writers.try_emplace(&conversation, context, conversation, hosts);
    }
    for (const Located& located : in_order_of_frames(outline())) {
      if (const auto writer = writers.find(located.conversation); writer != writers.end())
        writer->second.take(located);
    }
    // The conversations lie in one vector, so the order of their addresses is their own.
    for (auto& [conversation, writer] : writers) writer.finish();
    write_nvme_steps(nvme, draft_, [this](fabric::NodeId node) { return host_for(node); });
    const std::uint32_t mtu = conversations.front().mtu;
    if (writers.empty() && transport != Transport::kIwarp && mtu != 0 && mtu != wire::kLargestPathMtu)
      draft_.network.push_back(fmt::format("path_mtu: {}", mtu));
    if (!context.has_lowered_depths) return;
    draft_.remark(
        "Read depths are lowered to what the simulated card takes, so `diff` needs --ignore for them.");
    leniency_.ignored = {"initiator_depth", "responder_resources"};
  }

  Trial simulate(const Draft& draft, fabric::Tap& tap) {
    Trial trial;
    const std::string yaml = draft.yaml();
    work_ += yaml.size();
    try {
      const scenarios::Scenario scenario = scenarios::parse_scenario(yaml, "the scenario");
      const auto is_affordable = [](const backends::Progress& now) {
        return now.packets_sent < 10 * kSearchBudget;
      };
      CountingTap counter;
      const scenarios::RunResult result = backends::simulate(
          scenario, scenario.seed, {.taps = {&tap, &counter}, .keep_going = is_affordable});
      work_ += result.metrics.packets_sent;
      trial.packets_sent = counter.by_victim(draft);
      if (result.interrupted) trial.failure = "it does not end";
      if (!result.failures.empty()) trial.failure = result.failures.front().message;
      for (const traces::Finding& violation : result.violations) {
        const std::string rule(traces::info_of(violation.rule).name);
        if (std::ranges::count(trial.violations, rule) == 0) trial.violations.push_back(rule);
      }
    } catch (const scenarios::InputError& error) {
      trial = {.failure = error.what(), .is_valid = false};
    }
    return trial;
  }

  Trial try_out(const Draft& draft) {
    ViewTap tap;
    Trial trial = simulate(draft, tap);
    if (!trial.is_valid) return trial;
    std::vector<std::string> names;
    for (const DraftHost& host : draft.hosts) names.push_back(host.name);
    trial.divergence = first_divergence(chosen_, tap.views.finish(names), leniency_, blind_spots_);
    return trial;
  }

  // Tries each quirk on each host, since a known defect may explain what correct hosts do not reproduce.
  bool improve() {
    for (std::size_t host = 0; host < draft_.hosts.size(); ++host) {
      for (const base::QuirkInfo& quirk : base::kQuirks) {
        if (work_ >= kSearchBudget) return false;
        Draft changed = draft_;
        changed.hosts[host].quirks.emplace_back(quirk.name);
        Trial outcome = try_out(changed);
        const bool spoils_a_pass = trial_.failure.empty() && !outcome.failure.empty();
        if (outcome.score() <= trial_.score() || spoils_a_pass) continue;
        draft_ = std::move(changed);
        trial_ = std::move(outcome);
        return true;
      }
    }
    return false;
  }

  std::vector<Outline> chosen_;  // its one view
  const BlindSpots& blind_spots_;
  std::uint64_t& work_;
  std::map<fabric::NodeId, std::size_t> hosts_;
  Draft draft_;
  Trial trial_;
  DiffOptions leniency_;
};

std::vector<std::uint64_t> frames_of_events(const Outline& outline) {
  std::set<std::uint64_t> frames;
  for (const Located& located : in_order_of_frames(outline)) frames.insert(located.event->frame);
  return {frames.begin(), frames.end()};
}

}  // namespace

Imported import_capture(traces::CaptureReader& reader, const std::string& name) {
  const CaptureOutline capture = outline_for_diff(reader, /*from_every_place=*/false, {.acks = true});
  auto [chosen, omissions] = select_for_import(capture.views.front());
  if (chosen.conversations.empty()) throw traces::BadCapture("it holds no RDMA exchange to import");
  for (const Note& gap : capture.gaps) omissions.push_back("Not read: " + gap.message + ".");
  std::uint64_t work = 0;
  // Where nothing but refusals is of interest, plain connections show them better.
  if (const NvmeSessions nvme = find_nvme_sessions(chosen);
      !nvme.sessions.empty() && (nvme.failed_queues == 0 || nvme.have_commands())) {
    Attempt as_nvme(chosen, capture.blind_spots, work, nvme);
    if (as_nvme.failure().empty()) return as_nvme.finish(name, omissions);
  }
  Attempt whole(chosen, capture.blind_spots, work);
  if (whole.failure().empty()) return whole.finish(name, omissions);

  // A scenario that fails is of no use, so a binary search finds the longest start of the capture that
  // passes.
  const std::vector<std::uint64_t> frames = frames_of_events(chosen);
  std::optional<Attempt> best;
  std::size_t passing = 0;
  for (std::size_t failing = frames.size(); failing - passing > 1;) {
    const std::size_t middle = std::midpoint(passing, failing);
    Outline start = before_frame(chosen, frames[middle]);
    if (start.conversations.empty()) {
      passing = middle;
      continue;
    }
    Attempt part(std::move(start), capture.blind_spots, work);
    (part.failure().empty() ? passing : failing) = middle;
    if (part.failure().empty()) best.emplace(std::move(part));
  }
  if (!best) throw traces::BadCapture("no scenario can express it: " + whole.failure());
  omissions.push_back(fmt::format("It stops before frame {}. With all of the capture its run fails: {}",
                                  frames[passing], whole.failure()));
  return best->finish(name, omissions);
}

}  // namespace rdmasim::analysis
