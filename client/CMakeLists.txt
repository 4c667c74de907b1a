add_library(kerf_client STATIC client.cc replicas.cc)
target_include_directories(kerf_client PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(kerf_client PUBLIC kerf_proto absl::status absl::statusor absl::strings absl::cord)
