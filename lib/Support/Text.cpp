#include "kreach/Support/Text.h"
#include <fmt/core.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/ConvertUTF.h>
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
  Text.reserve(Bytes.size());
  for (size_t I = 0; I < Bytes.size();) {
    auto Byte = uint8_t(Bytes[I]);
    if (Byte == '\r') {
      // "\r\r\n" is what a second conversion to CRLF leaves.
      size_t End = std::min(Bytes.find_first_not_of('\r', I), Bytes.size());
      bool EndsLine = End < Bytes.size() && Bytes[End] == '\n';
      Text.append(EndsLine ? 0 : End - I, '\n');
      I = End;
    } else if (Byte < 0x80) {
      Text += Bytes[I++];
    } else if (size_t Length = sequenceLength(Bytes.substr(I))) {
      Text += Bytes.substr(I, Length);
      I += Length;
    } else {
      Text += char(0xC0 | Byte >> 6);
      Text += char(0x80 | (Byte & 0x3F));
      ++I;
    }
  }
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
  while (!Text.empty()) {
    size_t End = std::min(Text.find('\n'), Text.size());
    Lines.push_back(Text.substr(0, End));
    if (Lines.back().ends_with('\r'))
      Lines.back().remove_suffix(1);
    Text.remove_prefix(std::min(End + 1, Text.size()));
  }
  return Lines;
}

std::string_view trim(std::string_view Text) {
  constexpr std::string_view Space = " \t\r\n\f\v";
  Text.remove_prefix(std::min(Text.find_first_not_of(Space), Text.size()));
  return Text.substr(0, Text.find_last_not_of(Space) + 1);
}

std::string join(std::span<const std::string> Parts, std::string_view Between) {
  std::string Text;
  for (const std::string &Part : Parts) {
    if (&Part != Parts.data())
      Text += Between;
    Text += Part;
  }
  return Text;
}

std::string counted(size_t Count, std::string_view Noun) {
  return fmt::format("{} {}{}", Count, Noun, Count == 1 ? "" : "s");
}

bool matchesGlob(std::string_view Pattern, std::string_view Text) {
  size_t Star = Pattern.find('*');
  if (Star == std::string_view::npos)
    return Pattern == Text;
  if (!Text.starts_with(Pattern.substr(0, Star)))
    return false;
  Text.remove_prefix(Star);
  Pattern.remove_prefix(Star + 1);
  while ((Star = Pattern.find('*')) != std::string_view::npos) {
    size_t Found = Text.find(Pattern.substr(0, Star));
    if (Found == std::string_view::npos)
      return false;
    Text.remove_prefix(Found + Star);
    Pattern.remove_prefix(Star + 1);
  }
  return Text.ends_with(Pattern);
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
