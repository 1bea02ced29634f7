// Where kreach keeps what belongs to the user and to no kernel.
#pragma once

#include "kreach/Support/Files.h"
#include <cstdlib>

namespace kreach {

/// "kreach" in $XDG_DATA_HOME, or in ~/.local/share. It need not exist.
inline fs::path dataDirectory() {
  const char *Data = std::getenv("XDG_DATA_HOME"), *Home = std::getenv("HOME");
  return (Data && *Data ? Data : fs::path(Home ? Home : ".") / ".local/share") /
         "kreach";
}

} // namespace kreach
