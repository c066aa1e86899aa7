set(language_sources
  yaml/document.cc yaml/location.cc yaml/node.cc yaml/overrides.cc yaml/params.cc yaml/source_text.cc
  yaml/writer.cc
  language/attribute_keys.cc language/connection_keys.cc language/cross_checks.cc
  language/expectation_keys.cc language/fault_keys.cc language/host_keys.cc language/loader.cc
  language/network_keys.cc language/network_plan.cc language/nvme_keys.cc language/pattern_keys.cc
  language/quantity.cc language/record.cc language/reference.cc language/scalars.cc language/schema.cc
  language/script_keys.cc language/step_keys.cc language/traffic_keys.cc language/transfer_keys.cc
  language/iwarp_keys.cc language/transport_checks.cc language/congestion_keys.cc language/csv_flows.cc
  language/flow_sizes.cc language/hpcc_files.cc language/included_files.cc language/profile_keys.cc
  language/traffic_patterns.cc language/watch_keys.cc)
set(cold_step_sources
  run/await_packet.cc run/firmware_step.cc
  run/nvme_programs.cc run/resource_steps.cc run/script.cc run/send_packet.cc run/usual_packets.cc
  run/byte_ledger.cc run/publication.cc run/script_stream.cc run/stream_pairing.cc run/audit.cc
  run/arrivals.cc run/unloaded_time.cc)
set_source_files_properties(${language_sources} ${cold_step_sources}
  PROPERTIES COMPILE_OPTIONS "${RDMASIM_COLD_OPTIONS}")

rdmasim_library(scenarios
  SOURCES ${language_sources} ${cold_step_sources}
    run/control_steps.cc run/data_check.cc run/disk.cc run/event_log.cc run/expectations.cc run/host_state.cc
    run/journal.cc run/nvme_steps.cc percentiles.cc run/qp_setup.cc run/storm.cc run/traffic.cc
    run/transfer_steps.cc run/transfers.cc run/connection_steps.cc run/execution.cc run/listeners.cc
  USES rdmasim::judge rdmasim::nvme PkgConfig::yaml nlohmann_json::nlohmann_json ${csv_library})

rdmasim_embed(scenarios profile_texts.h
  kConnectx3 profiles/connectx3.yaml kConnectx5 profiles/connectx5.yaml kConnectx6 profiles/connectx6.yaml)
