set(files_per_unit 8)  # Descriptions of keys are slow to compile.
rdmasim_library(language COLD
  SOURCES collective.cc traffic_plan.cc triggers.cc variation.cc steps/programs.cc files/command_files.cc
          yaml/document.cc yaml/location.cc yaml/node.cc yaml/overrides.cc yaml/params.cc yaml/source_text.cc
          yaml/writer.cc
          language/attribute_keys.cc language/congestion_keys.cc language/connection_keys.cc
          language/cross_checks.cc language/csv_flows.cc language/csv_rows.cc language/flow_columns.cc
          language/expectation_keys.cc language/fault_keys.cc language/firmware_keys.cc
          language/flow_sizes.cc language/host_keys.cc language/hpcc_files.cc language/included_files.cc
          language/iwarp_keys.cc language/loader.cc language/network_keys.cc language/network_plan.cc
          language/nvme_keys.cc language/object_keys.cc language/pattern_keys.cc language/profile_keys.cc language/quantity.cc
          language/record.cc language/reference.cc language/scalars.cc language/schema.cc language/script_keys.cc
          language/sending_keys.cc language/service_keys.cc language/switch_keys.cc
          language/step_keys.cc language/traffic_keys.cc language/traffic_patterns.cc language/transfer_keys.cc
          language/transport_checks.cc language/watch_keys.cc
          language/conformance_keys.cc language/exec_gate.cc language/output_pattern.cc language/program_keys.cc
          language/flow_statistics_keys.cc language/cycles.cc language/file_formats.cc language/goal_files.cc
          language/htsim_files.cc language/line_words.cc language/traffic_jobs.cc language/traffic_ranks.cc
          language/traffic_schedules.cc language/traffic_tables.cc
  USES rdmasim::judge rdmasim::nvme PkgConfig::yaml nlohmann_json::nlohmann_json ${csv_library}
       ICU::uc PkgConfig::re2)
rdmasim_embed(language rping_hosts.h kRpingHosts language/rping_hosts.yaml)
rdmasim_embed(language profile_texts.h
  kConnectx3 profiles/connectx3.yaml kConnectx5 profiles/connectx5.yaml kConnectx6 profiles/connectx6.yaml)

set(files_per_unit 14)
rdmasim_library(scenarios HOT
  SOURCES percentiles.cc size_bins.cc
          run/audit.cc run/closed_connections.cc run/data_check.cc run/disk.cc run/event_log.cc run/execution.cc
          run/expectations.cc run/flow_host.cc run/flow_source.cc run/slowdown.cc
          run/host_state.cc run/ideal_flows.cc run/idle_path.cc run/journal.cc
          run/listeners.cc run/named_objects.cc run/nvme_programs.cc run/packet_sequence.cc run/pairing.cc
          run/polled_completions.cc run/port_spreader.cc run/publication.cc run/qp_setup.cc run/script.cc
          run/script_stream.cc run/storm.cc run/stream_pairing.cc run/traffic.cc run/transfers.cc
          run/usual_packets.cc run/value_text.cc run/watched_region.cc
          run/await_packet.cc run/conformance.cc run/connection_steps.cc run/control_steps.cc run/event_steps.cc
          run/firmware_step.cc run/memory_steps.cc run/nvme_steps.cc run/object_steps.cc run/pair_step.cc
          run/poll_step.cc run/post_step.cc run/program_steps.cc run/qp_steps.cc run/send_packet.cc
          run/collective_run.cc run/flow_gates.cc run/goal_run.cc run/ideal_collective.cc run/jobs.cc run/tag_matcher.cc
          run/service_steps.cc run/traffic_releases.cc
  USES rdmasim::language)
