#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "analysis/plots/page_plots.h"
#include "traces/describe.h"
#include "traces/output_file.h"
#include "traces/reading/field_values.h"
#include "traces/rules/finding.h"
#include "traces/timeline.h"

namespace rdmasim::analysis {

// One HTML file with a sequence diagram. The rows go into it as data, and its script draws those in view.
class Report {
 public:
  static constexpr std::size_t kMostRows = 250'000;

  struct Item {
    std::string kind;  // violation, doubt, note, gap, failure, warning or connection
    std::string title;
    std::string text;
    std::uint64_t frame = 0;
    traces::Frames evidence;
  };
  struct Heading {
    std::string title;
    std::string subtitle;
    std::string verdict;  // may be empty
    std::vector<std::string> hosts;
    std::vector<Item> items;
    std::vector<ChartGroup> charts;
    std::vector<std::pair<std::string, std::string>> metrics;  // names and values
  };

  // False once the report is full; it then counts the row as left out.
  bool ask_for_row();
  void add_packet(const fabric::SentPacket& packet, const std::string& text,
                  const std::vector<traces::DecodedField>& fields, bool was_lost);
  void add_note(sim::Time time, fabric::NodeId host, traces::Inside what, const std::string& text);
  void mark_lost(std::uint64_t frame, std::string_view why);
  bool has_overflowed() const { return rows_left_out_ > 0; }
  // The page then has no diagram, and says why.
  void leave_out_rows();
  void write(const Heading& heading, traces::OutputFile& file) const;

 private:
  void add_row(const nlohmann::ordered_json& row);

  std::string rows_;
  bool has_diagram_ = true;
  std::size_t row_count_ = 0;
  std::uint64_t rows_left_out_ = 0;
  std::uint64_t last_frame_ = 0;
  // To save space, a row holds only its fields' values and the index of its list of field names.
  std::map<std::vector<std::string_view>, std::size_t> layouts_;
  std::map<std::uint64_t, std::string> losses_;
};

// Feeds a report from a run.
class RunRecorder final : public traces::Timeline {
 public:
  explicit RunRecorder(Report& report) : report_(report) {}

  void sent(const fabric::SentPacket& sent, std::string_view fault_note) override;
  void lost(std::uint64_t serial, const fabric::Loss& loss) override {
    report_.mark_lost(serial, loss.reason);
  }
  bool shows(traces::Inside /*what*/) const override { return true; }
  void note(sim::Time time, fabric::NodeId host, traces::Inside what, const std::string& text) override {
    if (report_.ask_for_row()) report_.add_note(time, host, what, text);
  }

 private:
  Report& report_;
  traces::PacketDescriber describer_;
};

Report::Item item_for(const traces::Finding& violation, const std::string& culprit);

// A field's value in JSON. With `fits_double`, a number that JavaScript would round is a string.
nlohmann::ordered_json json_value(const traces::DecodedField& field, bool fits_double);

}  // namespace rdmasim::analysis
