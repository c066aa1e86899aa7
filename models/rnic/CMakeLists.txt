rdmasim_library(rnic
  SOURCES connection.cc queue_pair.cc queues.cc rnic_cm.cc rnic_provider.cc stag_table.cc tcp_host.cc failure_reports.cc
  USES rdmasim::verbs rdmasim::iwarp)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_compile_options(rdmasim_rnic PRIVATE -Wno-stringop-overread)  # a false alarm inside small_vector
endif()
