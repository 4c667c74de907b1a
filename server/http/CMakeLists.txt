file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(kerf_http STATIC ${sources})
target_link_libraries(kerf_http
  PUBLIC kerf_service
  PRIVATE absl::random_random kerf_playground Boost::headers OpenSSL::SSL)
