#include "kreach/Support/Text.h"
#include <algorithm>
#include <fmt/core.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/GlobPattern.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/xxhash.h>

namespace kreach {
namespace {

/// The length of the valid UTF-8 sequence that starts the text, or 0.
size_t sequenceLength(std::string_view Text) {
  const auto *Begin = reinterpret_cast<const llvm::UTF8 *>(Text.data());
  if (*Begin < 0x80)
    return 1;
  return llvm::isLegalUTF8Sequence(Begin, Begin + Text.size())
             ? llvm::getNumBytesForUTF8(*Begin)
             : 0;
}

bool steersTerminal(std::string_view Character) {
  auto First = uint8_t(Character[0]);
  if (Character.size() == 1)
    return (First < 0x20 && First != '\t' && First != '\n') || First == 0x7F;
  bool IsC1 = First == 0xC2 && uint8_t(Character[1]) < 0xA0;
  bool Reorders =
      (Character >= "\xE2\x80\xAA" && Character <= "\xE2\x80\xAE") ||
      (Character >= "\xE2\x81\xA6" && Character <= "\xE2\x81\xA9");
  return IsC1 || Reorders;
}

} // namespace

std::string cleanText(std::string_view Bytes) {
  std::string Decoded;
  llvm::ArrayRef<char> Raw(Bytes.data(), Bytes.size());
  if (llvm::hasUTF16ByteOrderMark(Raw) && Bytes.size() % 2 == 0 &&
      llvm::convertUTF16ToUTF8String(Raw, Decoded))
    Bytes = Decoded;
  if (Bytes.starts_with("\xEF\xBB\xBF"))
    Bytes.remove_prefix(3);

  std::string Text;
  // With room for some replacement characters, so that a log is not copied.
  Text.reserve(Bytes.size() + Bytes.size() / 8);
  for (llvm::StringRef Rest = Bytes; !Rest.empty();) {
    auto [Whole, Next] = Rest.split('\n');
    bool HasEnd = Whole.size() < Rest.size();
    llvm::StringRef Line = HasEnd ? Whole.rtrim('\r') : Whole;
    if (llvm::json::isUTF8(Line))
      Text += Line;
    else
      Text += llvm::json::fixUTF8(Line);
    Text.append(HasEnd, '\n');
    Rest = Next;
  }
  std::ranges::replace(Text, '\r', '\n');
  return Text;
}

std::string printable(std::string_view Text) {
  std::string Safe;
  Safe.reserve(Text.size());
  while (!Text.empty()) {
    size_t Length = sequenceLength(Text);
    if (Length && !steersTerminal(Text.substr(0, Length)))
      Safe += Text.substr(0, Length);
    else
      Safe += "\uFFFD";
    Text.remove_prefix(std::max<size_t>(Length, 1));
  }
  return Safe;
}

std::vector<std::string_view> splitLines(std::string_view Text) {
  std::vector<std::string_view> Lines;
  for (llvm::StringRef Line : llvm::split(Text, '\n')) {
    Line.consume_back("\r");
    Lines.emplace_back(Line);
  }
  if (!Lines.empty() && (Text.empty() || Text.ends_with('\n')))
    Lines.pop_back();
  return Lines;
}

std::string_view trim(std::string_view Text) {
  return llvm::StringRef(Text).trim();
}

std::string join(std::span<const std::string> Parts, std::string_view Between) {
  return llvm::join(Parts, Between);
}

std::string counted(size_t Count, std::string_view Noun) {
  return fmt::format("{} {}{}", Count, Noun, Count == 1 ? "" : "s");
}

bool matchesGlob(std::string_view Pattern, std::string_view Text) {
  // Compiling is slow, and most texts lack the pattern's first word.
  llvm::StringRef Word = llvm::StringRef(Pattern).ltrim('*').take_until(
      [](char C) { return C == '*' || C == '?' || C == '[' || C == '\\'; });
  if (Pattern.starts_with('*') ? !llvm::StringRef(Text).contains(Word)
                               : !Text.starts_with(Word))
    return false;
  llvm::Expected<llvm::GlobPattern> Glob = llvm::GlobPattern::create(Pattern);
  if (Glob)
    return Glob->match(Text);
  llvm::consumeError(Glob.takeError());
  return Pattern == Text;
}

bool matchesAny(const std::vector<std::string> &Globs, std::string_view Text) {
  return std::ranges::any_of(
      Globs, [&](const std::string &Glob) { return matchesGlob(Glob, Text); });
}

uint64_t hashBytes(std::string_view Bytes) {
  return llvm::xxh3_64bits(llvm::ArrayRef(
      reinterpret_cast<const uint8_t *>(Bytes.data()), Bytes.size()));
}

} // namespace kreach
