rdmasim_library(cli COLD
  SOURCES capture_output.cc check_command.cc console.cc devices_command.cc diff_command.cc files.cc
          exec_command.cc explain_command.cc list_command.cc program_report.cc watch_report.cc
          import_command.cc json_report.cc progress.cc real_arguments.cc replay_command.cc replay_report.cc
          run_command.cc show_command.cc tables_page.cc test_command.cc text_report.cc validate_command.cc
          campaign_commands.cc flag_values.cc interrupts.cc library.cc sweep_command.cc traffic_report.cc
  USES rdmasim::campaigns rdmasim::explain)
target_compile_definitions(rdmasim_cli PUBLIC RDMASIM_VERSION="${PROJECT_VERSION}")
file(RELATIVE_PATH data_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/rdmasim)
target_compile_definitions(rdmasim_cli PRIVATE RDMASIM_DATA_FROM_PROGRAM="${data_from_program}")

add_executable(rdmasim allocator.cc bash_completion.cc campaign_flags.cc capture_flags.cc command_line.cc main.cc
  man_page.cc scenario_flags.cc)
rdmasim_compile_by_folder(rdmasim)
target_compile_options(rdmasim PRIVATE $<$<CONFIG:Release>:-Os>)
target_link_libraries(rdmasim PRIVATE rdmasim::cli CLI11::CLI11)
# With thousands of hosts, a run's speed is set by how densely their objects lie in memory.
if(RDMASIM_MIMALLOC AND NOT RDMASIM_SANITIZE)
  find_package(mimalloc REQUIRED)
  target_link_libraries(rdmasim PRIVATE mimalloc)
  target_compile_definitions(rdmasim PRIVATE RDMASIM_MIMALLOC)
endif()
