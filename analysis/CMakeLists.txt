# What every packet of a capture passes through.
rdmasim_library(check
  SOURCES captures/capture_judge.cc captures/check.cc captures/notes.cc captures/packet_text.cc captures/summary.cc
  USES rdmasim::reading)

foreach(kind css html js)
  file(READ report/report.${kind} report_${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/report.${kind})
endforeach()
configure_file(report/assets.h.in ${PROJECT_BINARY_DIR}/generated/report_assets.h @ONLY)

add_compile_options(${RDMASIM_COLD_OPTIONS})
rdmasim_library(analysis
  SOURCES markup.cc
          import/conversation_writer.cc import/draft.cc import/handshake_writer.cc import/import.cc
          import/losses.cc import/transfer_plan.cc
          outline/attributes.cc outline/diff.cc outline/outline.cc outline/outliner.cc
          replay/observation.cc replay/replay.cc replay/saved_replay.cc
          report/report.cc
          suites/golden.cc suites/junit.cc suites/suite.cc
  USES rdmasim::check rdmasim::real)
rdmasim_library(campaigns
  SOURCES fuzz/coverage.cc fuzz/generator.cc fuzz/history.cc fuzz/plan.cc fuzz/schedule.cc fuzz/search.cc
          fuzz/shrink.cc fuzz/venue.cc
          campaign/campaign.cc campaign/failure_file.cc campaign/folder.cc campaign/lane.cc campaign/merge.cc
          campaign/summary.cc campaign/summary_page.cc
  USES rdmasim::analysis)
target_include_directories(rdmasim_analysis PRIVATE ${PROJECT_BINARY_DIR}/generated)
