#include "EntryNames.h"
#include "IndexClaims.h"
#include "kreach/Support/Text.h"
#include <re2/re2.h>

namespace kreach {

std::vector<std::string> entriesNamedIn(const std::string &Text,
                                        const Index &Kernel) {
  static const RE2 Setting(R"(\b[A-Z]\w+`? (is )?(enabled|set)\b)"),
      NextAction(R"(\b(after|once|then|followed by|and|or)\b|;)");
  // Each name costs a search of the whole kernel.
  constexpr size_t MaxNames = 6;

  std::set<std::string_view> Known;
  for (const Entry &Way : Kernel.reach().entries())
    Known.insert(
        {Kernel.graph().text(Way.Name), Kernel.graph().text(Way.Kind)});
  Known.erase("syscall");

  std::string Actions = Text.substr(0, KiB);
  std::ranges::replace(Actions, '\n', ' ');
  RE2::GlobalReplace(&Actions, Setting, "");
  RE2::GlobalReplace(&Actions, NextAction, "\n");
  std::vector<std::string> Named;
  for (std::string_view Action : splitLines(Actions)) {
    std::vector<std::string> Commands, Others;
    for (const std::string &Word : identifiersIn(Action))
      if (Known.contains(Word))
        (isupper(Word[0]) ? Commands : Others).push_back(Word);
    for (const std::string &Word : Commands.empty() ? Others : Commands)
      if (Named.size() < MaxNames && !std::ranges::count(Named, Word))
        Named.push_back(Word);
  }
  return Named;
}

bool isMeantAsName(const std::string &Name, const std::string &Text) {
  constexpr size_t FewWords = 3;
  return !std::ranges::all_of(Name,
                              [](char C) { return C >= 'a' && C <= 'z'; }) ||
         identifiersIn(Text).size() <= FewWords ||
         RE2::PartialMatch(
             Text, RE2(fmt::format(R"(\b{}([(`]| sys(tem )?call))", Name)));
}

} // namespace kreach
