rdmasim_library(backends PER_PACKET
  SOURCES sim/host.cc sim/referee.cc sim/scripted_host.cc sim/simulation.cc
  USES rdmasim::scenarios)
