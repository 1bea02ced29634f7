// A fixed regular expression (RE2: linear time on any input), compiled on first
// use so that one at namespace scope costs nothing at start-up.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace re2 {
class RE2;
} // namespace re2

namespace kreach {

class Regex {
public:
  /// The whole match, then each group, as views into the text.
  using Groups = std::vector<std::string_view>;

  constexpr Regex(const char *Pattern) : Pattern(Pattern) {}

  /// True if the expression matches anywhere in \p Text.
  bool matches(std::string_view Text) const;
  std::optional<Groups> find(std::string_view Text) const;
  /// The first group of the first match; empty without a match.
  std::string_view group(std::string_view Text) const;
  /// The first group of every match.
  std::vector<std::string_view> all(std::string_view Text) const;
  /// \p With may name groups as \\1.
  std::string replace(std::string_view Text, const char *With) const;

private:
  const re2::RE2 &compiled() const;

  const char *Pattern;
  mutable std::once_flag Once;
  mutable const re2::RE2 *Compiled = nullptr;
};

/// 0 unless \p Digits is a decimal number that fits.
unsigned toUnsigned(std::string_view Digits);

} // namespace kreach
