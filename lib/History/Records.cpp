#include "Records.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <istream>

namespace kreach {
namespace {

constexpr size_t MaxRecordValues = 1'000'000, MaxRecordKeys = 4096;

/// Builds values from the parser's events, and lets go of each record when it
/// is whole. It also feeds the parser, so that it can stop it within a token.
class RecordReader : public nlohmann::json_sax<Json>, public std::streambuf {
public:
  RecordReader(std::string_view Text, std::string_view Origin,
               const std::function<void(const Json &)> &Visit)
      : Unread(Text), Origin(Origin), Visit(Visit) {}

  bool null() override { return put(nullptr); }
  bool boolean(bool Value) override { return put(Value); }
  bool number_integer(int64_t Value) override { return put(Value); }
  bool number_unsigned(uint64_t Value) override { return put(Value); }
  bool number_float(double Value, const std::string &) override {
    return put(Value);
  }
  bool string(std::string &Value) override { return put(Value); }
  bool binary(binary_t &) override { return false; }
  bool start_object(size_t) override { return start(Json::object()); }
  bool start_array(size_t) override { return start(Json::array()); }
  bool end_array() override { return end_object(); }

  bool key(std::string &Name) override {
    check(Open.back().Value.size() + 1, MaxRecordKeys, "keys in an object");
    Open.back().Key = Name;
    return true;
  }

  bool end_object() override {
    Json Whole = std::move(Open.back().Value);
    Open.pop_back();
    return put(std::move(Whole));
  }

  bool parse_error(size_t, const std::string &,
                   const Json::exception &Error) override {
    std::string_view Why = Error.what();
    throw InputError("{} is not valid JSON ({}); correct it or write it again",
                     Origin, Why.substr(Why.find(' ') + 1, 200));
  }

  Json Root;

private:
  void check(size_t Count, size_t Limit, std::string_view What) const {
    if (Count > Limit)
      throw InputError("{} has a record with more than the limit of {} {}; "
                       "check that it is the right file",
                       Origin, Limit, What);
  }

  bool start(Json Empty) {
    check(Open.size() + 1, MaxJsonDepth, "levels");
    Open.push_back({std::move(Empty)});
    return true;
  }

  bool put(Json Value) {
    check(++Values, MaxRecordValues, "values");
    if (Open.empty()) {
      Root = std::move(Value);
    } else if (auto &[Parent, Key] = Open.back(); Parent.is_object()) {
      Parent[Key] = std::move(Value);
    } else if (Open.size() > (Open[0].Key == "bugs" ? 2 : 1)) {
      Parent.push_back(std::move(Value));
    } else {
      checkRecordCount(++Records, Origin);
      Visit(Value);
      Values = Bytes = 0;
    }
    return true;
  }

  int underflow() override {
    check((Bytes + MiB - 1) / MiB, MaxRecordSize / MiB, "MiB");
    size_t Size = std::min(Unread.size(), 64 * KiB);
    char *Piece = const_cast<char *>(Unread.data());
    setg(Piece, Piece, Piece + Size);
    Unread.remove_prefix(Size);
    Bytes += Size;
    return Size ? traits_type::to_int_type(*Piece) : traits_type::eof();
  }

  struct Container {
    Json Value;
    std::string Key;
  };

  std::string_view Unread, Origin;
  const std::function<void(const Json &)> &Visit;
  std::vector<Container> Open;
  /// The last two are counted since the last record.
  size_t Records = 0, Values = 0, Bytes = 0;
};

} // namespace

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
  if (trim(Text).empty())
    return parseJson(Text, Origin);
  RecordReader Reader(Text, Origin, Visit);
  std::istream In(&Reader);
  Json::sax_parse(In, &Reader);
  return std::move(Reader.Root);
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
  std::vector<std::string> Lines = loose::texts(Object, Key);
  for (std::string &Line : Lines)
    Line = singleLine(std::move(Line));
  return Lines;
}

std::string plainExtension(const fs::path &File) {
  static const Regex Packed(R"(^\.(?:gz|bz2|xz|zst)$)");
  return (Packed.matches(File.extension().native()) ? File.stem() : File)
      .extension();
}

} // namespace kreach
