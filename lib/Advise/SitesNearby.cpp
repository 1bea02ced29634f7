#include "SiteSearch.h"
#include <algorithm>
#include <cmath>
#include <fmt/core.h>

namespace kreach {
namespace {

double nearness(const LocatedFrame &At) {
  return (At.Role == StackRole::Crash ? 1.0 : 0.6) / (1 + At.Depth);
}

/// The other half of a bug is whoever else sets or frees the same field. The
/// fewer do, the more that says.
void addFieldUsers(SiteSearch &Search, const LocatedFrame &At) {
  constexpr size_t MostUses = 400, MostWriters = 20;
  if (At.Place.Id == None || At.Depth > 2)
    return;
  for (Table<FieldUse> Uses : Search.Tree.signals().fieldsOf(At.Place.Id)) {
    if (Uses.size() > MostUses)
      continue;
    std::map<FunctionId, UseKind> Writers;
    bool IsAtLine = false;
    for (const FieldUse &Use : Uses)
      if (Use.In == At.Place.Id)
        IsAtLine |= Use.Line == At.Line;
      else if (Use.Kind != UseKind::Read &&
               (!Writers.contains(Use.In) || Use.Kind == UseKind::Free))
        Writers[Use.In] = Use.Kind;
    if (Writers.size() > MostWriters)
      continue;
    for (auto [Id, How] : Writers)
      Search.add(Search.Tree.placeOf(Id), fmt::format("field-{}", nameOf(How)),
                 nearness(At) * (IsAtLine ? 1 : 0.5) /
                     std::sqrt(Writers.size()),
                 fmt::format("{} {}, which {}() uses",
                             How == UseKind::Free    ? "frees"
                             : How == UseKind::Write ? "writes"
                                                     : "hands on",
                             Search.Tree.graph().text(Uses[0].Field),
                             At.Place.Function));
  }
}

void addNeighbours(SiteSearch &Search, const LocatedFrame &At) {
  constexpr size_t MostCallers = 12;
  for (const CodePlace &Callee : Search.Tree.calleesOf(At.Place))
    if (size_t Callers = Search.Tree.callerCount(Callee);
        Callers <= MostCallers) {
      Search.add(Callee, "callee",
                 std::sqrt(nearness(At) / std::max<size_t>(Callers, 1)),
                 Search.isOnStack(Callee)
                     ? ""
                     : fmt::format("is called by {}()", At.Place.Function));
    }
  std::vector<CodePlace> Callers =
      Search.Tree.callersOf(At.Place, MostCallers + 1);
  if (Callers.size() <= MostCallers)
    for (const CodePlace &Caller : Callers)
      if (!Search.isOnStack(Caller))
        Search.add(Caller, "other-caller",
                   nearness(At) / std::sqrt(Callers.size()),
                   fmt::format("also calls {}()", At.Place.Function));
}

/// Who installs a handler, and the other handlers of its table.
void addTableMates(SiteSearch &Search, const LocatedFrame &At) {
  if (At.Place.Id == None)
    return;
  const Graph &Calls = Search.Tree.graph();
  for (const Install &Own : Calls.installsOf(At.Place.Id)) {
    if (Own.Installer != None)
      Search.add(Search.Tree.placeOf(Own.Installer), "installer",
                 std::sqrt(nearness(At)),
                 fmt::format("installs {}()", At.Place.Function));
    if (Own.Holder == None)
      continue;
    Range InFile = Calls.functionsIn(At.Place.File);
    for (FunctionId Id = InFile.First; Id < InFile.end(); ++Id)
      if (Id != At.Place.Id && std::ranges::count(Calls.installsOf(Id),
                                                  Own.Holder, &Install::Holder))
        Search.add(Search.Tree.placeOf(Id), "table-mate", nearness(At) / 2,
                   fmt::format("is in {} with {}()",
                               Calls.text(Calls.Globals[Own.Holder].Name),
                               At.Place.Function));
  }
}

void addSetupAndTeardown(SiteSearch &Search) {
  std::set<std::string> Files;
  for (const LocatedFrame &At : Search.Telling)
    if (At.Depth < 3 && At.Place.File.ends_with(".c") &&
        Files.insert(At.Place.File).second)
      for (const CodePlace &Other : Search.Tree.functionsIn(At.Place.File))
        if (const char *Duty = dutyOf(Other.Function);
            Duty && !Search.isOnStack(Other))
          Search.add(Other, "duty-in-file",
                     nearness(At) * (0.1 + nameLikeness(Other.Function,
                                                        At.Place.Function)),
                     fmt::format("does {} in the file of {}()", Duty,
                                 At.Place.Function));
}

} // namespace

void addNeighbourSites(SiteSearch &Search) {
  for (const LocatedFrame &At : Search.Telling) {
    addFieldUsers(Search, At);
    addNeighbours(Search, At);
    addTableMates(Search, At);
  }
  addSetupAndTeardown(Search);
}

} // namespace kreach
