rdmasim_library(congestion SOURCES algorithms.cc dcqcn.cc timely.cc USES rdmasim::sim)
