add_compile_options(${RDMASIM_COLD_OPTIONS})

rdmasim_library(cli
  SOURCES catalogue.cc console.cc devices_command.cc json_report.cc progress.cc real_arguments.cc
          replay_command.cc run_command.cc tables_page.cc text_report.cc validate_command.cc
  USES rdmasim::analysis)
target_compile_definitions(rdmasim_cli PUBLIC RDMASIM_VERSION="${PROJECT_VERSION}")

add_executable(rdmasim allocator.cc main.cc)
target_link_libraries(rdmasim PRIVATE rdmasim::cli CLI11::CLI11)
# With thousands of hosts, a run's speed is set by how densely their objects lie in memory.
if(NOT RDMASIM_SANITIZE)
  find_package(mimalloc REQUIRED)
  target_link_libraries(rdmasim PRIVATE mimalloc)
  target_compile_definitions(rdmasim PRIVATE RDMASIM_MIMALLOC)
endif()
