# Built by scripts/check-fuzz alone, but declared in every build so that the linter can read them.
function(kerf_add_fuzzer name)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.cc ${ARGN})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endfunction()

kerf_add_fuzzer(request_fuzzer any_request.cc)
target_link_libraries(request_fuzzer PRIVATE kerf_service)

find_package(ZLIB REQUIRED)
kerf_add_fuzzer(parser_fuzzer jpeg_tails.cc)
target_link_libraries(parser_fuzzer PRIVATE kerf_command kerf_http kerf_test_support ZLIB::ZLIB)
