# What `cmake --install` and `cpack` deliver. The "programs" component alone is enough to run Kerf.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS kerf kerf-server COMPONENT programs)
install(FILES cmake/THIRD_PARTY.md TYPE DOC COMPONENT programs)
install(DIRECTORY proto/kerf DESTINATION ${CMAKE_INSTALL_DATADIR}/kerf/proto COMPONENT programs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)
# Headers keep the paths that they have here, under a folder of their own.
set(include_dir ${CMAKE_INSTALL_INCLUDEDIR}/kerf)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kerf)

# Installs libraries as one component of find_package(kerf): kerf_NAME becomes kerf::NAME.
function(kerf_install_libraries component)
  foreach(name IN LISTS ARGN)
    set_target_properties(kerf_${name} PROPERTIES EXPORT_NAME ${name})
    target_compile_features(kerf_${name} INTERFACE cxx_std_20)
    install(TARGETS kerf_${name} EXPORT kerf-${component} INCLUDES DESTINATION ${include_dir})
  endforeach()
  install(EXPORT kerf-${component} NAMESPACE kerf:: DESTINATION ${package_dir})
endfunction()

kerf_install_libraries(core core)
install(DIRECTORY core DESTINATION ${include_dir} FILES_MATCHING PATTERN *.h)

kerf_install_libraries(client client messages proto)
install(FILES client/client.h client/client_options.h DESTINATION ${include_dir}/client)
install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/kerf ${PROJECT_BINARY_DIR}/proto/google
  DESTINATION ${include_dir} FILES_MATCHING PATTERN *.pb.h)

write_basic_package_version_file(kerf-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/kerf-config.cmake cmake/Dependencies.cmake
              ${PROJECT_BINARY_DIR}/kerf-config-version.cmake
  DESTINATION ${package_dir})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Kerf project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Image-segmentation service and command")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "kerf-server and kerf, the API's definition, and the C++ client and core libraries.")
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Opened at the first file that needs them, where dpkg-shlibdeps cannot see it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libheif1, libvips42")
# Only for linking the libraries.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libabsl-dev, libeigen3-dev, libgrpc++-dev, libhwy-dev, \
libopencv-imgproc-dev, libprotobuf-dev, protobuf-compiler-grpc")
include(CPack)
