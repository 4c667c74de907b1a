#include "server/codec/readers/vips_library.h"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace kerf {
namespace {

void* Require(void* found) {
  if (found == nullptr)
    throw std::runtime_error(std::string("TIFF and GIF need libvips: ") + dlerror());
  return found;
}

void* StartVips() {
  void* const library = Require(dlopen("libvips.so.42", RTLD_LAZY));
#define KERF_CALL(function) \
  reinterpret_cast<decltype(&(function))>(Require(dlsym(library, #function)))
  const GLogFunc ignore = [](const char*, GLogLevelFlags, const char*, void*) {};
  KERF_CALL(g_log_set_handler)("VIPS", G_LOG_LEVEL_WARNING, ignore, nullptr);
  if (KERF_CALL(vips_init)("kerf") != 0) throw std::runtime_error("libvips did not start");
  KERF_CALL(vips_cache_set_max)(0);
  const auto block = KERF_CALL(vips_operation_block_set);
#undef KERF_CALL
  block("VipsForeignLoad", TRUE);
  block("VipsForeignLoadTiffBuffer", FALSE);
  block("VipsForeignLoadNsgifBuffer", FALSE);
  return library;
}

}  // namespace

void* FindInVips(const char* name) {
  static void* const library = StartVips();
  return Require(dlsym(library, name));
}

}  // namespace kerf
