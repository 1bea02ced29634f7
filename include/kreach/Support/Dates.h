// Days are "YYYY-MM-DD" and times "YYYY-MM-DDTHH:MM:SSZ", both in UTC, so they
// sort as text. Empty means unknown.
#pragma once

#include <cstdint>
#include <string>

namespace kreach {

/// \p Format is strftime's.
std::string formatTime(int64_t UnixSeconds,
                       const char *Format = "%Y-%m-%dT%H:%M:%SZ");

/// The day of the first date in \p Text, written 2024-01-02 or 2024/01/02.
std::string dayIn(std::string_view Text);

/// From an ISO 8601 or RFC 2822 date; empty if it is neither.
std::string parseTime(std::string_view Text);

/// Throws InputError, naming \p Option, unless \p Text is empty or a real day.
void checkDay(std::string_view Text, std::string_view Option);

} // namespace kreach
