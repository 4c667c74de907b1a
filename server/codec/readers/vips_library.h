// libvips, set up to read TIFF and GIF alone.
#pragma once

#define VIPS_DISABLE_COMPAT  // Some builds would define Rect, among other old names, as a macro.
#include <vips/vips.h>

#include "server/codec/readers/late_library.h"

namespace kerf {

const LateLibrary& Vips();

}  // namespace kerf

// Names a function of libvips or GLib: KERF_VIPS(vips_region_new)(image).
#define KERF_VIPS(function) KERF_LATE(::kerf::Vips(), function)
