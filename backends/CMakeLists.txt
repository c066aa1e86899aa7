rdmasim_library(backends PER_PACKET
  SOURCES sim/host.cc sim/iwarp_host.cc sim/referee.cc sim/scripted_host.cc sim/simulation.cc
  USES rdmasim::scenarios rdmasim::rnic)
