rdmasim_library(traces
  SOURCES capture.cc describe.cc describe_stream.cc field_text.cc iwarp_rules.cc ladder.cc output_file.cc
          pcapng_writer.cc rules.cc stream_watcher.cc
  USES rdmasim::driver rdmasim::iwarp)
rdmasim_library(judge PER_PACKET SOURCES cm_rules.cc judge.cc nvme_rules.cc rc_rules.cc USES rdmasim::traces)
