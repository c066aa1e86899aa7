rdmasim_library(backends SOURCES sim/host.cc sim/simulation.cc USES rdmasim::scenarios)
