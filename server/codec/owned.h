// Owns an object of a C library: Owned<FILE, fclose>.
#pragma once

#include <memory>

namespace kerf {

template <auto kRelease>
struct Releaser {
  template <class T>
  void operator()(T* object) const {
    kRelease(object);
  }
};

template <class T, auto kRelease>
using Owned = std::unique_ptr<T, Releaser<kRelease>>;

}  // namespace kerf
