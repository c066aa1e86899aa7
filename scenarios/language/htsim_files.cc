#include "scenarios/language/htsim_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "models/base/text.h"
#include "scenarios/language/line_words.h"
#include "scenarios/language/scalars.h"
#include "scenarios/language/traffic_patterns.h"

namespace rdmasim::scenarios {
namespace {

class MatrixReader {
 public:
  MatrixReader(const IncludedFile& file, sim::Time time_unit)
      : source_(file.lines()), whole_(Location::whole(file.name)), time_unit_(time_unit) {}

  HtsimMatrix read() {
    for (int index = 0; index < source_.line_count(); ++index) {
      const std::string_view text = source_.line(index);
      std::vector<std::string_view> words = words_of(text.substr(0, text.find('#')));
      if (words.empty()) continue;
      LineWords line(source_, index, std::move(words));
      read_line(line);
    }
    check_count(connections_, matrix_.connections.size(), "connection");
    check_count(triggers_, trigger_lines_, "trigger");
    if (matrix_.connections.empty()) throw InputError(whole_, "it has no flows");
    for (const auto& [id, known] : known_triggers_) {
      if (!known.is_defined)
        throw InputError(known.first_use, fmt::format("no line defines the trigger with id {}", id));
      std::uint32_t place = 0;
      for (Triggers::Waiter& waiter : matrix_.triggers.triggers[known.index].waiters)
        waiter.firings = known.is_multishot ? ++place : known.firings;
    }
    check_all_can_start();
    return std::move(matrix_);
  }

 private:
  // A count that the header gives.
  struct Announced {
    std::uint64_t count = 0;
    Location where;
  };

  struct KnownTrigger {
    std::uint32_t index = 0;
    Location first_use;
    bool is_defined = false;
    bool is_multishot = false;
    std::uint32_t firings = 1;
  };

  void read_line(LineWords& line) {
    if (line.peek().find("->") != std::string_view::npos) {
      read_connection(line);
    } else if (line.take("trigger")) {
      read_trigger(line);
    } else if (line.take("nodes")) {
      nodes_ = line.number("the number of nodes", UINT32_MAX);
    } else if (line.take("connections")) {
      connections_ = {line.number("the number of connections", kMostListedFlows), line.where()};
    } else if (line.take("triggers")) {
      triggers_ = {line.number("the number of triggers", UINT32_MAX), line.where()};
    } else if (line.take("failures")) {
      line.number("the number of failures", UINT32_MAX);
    } else if (line.take("failure")) {
      throw InputError(line.where(),
                       "a 'failure' line counts the links of htsim's own fat tree; remove it, and give the "
                       "scenario a 'link_down' fault that names the two ends");
    } else {
      line.fail_expecting("'Nodes', 'Connections', 'Triggers', 'trigger', or a flow such as '0->1'");
    }
    line.require_end();
  }

  KnownTrigger& trigger_in(LineWords& line) {
    const auto [known, is_new] = known_triggers_.try_emplace(line.number("a trigger's id", UINT32_MAX));
    if (is_new) {
      known->second = {static_cast<std::uint32_t>(matrix_.triggers.triggers.size()), line.where()};
      matrix_.triggers.triggers.emplace_back();
    }
    return known->second;
  }

  void read_connection(LineWords& line) {
    const std::string_view ends = line.word("a flow");
    const auto node_in = [&](std::string_view text) {
      return static_cast<std::uint32_t>(
          line.number_in(text, "a node's number", std::max<std::uint64_t>(nodes_, 1) - 1));
    };
    HtsimMatrix::Connection flow{line.where(), node_in(ends.substr(0, ends.find("->"))),
                                 node_in(ends.substr(ends.find("->") + 2))};
    Triggers::Role role;
    std::uint32_t waits_for = Triggers::kNone;
    bool has_start = false;
    while (!line.at_end()) {
      if (line.take("size")) {
        flow.size = line.number("a size in bytes", kLargestTransfer);
      } else if (line.take("start")) {
        flow.start = line.time("a time", time_unit_);
        has_start = true;
      } else if (line.take("trigger")) {
        waits_for = trigger_in(line).index;
      } else if (line.take("send_done_trigger")) {
        role.on_completion = trigger_in(line).index;
      } else if (line.take("recv_done_trigger")) {
        role.on_arrival = trigger_in(line).index;
      } else if (line.take("id") || line.take("prio")) {
        line.number("a whole number", UINT64_MAX);
      } else if (line.take("msg")) {
        if (line.peek().find_first_of("0123456789") == 0) line.number("a message's id", UINT64_MAX);
      } else {
        line.fail_expecting(
            "'size', 'start', 'trigger', 'send_done_trigger', 'recv_done_trigger', 'id' or 'prio'");
      }
    }
    role.waits = waits_for != Triggers::kNone;
    if (has_start == role.waits) throw InputError(flow.where, "a flow has either a 'start' or a 'trigger'");
    if (flow.size == 0) throw InputError(flow.where, "a flow needs a 'size' above 0, since it must end");
    if (flow.from == flow.to) throw InputError(flow.where, "a flow needs two different hosts");
    std::vector<Triggers::Trigger>& triggers = matrix_.triggers.triggers;
    if (role.waits)
      triggers[waits_for].waiters.push_back({static_cast<std::uint32_t>(matrix_.connections.size())});
    for (const std::uint32_t fired : {role.on_completion, role.on_arrival}) {
      if (fired != Triggers::kNone) ++triggers[fired].sources;
    }
    matrix_.triggers.roles.push_back(role);
    matrix_.connections.push_back(std::move(flow));
  }

  void read_trigger(LineWords& line) {
    ++trigger_lines_;
    KnownTrigger* trigger = nullptr;
    std::string_view type;
    std::uint64_t count = 0;
    while (!line.at_end()) {
      if (line.take("id")) {
        trigger = &trigger_in(line);
      } else if (line.take("count")) {
        count = line.number("a count", UINT32_MAX);
      } else if (const std::string_view word = line.peek();
                 type.empty() && (line.take("oneshot") || line.take("multishot") || line.take("barrier"))) {
        type = word;
      } else {
        line.fail_expecting("'id', 'count', or one of 'oneshot', 'multishot' and 'barrier'");
      }
    }
    if (trigger == nullptr || type.empty())
      throw InputError(line.where(),
                       "a trigger needs an 'id', and one of 'oneshot', 'multishot' and 'barrier'");
    if (trigger->is_defined) throw InputError(line.where(), "another trigger has this id");
    trigger->is_defined = true;
    trigger->is_multishot = base::lower_case(type) == "multishot";
    if (base::lower_case(type) != "barrier") return;
    if (count == 0) throw InputError(line.where(), "a barrier needs a 'count' above 0");
    trigger->firings = static_cast<std::uint32_t>(count);
  }

  // htsim refuses these too, and a file that has been cut short would otherwise go unnoticed.
  static void check_count(const std::optional<Announced>& announced, std::uint64_t found,
                          std::string_view noun) {
    if (!announced || announced->count == found) return;
    throw InputError(announced->where, fmt::format("this counts {}, but the file has {}",
                                                   base::counted(announced->count, noun), found));
  }

  void check_all_can_start() const {
    const std::vector<Triggers::Role>& roles = matrix_.triggers.roles;
    std::vector<std::uint32_t> running;
    for (std::uint32_t flow = 0; flow < roles.size(); ++flow) {
      if (!roles[flow].waits) running.push_back(flow);
    }
    TriggerState state(matrix_.triggers);
    std::vector<bool> has_run(roles.size());
    while (!running.empty()) {
      const std::uint32_t flow = running.back();
      running.pop_back();
      has_run[flow] = true;
      for (const auto moment : {TriggerState::Moment::kArrival, TriggerState::Moment::kCompletion})
        std::ranges::copy(state.note_reached(flow, moment), std::back_inserter(running));
    }
    const auto stuck = std::find(has_run.begin(), has_run.end(), false);
    if (stuck == has_run.end()) return;
    throw InputError(matrix_.connections[static_cast<std::size_t>(stuck - has_run.begin())].where,
                     "this flow can never start: the flows that can do not fire its trigger often enough");
  }

  SourceText source_;
  Location whole_;
  sim::Time time_unit_;
  HtsimMatrix matrix_;
  std::uint64_t nodes_ = UINT32_MAX;
  std::optional<Announced> connections_;
  std::optional<Announced> triggers_;
  std::uint64_t trigger_lines_ = 0;
  std::map<std::uint64_t, KnownTrigger> known_triggers_;  // by id
};

}  // namespace

HtsimMatrix read_htsim_matrix(const IncludedFile& file, std::optional<sim::Time> time_unit,
                              std::vector<Remark>& warnings) {
  HtsimMatrix matrix = MatrixReader(file, time_unit.value_or(1)).read();
  // Some of htsim's own generators write microseconds, although its parser takes picoseconds.
  const HtsimMatrix::Connection& last =
      *std::ranges::max_element(matrix.connections, {}, &HtsimMatrix::Connection::start);
  if (!time_unit && last.start > 0 && last.start < 10 * sim::kNanosecond) {
    warnings.push_back(
        {last.where, fmt::format("starts count in picoseconds, as in htsim's parser, so the last "
                                 "is at {}; if they are microseconds, give 'time_unit: 1us'",
                                 base::format_time(last.start))});
  }
  return matrix;
}

}  // namespace rdmasim::scenarios
