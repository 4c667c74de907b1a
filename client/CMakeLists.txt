add_library(kerf_client STATIC client.cc replicas.cc)
target_include_directories(kerf_client PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(kerf_client PUBLIC kerf_proto absl::status absl::statusor absl::strings absl::cord)

find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS command/*.cc)
list(FILTER sources EXCLUDE REGEX "/main.cc$")
add_library(kerf_command STATIC ${sources})
# It runs once, and optimising its templates would only slow the build.
set_source_files_properties(command/arguments.cc PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(kerf_command
  PUBLIC kerf_client kerf_serving
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json ${UNISTRING_LIBRARY})

add_executable(kerf command/main.cc)
target_link_libraries(kerf PRIVATE kerf_command)
