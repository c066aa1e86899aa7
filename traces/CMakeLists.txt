rdmasim_library(traces
  SOURCES capture.cc describe.cc ladder.cc output_file.cc pcapng_writer.cc rules.cc
  USES rdmasim::driver)
