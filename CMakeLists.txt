cmake_minimum_required(VERSION 3.25)
project(kerf VERSION 0.1.0 LANGUAGES C CXX)

option(KERF_TESTS "Build the tests" ON)
option(KERF_BENCHMARKS "Build the benchmarks, which link the peers" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra)

include(cmake/Dependencies.cmake)
include(cmake/Sanitizers.cmake)

add_subdirectory(core)
add_subdirectory(proto)
add_subdirectory(server)
add_subdirectory(client)

include(cmake/Install.cmake)

if(KERF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(KERF_BENCHMARKS)
  add_subdirectory(bench)
endif()
