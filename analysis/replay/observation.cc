#include "analysis/replay/observation.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/text.h"
#include "models/wire/payload_fields.h"

namespace rdmasim::analysis {
namespace {

using scenarios::RunResult;
using verbs::WcOpcode;

Item item_at(std::string text, sim::Time time) {
  return {std::move(text), static_cast<std::uint64_t>(time / sim::kNanosecond)};
}

std::string describe(const RunResult::Completion& completion) {
  const verbs::WorkCompletion& fields = completion.fields;
  std::string text =
      fmt::format("wr_id={} {}", fields.wr_id, base::name_of(verbs::kWcStatuses, fields.status));
  if (!fields.ok()) return text;
  text += fmt::format(" {}", base::name_of(verbs::kWcOpcodes, fields.opcode));
  if (fields.opcode != WcOpcode::kSend && fields.opcode != WcOpcode::kRdmaWrite)
    text += fmt::format(" byte_len={}", fields.byte_len);
  if (fields.imm) text += fmt::format(" imm={:#x}", *fields.imm);
  if (fields.invalidated_rkey) text += " invalidated";
  return completion.value ? text + fmt::format(" value={}", *completion.value) : text;
}

std::string describe(const RunResult::Event& event) {
  std::string text(event.name);
  if (event.status != 0) text += fmt::format(" status={}", event.status);
  if (event.name == "CONNECT_REQUEST" || event.name == "ESTABLISHED")
    text += fmt::format(" responder_resources={} initiator_depth={}", event.responder_resources,
                        event.initiator_depth);
  const base::Bytes data = wire::without_padding(event.private_data);
  return data.empty()
             ? text
             : text + fmt::format(" private_data={} of {}", base::to_hex(data), event.private_data.size());
}

// The explanation is kept apart, because each backend words it differently.
Item item_for(const RunResult::Mishap& mishap) {
  const std::string& what = mishap.what;
  const std::size_t end = std::min(what.find(": "), what.find(". "));
  // A step can fail before the clock has moved.
  Item item = item_at(fmt::format("line {}, {}: {}", mishap.line, mishap.keyword, what.substr(0, end)),
                      mishap.time ? std::max(*mishap.time, sim::kNanosecond) : 0);
  if (end != std::string::npos) item.cause = what.substr(end + 2);
  return item;
}

void add_events(Observation& seen, const scenarios::Scenario& scenario, const RunResult& result) {
  for (const RunResult::Event& event : result.events) {
    // Whether these come depends on when the run ends, and on which of two packets is first.
    if (event.name == "TIMEWAIT_EXIT" || event.name == "COMM_EST") continue;
    const std::string& host = scenario.name_of(event.host);
    const Item item = item_at(describe(event), event.time);
    if (event.connection) {
      seen[fmt::format("{}: CM ID {}", host, *event.connection)].push_back(item);
      continue;
    }
    // Events of different objects have no fixed order, so they are sorted. A CQ may report one overrun many
    // times, so repeats are dropped.
    std::vector<Item>& events = seen[host + ": async events"];
    const auto place = std::upper_bound(events.begin(), events.end(), item,
                                        [](const Item& a, const Item& b) { return a.text < b.text; });
    if (event.name != "CQ_ERR" || place == events.begin() || std::prev(place)->text != item.text)
      events.insert(place, item);
  }
}

void add_traffic(Observation& seen, const scenarios::Scenario& scenario, const RunResult& result) {
  if (!scenario.has_traffic()) return;
  const scenarios::Metrics& metrics = result.metrics;
  seen["traffic"] = {{fmt::format("bytes_delivered={} connections={} connect_failures={}",
                                  metrics.bytes_delivered, metrics.connections, metrics.connect_failures),
                      metrics.fct_max_ns}};
}

}  // namespace

Observation observe(const scenarios::Scenario& scenario, const RunResult& result) {
  Observation seen;
  for (const RunResult::Completion& completion : result.completions) {
    const std::string queue =
        fmt::format("{}: QP {} {}", scenario.name_of(completion.host), completion.qp_index,
                    completion.queue == scenarios::Queue::kSend ? "send" : "recv");
    Item& item = seen[queue].emplace_back(item_at(describe(completion), completion.fields.completed_at));
    if (!completion.fields.ok()) item.vendor_err = completion.fields.vendor_err;
  }
  add_events(seen, scenario, result);
  for (const RunResult::FinalQp& qp : result.final_qps)
    seen[fmt::format("{}: QP {} state", scenario.name_of(qp.host), qp.qp_index)] = {
        {std::string(base::name_of(verbs::kQpStates, qp.state))}};
  for (const RunResult::Mishap& mishap : result.mishaps)
    seen[scenario.name_of(mishap.host) + ": failed steps"].push_back(item_for(mishap));
  for (const RunResult::Violation& violation : result.violations) {
    if (violation.rule == traces::Rule::kDataNotAsSent)
      seen[scenario.name_of(violation.by) + ": data"] = {item_at("not as sent", violation.time)};
  }
  add_traffic(seen, scenario, result);
  return seen;
}

}  // namespace rdmasim::analysis
