#pragma once

#include <nlohmann/json_fwd.hpp>

namespace kreach {

/// Keeps keys in the order written.
using Json = nlohmann::ordered_json;

} // namespace kreach
