#include "Records.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Regex.h"

namespace kreach {

void checkRecordCount(size_t Count, std::string_view Origin) {
  if (Count > MaxRecords)
    throw InputError("{} holds more than the limit of {} bugs, mails or "
                     "commits; split it",
                     Origin, MaxRecords);
}

void BugCounter::add(const SyzbotBug &Bug) {
  constexpr size_t MaxPlaces = 4'000'000;
  checkRecordCount(++Bugs, Origin);
  Places += Bug.Frames.size() + Bug.RelatedFrames.size() + Bug.FileHits.size() +
            Bug.FixSites.size() + Bug.Fixes.size() + Bug.Subsystems.size();
  if (Places > MaxPlaces)
    throw InputError("{} holds more than the limit of {} frames, file hits, "
                     "fixes and subsystems; split it",
                     Origin, MaxPlaces);
}

Json parseRecords(std::string_view Text, std::string_view Origin,
                  const std::function<void(const Json &)> &Visit) {
  size_t Count = 0;
  return parseJson(Text, Origin, "bugs", [&](const Json &Record) {
    checkRecordCount(++Count, Origin);
    Visit(Record);
  });
}

std::string singleLine(std::string Text) {
  std::ranges::replace_if(
      Text, [](char C) { return C >= '\t' && C <= '\r'; }, ' ');
  return Text;
}

std::string lineIn(const Json &Object, std::string_view Key) {
  return singleLine(loose::text(Object, Key));
}

std::vector<std::string> linesIn(const Json &Object, std::string_view Key) {
  return mapped(loose::texts(Object, Key), singleLine);
}

std::string plainExtension(const fs::path &File) {
  static const Regex Packed(R"(^\.(?:gz|bz2|xz|zst)$)");
  return (Packed.matches(File.extension().native()) ? File.stem() : File)
      .extension();
}

} // namespace kreach
