#include "Overlap.h"
#include "Features.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <utility>

namespace kreach {

void Overlap::Touches::add(uint32_t Bug, double Strength) {
  if (!List.empty() && List.back().Bug == Bug)
    return;
  List.push_back({Bug, Strength});
  Sum += Strength;
}

Overlap::Overlap(const Graph &Calls, std::vector<PastBug> Given)
    : Calls(Calls), Bugs(std::move(Given)) {
  for (uint32_t Number = 0; Number < Bugs.size(); ++Number)
    addBug(Number);
}

/// A report's lines are those of another version, so a name is trusted first.
FunctionId Overlap::functionAt(const PastBug::Place &Where) const {
  if (Where.Function.empty()) {
    Range InFile = Calls.functionsIn(Where.File);
    for (FunctionId Id = InFile.First; Id < InFile.end(); ++Id)
      if (Calls[Id].BeginLine <= Where.Line && Where.Line <= Calls[Id].EndLine)
        return Id;
    return None;
  }
  Table<FunctionId> Named = Calls.functionsNamed(Where.Function);
  for (FunctionId Id : Named)
    if (Calls.file(Id) == Where.File ||
        Named.size() == Calls.variantsOf(Id).Count)
      return Calls.variantsOf(Id).First;
  return None;
}

void Overlap::addBug(uint32_t Number) {
  constexpr size_t MaxPlaces = 15, MaxCallers = 30;
  const PastBug &Bug = Bugs[Number];
  bool HasFile = false;
  for (size_t Place = 0; Place < std::min(MaxPlaces, Bug.Places.size());
       ++Place) {
    double Strength = 1.0 / double(Place + 1);
    FunctionId Id = functionAt(Bug.Places[Place]);
    std::string File(Id == None ? Bug.Places[Place].File : Calls.file(Id));
    if (File.ends_with(".c") && !std::exchange(HasFile, true)) {
      ByFile[File].add(Number, 1);
      ByDirectory[std::string(directoryOf(File))].add(Number, 1);
    }
    if (Id == None || Calls[Id].Callers.Count > MaxCallers)
      continue;
    // A line alone may have drifted into the function next door.
    ByFunction[Id].add(Number, Bug.Places[Place].Function.empty() ? Strength / 2
                                                                  : Strength);
    if (Place >= 2)
      continue;
    for (SiteId Site : Calls.callersOf(Id))
      if (Calls.Sites[Site].Kind == CallKind::Direct)
        ByNeighbour[Calls.variantsOf(Calls.Sites[Site].Caller).First].add(
            Number, Strength);
    for (const CallSite &Site : Calls.sitesIn(Id))
      for (const CallTarget &Target : Calls.targetsOf(Site))
        if (Site.Kind != CallKind::Indirect &&
            Calls[Target.Callee].Callers.Count <= MaxCallers)
          ByNeighbour[Calls.variantsOf(Target.Callee).First].add(Number,
                                                                 Strength);
  }
  for (std::string Name : Bug.Subsystems) {
    std::ranges::replace(Name, '-', '_');
    BySubsystemName[Name].add(Number, 0.5);
  }
}

std::array<const Overlap::Touches *, Overlap::Levels.size()>
Overlap::touchesOf(FunctionId Id) {
  static const Touches Nothing;
  auto In = [](const auto &Map, const auto &Key) {
    auto Known = Map.find(Key);
    return Known == Map.end() ? &Nothing : &Known->second;
  };
  std::string_view Directory = directoryOf(Calls.file(Id));
  auto Subsystem = Subsystems.find(Directory);
  if (Subsystem == Subsystems.end()) {
    Subsystem =
        Subsystems.emplace(Directory, *In(ByDirectory, Directory)).first;
    std::vector<Touch> ByPlace = Subsystem->second.List;
    // syzbot names most subsystems after a directory.
    for (const fs::path &Part : fs::path(Directory))
      for (const Touch &Named : In(BySubsystemName, Part.string())->List)
        if (!std::ranges::binary_search(ByPlace, Named.Bug, {}, &Touch::Bug))
          Subsystem->second.add(Named.Bug, Named.Strength);
  }
  return {In(ByFunction, Id), In(ByNeighbour, Id), In(ByFile, Calls.file(Id)),
          &Subsystem->second};
}

std::array<double, Overlap::Levels.size()> Overlap::strengths(FunctionId Id) {
  std::array<double, Levels.size()> Result{};
  if (!Bugs.empty())
    for (size_t Level = 0; const Touches *All : touchesOf(Id))
      Result[Level++] = saturated(All->Sum) / 2;
  return Result;
}

std::vector<ReviewLead> Overlap::leadsFor(FunctionId Id,
                                          const Profile &Weights) {
  constexpr size_t MaxLeads = 6, MaxLoose = 3;
  constexpr std::array<std::string_view, Levels.size()> Wording = {
      "names this function", "names a caller or callee", "lies in this file",
      "lies in this subsystem"};
  std::vector<ReviewLead> Leads;
  std::vector<uint32_t> Listed;
  for (size_t Level = 0; const Touches *All : touchesOf(Id)) {
    std::vector<Touch> Closest = All->List;
    std::ranges::stable_sort(Closest, std::greater(), &Touch::Strength);
    double Points = Weights.weight("history", std::string(Levels[Level])) *
                    saturated(All->Sum) / 2;
    for (const Touch &One : Closest) {
      if (Leads.size() >= (Level < 2 ? MaxLeads : MaxLoose) ||
          std::ranges::count(Listed, One.Bug))
        continue;
      const PastBug &Bug = Bugs[One.Bug];
      Listed.push_back(One.Bug);
      Leads.push_back({Bug.Source, std::string(Levels[Level]), Bug.Id,
                       Bug.Title, Bug.Url, Bug.Status,
                       fmt::format("a lead, not proof: \"{}\" {}", Bug.Title,
                                   Wording[Level]),
                       Points * One.Strength / All->Sum});
    }
    ++Level;
  }
  return Leads;
}

} // namespace kreach
