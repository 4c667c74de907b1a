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

kerf_add_tests(core kerf_core hwy::hwy)
