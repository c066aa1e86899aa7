rdmasim_library(wire
  SOURCES address.cc codec.cc crc.cc fields.cc mad.cc packet.cc packet_kind.cc
  USES rdmasim::base PkgConfig::isal)
