#include "kreach/Facts/SourceHasher.h"
#include "kreach/Support/Text.h"
#include <cctype>

namespace kreach {
namespace {

constexpr std::string_view OptionPrefix = "CONFIG_";

/// The hash of the option that starts the text. FOO_MODULE is a value of FOO.
uint64_t hashOption(std::string_view Text) {
  size_t End = 0;
  while (End < Text.size() &&
         (std::isalnum(uint8_t(Text[End])) || Text[End] == '_'))
    ++End;
  Text = Text.substr(0, End);
  if (Text.ends_with("_MODULE"))
    Text.remove_suffix(7);
  return hashBytes(Text);
}

} // namespace

SourceHasher::SourceHasher(const fs::path &ObjectRoot)
    : Autoconf(ObjectRoot / "include/generated/autoconf.h") {
  std::string Text = tryReadFile(Autoconf, 64 * MiB).value_or("");
  for (std::string_view Line : splitLines(Text))
    if (size_t At = Line.find(OptionPrefix); At != std::string_view::npos)
      ValueByOption[hashOption(Line.substr(At))] += hashBytes(Line);
}

uint64_t SourceHasher::fingerprint(std::string_view Path,
                                   std::string_view Text) {
  if (Path == Autoconf)
    return 0;
  uint64_t Hash = hashBytes(Text);
  auto [Known, IsNew] = FingerprintByText.try_emplace(Hash, Hash);
  if (!IsNew)
    return Known->second;
  for (size_t At = Text.find(OptionPrefix); At != std::string_view::npos;
       At = Text.find(OptionPrefix, At + 1)) {
    auto Value = ValueByOption.find(hashOption(Text.substr(At)));
    Hash = mixHash(Hash, Value == ValueByOption.end() ? 0 : Value->second);
  }
  return Known->second = Hash;
}

} // namespace kreach
