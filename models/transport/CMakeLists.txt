rdmasim_library(transport HOT
  SOURCES inbound_message.cc rc_requester.cc rc_responder.cc reliable_requester.cc sack_requester.cc
          sack_responder.cc scoreboard.cc segmentation.cc unreliable.cc
  USES rdmasim::congestion)
