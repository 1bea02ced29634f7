#include "kreach/Runner/Toolbox.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

void checkArguments(const Tool &Chosen, const Json &Given) {
  Json Schema = parseJson(Chosen.Parameters, Chosen.Name);
  std::string Wrong = schemaViolation(Schema, Given);
  if (Wrong.empty())
    return;
  std::vector<std::string> Names;
  for (const auto &Property : Schema["properties"].items())
    Names.push_back(Property.key());
  throw InputError("bad arguments for {}({}): {}", Chosen.Name,
                   join(Names, ", "), Wrong);
}

} // namespace

std::string boundedAnswer(std::string Text, size_t Limit) {
  if (Text.size() <= Limit)
    return Text;
  size_t Room = Limit - std::min<size_t>(Limit, 100);
  Text.resize(std::min(Text.rfind('\n', Room), Room));
  return Text + "\n[cut at the size limit; ask for less]";
}

const Tool *Toolbox::find(std::string_view Name) const {
  auto Found = std::ranges::find(Tools, Name, &Tool::Name);
  return Found == Tools.end() ? nullptr : &*Found;
}

ToolResult Toolbox::call(std::string_view Name, const Json &Arguments) const {
  try {
    const Tool *Chosen = find(Name);
    if (!Chosen)
      throw InputError("there is no tool named {}", Name);
    // Models write null for an argument that they mean to leave out.
    Json Given = Arguments.is_null() ? Json::object() : Arguments;
    if (Arguments.is_object())
      for (const auto &[Key, Value] : Arguments.items())
        if (Value.is_null())
          Given.erase(Key);
    checkArguments(*Chosen, Given);
    std::scoped_lock Waiting(*Turn);
    return {boundedAnswer(Chosen->Run(Given))};
  } catch (const std::exception &Error) {
    return {boundedAnswer(Error.what()), true};
  }
}

} // namespace kreach
