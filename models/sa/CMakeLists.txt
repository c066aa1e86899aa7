rdmasim_library(sa COLD SOURCES administrator.cc client.cc USES rdmasim::verbs)
