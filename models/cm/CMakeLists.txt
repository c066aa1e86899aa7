rdmasim_library(cm HOT
  SOURCES agent.cc agent_calls.cc agent_messages.cc state_table.cc timing.cc
  USES rdmasim::wire)
