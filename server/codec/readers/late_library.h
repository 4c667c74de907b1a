// Libraries that are loaded when a file first needs them. Linking libvips and libheif would bring
// in ninety more, and more than double the time that every run of the command takes to start.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace kerf {

// Throws std::runtime_error where the library is not installed. Stays loaded.
class LateLibrary {
 public:
  explicit LateLibrary(const char* file) : handle_(Require(dlopen(file, RTLD_LAZY))) {}

  void* Find(const char* name) const { return Require(dlsym(handle_, name)); }

 private:
  static void* Require(void* found) {
    if (found != nullptr) return found;
    throw std::runtime_error(std::string("this format needs a missing library: ") + dlerror());
  }

  void* handle_;
};

}  // namespace kerf

// Names a function that the library's header declares: KERF_LATE(library, vips_init)("kerf").
#define KERF_LATE(library, function) \
  reinterpret_cast<decltype(&(function))>((library).Find(#function))
