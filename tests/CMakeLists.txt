find_package(GTest REQUIRED)
include(GoogleTest)

add_executable(rdmasim_tests
  analysis/escaping_test.cc
  analysis/golden_test.cc
  analysis/outline_test.cc
  analysis/shrink_test.cc
  analysis/summary_test.cc
  analysis/sweep_test.cc
  backends/congestion_test.cc
  backends/control_link_test.cc
  backends/control_messages_test.cc
  backends/departures_test.cc
  backends/division_test.cc
  backends/fabric_test.cc
  backends/iwarp_test.cc
  backends/linux_agreement_test.cc
  backends/namespace_guard_test.cc
  backends/oracles_test.cc
  backends/simulation_test.cc
  backends/siw_agreement_test.cc
  backends/timing_test.cc
  fuzz/targets.cc
  fuzz/targets_test.cc
  models/base/base_test.cc
  models/cm/matching_test.cc
  models/cm/random_input_test.cc
  models/cm/state_table_test.cc
  models/cm/timers_test.cc
  models/congestion/control_test.cc
  models/driver/data_path_test.cc
  models/driver/modify_qp_test.cc
  models/fabric/links_test.cc
  models/fabric/routing_test.cc
  models/hca/commands_test.cc
  models/hca/layouts_test.cc
  models/iwarp/mpa_parser_test.cc
  models/iwarp/socket_test.cc
  models/iwarp/tcp_test.cc
  models/nvme/subsystem_test.cc
  models/rnic/adapter_test.cc
  models/transport/engines_test.cc
  models/verbs/verbs_test.cc
  models/wire/cm_layouts_test.cc
  models/wire/codec_test.cc
  models/wire/mpa_test.cc
  backends/byte_ledger_test.cc
  scenarios/disk_test.cc
  scenarios/library_test.cc
  scenarios/loader_test.cc
  scenarios/verdict_test.cc
  scenarios/workloads_test.cc
  sim/calendar_test.cc
  sim/engine_test.cc
  sim/semaphore_test.cc
  sim/zones_test.cc
  support/cm_rig.cc
  traces/cm_rules_test.cc
  traces/decoder_test.cc
  traces/iwarp_rules_test.cc
  traces/near_misses_test.cc
  traces/nvme_rules_test.cc
  traces/psn_history_test.cc
  traces/rc_rules_test.cc
  traces/rdmap_rules_test.cc
  traces/sound_hosts_test.cc)
rdmasim_compile_by_folder(rdmasim_tests)
target_link_libraries(rdmasim_tests PRIVATE rdmasim::campaigns rdmasim::explain GTest::gtest_main GTest::gmock
  Threads::Threads)
target_compile_definitions(rdmasim_tests PRIVATE RDMASIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
gtest_discover_tests(rdmasim_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)

# This program runs on a simulated host for each input of the target `uverbs`, so it must start quickly.
add_executable(uverbs_player fuzz/uverbs_player.cc)
set_target_properties(uverbs_player PROPERTIES ENABLE_EXPORTS ON)
target_compile_options(uverbs_player PRIVATE -fno-sanitize=all)
target_link_options(uverbs_player PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc)
target_link_libraries(uverbs_player PRIVATE ibverbs)
set_source_files_properties(fuzz/targets.cc PROPERTIES
  COMPILE_DEFINITIONS RDMASIM_UVERBS_PLAYER="$<TARGET_FILE:uverbs_player>")
add_dependencies(rdmasim_tests uverbs_player)

if(RDMASIM_FUZZ OR RDMASIM_LINT)
  add_executable(rdmasim_fuzzer fuzz/entry.cc fuzz/targets.cc)
  target_link_libraries(rdmasim_fuzzer PRIVATE rdmasim::campaigns rdmasim::explain)
  target_link_options(rdmasim_fuzzer PRIVATE -fsanitize=fuzzer)
  add_dependencies(rdmasim_fuzzer uverbs_player)
endif()
if(RDMASIM_FUZZ)
  # Only what reads input guides the search.
  foreach(part base wire fields iwarp traces judge reading language check analysis explain verbs programs)
    # clang 14 cannot assemble coroutines with both coverage and the check of function types.
    target_compile_options(rdmasim_${part} PRIVATE -fsanitize=fuzzer-no-link -fno-sanitize=function)
  endforeach()
endif()
