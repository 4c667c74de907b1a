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

find_package(PkgConfig REQUIRED)
pkg_check_modules(other_codecs REQUIRED IMPORTED_TARGET lcms2 libisal libpng vips)
kerf_add_tests(codec kerf_codec PkgConfig::other_codecs)
target_compile_definitions(codec_tests PRIVATE
  KERF_FORMATS_DIR="${PROJECT_SOURCE_DIR}/../shared/data/formats")
