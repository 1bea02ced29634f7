// What `diff` says, for people and as JSON.
#include "kreach/Audit/BuildDiff.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

using DiffRow = BuildDiff::Row;

constexpr std::array<std::string_view, 4> ChangeNames = {"opened", "easier",
                                                         "harder", "closed"};

std::vector<std::string> credibleActors(const Access &Summary) {
  std::vector<std::string> Names;
  for (Actor Who : InputActors)
    if (Summary.has(Who) && !Summary.IsDoubtful)
      Names.emplace_back(nameOf(Who));
  return Names;
}

Json sideJson(const std::optional<Access> &Side) {
  if (!Side)
    return nullptr;
  bool IsLocal = Side->has(Actor::Local) && !Side->IsDoubtful;
  return {{"privilege", IsLocal ? Json(nameOf(Side->Privilege)) : Json()},
          {"needs", IsLocal ? Json(nameOf(Side->Needs)) : Json()},
          {"actors", credibleActors(*Side)}};
}

Json changeJson(const DiffRow &One) {
  Json Made = {{"change", ChangeNames.at(One.How)}};
  if (!One.Kind.empty())
    Made.update(
        {{"kind", One.Kind}, {"name", One.Name}, {"detail", One.Detail}});
  Made.update({{"function", One.Function},
               {"file", One.File},
               {"before", sideJson(One.Before)},
               {"after", sideJson(One.After)}});
  return Made;
}

std::string sideText(const std::optional<Access> &Side) {
  if (!Side)
    return "not built";
  std::vector<std::string> Names = credibleActors(*Side);
  if (Names.empty())
    return Side->IsDoubtful ? "doubtful" : "nobody";
  if (Side->has(Actor::Local))
    Names[0] = Side->Privilege == Side->Needs
                   ? std::string(nameOf(Side->Needs))
                   : fmt::format("{} after {} setup", nameOf(Side->Privilege),
                                 nameOf(Side->Needs));
  return join(Names, ", ");
}

/// Those that have changed in this way.
std::span<const DiffRow> rowsThat(std::span<const DiffRow> All, size_t How) {
  return std::ranges::equal_range(All, BuildDiff::Change(How), {},
                                  &DiffRow::How);
}

Styled listText(std::span<const DiffRow> Rows, size_t Most, size_t Width) {
  TextTable List(2);
  for (const DiffRow &One : Rows.first(std::min(Most, Rows.size())))
    List.add({{One.Kind.empty() ? One.Function : One.Kind + ' ' + One.Name,
               Style::Name},
              sideText(One.Before) + " -> " + sideText(One.After),
              {One.Kind.empty() ? One.File : One.File + ':' + One.Function,
               Style::Place}});
  return List.fit(Width) +
         (Rows.size() > Most
              ? fmt::format("  and {} more (--all)\n", Rows.size() - Most)
              : "");
}

Styled subsystemsText(std::span<const DiffRow> Rows, size_t Most,
                      size_t Width) {
  std::map<std::string_view, std::vector<const DiffRow *>> BySubsystem;
  for (const DiffRow &One : Rows)
    BySubsystem[subsystemOf(One.File)].push_back(&One);
  auto Parts =
      mapped(BySubsystem, [](const auto &Part) { return Part.second; });
  std::ranges::stable_sort(Parts, std::greater(),
                           [](const auto &Part) { return Part.size(); });
  TextTable List(2);
  List.alignRight(1);
  for (const auto &Part : std::span(Parts).first(std::min(Most, Parts.size())))
    List.add(
        {{subsystemOf(Part[0]->File), Style::Name},
         std::to_string(Part.size()),
         fmt::format("such as {}: {} -> {}", Part[0]->Function,
                     sideText(Part[0]->Before), sideText(Part[0]->After))});
  return List.fit(Width) +
         (Parts.size() > Most
              ? fmt::format("  and {} (--all)\n",
                            counted(Parts.size() - Most, "more subsystem"))
              : "");
}

} // namespace

Json diffJson(const BuildDiff &Found) {
  return {{"schema", "kreach.diff/1"},
          {"widened", Found.widens()},
          {"entries", mapped(Found.Entries, changeJson)},
          {"functions", mapped(Found.Functions, changeJson)}};
}

Styled diffText(const BuildDiff &Found, bool All, size_t Width) {
  if (Found.Entries.empty() && Found.Functions.empty())
    return "Nothing has opened, closed or changed in what it takes.\n";
  constexpr size_t MostShown = 15;
  TextTable Counts;
  Counts.addHeading({"change", "entry points", "functions", "lines"});
  Styled Lists;
  for (auto [How, Name] : llvm::enumerate(ChangeNames)) {
    std::span Entries = rowsThat(Found.Entries, How),
              Functions = rowsThat(Found.Functions, How);
    size_t Lines = 0;
    for (const DiffRow &One : Functions)
      Lines += One.Lines;
    Counts.add({{Name, How <= BuildDiff::Easier ? Style::Warning : Style::Good},
                std::to_string(Entries.size()),
                std::to_string(Functions.size()),
                std::to_string(Lines)});
    std::string_view That =
        std::array{"have opened", "are easier to reach", "are harder to reach",
                   "have closed"}[How];
    if (!Entries.empty())
      Lists += Styled(fmt::format("\nEntry points that {}\n", That),
                      Style::Heading) +
               listText(Entries, All ? SIZE_MAX : MostShown, Width);
    if (!Functions.empty())
      Lists +=
          Styled(fmt::format("\nFunctions that {}\n", That), Style::Heading) +
          (All || Functions.size() <= MostShown
               ? listText(Functions, SIZE_MAX, Width)
               : subsystemsText(Functions, MostShown, Width));
  }
  for (size_t Column : {1, 2, 3})
    Counts.alignRight(Column);
  return Counts.fit(Width) + Lists;
}

} // namespace kreach
