#include "server/codec/readers/vips_library.h"

namespace kerf {
namespace {

LateLibrary StartVips() {
  const LateLibrary vips("libvips.so.42");
  const GLogFunc ignore = [](const char*, GLogLevelFlags, const char*, void*) {};
  KERF_LATE(vips, g_log_set_handler)("VIPS", G_LOG_LEVEL_WARNING, ignore, nullptr);
  if (KERF_LATE(vips, vips_init)("kerf") != 0) throw std::runtime_error("libvips did not start");
  KERF_LATE(vips, vips_cache_set_max)(0);
  const auto block = KERF_LATE(vips, vips_operation_block_set);
  block("VipsForeignLoad", TRUE);
  block("VipsForeignLoadTiffBuffer", FALSE);
  block("VipsForeignLoadNsgifBuffer", FALSE);
  return vips;
}

}  // namespace

const LateLibrary& Vips() {
  static const LateLibrary library = StartVips();
  return library;
}

}  // namespace kerf
