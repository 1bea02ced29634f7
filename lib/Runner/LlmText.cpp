// Reading what models and their programs write, which may be anything.
#include "Backends.h"

namespace kreach {
namespace {

/// The length of the braces that open \p Text; 0 if they never close.
size_t bracedLength(std::string_view Text) {
  size_t Depth = 0;
  bool InString = false;
  for (size_t I = 0; I < Text.size(); ++I) {
    if (Text[I] == '"')
      InString = !InString;
    else if (InString)
      I += Text[I] == '\\';
    else if (Text[I] == '{')
      ++Depth;
    else if (Text[I] == '}' && --Depth == 0)
      return I + 1;
  }
  return 0;
}

} // namespace

Json jsonOrNull(std::string_view Text) {
  try {
    return parseJson(Text, "the text");
  } catch (const InputError &) {
    return {};
  }
}

std::vector<std::string_view> findJsonObjects(std::string_view Text,
                                              std::string_view Key) {
  // Each false start can cost a pass over the rest of the text.
  unsigned FalseStartsLeft = 200;
  std::vector<std::string_view> Found;
  for (size_t At = 0;
       FalseStartsLeft && (At = Text.find('{', At)) != Text.npos;) {
    size_t First = Text.find_first_not_of(" \t\r\n", At + 1);
    if (First == Text.npos || Text[First] != '"') {
      ++At;
      continue;
    }
    std::string_view Braced = Text.substr(At, bracedLength(Text.substr(At)));
    if (Json Object = jsonOrNull(Braced);
        Object.is_object() && (Key.empty() || Object.contains(Key))) {
      Found.push_back(Braced);
      At += Braced.size();
    } else {
      ++At;
      --FalseStartsLeft;
    }
  }
  return Found;
}

Json findJsonObject(std::string_view Text, std::string_view Key) {
  std::vector<std::string_view> Found = findJsonObjects(Text, Key);
  return Found.empty() ? Json() : jsonOrNull(Found.back());
}

} // namespace kreach
