pkg_check_modules(seccomp IMPORTED_TARGET libseccomp>=2.5)
find_library(zydis_library Zydis)
if(NOT (RDMASIM_PROGRAMS AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64"
        AND seccomp_FOUND AND zydis_library AND rdma_core_FOUND))
  message(STATUS "Leaving out the running of programs")
  rdmasim_library(programs COLD SOURCES no_supervisor.cc USES rdmasim::scenarios)
  return()
endif()

# The shim is loaded into users' programs, so it has none of this build's sanitizers, and needs only libc.
add_library(rdmasim_shim MODULE shim/hooks.cc shim/orders.cc)
set_target_properties(rdmasim_shim PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(rdmasim_shim PRIVATE ${PROJECT_SOURCE_DIR} ${rdma_core_INCLUDE_DIRS})
target_compile_options(rdmasim_shim PRIVATE -O2 -fno-sanitize=all -fno-exceptions -fno-stack-protector -fno-builtin)
target_link_options(rdmasim_shim PRIVATE -fno-sanitize=all LINKER:--as-needed,-z,initfirst,-z,now)

rdmasim_library(programs COLD
  SOURCES supervisor.cc
          control/filter.cc control/launch.cc control/listener.cc control/process_memory.cc control/real_process.cc
          control/real_thread.cc control/spin_probe.cc
          kernel/clock.cc kernel/descriptor_calls.cc kernel/epoll_calls.cc kernel/event_file_calls.cc kernel/file.cc
          kernel/file_tree.cc kernel/futex_calls.cc kernel/hangs.cc kernel/idling.cc kernel/io.cc kernel/io_calls.cc
          kernel/kernel.cc kernel/machine.cc kernel/memory_calls.cc kernel/path_calls.cc kernel/poll_calls.cc
          kernel/process.cc kernel/process_calls.cc kernel/program.cc kernel/signal_calls.cc kernel/thread.cc
          kernel/thread_running.cc kernel/thread_signals.cc kernel/time_calls.cc
          sockets/address.cc sockets/interface_queries.cc sockets/side_network.cc sockets/socket.cc
          sockets/socket_calls.cc
          rdma/cm_channel.cc rdma/cm_commands.cc rdma/completion_queue.cc rdma/context.cc rdma/conversions.cc
          rdma/device_files.cc rdma/event_file.cc rdma/queue_commands.cc rdma/regions.cc rdma/ring.cc rdma/stack.cc
          rdma/locked_memory.cc rdma/work_queues.cc
  USES rdmasim::scenarios PkgConfig::seccomp ${zydis_library} ${CMAKE_DL_LIBS})
target_include_directories(rdmasim_programs PRIVATE ${rdma_core_INCLUDE_DIRS})
# clang 14 cannot emit this check for some coroutines.
target_compile_options(rdmasim_programs PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)

# A compiler cache does not see what the assembler includes, so the shim's bytes become a source file.
add_custom_command(OUTPUT shim_bytes.cc
  COMMAND ${CMAKE_COMMAND} -Dinput=$<TARGET_FILE:rdmasim_shim> -Doutput=shim_bytes.cc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_shim.cmake
  DEPENDS rdmasim_shim embed_shim.cmake
  VERBATIM)
if(NOT RDMASIM_LINT)
  target_sources(rdmasim_programs PRIVATE shim_bytes.cc)
endif()
