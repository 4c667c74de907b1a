# The other benchmarks are in Python, and call the server: see scripts/bench.
find_package(benchmark CONFIG REQUIRED)
kerf_find_opencv(imgcodecs)
find_path(MAXFLOW_INCLUDE_DIR maxflow.h PATH_SUFFIXES maxflow-3.0 REQUIRED)
find_library(MAXFLOW_LIBRARY maxflow REQUIRED)

add_executable(min_cut_bench min_cut/min_cut_bench.cc min_cut/problems.cc)
target_include_directories(min_cut_bench SYSTEM PRIVATE ${MAXFLOW_INCLUDE_DIR})
target_link_libraries(min_cut_bench
  PRIVATE kerf_core opencv::imgcodecs benchmark::benchmark ${MAXFLOW_LIBRARY})
