set(field_sources fields.cc payload_fields.cc stream_fields.cc)
set_source_files_properties(${field_sources} PROPERTIES COMPILE_OPTIONS "${RDMASIM_COLD_OPTIONS}")

rdmasim_library(wire HOT
  SOURCES ${field_sources} address.cc codec.cc crc.cc ddp.cc mad.cc mpa.cc nvme_capsules.cc packet.cc
          packet_kind.cc stream_frame.cc terminate.cc
  USES rdmasim::base PkgConfig::isal)
