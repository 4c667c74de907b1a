# A project outside Kerf, which knows it only as an installed package.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

# "client" or "core": each must be enough by itself.
set(COMPONENT client CACHE STRING "The part of Kerf to use")
find_package(kerf 0.1 REQUIRED COMPONENTS ${COMPONENT})
add_executable(consumer use_${COMPONENT}.cc)
target_link_libraries(consumer PRIVATE kerf::${COMPONENT})
