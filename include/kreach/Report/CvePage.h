#pragma once

#include "kreach/Support/JsonFwd.h"
#include <string>

namespace kreach {

/// A "kreach.cves/1" as a page that needs no network.
std::string cvePage(const Json &Answer);

} // namespace kreach
