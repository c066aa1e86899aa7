rdmasim_library(sim SOURCES event_queue.cc random.cc signal.cc task_group.cc)
