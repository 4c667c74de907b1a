file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(kerf_core STATIC ${sources})
target_include_directories(kerf_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_compile_options(kerf_core PRIVATE $<$<CONFIG:Release>:-O3> -fno-math-errno)
target_link_libraries(kerf_core
  PUBLIC opencv::core opencv::imgproc absl::status absl::statusor absl::strings absl::str_format
  PRIVATE Eigen3::Eigen hwy::hwy)
