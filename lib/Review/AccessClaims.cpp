// The claimed entry point, actor and privilege against `reach`.
#include "EntryNames.h"
#include "IndexClaims.h"
#include "kreach/CText/SourceNames.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

class AccessCheck {
public:
  AccessCheck(const Index &Kernel, const Answer &Said,
              const std::vector<NamedFunction> &Route, FunctionId Subject)
      : Kernel(Kernel), Calls(Kernel.graph()), Said(Said), Route(Route),
        Subject(Subject), Known(Kernel.reach()[Subject]),
        Named(entriesNamedIn(Said.EntryPoint, Kernel)) {}

  Claim checkEntry() const;
  Claim checkActor() const;
  Claim checkPrivilege() const;

private:
  using enum Claim::Result;

  const PathAnswer &pathsFrom(const std::string &From) const;
  std::string knownEntries() const;
  bool isOnAPath(const std::string &Function) const;
  bool handles(FunctionId Id, const std::string &From) const;
  bool takesUnlistedCommand(const std::string &Command) const;
  bool routeMayStartAt(const std::string &From) const;
  bool isUsualEntry(const std::string &From) const;
  std::optional<Level> levelAt(FunctionId Id, uint32_t Line) const;
  Level levelOfStep(size_t Step) const;
  std::vector<Level> levelsOfCitedLines() const;
  bool citesUnknownGate() const;
  bool citesOtherCode() const;
  std::string distributionNote() const;

  const Index &Kernel;
  const Graph &Calls;
  const Answer &Said;
  const std::vector<NamedFunction> &Route;
  FunctionId Subject;
  const Access &Known;
  std::vector<std::string> Named;
  /// A search from one entry covers the whole kernel.
  mutable std::map<std::string, PathAnswer> Searched;
};

/// By way of reclaim, logging and the like, nearly every entry reaches every
/// function, so a path with one more such detour or doubt shows nothing.
bool isAsLikely(const Path &Way, const Access &Best) {
  return Way.Detours <= Best.Detours && (Way.Doubts.empty() || Best.IsDoubtful);
}

const PathAnswer &AccessCheck::pathsFrom(const std::string &From) const {
  auto [Found, IsNew] = Searched.try_emplace(From);
  if (IsNew)
    Found->second = Kernel.reach().findPaths(
        Calls, {.Target = Subject, .Along = {.From = From}, .Count = 3});
  return Found->second;
}

std::string AccessCheck::knownEntries() const {
  std::vector<std::string> Names;
  for (const Path &Each : pathsFrom("").Paths)
    if (Each.Through != None)
      if (std::string Name(
              Calls.text(Kernel.reach().entries()[Each.Through].Name));
          !std::ranges::count(Names, Name))
        Names.push_back(Name);
  return join(Names, ", ");
}

/// The subject ends every path, so it counts only where it also starts one.
bool AccessCheck::isOnAPath(const std::string &Function) const {
  for (const Path &Each : pathsFrom("").Paths)
    for (const PathStep &Step : Each.Steps)
      if (Calls.name(Step.In) == Function &&
          (Step.In != Subject ||
           (Calls[Each.Steps[0].In].File == Calls[Subject].File &&
            Calls[Each.Steps[0].In].Line == Calls[Subject].Line) ||
           (Each.Through != None &&
            Kernel.reach().entries()[Each.Through].Handler == Subject)))
        return true;
  return false;
}

bool AccessCheck::handles(FunctionId Id, const std::string &From) const {
  return std::ranges::any_of(Kernel.reach().entries(), [&](const Entry &Way) {
    return Way.Handler == Id && Calls.text(Way.Name) == From;
  });
}

/// True if a function on the way tests for the command, and the index did not
/// make that test an entry point.
bool AccessCheck::takesUnlistedCommand(const std::string &Command) const {
  std::set<FunctionId> OnTheWay;
  for (const NamedFunction &Step : Route)
    OnTheWay.insert(Step.Ids.begin(), Step.Ids.end());
  for (const Path &Each : pathsFrom("").Paths)
    for (const PathStep &Step : Each.Steps)
      OnTheWay.insert(Step.In);
  return isupper(Command[0]) &&
         std::ranges::any_of(OnTheWay, [&](FunctionId Id) {
           return lineNaming(Kernel, Id, Command) && !handles(Id, Command);
         });
}

/// False if the answer's own call path belongs to another entry.
bool AccessCheck::routeMayStartAt(const std::string &From) const {
  if (Route.empty() || Route[0].Ids.empty())
    return true;
  for (const NamedFunction &Step : Route)
    for (FunctionId Id : Step.Ids)
      if (handles(Id, From))
        return true;
  FunctionId Head = Route[0].Ids[0];
  PathAnswer ToHead = Kernel.reach().findPaths(
      Calls, {.Target = Head, .Along = {.From = From}});
  return !ToHead.Paths.empty() &&
         isAsLikely(ToHead.Paths[0], Kernel.reach()[Head]);
}

bool AccessCheck::isUsualEntry(const std::string &From) const {
  const std::vector<Path> &Paths = pathsFrom(From).Paths;
  return !Paths.empty() && Paths[0].Doubts.empty() &&
         isAsLikely(Paths[0], Known);
}

Claim AccessCheck::checkEntry() const {
  auto Ruled = [&](Claim::Result Found, std::string Detail) {
    return Claim{"entry", Said.EntryPoint, Found, std::move(Detail)};
  };
  std::string_view Name = Calls.name(Subject);
  for (const std::string &From : Named)
    if (isUsualEntry(From))
      return Ruled(Confirmed, fmt::format("{} reaches {}", From, Name));
  if (std::vector Words = identifiersIn(Said.EntryPoint);
      Named.empty() && !Words.empty() && isOnAPath(Words[0]))
    return Ruled(Confirmed,
                 fmt::format("{} is on a path to {}", Words[0], Name));

  std::string Usually =
      fmt::format("the index knows {} by {}", Name, knownEntries());
  auto Meant = std::ranges::find_if(Named, [&](const std::string &From) {
    return isMeantAsName(From, Said.EntryPoint);
  });
  // What a peer or a device sends has no name that could be looked up.
  bool FromOutside = !Said.Actor.empty() && Said.Actor != "local";
  // A race has two entries, and the name may be that of the other one.
  bool NamesStep = std::ranges::any_of(
      identifiersIn(Said.EntryPoint),
      [&](const std::string &Word) { return isOnAPath(Word); });
  if (Meant == Named.end() || FromOutside || NamesStep)
    return Ruled(Unchecked, Usually);
  for (const std::string &From : Named) {
    if (takesUnlistedCommand(From))
      return Ruled(Unchecked, Usually);
    if (!pathsFrom(From).Paths.empty() && routeMayStartAt(From))
      return Ruled(
          Unchecked,
          fmt::format("{} gets there only by a detour or a doubtful step; {}",
                      From, Usually));
  }
  return Ruled(Contradicted, fmt::format("{} from {}; {}",
                                         pathsFrom(*Meant).Paths.empty()
                                             ? "there is no path"
                                             : "this call path does not come",
                                         *Meant, Usually));
}

Claim AccessCheck::checkActor() const {
  std::vector<std::string> Actors;
  for (Actor Who : InputActors) {
    if (nameOf(Who) == Said.Actor && Known.mayHave(Who))
      return Known.has(Who) && !Known.IsDoubtful
                 ? Claim{"actor", Said.Actor, Confirmed}
                 : Claim{"actor", Said.Actor, Unchecked,
                         "only doubtful paths have that actor"};
    if (Known.has(Who))
      Actors.emplace_back(nameOf(Who));
  }
  if (Actors.empty())
    return {"actor", Said.Actor, Unchecked,
            "only the kernel's own work runs it"};
  return {"actor", Said.Actor, Contradicted,
          fmt::format("{} is reached by: {}", Calls.name(Subject),
                      join(Actors, ", "))};
}

/// The floor, which is all that a claim can be held to. Line 0 asks about the
/// function. Empty without a local path.
std::optional<Level> AccessCheck::levelAt(FunctionId Id, uint32_t Line) const {
  PathQuery Query{.Target = Id, .Line = Line, .Count = 0};
  Access There = Line ? Kernel.reach().findPaths(Calls, Query).Summary
                      : Kernel.reach()[Id];
  return There.HasFloor ? std::optional(There.Floor) : std::nullopt;
}

/// The least that it takes to get to a function of the answer's path, and on to
/// its call of the next.
Level AccessCheck::levelOfStep(size_t Step) const {
  std::vector<Level> Levels;
  for (FunctionId Id : Route[Step].Ids) {
    std::vector<uint32_t> Lines;
    if (Step + 1 < Route.size())
      for (const CallSite &Site : Calls.sitesIn(Id))
        for (FunctionId Callee : Calls.calleesOf(Site))
          if (std::ranges::count(Route[Step + 1].Ids, Callee))
            Lines.push_back(Site.Line);
    if (Lines.empty())
      Lines.push_back(0);
    for (uint32_t Line : Lines)
      Levels.push_back(levelAt(Id, Line).value_or(Level::User));
  }
  return Levels.empty() ? Level::User : std::ranges::min(Levels);
}

/// A check inside the function may guard the lines that matter.
std::vector<Level> AccessCheck::levelsOfCitedLines() const {
  constexpr size_t MaxLines = 8;
  std::vector<Level> Levels;
  for (const Citation &Cited : Said.Citations)
    if (Levels.size() < MaxLines && Cited.File.ends_with(Calls.file(Subject)) &&
        Cited.Line >= Calls[Subject].Line &&
        Cited.Line <= Calls[Subject].EndLine)
      if (std::optional<Level> There = levelAt(Subject, Cited.Line))
        Levels.push_back(*There);
  return Levels;
}

/// The index's privilege is a lower bound: it can miss a gate.
bool AccessCheck::citesUnknownGate() const {
  auto IsKnown = [&](const Citation &Cited) {
    // A condition may span lines.
    constexpr int64_t Slack = 2;
    for (const Path &Each : pathsFrom("").Paths)
      for (const PathGate &Passed : Each.Gates)
        if (Passed.Privilege > Level::User &&
            Cited.File.ends_with(Passed.File) &&
            Cited.Line >= Passed.Line - Slack &&
            Cited.Line <= Passed.Line + Slack)
          return true;
    return false;
  };
  return std::ranges::any_of(Said.Citations, [&](const Citation &Cited) {
    return sourceNames().PermissionCheck.matches(Cited.Quote) &&
           !IsKnown(Cited);
  });
}

/// A bug may need a state that takes more to bring about than to get to it.
bool AccessCheck::citesOtherCode() const {
  auto IsIn = [&](const Citation &Cited, FunctionId Id) {
    return Cited.File.ends_with(Calls.file(Id)) &&
           Cited.Line >= Calls[Id].Line && Cited.Line <= Calls[Id].EndLine;
  };
  std::vector<FunctionId> Own = {Subject};
  for (const NamedFunction &Step : Route)
    Own.insert(Own.end(), Step.Ids.begin(), Step.Ids.end());
  return std::ranges::any_of(Said.Citations, [&](const Citation &Cited) {
    return std::ranges::none_of(Own,
                                [&](FunctionId Id) { return IsIn(Cited, Id); });
  });
}

/// The kernel's own defaults decide, and a reader should know where that
/// matters.
std::string AccessCheck::distributionNote() const {
  for (const Path &Each : pathsFrom("").Paths)
    for (const PathGate &Passed : Each.Gates)
      if (Passed.Kind == "note")
        return fmt::format(" by default; {}", Passed.Detail);
  return {};
}

Claim AccessCheck::checkPrivilege() const {
  auto Ruled = [&](Claim::Result Found, std::string Detail) {
    return Claim{"privilege", Said.Privilege, Found, std::move(Detail)};
  };
  if (!Known.has(Actor::Local) ||
      !(Said.Actor.empty() || Said.Actor == "local"))
    return Ruled(Unchecked, "the path is not a local one");

  Level Least = Known.Floor, Likely = Known.Privilege;
  std::string Needs(Calls.name(Subject));
  auto Raise = [&](Level To, std::string By) {
    if (To > Least) {
      Least = To;
      Needs = std::move(By);
    }
  };
  for (size_t Step = 0; Step < Route.size(); ++Step)
    Raise(levelOfStep(Step), "the path through " + Route[Step].Name);
  std::vector<Level> Lines = levelsOfCitedLines();
  if (!Lines.empty())
    Raise(std::ranges::min(Lines), "each cited line of " + Needs);
  Level Most = std::max({Least, Likely, Known.Setup});
  for (Level Each : Lines)
    Most = std::max(Most, Each);
  for (const std::string &From : Named) {
    const PathAnswer &By = pathsFrom(From);
    if (!isUsualEntry(From) || !By.Summary.has(Actor::Local))
      continue;
    Most = std::max({Most, By.Paths[0].Privilege, By.Paths[0].Setup});
    if (Named.size() == 1)
      Raise(By.Summary.Privilege, "the path from " + From);
  }

  Level Claimed = parseLevel(Said.Privilege).value_or(Level::User);
  if (Claimed < Least)
    return Ruled(Contradicted, fmt::format("{} needs {}{}", Needs,
                                           nameOf(Least), distributionNote()));
  if (Claimed < Likely || Known.IsDoubtful)
    return Ruled(Unchecked,
                 Known.IsDoubtful
                     ? std::string("every path is doubtful")
                     : fmt::format("only doubtful paths need less than {}{}",
                                   nameOf(Likely), distributionNote()));
  if (Claimed > Most)
    return Ruled(
        citesUnknownGate() || citesOtherCode() ? Unchecked : Contradicted,
        fmt::format("{} is enough to reach {}", nameOf(std::max(Least, Likely)),
                    Calls.name(Subject)));
  return Ruled(Confirmed, Known.Setup > Claimed
                              ? fmt::format("after a setup that needs {}",
                                            nameOf(Known.Setup))
                              : "");
}

/// The unit, unless the answer's path leads past it. Then the path's last
/// function, leaving out header helpers, which everything reaches.
FunctionId subjectOf(const Index &Kernel,
                     const std::vector<NamedFunction> &Path,
                     const NamedFunction &Reviewed) {
  const NamedFunction *Chosen = &Reviewed;
  if (!std::ranges::count(Path, Reviewed.Name, &NamedFunction::Name))
    for (const NamedFunction &Step : Path)
      if (!Step.Ids.empty() &&
          !Kernel.graph()[Step.Ids[0]].has(Definition::Shared))
        Chosen = &Step;
  auto Reached = std::ranges::find_if(Chosen->Ids, [&](FunctionId Id) {
    return Kernel.reach()[Id].State == Status::Reachable;
  });
  if (Reached != Chosen->Ids.end())
    return *Reached;
  return Chosen->Ids.empty() ? None : Chosen->Ids[0];
}

} // namespace

bool checkAccess(const Index &Kernel, const Answer &Said,
                 const std::vector<NamedFunction> &Path,
                 const NamedFunction &Reviewed, std::vector<Claim> &Claims) {
  FunctionId Subject = subjectOf(Kernel, Path, Reviewed);
  Status State =
      Subject == None ? Status::NotBuilt : Kernel.reach()[Subject].State;
  std::optional<AccessCheck> Checker;
  if (State == Status::Reachable)
    Checker.emplace(Kernel, Said, Path, Subject);
  auto Add = [&](const char *Kind, const std::string &Text,
                 Claim (AccessCheck::*Check)() const) {
    if (Text.empty())
      return;
    if (Checker)
      Claims.push_back((*Checker.*Check)());
    else if (State == Status::BootOnly)
      Claims.push_back(
          {Kind, Text, Claim::Result::Contradicted,
           fmt::format("{} runs only at boot", Kernel.graph().name(Subject))});
    else
      Claims.push_back({Kind, Text, Claim::Result::Unchecked,
                        Subject == None ? "the function is not in the index"
                                        : "the index knows no path to it"});
  };
  Add("entry", Said.EntryPoint, &AccessCheck::checkEntry);
  bool Enters = !Said.EntryPoint.empty() &&
                Claims.back().Found == Claim::Result::Confirmed &&
                std::ranges::count(Reviewed.Ids, Subject);
  Add("actor", Said.Actor, &AccessCheck::checkActor);
  Add("privilege", Said.Privilege, &AccessCheck::checkPrivilege);
  return Enters;
}

} // namespace kreach
