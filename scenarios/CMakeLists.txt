set(language_sources
  yaml/document.cc yaml/location.cc yaml/node.cc yaml/overrides.cc yaml/params.cc yaml/source_text.cc
  language/attribute_keys.cc language/connection_keys.cc language/cross_checks.cc
  language/expectation_keys.cc language/fault_keys.cc language/host_keys.cc language/loader.cc
  language/network_keys.cc language/network_plan.cc language/pattern_keys.cc language/quantity.cc
  language/record.cc language/reference.cc language/scalars.cc language/schema.cc language/step_keys.cc
  language/traffic_keys.cc language/transfer_keys.cc)
set_source_files_properties(${language_sources} PROPERTIES COMPILE_OPTIONS "${RDMASIM_COLD_OPTIONS}")

rdmasim_library(scenarios
  SOURCES ${language_sources}
    run/connection_steps.cc run/data_check.cc run/event_log.cc run/execution.cc run/expectations.cc
    run/firmware_step.cc run/host_state.cc run/journal.cc run/percentiles.cc run/qp_setup.cc
    run/resource_steps.cc run/traffic.cc run/transfer_steps.cc run/transfers.cc
  USES rdmasim::driver rdmasim::traces PkgConfig::yaml nlohmann_json::nlohmann_json)
