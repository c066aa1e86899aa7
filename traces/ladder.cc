#include "traces/ladder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/base/text.h"

namespace rdmasim::traces {
namespace {

using fabric::NodeId;

constexpr std::size_t kMostLanes = 6;
constexpr std::size_t kLaneWidth = 11;

// A lane for each node. With too many nodes, or long names, each row names its two ends.
class Lanes {
 public:
  Lanes(const Ladder::NameOf& name_of, std::vector<NodeId> nodes)
      : name_of_(name_of), nodes_(std::move(nodes)) {
    std::sort(nodes_.begin(), nodes_.end());
    nodes_.erase(std::unique(nodes_.begin(), nodes_.end()), nodes_.end());
    for (const NodeId node : nodes_) width_ = std::max(width_, name(node).size() + 2);
    if (nodes_.size() > kMostLanes || width_ > 2 * kLaneWidth) nodes_.clear();
  }

  std::string heading() const {
    std::string text;
    for (const NodeId node : nodes_) text += fmt::format("{:<{}}", name(node), width_);
    return text.substr(0, text.find_last_not_of(' ') + 1);
  }

  std::string draw(NodeId from, NodeId to, bool is_note, bool lost) const {
    if (nodes_.empty())
      return fmt::format("{:<14}", is_note ? name(from) : name(from) + (lost ? " -x " : " -> ") + name(to));
    std::string text((nodes_.size() - 1) * width_ + 1, ' ');
    for (std::size_t at = 0; at < text.size(); at += width_) text[at] = '|';
    const std::size_t start = column(from);
    const std::size_t end = column(to);
    if (start == end) {
      text[start] = '*';
      return text;
    }
    const bool rightwards = start < end;
    const std::size_t length = lost ? width_ / 2 : (rightwards ? end - start : start - end) - 1;
    text.replace(rightwards ? start + 1 : start - length, length, length, '-');
    const char head = rightwards ? '>' : '<';
    text[rightwards ? start + length : start - length] = lost ? 'x' : head;
    return text;
  }

 private:
  std::string name(NodeId node) const {
    return node == fabric::kNoNode ? "nobody" : base::printable(name_of_(node));
  }

  std::size_t column(NodeId node) const {
    return width_ * static_cast<std::size_t>(std::find(nodes_.begin(), nodes_.end(), node) - nodes_.begin());
  }

  const Ladder::NameOf& name_of_;
  std::vector<NodeId> nodes_;
  std::size_t width_ = kLaneWidth;
};

LadderRow::Weight weight_of(wire::PacketKind kind) {
  using enum wire::PacketKind;
  if (kind == kRcNak || kind == kRcRnrNak || kind == kCmRej || kind == kRdmapTerminate || kind == kTcpRst)
    return LadderRow::Weight::kTrouble;
  const bool shakes_hands = wire::is_mad(kind) || wire::is_start_frame(kind) || kind == kTcpFin;
  return shakes_hands ? LadderRow::Weight::kHandshake : LadderRow::Weight::kRoutine;
}

LadderRow::Weight weight_of(Inside what) {
  if (what == Inside::kIncident) return LadderRow::Weight::kIncident;
  if (what == Inside::kFailure) return LadderRow::Weight::kTrouble;
  return what == Inside::kProgram ? LadderRow::Weight::kMilestone : LadderRow::Weight::kRoutine;
}

}  // namespace

void Ladder::sent(const fabric::SentPacket& sent, std::string_view fault_note) {
  describer_.note(sent);
  LadderRow row{sent.time,
                sent.from,
                sent.to,
                sent.serial,
                fault_note.empty() ? weight_of(sent.kind) : LadderRow::Weight::kTrouble,
                wire::kPacketKinds[static_cast<std::size_t>(sent.kind)].name};
  if (!rows_.count(row)) return;
  row.text = describer_.describe(sent);
  if (!fault_note.empty()) row.text += fmt::format("  [{}]", fault_note);
  rows_.keep(std::move(row));
}

void Ladder::lost(std::uint64_t serial, const fabric::Loss& loss) {
  ++losses_[{loss.by_receiver, loss.reason.empty() ? "dropped by a fault" : loss.reason}];
  const std::string_view fate = loss.by_receiver ? "discarded" : "lost";
  rows_.mark_lost(serial, loss.reason.empty() ? "" : fmt::format("  [{}: {}]", fate, loss.reason));
}

bool Ladder::shows(Inside what) const {
  switch (what) {
    case Inside::kFirmware: return options_.firmware;
    case Inside::kCompletion: return options_.cqes;
    case Inside::kEvent: return options_.events;
    case Inside::kState: return options_.states;
    case Inside::kCall: return options_.calls;
    // The CQE's own row says more.
    case Inside::kFailure: return !options_.cqes;
    default: return true;
  }
}

void Ladder::note(sim::Time time, NodeId host, Inside what, const std::string& text) {
  LadderRow row{time, host, host, 0, weight_of(what), {}, text};
  if (rows_.count(row)) rows_.keep(std::move(row));
}

void Ladder::add(const fabric::SentPacket& sent, std::string text, bool was_lost) {
  LadderRow row{sent.time, sent.from,       sent.to, sent.serial, weight_of(sent.kind),
                {},        std::move(text), was_lost};
  if (rows_.count(row)) rows_.keep(std::move(row));
}

std::string Ladder::render_losses() const {
  std::string text;
  for (const auto& [cause, count] : losses_)
    text += fmt::format("{} {}: {}\n", cause.first ? "Discarded" : "Lost", count, cause.second);
  return text;
}

std::string Ladder::render() const {
  const std::vector<const LadderRow*> shown = rows_.to_show();
  if (shown.empty()) return "No packets were sent.\n";
  std::vector<NodeId> nodes;
  for (const LadderRow* row : shown) nodes.insert(nodes.end(), {row->from, row->to});
  const Lanes lanes(name_of_, std::move(nodes));

  std::string text = fmt::format("frame {:>16}  {}\n", "time (s)", lanes.heading());
  std::uint64_t last = 0;
  const auto skip_to = [&text, &last](std::uint64_t number) {
    if (number > last + 1) text += fmt::format("{:>22}  ({} more)\n", "...", number - last - 1);
    last = number;
  };
  for (const LadderRow* row : shown) {
    skip_to(row->number);
    text += fmt::format("{:>5} {}  {}  {}\n", row->frame == 0 ? "" : std::to_string(row->frame),
                        clock_text(row->time), lanes.draw(row->from, row->to, row->frame == 0, row->is_lost),
                        row->text);
  }
  skip_to(rows_.total() + 1);
  return rows_.is_abridged() ? text + "This is a summary; --ladder full shows every row.\n" + render_losses()
                             : text;
}

}  // namespace rdmasim::traces
