#pragma once

#include <memory>
#include <optional>

#include "analysis/report/flow_table.h"
#include "analysis/report/report.h"
#include "analysis/report/run_tables.h"
#include "backends/sim/simulation.h"
#include "scenarios/files/command_files.h"
#include "traces/capture.h"

namespace rdmasim::analysis {

// The files that `run` is asked for. They are opened before the run, so that a bad path fails at once.
class RunFiles : sim::Pinned {
 public:
  // An empty path asks for no such file.
  struct Request {
    std::string pcap;
    std::string report;
    std::string flows;
    std::string series;
    traces::CaptureScope scope;
    bool reports_packets = false;  // even if the run is large
  };

  RunFiles(scenarios::CommandFiles& files, const Request& request, const scenarios::Scenario& scenario);

  void attach(backends::Observers& observers);
  // Empty if no table of flows is asked for.
  scenarios::RunResult::FlowListener flow_listener();
  bool has_failed() const {
    return (capture_file_ && capture_file_->has_failed()) || (flows_ && flows_->has_failed());
  }
  void finish(const scenarios::RunResult& result);

 private:
  const scenarios::Scenario& scenario_;
  traces::CaptureScope scope_;
  bool insists_on_packets_;
  bool records_packets_ = false;
  std::unique_ptr<traces::OutputFile> capture_file_;
  std::unique_ptr<traces::OutputFile> page_;
  std::unique_ptr<traces::OutputFile> flows_;
  std::unique_ptr<traces::OutputFile> series_;
  std::optional<traces::Capture> capture_;
  std::optional<FlowTable> flow_table_;
  Report rows_;
  RunRecorder recorder_{rows_};
};

}  // namespace rdmasim::analysis
