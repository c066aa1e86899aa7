rdmasim_library(cm PER_PACKET SOURCES agent.cc agent_calls.cc agent_messages.cc timing.cc USES rdmasim::wire)
