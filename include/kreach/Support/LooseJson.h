// Reading JSON that others wrote, where any member may be absent, null or of
// another type than usual. Such a member reads as empty.
#pragma once

#include "kreach/Support/Json.h"
#include <span>
#include <vector>

namespace kreach::loose {

std::string text(const Json &Object, std::string_view Key);
/// Also reads digits in a string.
unsigned count(const Json &Object, std::string_view Key);
std::span<const Json> list(const Json &Object, std::string_view Key);
std::vector<std::string> texts(const Json &Object, std::string_view Key);

/// For output: the text, or null if it is empty.
Json orNull(std::string_view Text);

} // namespace kreach::loose
