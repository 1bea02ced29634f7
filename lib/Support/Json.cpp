#include "kreach/Support/Json.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Parallel.h"
#include "kreach/Support/Text.h"
#include <istream>
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

/// Each key is compared with all before it in its object.
constexpr size_t MaxRecordValues = 1'000'000, MaxKeys = 4096;

/// Builds values from the parser's events, and lets go of each record when it
/// is whole. It also feeds the parser, so that it can stop it within a token.
class JsonReader : public nlohmann::json_sax<Json>, public std::streambuf {
public:
  JsonReader(std::string_view Text, std::string_view Origin,
             std::string_view ListKey, const JsonVisitor &Visit)
      : Unread(Text), Origin(Origin), ListKey(ListKey), Visit(Visit) {}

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
    check(Open.back().Value.size() + 1, MaxKeys, "keys in an object");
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
      throw InputError("{} has a value with more than the limit of {} {}; "
                       "check that it is the right file",
                       Origin, Limit, What);
  }

  bool start(Json Empty) {
    if (Open.size() == MaxJsonDepth)
      throw InputError("{} nests deeper than the limit of {} levels; check "
                       "that it is the right file",
                       Origin, MaxJsonDepth);
    Open.push_back({std::move(Empty)});
    return true;
  }

  bool put(Json Value) {
    check(Values += bool(Visit), MaxRecordValues, "values");
    if (Open.empty()) {
      Root = std::move(Value);
    } else if (auto &[Parent, Key] = Open.back(); Parent.is_object()) {
      Parent[Key] = std::move(Value);
    } else if (!Visit ||
               Open.size() >
                   (Open[0].Value.is_object() && Open[0].Key == ListKey ? 2
                                                                        : 1)) {
      Parent.push_back(std::move(Value));
    } else {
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
    Bytes += Visit ? Size : 0;
    return Size ? traits_type::to_int_type(*Piece) : traits_type::eof();
  }

  struct Container {
    Json Value;
    std::string Key;
  };

  std::string_view Unread, Origin, ListKey;
  const JsonVisitor &Visit;
  std::vector<Container> Open;
  /// Since the last record. They are limited only where there are records.
  size_t Values = 0, Bytes = 0;
};

} // namespace

Json parseJson(std::string_view Text, std::string_view Origin,
               std::string_view ListKey, const JsonVisitor &Visit) {
  if (trim(Text).empty())
    throw InputError("{} is empty, and JSON was expected; write it again",
                     Origin);
  JsonReader Reader(Text, Origin, ListKey, Visit);
  std::istream In(&Reader);
  Json::sax_parse(In, &Reader);
  return std::move(Reader.Root);
}

Json readJson(const fs::path &Path, size_t Limit, std::string_view ListKey,
              const JsonVisitor &Visit) {
  return parseJson(readText(Path, Limit), Path.string(), ListKey, Visit);
}

const Json &member(const Json &Object, std::string_view Key) {
  static const Json Absent;
  if (Key.starts_with('/')) {
    Json::json_pointer Place{std::string(Key)};
    return Object.contains(Place) ? Object.at(Place) : Absent;
  }
  auto Found = Object.find(Key);
  return Found == Object.end() ? Absent : *Found;
}

std::string dumpJson(const Json &Value, int Indent) {
  return Value.dump(Indent, ' ', false, Json::error_handler_t::replace);
}

/// Escaping all but ASCII keeps the value whole and the terminal safe.
static std::string printedForm(const Json &Value, int Indent) {
  return Value.dump(Indent, ' ', true, Json::error_handler_t::replace) + '\n';
}

void printJson(const Json &Value, int Indent) {
  writeOut(printedForm(Value, Indent));
}

void printJsonLines(size_t Count, const std::function<Json(size_t)> &Make) {
  constexpr size_t Batch = 8192;
  for (size_t First = 0; First < Count; First += Batch) {
    std::vector<std::string> Lines(std::min(Batch, Count - First));
    inParallel(Lines.size(), [&](size_t Row) {
      Lines[Row] = printedForm(Make(First + Row), -1);
    });
    writeOut(llvm::join(Lines, ""));
  }
}

} // namespace kreach
