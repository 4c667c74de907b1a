# KERF_SANITIZE=address is ASan and UBSan, with the coverage that guides the fuzzers. It needs Clang.
# KERF_SANITIZE=thread is TSan, for the programs that link no gRPC. Use the build type None.
set(KERF_SANITIZE "" CACHE STRING "Build with sanitizers: address or thread")

if(KERF_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
elseif(KERF_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
elseif(KERF_SANITIZE)
  message(FATAL_ERROR "KERF_SANITIZE is '${KERF_SANITIZE}'; it must be address or thread")
else()
  return()
endif()

# Only the work on pixels runs long enough to repay optimising.
set(hot $<IN_LIST:$<TARGET_PROPERTY:NAME>,kerf_core$<SEMICOLON>kerf_codec>)
add_compile_options(${sanitizers} -O${hot} -g1 -fno-omit-frame-pointer)
add_compile_definitions(NDEBUG _GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers})
