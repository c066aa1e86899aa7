rdmasim_library(base PER_PACKET SOURCES host_memory.cc memory.cc payload.cc text.cc USES rdmasim::sim fmt::fmt)
