# shellcheck shell=bash disable=SC2154  # scripts/check-deploy sets $root and $work.
# The check that Kerf builds and passes against libraries much newer than Debian's.

check_libraries() {
  local prefix=$work/libraries tree=$work/libraries-build
  install_packages build test
  # The codecs come too, since a process can hold only one GLib and one libtiff.
  conda_environment libraries libgrpc libprotobuf libabseil 'libopencv=*=headless*' \
    libvips libheif isa-l expat glib
  # Abseil's layout depends on NDEBUG. -O1 is for a quicker build.
  cmake -S "$root" -B "$tree" -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="-O1 -DNDEBUG" \
    -DCMAKE_EXE_LINKER_FLAGS="-L$prefix/lib -Wl,-rpath,$prefix/lib"
  cmake --build "$tree"
  for library in grpc++ protobuf absl_status opencv_core; do
    ldd "$tree/bin/kerf-server" | grep -F "=> $prefix/lib/lib$library.so"
  done
  install_node_modules
  ctest --test-dir "$tree" --output-on-failure --no-tests=error
}
