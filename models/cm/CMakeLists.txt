rdmasim_library(cm SOURCES agent.cc USES rdmasim::wire)
