// Paths as the facts store them, so that facts hold in another checkout or
// build directory: "<source>/mm/slab.h", "<build>/include/generated/bounds.h".
#pragma once

#include "kreach/Support/Files.h"

namespace kreach {

struct TreeRoots {
  fs::path Source, Build;

  /// An absolute path outside both roots stays as it is.
  std::string portable(std::string_view Absolute) const;
  std::string absolute(std::string_view Portable) const;
};

} // namespace kreach
