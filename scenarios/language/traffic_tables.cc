#include "scenarios/language/traffic_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "scenarios/language/csv_flows.h"
#include "scenarios/language/file_formats.h"
#include "scenarios/language/hpcc_files.h"
#include "scenarios/language/scalars.h"
#include "scenarios/language/traffic_schedules.h"

namespace rdmasim::scenarios {
namespace {

constexpr base::Named<FileFormat> kTableKeys[] = {
    {FileFormat::kCsv, "csv"}, {FileFormat::kHpccFlows, "hpcc"}, {FileFormat::kConweaveFlows, "conweave"}};

// The simulators that write these files have no limit on a message.
NodePtr with_requests_that_fit(const NodePtr& row, std::vector<Remark>& warnings) {
  static const Type<std::uint64_t> any_size = size(0, kLargestTransfer);
  const Node& given = row->at_or_self("size");
  const std::uint64_t bytes = any_size.read(given, {});
  if (bytes <= kLargestMessage) return row;
  FlowShape shape{.where = given.where};
  divide_into_requests(bytes, shape, warnings);
  const auto word = [&given](std::string text) { return make_scalar(std::move(text), given.where); };
  return with_entry(*with_entry(*row, word("size"), word(std::to_string(shape.size))), word("count"),
                    word(std::to_string(shape.count)));
}

std::vector<FlowRow> rows_in(const IncludedFile& file, FileFormat format, std::vector<Remark>& warnings) {
  if (format == FileFormat::kCsv) return csv_flows(file);
  // The words of a short HPCC file can pass for ConWeave's.
  if (format == FileFormat::kConweaveFlows) refuse_other_format(file, format);
  std::vector<FlowRow> rows;
  for (const NodePtr& row : hpcc_flows(file, format == FileFormat::kHpccFlows, warnings))
    rows.push_back({with_requests_that_fit(row, warnings)});
  if (rows.empty()) throw InputError(Location::whole(file.name), "it has no flows");
  return rows;
}

// `first` is the first row's place among the flows.
void add_what_only_tables_say(const std::vector<FlowRow>& rows, std::size_t first, std::vector<Flow>& flows) {
  std::set<std::size_t> leaders;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const FlowRow& row = rows[i];
    if (!row.follows && row.extra_start == 0) continue;
    if (flows.size() != first + rows.size())
      row.entry->fail("'follows' and 'plus_ps' need each row to be one flow");
    Flow& flow = flows[first + i];
    flow.start += row.extra_start;
    if (!row.follows) continue;
    flow.follows = first + *row.follows;
    flow.goes_first = row.goes_first;
    const Flow& leader = flows[*flow.follows];
    const bool sends_data =
        leader.shape->verb == PostStep::Verb::kWrite || leader.shape->verb == PostStep::Verb::kSend;
    if (leader.to != flow.from || !sends_data || leader.shape->size == 0)
      row.entry->fail(
          "follows: that flow must write or send at least a byte to the host that this one is from");
    if (!leaders.insert(*flow.follows).second)
      row.entry->fail("follows: another flow follows that one already");
  }
}

}  // namespace

bool add_table_to_plan(const Node& item, const Type<TrafficEntry>& entry, const Scope& scope,
                       TrafficPlan& plan) {
  const auto* const key =
      std::ranges::find_if(kTableKeys, [&item](const auto& row) { return item.find(row.name) != nullptr; });
  if (key == std::end(kTableKeys)) return false;
  const IncludedFile file = included_file().read(*item.find(key->name), {});
  const NodePtr common = without_entry(item, key->name);
  read_as(key->value, file, [&] {
    std::vector<FlowRow> rows = rows_in(file, key->value, *scope.warnings);
    const std::size_t first = plan.flows.size();
    for (FlowRow& row : rows) {
      row.entry = merged(common, row.entry);
      TrafficEntry one = entry.read(*row.entry, scope);
      if (one.is_scheduled)
        item.fail(fmt::format("a collective is a job of its own, and cannot come from '{}'", key->name));
      add_to_plan(std::move(one), *row.entry, scope, plan);
    }
    add_what_only_tables_say(rows, first, plan.flows);
  });
  // Even if each row is a collective, the table as a whole is not.
  plan.jobs.back().algorithm_bytes = plan.jobs.back().bus_bytes = 0;
  return true;
}

}  // namespace rdmasim::scenarios
