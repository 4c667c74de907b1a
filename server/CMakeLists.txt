find_package(Boost CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(codec)

# Links nothing but threads, so that it can run under ThreadSanitizer.
add_library(kerf_queue STATIC queue/upload_gate.cc queue/worker_pool.cc)
target_include_directories(kerf_queue PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(kerf_queue PUBLIC Threads::Threads)

# The path that every request takes. It has no transport, log or metrics, so `kerf` embeds it.
file(GLOB sources CONFIGURE_DEPENDS job/*.cc system/*.cc)
add_library(kerf_service STATIC ${sources}
  errors.cc limits.cc message_text.cc service.cc service_call.cc tokens.cc)
target_link_libraries(kerf_service
  PUBLIC kerf_codec kerf_core kerf_messages kerf_queue
  PRIVATE absl::cleanup absl::cord absl::random_random OpenSSL::Crypto)

# The listeners and the telemetry around it.
file(GLOB sources CONFIGURE_DEPENDS grpc/*.cc telemetry/*.cc)
add_library(kerf_serving STATIC ${sources} credentials.cc flags.cc)
target_compile_definitions(kerf_serving PUBLIC KERF_VERSION="${PROJECT_VERSION}")
target_link_libraries(kerf_serving
  PUBLIC kerf_proto kerf_service
  PRIVATE Boost::headers CLI11::CLI11 gRPC::grpc++_reflection hwy::hwy
          nlohmann_json::nlohmann_json OpenSSL::SSL prometheus-cpp::core spdlog::spdlog)
# These run once a process or once a scrape, and optimising their templates would double the build.
set_source_files_properties(flags.cc telemetry/metrics_server.cc PROPERTIES COMPILE_OPTIONS -O0)

add_subdirectory(http)
add_subdirectory(playground)

add_executable(kerf-server main.cc)
target_link_libraries(kerf-server PRIVATE hwy::hwy kerf_http kerf_serving)
