# What every packet of a capture passes through.
rdmasim_library(check
  SOURCES captures/capture_judge.cc captures/check.cc captures/notes.cc captures/packet_text.cc captures/summary.cc
  USES rdmasim::reading)

add_compile_options(${RDMASIM_COLD_OPTIONS})
# What every run of a search passes through.
set_source_files_properties(fuzz/coverage.cc fuzz/generator.cc fuzz/history.cc
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
rdmasim_library(analysis
  SOURCES csv.cc markup.cc
          import/conversation_writer.cc import/draft.cc import/handshake_writer.cc import/import.cc
          import/losses.cc import/transfer_plan.cc
          outline/attributes.cc outline/diff.cc outline/outline.cc outline/outliner.cc
          replay/observation.cc replay/replay.cc replay/saved_replay.cc
          plots/chart.cc plots/curves.cc
          report/report.cc report/run_tables.cc
          suites/golden.cc suites/junit.cc suites/suite.cc
  USES rdmasim::check rdmasim::real)
rdmasim_library(campaigns
  SOURCES fuzz/coverage.cc fuzz/generator.cc fuzz/history.cc fuzz/plan.cc fuzz/schedule.cc fuzz/search.cc
          fuzz/shrink.cc fuzz/venue.cc
          campaign/campaign.cc campaign/failure_file.cc campaign/folder.cc campaign/lane.cc campaign/merge.cc
          campaign/shards.cc campaign/summary.cc campaign/summary_page.cc
          sweep/axis.cc sweep/results.cc sweep/sweep.cc sweep/sweep_charts.cc sweep/sweep_outputs.cc
  USES rdmasim::analysis)

find_file(chart_js chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
rdmasim_embed(analysis report_assets.h
  kReportStyle report/report.css kReportBody report/report.html kReportScript report/report.js)
rdmasim_embed(analysis chart_assets.h kChartLibrary ${chart_js} kChartScript plots/charts.js)
