#include "scenarios/language/flow_statistics_keys.h"
#include "scenarios/language/keys.h"
#include "scenarios/language/quantity.h"
#include "scenarios/language/scalars.h"
#include "scenarios/language/watch_keys.h"
#include "traces/rules/rules.h"

namespace rdmasim::scenarios {
namespace {

using Packet = Expectations::Packet;

Type<Packet> expected_packet() {
  return Record<Packet>("expected packet")
      .shorthand("packet")
      .include(pattern_keys(), &Packet::pattern, true)
      .key("gap", &Packet::gap, bounds_of(duration()), "The time since the previous match")
      .type()
      .then([](Packet packet, const Node& node) {
        packet.where = node.where;
        packet.text = node.flow_text();
        return packet;
      });
}

// A plain number, or a quantity with a unit where the metric is a time or a size.
Type<double> metric_value(const MetricInfo& metric) {
  const bool is_time = metric.name.ends_with("_ns");
  const Type<double> plain = real();
  if (!is_time && metric.member != &Metrics::bytes_delivered) return plain;
  return {plain.shape, [plain, is_time](const Node& node, const Scope& scope) {
            const bool has_unit =
                !node.text.starts_with("0x") && !node.text.empty() && node.text.back() > '9';
            if (!has_unit) return plain.read(node, scope);
            const auto value =
                static_cast<double>(read_quantity(node, is_time ? kTimeInPicoseconds : kSizeInBytes));
            return is_time ? value / sim::kNanosecond : value;
          }};
}

Type<std::vector<Expectations::Metric>> metric_keys() {
  using Metrics = std::vector<Expectations::Metric>;
  Record<Metrics> record("metrics");
  for (const MetricInfo& metric : kMetrics) {
    const auto located = [&metric](Bounds<double> bounds, const Node& node) {
      return Expectations::Metric{node.where, &metric, bounds};
    };
    record.key(
        std::string(metric.name),
        [](Metrics& all, Expectations::Metric one) { all.push_back(std::move(one)); },
        bounds_of(metric_value(metric)).then(located), std::string(metric.meaning));
  }
  return record.type();
}

}  // namespace

Type<Expectations> expectation_keys() {
  const auto set_counts = [](Expectations& expect, const auto& entries) {
    for (const auto& entry : entries) expect.counts.push_back({entry.where, entry.key, entry.value});
  };
  const auto set_firmware = [](Expectations& expect, const auto& entries) {
    for (const auto& entry : entries) expect.firmware.push_back({entry.where, entry.key, entry.value});
  };
  const auto set_ports = [](Expectations& expect, const auto& ports) {
    for (const auto& bounds : ports) expect.ports.insert(expect.ports.end(), bounds.begin(), bounds.end());
  };
  const auto rule = row_of("rule", traces::all_rules()).then([](auto* row, const Node& node) {
    return Name{std::string(row->name), node.where};
  });
  return Record<Expectations>("expect")
      .key("packets", &Expectations::packets, list_of(expected_packet()),
           "These are sent in this order; others may lie between")
      .key("count", set_counts, map_of(packet_name(), bounds_of(bits(64))),
           "So many of each are sent, dropped ones included")
      .key("violations", &Expectations::violations, one_or_more(rule),
           "Exactly these rules are broken; by default none")
      .key("firmware", set_firmware, map_of(host(), one_or_more(command_name())),
           "A host's device gets these commands in this order; others may lie between")
      .key("metrics", &Expectations::metrics, metric_keys(), "Bounds on the run's metrics")
      .key("slowdown", &Expectations::slowdowns, expected_slowdowns(), "Bounds on slowdown by flow size")
      .key("ports", set_ports, list_of(port_bound_keys()),
           "Bounds on what ports do during the time of `watch`; they need not be listed there")
      .key("jobs", &Expectations::jobs, expected_jobs(),
           "Bounds on the entries of `traffic` with these names")
      .type();
}

}  // namespace rdmasim::scenarios
