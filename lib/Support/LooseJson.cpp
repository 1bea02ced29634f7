#include "kreach/Support/LooseJson.h"
#include <llvm/ADT/StringRef.h>

namespace kreach::loose {

std::string text(const Json &Object, std::string_view Key) {
  const Json &Value = member(Object, Key);
  return Value.is_string() ? Value.get<std::string>() : "";
}

unsigned count(const Json &Object, std::string_view Key) {
  const Json &Value = member(Object, Key);
  if (Value.is_number())
    return unsigned(std::clamp(Value.get<double>(), 0.0, double(UINT32_MAX)));
  unsigned Number = 0;
  return llvm::StringRef(text(Object, Key)).getAsInteger(10, Number) ? 0
                                                                     : Number;
}

std::span<const Json> list(const Json &Object, std::string_view Key) {
  const Json &Value = member(Object, Key);
  if (!Value.is_array())
    return {};
  return Value.get_ref<const Json::array_t &>();
}

std::vector<std::string> texts(const Json &Object, std::string_view Key) {
  std::vector<std::string> Texts;
  for (const Json &Item : list(Object, Key))
    if (Item.is_string())
      Texts.push_back(Item);
  return Texts;
}

Json orNull(std::string_view Text) {
  return Text.empty() ? Json() : Json(Text);
}

} // namespace kreach::loose
