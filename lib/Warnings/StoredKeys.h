// A WarningKey in the two files that hold them.
#pragma once

#include "kreach/Support/Json.h"
#include "kreach/Warnings/Warnings.h"

namespace kreach {

/// `id`, `name`, `file`, `function`, `code` and `occurrence`.
Json keyJson(const WarningKey &Key);

/// Reads a file of \p Schema, and calls \p Take with each item of its list
/// \p ListKey. Returns the rest of the file. Throws InputError.
Json readKeys(const fs::path &File, std::string_view Schema,
              std::string_view ListKey,
              const std::function<void(WarningKey, const Json &Item)> &Take);

} // namespace kreach
