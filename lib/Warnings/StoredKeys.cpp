#include "StoredKeys.h"

namespace kreach {

Json keyJson(const WarningKey &Key) {
  return {{"id", Key.id()},   {"name", Key.Detector},
          {"file", Key.File}, {"function", Key.Function},
          {"code", Key.Code}, {"occurrence", Key.Occurrence}};
}

Json readKeys(const fs::path &File, std::string_view Schema,
              std::string_view ListKey,
              const std::function<void(WarningKey, const Json &Item)> &Take) {
  Json Whole = readJson(File, 64 * MiB);
  if (member(Whole, "schema") != Schema || !member(Whole, ListKey).is_array())
    throw InputError(
        R"({} needs "schema": "{}" and a list "{}"; is it another )"
        "kind of file, or from a later kreach?",
        File.string(), Schema, ListKey);
  for (size_t Number = 1; const Json &Item : member(Whole, ListKey)) {
    auto Text = [&](const char *Name) {
      if (!member(Item, Name).is_string())
        throw InputError(R"({}: item {} of "{}" needs the text "{}")",
                         File.string(), Number, ListKey, Name);
      return Item[Name].get<std::string>();
    };
    WarningKey Key{Text("name"), Text("file"), Text("function"), Text("code")};
    if (const Json &Which = member(Item, "occurrence"); !Which.is_null()) {
      if (!Which.is_number_unsigned() || Which == 0 || Which > UINT32_MAX)
        throw InputError(R"({}: "occurrence" in item {} must count from 1)",
                         File.string(), Number);
      Key.Occurrence = Which;
    }
    Take(std::move(Key), Item);
    ++Number;
  }
  return Whole;
}

} // namespace kreach
