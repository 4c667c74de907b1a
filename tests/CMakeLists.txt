find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# One program a folder: linking and start-up cost more than most of the tests.
function(kerf_add_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${folder}_tests ${sources})
  # Test bodies are not hot, and unoptimised they compile in a third of the time.
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

kerf_add_tests(core kerf_core Eigen3::Eigen hwy::hwy)

find_package(PkgConfig REQUIRED)
pkg_check_modules(other_codecs REQUIRED IMPORTED_TARGET lcms2 libisal libjpeg libpng vips)
kerf_add_tests(codec kerf_codec PkgConfig::other_codecs hwy::hwy)
target_compile_definitions(codec_tests PRIVATE
  KERF_FORMATS_DIR="${PROJECT_SOURCE_DIR}/../shared/data/formats")
kerf_add_tests(queue kerf_queue)
kerf_add_tests(threads kerf_core kerf_queue)

file(GLOB sources CONFIGURE_DEPENDS support/*.cc)
add_library(kerf_test_support STATIC ${sources})
target_compile_options(kerf_test_support PRIVATE -O0)
target_compile_definitions(kerf_test_support PRIVATE
  KERF_SERVER_PATH="$<TARGET_FILE:kerf-server>")
target_link_libraries(kerf_test_support PUBLIC kerf_codec kerf_core kerf_proto GTest::gmock)
add_dependencies(kerf_test_support kerf-server)

kerf_add_tests(server kerf_service kerf_test_support)
kerf_add_tests(e2e kerf_test_support)

kerf_add_tests(client kerf_client kerf_service kerf_test_support)

add_subdirectory(fuzz)

# Tests that use the programs from outside, as scripts and browsers do.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  client/*_test.py http/*_test.py http/*_test.js)
foreach(script IN LISTS scripts)
  if(script MATCHES "py$")
    add_test(NAME ${script} COMMAND /usr/bin/python3 -B -m unittest ${script})
  else()
    add_test(NAME ${script} COMMAND node ${script})
  endif()
  set_tests_properties(${script} PROPERTIES TIMEOUT 300 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    ENVIRONMENT KERF_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()

# Listed for the linter. scripts/check-deploy builds them against an installed Kerf.
add_library(consumer OBJECT EXCLUDE_FROM_ALL
  deploy/consumer/use_client.cc deploy/consumer/use_core.cc)
target_link_libraries(consumer PRIVATE kerf_client kerf_core)
