rdmasim_library(sim HOT
  SOURCES calendar.cc event_queue.cc random.cc semaphore.cc signal.cc station.cc task_group.cc team.cc zones.cc
  USES Boost::headers tsl::robin_map Threads::Threads)
