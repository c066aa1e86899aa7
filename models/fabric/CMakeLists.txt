set(files_per_unit 19)  # A hop crosses most of these files, and is quickest if they are one unit.
rdmasim_library(fabric HOT
  SOURCES balancer.cc cargo_pool.cc config.cc destination.cc directory.cc division.cc fabric.cc faults.cc gate.cc
          host_port.cc ingress.cc pattern.cc pattern_index.cc port.cc routing.cc signals.cc switch.cc topology.cc
  USES rdmasim::fields)
