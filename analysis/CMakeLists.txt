add_compile_options(${RDMASIM_COLD_OPTIONS})

rdmasim_library(analysis SOURCES observation.cc replay.cc saved_replay.cc USES rdmasim::real)
