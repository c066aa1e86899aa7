rdmasim_library(check HOT
  SOURCES captures/bad_icrcs.cc captures/capture_judge.cc captures/silence.cc captures/check.cc captures/notes.cc
          captures/packet_text.cc captures/summary.cc
          captures/gap_notes.cc captures/repeat_evidence.cc
  USES rdmasim::reading)

rdmasim_library(analysis COLD
  SOURCES csv.cc markup.cc
          import/conversation_writer.cc import/draft.cc import/handshake_writer.cc import/import.cc
          import/losses.cc import/nvme_sessions.cc import/nvme_writer.cc import/selection.cc import/transfer_plan.cc
          outline/attributes.cc outline/diff.cc outline/outline.cc outline/outliner.cc outline/views.cc
          outline/blind_spots.cc outline/capture_outline.cc outline/pairing.cc
          replay/observation.cc replay/repeat_check.cc replay/replay.cc replay/saved_replay.cc
          replay/suite_replay.cc
          plots/chart.cc plots/curves.cc plots/page_plots.cc plots/size_plots.cc
          report/flow_table.cc report/report.cc report/run_files.cc report/run_tables.cc
          outline/event_reader.cc suites/golden.cc suites/golden_file.cc suites/junit.cc suites/suite.cc
          suites/clauses.cc suites/suite_files.cc suites/trace_lane.cc suites/trace_recorder.cc
  USES rdmasim::check rdmasim::real)
find_file(chart_js chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
rdmasim_embed(analysis report_assets.h
  kReportStyle report/report.css kReportBody report/report.html kReportScript report/report.js)
rdmasim_embed(analysis chart_assets.h kChartLibrary ${chart_js} kChartStyle plots/charts.css
  kChartLayoutScript plots/chart_layout.js kChartFilesScript plots/chart_files.js kChartScript plots/charts.js)

rdmasim_library(search HOT
  SOURCES fuzz/baseline.cc fuzz/coverage.cc fuzz/generator.cc fuzz/history.cc fuzz/plan.cc fuzz/schedule.cc
          fuzz/search.cc fuzz/planning.cc fuzz/shrink.cc fuzz/runner.cc
  USES rdmasim::analysis)

rdmasim_library(campaigns COLD
  SOURCES campaign/campaign.cc campaign/failure_file.cc campaign/folder.cc campaign/lane.cc campaign/merge.cc
          campaign/shards.cc campaign/summary.cc campaign/summary_page.cc campaign/slurm.cc
          campaign/written_files.cc
          sweep/axis.cc sweep/results.cc sweep/sweep.cc sweep/sweep_charts.cc sweep/sweep_outputs.cc
          sweep/sweep_tables.cc sweep/flow_files.cc sweep/grid_layout.cc sweep/leading_plots.cc
          sweep/run_figures.cc sweep/shown_metrics.cc
  USES rdmasim::search PkgConfig::re2)

rdmasim_library(explain COLD
  SOURCES explain/cqe_dump.cc explain/explain.cc explain/glossary.cc explain/log_line.cc explain/symptoms.cc
  USES rdmasim::analysis PkgConfig::re2)
