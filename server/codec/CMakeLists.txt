find_package(PkgConfig REQUIRED)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET
  lcms2 libisal libjpeg libwebp libwebpdemux zlib)
pkg_check_modules(late REQUIRED libheif vips)  # Their headers alone: they are loaded at run time.

find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(kerf_codec STATIC ${sources})
target_compile_options(kerf_codec PRIVATE $<$<CONFIG:Release>:-O3>)
target_include_directories(kerf_codec SYSTEM PRIVATE ${STB_INCLUDE_DIR} ${late_INCLUDE_DIRS})
target_link_libraries(kerf_codec PUBLIC kerf_core PRIVATE PkgConfig::codecs hwy::hwy ${CMAKE_DL_LIBS})
