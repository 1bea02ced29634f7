#include "LostOptions.h"
#include "Architectures.h"
#include "Kconfig.h"
#include "kreach/Kbuild/TurnedOff.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

constexpr const char *LostOptionsFile = "options-turned-off.txt";

struct Loss {
  /// The lower, the more it matters to the user.
  enum class Kind : uint8_t { Chosen, Computed, Unknown } What;
  std::string Reason;
  /// Lost options that this one depends on.
  std::vector<std::string> Needs;
};

using Losses = std::map<std::string, Loss>;

Loss explainLoss(const std::optional<KconfigOption> &Option,
                 const DotConfig &Got) {
  if (!Option)
    return {Loss::Kind::Unknown, "is not in this tree"};
  Loss Why{Option->HasPrompt ? Loss::Kind::Chosen : Loss::Kind::Computed};
  Condition Unmet;
  for (const Condition &Part : Option->DependsOn.conjuncts())
    if (Part.evaluate(Got) != true) {
      Unmet = std::move(Unmet) && Part;
      Why.Needs.push_back(Part.Name);
    }
  Why.Reason = !Unmet.isAlways()   ? "needs " + Unmet.text()
               : Option->HasPrompt ? "gives way to another choice"
                                   : "is set by Kconfig alone";
  return Why;
}

/// The option that the user chose, and whose loss took \p Name with it.
std::string firstCause(std::string Name, const Losses &All) {
  for (size_t Steps = All.size(); Steps; --Steps) {
    const std::vector<std::string> &Needs = All.at(Name).Needs;
    auto Earlier = std::ranges::find_if(Needs, [&](const std::string &Other) {
      return All.contains(Other) && All.at(Other).What == Loss::Kind::Chosen;
    });
    if (Earlier == Needs.end())
      break;
    Name = *Earlier;
  }
  return Name;
}

} // namespace

std::set<std::string> optionsTurnedOff(const fs::path &State) {
  std::string Text = readIfThere(State / LostOptionsFile, MaxConfigSize);
  std::set<std::string> Names;
  for (std::string_view Line : splitLines(Text))
    Names.emplace(trim(Line).substr(0, trim(Line).find(' ')));
  return Names;
}

void reportLostOptions(const DotConfig &Asked, const DotConfig &Got,
                       const fs::path &Source, const fs::path &State) {
  fs::path List = State / LostOptionsFile;
  std::error_code Ignored;
  fs::remove(List, Ignored);
  std::optional<Kconfig> Declared;
  Losses All;
  for (const auto &[Name, Value] : Asked.Values) {
    if (!Asked.isOn(Name) || Got.isOn(Name))
      continue;
    if (!Declared)
      Declared.emplace(
          SourceTree{Source, std::string(archDirectoryOf(Got.Arch))},
          State / "kconfig.table");
    All[Name] = explainLoss(Declared->find(Name), Got);
  }
  if (All.empty())
    return;

  std::map<std::string, std::vector<std::string>> Followers;
  for (const auto &[Name, Why] : All) {
    std::string Cause = firstCause(Name, All);
    if (std::vector<std::string> &Group = Followers[Cause]; Cause != Name)
      Group.push_back(Name);
  }
  std::vector<std::pair<std::string, std::vector<std::string>>> Causes(
      Followers.begin(), Followers.end());
  std::ranges::stable_sort(Causes, {}, [&](const auto &Cause) {
    return std::pair(All.at(Cause.first).What, ~Cause.second.size());
  });

  constexpr size_t MostShown = 8;
  std::string Shown, Whole;
  for (size_t I = 0; I < Causes.size(); ++I) {
    const auto &[Name, Group] = Causes[I];
    std::string Line = Name + ' ' + All.at(Name).Reason;
    Whole += Line + '\n';
    for (const std::string &Other : Group)
      Whole += fmt::format("  {} {}\n", Other, All.at(Other).Reason);
    if (!Group.empty())
      Line += fmt::format(" (and takes {} with it)",
                          counted(Group.size(), "option"));
    if (I < MostShown)
      Shown += "\n  " + Line;
  }
  writeFile(List, Whole, Durability::Cache);
  warn("Kconfig turned off {}, so their code is not read; {} lists them all, "
       "starting with:{}",
       counted(All.size(), "option"), List.string(), Shown);
}

} // namespace kreach
