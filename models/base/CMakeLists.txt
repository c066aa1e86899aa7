rdmasim_library(base SOURCES host_memory.cc memory.cc payload.cc text.cc USES rdmasim::sim fmt::fmt)
