#include "kreach/Support/Regex.h"
#include "kreach/Support/Error.h"
#include <charconv>
#include <deque>
#include <re2/re2.h>

namespace kreach {

/// They last as long as the process, so a Regex needs no destructor.
static const RE2 *keepCompiled(const char *Pattern) {
  static std::mutex Guard;
  static auto &All = *new std::deque<RE2>;
  std::lock_guard Lock(Guard);
  // Latin-1 matches any bytes, and compiles to smaller programs than UTF-8.
  return &All.emplace_back(Pattern, RE2::Latin1);
}

const RE2 &Regex::compiled() const {
  std::call_once(Once, [&] { Compiled = keepCompiled(Pattern); });
  if (!Compiled->ok())
    throw Failure("bad built-in pattern {}", Pattern);
  return *Compiled;
}

bool Regex::matches(std::string_view Text) const {
  return RE2::PartialMatch({Text.data(), Text.size()}, compiled());
}

std::optional<Regex::Groups> Regex::find(std::string_view Text) const {
  std::vector<re2::StringPiece> Found(compiled().NumberOfCapturingGroups() + 1);
  if (!compiled().Match({Text.data(), Text.size()}, 0, Text.size(),
                        RE2::UNANCHORED, Found.data(), int(Found.size())))
    return std::nullopt;
  Groups Result;
  for (re2::StringPiece Part : Found)
    Result.emplace_back(Part.data(), Part.size());
  return Result;
}

std::string_view Regex::group(std::string_view Text) const {
  std::optional<Groups> Found = find(Text);
  return Found ? Found->at(1) : std::string_view();
}

std::vector<std::string_view> Regex::all(std::string_view Text) const {
  std::vector<std::string_view> Result;
  re2::StringPiece Found[2];
  for (size_t At = 0;
       At < Text.size() &&
       compiled().Match({Text.data(), Text.size()}, At, Text.size(),
                        RE2::UNANCHORED, Found, 2);) {
    Result.emplace_back(Found[1].data(), Found[1].size());
    At = Found[0].data() - Text.data() + std::max<size_t>(Found[0].size(), 1);
  }
  return Result;
}

std::string Regex::replace(std::string_view Text, const char *With) const {
  std::string Result(Text);
  RE2::GlobalReplace(&Result, compiled(), With);
  return Result;
}

unsigned toUnsigned(std::string_view Digits) {
  unsigned Number = 0;
  std::from_chars(Digits.data(), Digits.data() + Digits.size(), Number);
  return Number;
}

} // namespace kreach
