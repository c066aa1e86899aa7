rdmasim_library(hca HOT
  SOURCES command.cc command_register.cc device.cc firmware.cc memory_table.cc network_port.cc pipeline.cc
          qp_transitions.cc qp_owner.cc queue_pair.cc queues.cc resources.cc throttle.cc
  USES Boost::headers rdmasim::congestion rdmasim::fabric rdmasim::transport)
