#include "Features.h"
#include "CveDensity.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <cmath>

namespace kreach {
namespace {

std::vector<std::string_view> fixedNames(std::string_view Group) {
  std::vector<std::string_view> Names;
  if (Group == "base")
    Names = {"function"};
  if (Group == "size")
    Names = {"lines", "reading-cost"};
  if (Group == "reach")
    Names = {"reachable", "boot_only", "no_path_found", "user",  "userns",
             "root",      "network",   "peripheral",    "image", "guest",
             "depth",     "detour",    "handler"};
  if (Group == "history")
    Names = {"function", "neighbour", "file", "subsystem"};
  if (Group == "cves")
    appendRows(Names, CveDensity::Names);
  if (Group == "coverage")
    Names = {"never-fuzzed"};
  if (Group == "warnings")
    Names = {"own", "file"};
  if (Group == "nearby")
    Names = {"file-functions", "file-length",
             "file-suspects",  "file-locks",
             "file-frees",     "file-rcu",
             "callers",        "callee-suspects",
             "callee-frees",   "callee-allocations",
             "callee-locks",   "shared-fields"};
  if (Group == "shape") {
    Names = {"header", "static",  "inline", "callback",
             "macros", "records", "unused"};
    appendRows(Names, TraitNames);
  }
  for (const SignalKind &Kind : signalKinds())
    if (Kind.Group == Group)
      Names.push_back(Kind.Name);
  return Names;
}

/// How many of a function's signals there are of the kinds that features name.
struct SignalCounts {
  double Suspects = 0, Locks = 0, Frees = 0, Allocations = 0, Rcu = 0;

  void addPresenceIn(Table<Signal> Hits) {
    SignalCounts Has;
    for (const Signal &Hit : Hits) {
      std::string_view Name = Hit.kind().Name;
      if (Name == "lock")
        Has.Locks = 1;
      else if (Name == "free" || Name == "refcount")
        Has.Frees = 1;
      else if (Name == "allocation")
        Has.Allocations = 1;
      else if (Name == "rcu")
        Has.Rcu = 1;
      else if (Hit.kind().suspects())
        Has.Suspects = 1;
    }
    *this = {Suspects + Has.Suspects, Locks + Has.Locks, Frees + Has.Frees,
             Allocations + Has.Allocations, Rcu + Has.Rcu};
  }
};

/// From 0 towards 2: about how many of a function's warnings will hold up.
double warningStrength(Table<Signal> Hits) {
  double Expected = 0;
  for (const Signal &Hit : Hits)
    Expected += Hit.isWarning() ? Hit.kind().precision() : 0;
  return saturated(2 * Expected);
}

} // namespace

bool checkFeatureName(const std::string &Group, const std::string &Name) {
  for (std::string_view Open : {"path", "entry", "filename", "theme", "word",
                                "object", "call", "macro"})
    if (Group == Open)
      return false;
  std::vector<std::string_view> Known = fixedNames(Group);
  if (Known.empty())
    throw InputError("\"{}\" is not a group of weights", Group);
  if (std::ranges::find(Known, Name) == Known.end())
    throw InputError(
        "the group \"{}\" has no weight \"{}\"; it has {}", Group, Name,
        join(std::vector<std::string>(Known.begin(), Known.end()), ", "));
  return true;
}

FeatureTable::FeatureTable(const Index &Kernel, const Signals &Found,
                           const Profile &Weights)
    : Kernel(Kernel), Calls(Kernel.graph()), Found(Found), Weights(Weights) {}

bool FeatureTable::hasSeen(std::string_view Group,
                           std::string_view Name) const {
  return ColumnOf.contains(mixHash(hashBytes(Group), hashBytes(Name)));
}

void FeatureTable::add(std::string_view Group, std::string_view Name,
                       double Value) {
  if (Value == 0)
    return;
  auto [Known, IsNew] = ColumnOf.try_emplace(
      mixHash(hashBytes(Group), hashBytes(Name)), Columns.size());
  if (IsNew) {
    Column &Added =
        Columns.emplace_back(Column{std::string(Group), std::string(Name)});
    Added.Weight = Weights.weight(Added.Group, Added.Name);
  }
  Row.push_back({Known->second, Value});
}

void FeatureTable::addReach(FunctionId Id) {
  const Access &Way = Kernel.reach()[Id];
  add("reach", nameOf(Way.State));
  if (Way.State != Status::Reachable)
    return;
  if (Way.has(Actor::Local))
    add("reach", nameOf(Way.Needs));
  for (Actor Who : InputActors)
    add("reach", nameOf(Who), Who != Actor::Local && Way.has(Who));
  add("reach", "depth", std::log1p(Way.Depth));
  add("reach", "detour", Way.Detours > 0 || Way.IsDoubtful);
  if (Way.Through != None) {
    const Entry &Through = Kernel.reach().entries()[Way.Through];
    add("entry", Calls.text(Through.Kind));
    add("reach", "handler", Calls.variantsOf(Id).contains(Through.Handler));
  }
}

void FeatureTable::addSignals(FunctionId Id) {
  Table<Signal> Hits = Found.in(Id);
  if (Hits.empty())
    return;
  add("warnings", "own", warningStrength(Hits));
  constexpr double CheckedShare = 1.0 / 3;
  std::vector<double> Counts(signalKinds().size());
  for (const Signal &Hit : Hits)
    Counts[signalKinds().indexOf(Hit.kind())] += Hit.Checked ? CheckedShare : 1;
  for (const SignalKind &Kind : signalKinds())
    add(Kind.Group, Kind.Name, saturated(Counts[signalKinds().indexOf(Kind)]));
}

void FeatureTable::addShape(FunctionId Id) {
  const Function &Own = Calls[Id];
  double Lines = linesOf(Own);
  add("size", "lines", std::log(Lines));
  add("size", "reading-cost", std::log(Lines + ReadingOverhead));
  const FunctionFacts &Facts = Found.factsOf(Id);
  for (size_t Trait = 0; Trait < TraitNames.size(); ++Trait)
    add("shape", TraitNames[Trait], std::log1p(Facts.Traits[Trait]));
  add("shape", "header", Calls.file(Id).ends_with(".h"));
  add("shape", "static", Own.has(Definition::Static));
  add("shape", "inline", Own.has(Definition::Inline));
  add("shape", "callback", Own.Installs.Count > 0);
  add("shape", "unused", Own.Installs.Count + Own.Callers.Count == 0);
  add("shape", "macros", std::log1p(Own.Macros.Count));
  add("shape", "records", std::log1p(Own.Types.Count));
}

/// Words that the row has had since \p First are not added again.
void FeatureTable::addWords(std::string_view Group, std::string_view Name,
                            size_t First) {
  while (!Name.empty()) {
    std::string_view Word = Name.substr(0, Name.find_first_of("_-."));
    Name.remove_prefix(std::min(Name.size(), Word.size() + 1));
    add(Group, Word, !Word.empty());
    if (!Word.empty() &&
        std::ranges::count(std::span(Row).subspan(First), Row.back().Column,
                           &Cell::Column) > 1)
      Row.pop_back();
  }
}

void FeatureTable::addNeighbours(FunctionId Id) {
  SignalCounts Callees;
  for (const CallSite &Site : Calls.sitesIn(Id))
    if (Site.Kind == CallKind::Direct)
      for (const CallTarget &Target : Calls.targetsOf(Site))
        if (!Calls[Target.Callee].has(Definition::Shared))
          Callees.addPresenceIn(
              Found.Hits[Found.Functions[Target.Callee].Signals]);
  add("nearby", "callers", std::log1p(Calls[Id].Callers.Count));
  add("nearby", "callee-suspects", saturated(Callees.Suspects));
  add("nearby", "callee-frees", saturated(Callees.Frees));
  add("nearby", "callee-allocations", saturated(Callees.Allocations));
  add("nearby", "callee-locks", saturated(Callees.Locks));

  constexpr uint32_t MuchUsed = 50;
  Table<TouchedField> Touched = Found.Touched[Found.factsOf(Id).Touched];
  add("nearby", "shared-fields",
      std::log1p(std::ranges::count_if(Touched, [&](TouchedField One) {
        return Found.Fields[One.Field].Uses.Count > MuchUsed;
      })));
}

void FeatureTable::addFile(Symbol File) {
  std::string_view Path = Calls.text(File);
  for (size_t Slash = Path.find('/'); Slash != Path.npos;
       Slash = Path.find('/', Slash + 1))
    add("path", Path.substr(0, Slash));
  addWords("filename",
           Path.substr(0, Path.rfind('.')).substr(Path.rfind('/') + 1),
           Row.size());

  Range All = Calls.functionsIn(Path);
  SignalCounts Having;
  double Lines = 0, Warned = 0;
  for (FunctionId Id = All.First; Id < All.end(); ++Id) {
    Having.addPresenceIn(Found.in(Id));
    Warned += warningStrength(Found.in(Id));
    Lines += linesOf(Calls[Id]);
  }
  // A few functions say little of a file, so shares are pulled towards 0.
  constexpr double LeastThemeShare = 0.08;
  double Functions = All.Count + 5.0;
  std::map<Symbol, double> Users;
  for (FunctionId Id = All.First; Id < All.end(); ++Id)
    for (Symbol Type : Calls.typesOf(Id))
      ++Users[Type];
  for (auto [Type, Count] : Users)
    if (Count / Functions >= LeastThemeShare)
      add("theme", Calls.text(Type), std::sqrt(Count / Functions));
  add("warnings", "file", std::sqrt(Warned / Functions));
  add("nearby", "file-functions", std::log(All.Count));
  add("nearby", "file-length", std::log(Lines / All.Count));
  add("nearby", "file-suspects", Having.Suspects / Functions);
  add("nearby", "file-locks", Having.Locks / Functions);
  add("nearby", "file-frees", Having.Frees / Functions);
  add("nearby", "file-rcu", Having.Rcu / Functions);
}

std::span<const FeatureTable::Cell> FeatureTable::rowOf(FunctionId Id) {
  if (Calls[Id].File != LastFile) {
    Row.clear();
    addFile(LastFile = Calls[Id].File);
    FileCells = Row;
  }
  Row = FileCells;
  add("base", "function");
  addReach(Id);
  addSignals(Id);
  addShape(Id);
  addWords("word", Calls.name(Id), Row.size());
  size_t First = Row.size();
  for (const CallSite &Site : Calls.sitesIn(Id))
    addWords("call", Calls.text(Site.Through), First);
  for (const MacroUse &Use : Calls.macrosOf(Id))
    add("macro", Calls.text(Use.Name));
  addNeighbours(Id);
  for (Symbol Type : Calls.typesOf(Id))
    add("object", Calls.text(Type));
  return Row;
}

} // namespace kreach
