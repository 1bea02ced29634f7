#include "Fields.h"
#include "Command.h"

namespace kreach {
namespace {

std::string fieldText(const Json &Value, bool ForPeople) {
  if (Value.is_null())
    return ForPeople ? "" : "None";
  if (Value.is_boolean())
    return Value.get<bool>() ? (ForPeople ? "yes" : "1")
                             : (ForPeople ? "no" : "0");
  return Value.is_string() ? Value.get<std::string>() : Value.dump();
}

} // namespace

void printFields(const Json &Fields) {
  TextTable Rows;
  for (const auto &[Key, Value] : Fields.items()) {
    std::string Label = Key;
    std::ranges::replace(Label, '_', ' ');
    for (const Json &Item : Value.is_array() ? Value : Json::array({Value}))
      if (!stdoutIsTerminal())
        printLine("{}={}", Key, fieldText(Item, false));
      else if (std::string Text = fieldText(Item, true); !Text.empty())
        Rows.add({{Label, Style::Faint}, Text});
  }
  writeTable(Rows);
}

} // namespace kreach
