#include "kreach/Support/Json.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

constexpr size_t MaxJsonKeys = 4096;

/// Checked before parsing, because copying and printing a value recurse, and
/// each key is compared with all before it in its object.
void refuseOversized(std::string_view Text, std::string_view Origin) {
  std::vector<size_t> KeysByDepth;
  bool InString = false;
  for (size_t I = 0; I < Text.size(); ++I) {
    char C = Text[I];
    if (C == '"')
      InString = !InString;
    else if (InString)
      I += C == '\\';
    else if (C == '[' || C == '{')
      KeysByDepth.push_back(0);
    else if (KeysByDepth.empty())
      continue;
    else if (C == ']' || C == '}')
      KeysByDepth.pop_back();
    else if (C == ':' && ++KeysByDepth.back() > MaxJsonKeys)
      throw InputError("{} has an object with more than the limit of {} keys; "
                       "check that it is the right file",
                       Origin, MaxJsonKeys);
    if (KeysByDepth.size() > MaxJsonDepth)
      throw InputError("{} nests deeper than the limit of {} levels; check "
                       "that it is the right file",
                       Origin, MaxJsonDepth);
  }
}

} // namespace

Json parseJson(std::string_view Text, std::string_view Origin) {
  if (trim(Text).empty())
    throw InputError("{} is empty, and JSON was expected; write it again",
                     Origin);
  refuseOversized(Text, Origin);
  try {
    return Json::parse(Text);
  } catch (const Json::exception &Error) {
    std::string_view Why = Error.what();
    Why.remove_prefix(Why.find(' ') + 1); // The library's error number.
    throw InputError("{} is not valid JSON ({}); correct it or write it again",
                     Origin, Why.substr(0, 200));
  }
}

Json readJson(const fs::path &Path, size_t Limit) {
  return parseJson(readText(Path, Limit), Path.string());
}

const Json &member(const Json &Object, std::string_view Key) {
  static const Json Absent;
  auto Found = Object.find(Key);
  return Found == Object.end() ? Absent : *Found;
}

std::string dumpJson(const Json &Value, int Indent) {
  return Value.dump(Indent, ' ', false, Json::error_handler_t::replace);
}

void printJson(const Json &Value, int Indent) {
  // Escaping all but ASCII keeps the value whole and the terminal safe.
  writeOut(Value.dump(Indent, ' ', true, Json::error_handler_t::replace) +
           '\n');
}

} // namespace kreach
