find_package(benchmark REQUIRED)

add_executable(rdmasim_bench benchmarks.cc)
target_link_libraries(rdmasim_bench PRIVATE rdmasim::backends benchmark::benchmark_main)
target_compile_definitions(rdmasim_bench PRIVATE BENCH_SCENARIOS="${CMAKE_CURRENT_SOURCE_DIR}/scenarios/")

add_executable(ns3_chain ns3_chain.cc)
target_link_libraries(ns3_chain PRIVATE ns3-point-to-point ns3-internet ns3-traffic-control ns3-network ns3-core)
