// GMime, and GLib with it, loaded on first use.
#pragma once

#include "kreach/Support/SharedLibrary.h"
#include <gmime/gmime.h>

namespace kreach {

inline const SharedLibrary &gmimeLibrary() {
  static const SharedLibrary Loaded = [] {
    SharedLibrary Library("libgmime-3.0.so.0", "libgmime-3.0-0");
    Library.get<decltype(g_mime_init)>("g_mime_init")();
    return Library;
  }();
  return Loaded;
}

#define GMIME_CALL(Name) KREACH_FUNCTION_OF(gmimeLibrary(), Name)

} // namespace kreach
