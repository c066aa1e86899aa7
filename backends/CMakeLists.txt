pkg_check_modules(rdma_core IMPORTED_TARGET libibverbs librdmacm)
add_subdirectory(programs)

rdmasim_library(backends HOT
  SOURCES sim/division.cc sim/frame_numbers.cc sim/host.cc sim/iwarp_host.cc sim/link_notes.cc sim/missed_faults.cc
          sim/referee.cc sim/relay.cc sim/sampler.cc sim/scripted_host.cc sim/shortcut.cc sim/simulation.cc
          sim/timed_faults.cc sim/watchdog.cc
  USES rdmasim::programs rdmasim::rnic)

if(RDMASIM_VERBS AND rdma_core_FOUND)
  set(device_sources verbs/conversions.cc verbs/device_backend.cc verbs/device_run.cc verbs/pinned_pool.cc
                     verbs/memlock.cc
                     verbs/real_cm.cc verbs/real_provider.cc verbs/real_queues.cc verbs/site.cc verbs/survey.cc)
  set(device_libraries PkgConfig::rdma_core)
else()
  set(device_sources verbs/no_rdma_core.cc)
endif()

find_package(OpenSSL 3 REQUIRED)
rdmasim_library(real COLD
  SOURCES real/limits.cc real/port_fit.cc verbs/byte_ledger.cc verbs/ledger_verifier.cc
          verbs/choose_port.cc verbs/control_link.cc verbs/control_messages.cc verbs/meeting.cc
          verbs/shared_secret.cc wire/frame_link.cc wire/namespace_guard.cc wire/roce_gateway.cc wire/splice.cc
          wire/stream_gateway.cc wire/wire_run.cc
          ${device_sources}
  USES rdmasim::backends OpenSSL::SSL Threads::Threads ${device_libraries})
