rdmasim_library(iwarp HOT
  SOURCES mpa_framer.cc mpa_negotiation.cc mpa_parser.cc rdmap_requester.cc rdmap_responder.cc stream.cc
          tcp_connection.cc tcp_sender.cc
  USES rdmasim::wire)
