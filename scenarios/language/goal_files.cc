#include "scenarios/language/goal_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "models/base/text.h"
#include "scenarios/language/cycles.h"
#include "scenarios/language/line_words.h"
#include "scenarios/language/network_plan.h"
#include "scenarios/language/scalars.h"

namespace rdmasim::scenarios {
namespace {

constexpr std::uint64_t kLargestGoalSend = std::uint64_t{1} << 40;

class GoalReader {
 public:
  GoalReader(const IncludedFile& file, sim::Time time_unit)
      : source_(file.lines()), time_unit_(time_unit), schedule_{.file = Location::whole(file.name)} {}

  GoalSchedule read() {
    for (int index = 0; index < source_.line_count(); ++index) {
      std::vector<std::string_view> words = split(source_.line(index));
      if (words.empty()) continue;
      LineWords line(source_, index, std::move(words));
      read_line(line, static_cast<std::uint32_t>(index) + 1);
    }
    if (rank_) throw InputError(block_start_, "this rank has no closing '}'");
    if (schedule_.pairs.empty()) throw InputError(schedule_.file, "no rank sends anything to another");
    check_enough_is_sent();
    return std::move(schedule_);
  }

 private:
  using Operation = GoalSchedule::Operation;
  using Kind = Operation::Kind;

  // A dependency, whose labels may be defined further down.
  struct Requirement {
    std::string_view later;
    std::string_view earlier;
    bool needs_only_start = false;
    Location where;
  };

  // Leaves out comments, and makes each colon and brace a word.
  std::vector<std::string_view> split(std::string_view line) {
    std::vector<std::string_view> words;
    while (!line.empty()) {
      std::size_t length = 1;
      if (is_in_comment_) {
        is_in_comment_ = line.find("*/") == std::string_view::npos;
        length = is_in_comment_ ? line.size() : line.find("*/") + 2;
      } else if (line.starts_with("//")) {
        break;
      } else if (line.starts_with("/*")) {
        is_in_comment_ = true;
        length = 2;
      } else if (line[0] != ' ' && line[0] != '\t') {
        length = std::clamp<std::size_t>(line.find_first_of(" \t:{}/"), 1, line.size());
        words.push_back(line.substr(0, length));
      }
      line.remove_prefix(length);
    }
    return words;
  }

  void read_line(LineWords& line, std::uint32_t number) {
    if (schedule_.ranks.empty()) {
      line.require("num_ranks");
      schedule_.ranks.resize(line.number("the number of ranks", kMostHosts));
      if (schedule_.ranks.empty()) throw InputError(line.where(), "there must be at least one rank");
      has_block_.resize(schedule_.ranks.size());
    } else if (!rank_) {
      open_block(line);
    } else if (line.peek() != "}") {
      read_statement(line, number);
    }
    if (rank_ && line.take("}")) close_block();
    line.require_end();
  }

  std::uint32_t rank_in(LineWords& line) const {
    return static_cast<std::uint32_t>(line.number("a rank", schedule_.ranks.size() - 1));
  }

  void open_block(LineWords& line) {
    line.require("rank");
    rank_ = rank_in(line);
    line.require("{");
    block_start_ = line.where();
    if (has_block_[*rank_]) throw InputError(block_start_, fmt::format("rank {} is given twice", *rank_));
    has_block_[*rank_] = true;
  }

  static std::optional<Kind> take_kind(LineWords& line) {
    if (line.take("send")) return Kind::kSend;
    if (line.take("recv")) return Kind::kReceive;
    return line.take("calc") ? std::optional(Kind::kCompute) : std::nullopt;
  }

  void read_statement(LineWords& line, std::uint32_t number) {
    std::vector<Operation>& operations = schedule_.ranks[*rank_].operations;
    std::optional<Kind> kind = take_kind(line);
    if (!kind) {
      if (line.take("rank")) throw InputError(block_start_, "this rank has no closing '}'");
      const std::string_view label = line.word("a label");
      if (const bool at_start = line.take("irequires"); at_start || line.take("requires")) {
        requirements_.push_back({label, line.word("a label"), at_start, line.where()});
        return;
      }
      if (!line.take(":")) line.fail_expecting("':', 'requires' or 'irequires'");
      if (!labels_.emplace(label, static_cast<std::uint32_t>(operations.size())).second)
        throw InputError(line.where(), fmt::format("this rank has the label {} already", quoted(label)));
      kind = take_kind(line);
      if (!kind) line.fail_expecting("'send', 'recv' or 'calc'");
    }
    Operation& operation = operations.emplace_back(Operation{.kind = *kind, .line = number});
    if (*kind == Kind::kCompute) {
      operation.amount = static_cast<std::uint64_t>(line.time("a time", time_unit_));
    } else {
      read_message(line, operation);
    }
    read_options(line, operation);
  }

  void read_message(LineWords& line, Operation& operation) {
    std::string_view size = line.word("a size");
    const bool has_unit = size.ends_with('b') || size.ends_with('B');
    if (has_unit) size.remove_suffix(1);
    operation.amount = line.number_in(size, "a size in bytes", kLargestGoalSend);
    if (!has_unit) line.require("b");
    const bool is_send = operation.kind == Kind::kSend;
    line.require(is_send ? "to" : "from");
    operation.peer = !is_send && line.take("-1") ? GoalSchedule::kAny : rank_in(line);
    if (!is_send || operation.peer == *rank_) return;
    const auto [flow, is_new] =
        flow_to_.emplace(operation.peer, static_cast<std::uint32_t>(schedule_.pairs.size()));
    if (is_new) schedule_.pairs.push_back({*rank_, operation.peer});
    operation.flow = flow->second;
  }

  static void read_options(LineWords& line, Operation& operation) {
    const auto number = [&line](std::string_view what) {
      return static_cast<std::uint32_t>(line.number(what, UINT32_MAX));
    };
    while (!line.at_end() && line.peek() != "}") {
      if (operation.kind != Kind::kCompute && line.take("tag")) {
        operation.tag = line.take("-1") ? GoalSchedule::kAny : number("a tag");
      } else if (line.take("cpu")) {
        operation.cpu = number("a CPU's number");
      } else if (line.take("nic")) {
        number("a NIC's number");
      } else {
        line.fail_expecting(operation.kind == Kind::kCompute ? "'cpu'" : "'tag', 'cpu' or 'nic'");
      }
    }
  }

  void close_block() {
    GoalSchedule::Rank& rank = schedule_.ranks[*rank_];
    std::vector<std::vector<std::uint32_t>> prerequisites(rank.operations.size());
    for (const Requirement& requirement : requirements_) {
      const auto find = [&](std::string_view label) {
        if (const auto found = labels_.find(label); found != labels_.end()) return found->second;
        throw InputError(requirement.where, fmt::format("rank {} has no label {}", *rank_, quoted(label)));
      };
      const GoalSchedule::Dependency dependency{find(requirement.earlier), find(requirement.later),
                                                requirement.needs_only_start};
      rank.dependencies.push_back(dependency);
      ++rank.operations[dependency.later].prerequisites;
      prerequisites[dependency.later].push_back(dependency.earlier);
    }
    std::ranges::stable_sort(rank.dependencies, {}, &GoalSchedule::Dependency::earlier);
    if (const std::vector<std::uint32_t> cycle = find_cycle(prerequisites); !cycle.empty()) refuse(cycle);
    labels_.clear();
    requirements_.clear();
    flow_to_.clear();
    rank_.reset();
  }

  [[noreturn]] void refuse(const std::vector<std::uint32_t>& cycle) const {
    const std::vector<Operation>& operations = schedule_.ranks[*rank_].operations;
    std::vector<std::string_view> names(operations.size());
    for (const auto& [label, operation] : labels_) names[operation] = label;
    throw InputError(schedule_.where(operations[cycle.front()]),
                     describe_cycle(cycle, [&names](std::uint32_t index) { return names[index]; }));
  }

  // Which message a receive gets may depend on timing, so only the totals are checked.
  void check_enough_is_sent() const {
    std::vector<std::uint64_t> sent_to(schedule_.ranks.size());
    for (const GoalSchedule::Rank& rank : schedule_.ranks) {
      for (const Operation& operation : rank.operations) {
        if (operation.kind == Kind::kSend) ++sent_to[operation.peer];
      }
    }
    for (std::size_t rank = 0; rank < sent_to.size(); ++rank) {
      std::uint64_t receives = 0;
      for (const Operation& operation : schedule_.ranks[rank].operations) {
        if (operation.kind != Kind::kReceive || ++receives <= sent_to[rank]) continue;
        throw InputError(schedule_.where(operation),
                         fmt::format("this is receive {} of rank {}, but the schedule has {} to that rank",
                                     receives, rank, base::counted(sent_to[rank], "send")));
      }
    }
  }

  SourceText source_;
  sim::Time time_unit_;
  GoalSchedule schedule_;
  std::vector<bool> has_block_;
  bool is_in_comment_ = false;

  // These describe the block that is open.
  std::optional<std::uint32_t> rank_;
  Location block_start_;
  std::map<std::string_view, std::uint32_t> labels_;
  std::vector<Requirement> requirements_;
  std::map<std::uint32_t, std::uint32_t> flow_to_;  // by rank
};

}  // namespace

GoalSchedule read_goal(const IncludedFile& file, sim::Time time_unit) {
  return GoalReader(file, time_unit).read();
}

}  // namespace rdmasim::scenarios
