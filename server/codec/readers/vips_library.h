// libvips, loaded when a file first needs it. Linking it would bring in eighty more libraries, and
// double the time that every run of the command takes to start.
#pragma once

#define VIPS_DISABLE_COMPAT  // Some builds would define Rect, among other old names, as a macro.
#include <vips/vips.h>

namespace kerf {

// The address of a function of libvips or GLib. The first call starts libvips, with all but its
// TIFF and GIF loaders blocked. Throws std::runtime_error where it is not installed.
void* FindInVips(const char* name);

}  // namespace kerf

// Names a function of libvips or GLib: KERF_VIPS(vips_region_new)(image).
#define KERF_VIPS(function) reinterpret_cast<decltype(&(function))>(::kerf::FindInVips(#function))
