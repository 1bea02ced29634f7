#include "kreach/Warnings/Dismissals.h"
#include "StoredKeys.h"
#include "kreach/Support/Text.h"

namespace kreach {

constexpr std::string_view DismissalsSchema = "kreach.dismissals/1";

Dismissals Dismissals::read(const fs::path &File) {
  Dismissals Read;
  readKeys(File, DismissalsSchema, "dismissed",
           [&](WarningKey Key, const Json &Item) {
             const Json &Reason = member(Item, "reason");
             if (!Reason.is_string() || trim(Reason.get<std::string>()).empty())
               throw InputError(R"({}: the dismissal in {} needs a "reason")",
                                File.string(), Key.Function);
             Read.Reasons[std::move(Key)] = Reason;
           });
  return Read;
}

void Dismissals::write(const fs::path &File) const {
  Json List = Json::array();
  for (const auto &[Key, Reason] : Reasons) {
    List.push_back(keyJson(Key));
    List.back()["reason"] = Reason;
  }
  writeFile(File, dumpJson({{"schema", DismissalsSchema},
                            {"dismissed", std::move(List)}}) +
                      '\n');
}

void Dismissals::mark(std::span<Warning> Found) const {
  for (Warning &One : Found)
    if (auto Known = Reasons.find(One.Key); Known != Reasons.end())
      One.Dismissed = Known->second;
}

} // namespace kreach
