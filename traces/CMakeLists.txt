rdmasim_library(traces
  SOURCES capture.cc describe.cc ladder.cc output_file.cc pcapng_writer.cc rules.cc
  USES rdmasim::driver)
rdmasim_library(judge PER_PACKET SOURCES cm_rules.cc judge.cc nvme_rules.cc rc_rules.cc USES rdmasim::traces)
