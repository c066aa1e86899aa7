rdmasim_library(wire PER_PACKET
  SOURCES address.cc codec.cc crc.cc fields.cc mad.cc packet.cc packet_kind.cc
  USES rdmasim::base PkgConfig::isal)
