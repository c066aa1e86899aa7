rdmasim_library(congestion
  SOURCES algorithms.cc dcqcn.cc dctcp.cc hpcc.cc nscc.cc sprayer.cc timely.cc
  USES rdmasim::wire)
# A fused multiply-add rounds differently, and would make results depend on the processor.
target_compile_options(rdmasim_congestion PRIVATE -ffp-contract=off)
