rdmasim_library(backends PER_PACKET
  SOURCES sim/host.cc sim/iwarp_host.cc sim/referee.cc sim/sampler.cc sim/scripted_host.cc sim/simulation.cc
          sim/watchdog.cc
  USES rdmasim::scenarios rdmasim::rnic)

find_package(Threads REQUIRED)
rdmasim_library(real
  SOURCES real/limits.cc verbs/choose_port.cc verbs/control_link.cc verbs/control_messages.cc verbs/meeting.cc
          wire/frame_link.cc wire/roce_gateway.cc wire/splice.cc wire/stream_gateway.cc wire/wire_run.cc
  USES rdmasim::backends Threads::Threads)
target_compile_options(rdmasim_real PRIVATE ${RDMASIM_COLD_OPTIONS})

if(RDMASIM_VERBS)
  pkg_check_modules(rdma_core IMPORTED_TARGET libibverbs librdmacm)
endif()
if(RDMASIM_VERBS AND rdma_core_FOUND)
  target_sources(rdmasim_real PRIVATE
    verbs/conversions.cc verbs/device_backend.cc verbs/device_run.cc verbs/pinned_pool.cc verbs/real_cm.cc
    verbs/real_verbs.cc verbs/site.cc verbs/survey.cc)
  target_link_libraries(rdmasim_real PRIVATE PkgConfig::rdma_core)
else()
  target_sources(rdmasim_real PRIVATE verbs/no_rdma_core.cc)
endif()
