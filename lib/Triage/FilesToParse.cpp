#include "FilesToParse.h"
#include "kreach/Support/Lists.h"

namespace kreach {
namespace {

constexpr size_t MaxUnits = 3;

/// The functions of the index that are, or use, a changed part of the file.
std::vector<FunctionId> affectedFunctions(const TextChange &Change,
                                          const Graph &Calls) {
  const std::string &File = Change.File->Path;
  auto Touches = [&](const Definition &Item) {
    return std::ranges::any_of(Change.Functions,
                               [&](const FunctionChange &Changed) {
                                 return Changed.Name == Calls.text(Item.Name);
                               });
  };
  // The index may hold either side, so the lines of both are tried.
  auto Covers = [&](const RecordHead &Item) {
    auto Inside = [&](unsigned Line) {
      return Line >= Item.Line && Line <= Item.EndLine;
    };
    return std::ranges::any_of(Change.OtherLines.Removed, Inside) ||
           std::ranges::any_of(Change.OtherLines.Added, Inside);
  };
  std::set<Symbol> Records, Macros;
  for (const RecordLayout &Layout : Calls.Records)
    if (Calls.text(Layout.File) == File && Covers(Layout))
      Records.insert(Layout.Name);
  for (const MacroUse &Used :
       Change.Macros.empty() ? Table<MacroUse>() : Calls.Macros)
    if (Change.Macros.contains(Calls.text(Used.Name)))
      Macros.insert(Used.Name);

  std::vector<FunctionId> Found;
  Range Own = Calls.functionsIn(File);
  for (FunctionId Id = 0; Id < Calls.Functions.size(); ++Id)
    if ((Own.contains(Id) && Touches(Calls[Id])) ||
        (!Records.empty() && std::ranges::any_of(Calls.typesOf(Id),
                                                 [&](Symbol Type) {
                                                   return Records.contains(
                                                       Type);
                                                 })) ||
        (!Macros.empty() &&
         std::ranges::any_of(Calls.macrosOf(Id), [&](const MacroUse &Used) {
           return Macros.contains(Used.Name);
         })))
      Found.push_back(Id);
  return Found;
}

std::vector<std::string> unitsFromIndex(const TextChange &Change,
                                        const Index &Kernel,
                                        const TriageRules &Rules) {
  const Graph &Calls = Kernel.graph();
  std::map<std::string, unsigned> Votes;
  auto Vote = [&](FunctionId Id) {
    std::string Unit(Calls.text(Calls[Id].Unit));
    // A driver's users say less about the header than the core's do.
    bool Core = !Rules.driverTreeOf(Unit);
    Votes[Unit] +=
        1 + 4 * Core + 2 * (Kernel.reach()[Id].State == Status::Reachable);
  };
  for (FunctionId Id : affectedFunctions(Change, Calls)) {
    Vote(Id);
    for (SiteId Site : Calls[Id].has(Definition::Shared) ? Calls.callersOf(Id)
                                                         : Table<SiteId>())
      if (Calls.Sites[Site].Kind == CallKind::Direct)
        Vote(Calls.Sites[Site].Caller);
  }
  auto Units = mapped(Votes, [](const auto &Row) { return Row.first; });
  std::ranges::stable_sort(Units, std::greater(),
                           [&](const auto &Unit) { return Votes[Unit]; });
  // An inline reads the same in each of its users.
  Units.resize(std::min(Units.size(), Change.OutsideFunctions ? MaxUnits : 1));
  return Units;
}

/// Of those that the config leaves out, only as many as one set of options
/// builds.
std::vector<std::string> includingUnits(const std::string &File,
                                        const std::vector<std::string> &Built,
                                        SourceConditions &Conditions) {
  std::vector<std::string> Units =
      Conditions.includersOf(File, MaxUnits, Built);
  if (!Units.empty())
    return Units;
  Units = Conditions.includersOf(File, MaxUnits);
  if (Units.empty())
    return Units;
  std::vector<std::string> Missing = Conditions.at(Units[0], 0).Missing;
  std::erase_if(Units, [&](const std::string &Unit) {
    return Conditions.at(Unit, 0).Missing != Missing;
  });
  return Units;
}

} // namespace

std::vector<std::string> unitsFor(const TextChange &Change, const Index &Kernel,
                                  const TriageRules &Rules,
                                  SourceConditions &Conditions) {
  const std::string &File = Change.File->Path;
  std::vector<std::string> Built;
  for (Symbol Unit : Kernel.units())
    Built.emplace_back(Kernel.graph().text(Unit));
  if (std::ranges::count(Built, File))
    return {File};
  std::vector<std::string> Units = unitsFromIndex(Change, Kernel, Rules);
  if (Units.empty() && (!File.ends_with(".c") || !Conditions.isListed(File)))
    Units = includingUnits(File, Built, Conditions);
  if (Units.empty() && File.ends_with(".c"))
    Units = {File};
  // A declaration that compiles to anything does so in every user.
  if (Change.Functions.empty() && Change.OnlyDeclarations && !Units.empty())
    Units.resize(1);
  return Units;
}

} // namespace kreach
