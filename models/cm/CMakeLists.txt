rdmasim_library(cm HOT SOURCES agent.cc agent_calls.cc agent_messages.cc timing.cc USES rdmasim::wire)
