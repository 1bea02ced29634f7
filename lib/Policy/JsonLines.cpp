#include "JsonLines.h"
#include "kreach/Support/Json.h"
#include <sstream>

namespace kreach {

std::map<std::string, unsigned> linesOfJson(std::string_view Text) {
  using Event = Json::parse_event_t;
  struct Open {
    std::string Pointer, Key;
    bool IsList = false;
    unsigned Items = 0;
  };
  std::map<std::string, unsigned> Lines;
  std::vector<Open> Stack;
  std::istringstream In{std::string(Text)};
  size_t Counted = 0;
  unsigned Line = 1;
  auto Note = [&](int, Event What, Json &Value) {
    // The parser has read one character past a number.
    auto Read = size_t(In.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    for (; Counted + 1 < Read; ++Counted)
      Line += Text[Counted] == '\n';
    if (What == Event::key) {
      Stack.back().Key = Value;
    } else if (What == Event::object_end || What == Event::array_end) {
      Stack.pop_back();
    } else {
      std::string Pointer;
      if (Open *Parent = Stack.empty() ? nullptr : &Stack.back())
        Pointer =
            Parent->Pointer + '/' +
            (Parent->IsList ? std::to_string(Parent->Items++) : Parent->Key);
      Lines[Pointer] = Line;
      if (What != Event::value)
        Stack.push_back({Pointer, "", What == Event::array_start});
    }
    return true;
  };
  std::ignore = Json::parse(In, Note);
  return Lines;
}

} // namespace kreach
