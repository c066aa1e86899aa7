rdmasim_library(nvme
  SOURCES admin_commands.cc controller.cc device.cc host_queue.cc link.cc path.cc subsystem.cc target.cc
  USES rdmasim::verbs)
