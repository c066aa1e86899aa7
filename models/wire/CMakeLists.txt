rdmasim_library(wire PER_PACKET
  SOURCES address.cc codec.cc crc.cc fields.cc mad.cc nvme_capsules.cc packet.cc packet_kind.cc
          payload_fields.cc
  USES rdmasim::base PkgConfig::isal)
