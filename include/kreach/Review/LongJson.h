// JSON with one long list, written an item at a time, because the whole as a
// tree would take many times its size.
#pragma once

#include "kreach/Support/JsonFwd.h"
#include <functional>
#include <string_view>

namespace kreach {

using TextSink = std::function<void(std::string_view)>;

/// Writes the members of \p Head, which has at least one, and then the list
/// \p Key of \p Count items. All but ASCII is escaped. In a list of thousands,
/// an item takes one line. Throws InputError if \p Head is too large to be read
/// back.
void writeJsonWithList(const Json &Head, std::string_view Key, size_t Count,
                       const std::function<Json(size_t)> &Item,
                       const TextSink &Write);

} // namespace kreach
