rdmasim_library(transport HOT
  SOURCES inbound_message.cc rc_requester.cc rc_responder.cc segmentation.cc unreliable.cc
  USES rdmasim::wire)
