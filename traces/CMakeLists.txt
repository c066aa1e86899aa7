rdmasim_library(traces HOT
  SOURCES capture.cc describe.cc describe_device.cc describe_stream.cc field_text.cc ladder.cc ladder_rows.cc
          output_file.cc describe_administration.cc describe_capsule.cc pcapng_writer.cc
          rules/cqe_rules.cc rules/iwarp_rules.cc rules/packet_rules.cc rules/rdmap_rules.cc rules/rules.cc
          rules/stream_watcher.cc
  USES rdmasim::driver rdmasim::iwarp)
rdmasim_library(judge HOT
  SOURCES rules/cm_answers.cc rules/cm_endings.cc rules/cm_rules.cc rules/judge.cc
          rules/nvme_queue.cc rules/nvme_rules.cc
          rules/rc_rules.cc rules/request_log.cc rules/responder_requests.cc rules/responder_responses.cc
          rules/run_judge.cc rules/run_streams.cc
  USES rdmasim::traces)
rdmasim_library(reading HOT
  SOURCES reading/addresses.cc reading/byte_source.cc reading/capture_reader.cc reading/connection_progress.cc
          reading/connection_table.cc
          reading/decoder.cc reading/decompression.cc reading/dissect.cc reading/field_values.cc reading/fpdu_skimmer.cc
          reading/mpa_stream.cc reading/psn_history.cc reading/repeats.cc reading/waiting_requesters.cc
  USES rdmasim::judge PkgConfig::archive ZLIB::ZLIB)
