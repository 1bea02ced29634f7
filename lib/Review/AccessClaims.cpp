// The claimed entry point, actor and privilege against `reach`.
#include "IndexClaims.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

class AccessCheck {
public:
  AccessCheck(const Index &Kernel, const Answer &Said,
              const std::vector<NamedFunction> &Route, FunctionId Subject)
      : Kernel(Kernel), Calls(Kernel.graph()), Said(Said), Route(Route),
        Subject(Subject), Known(Kernel.reach()[Subject]) {}

  Claim checkEntry() const;
  Claim checkActor() const;
  Claim checkPrivilege() const;

private:
  using enum Claim::Result;

  PathAnswer pathsFrom(const std::string &From, uint32_t Line = 0) const {
    return Kernel.reach().findPaths(
        Calls, {.Target = Subject, .Line = Line, .From = From, .Count = 3});
  }
  std::vector<std::string> entriesNamed() const;
  std::string knownEntries() const;
  bool isOnAPath(const std::string &Function) const;
  std::vector<Level> levelsOfCitedLines() const;
  bool mayNeedMore() const;

  const Index &Kernel;
  const Graph &Calls;
  const Answer &Said;
  const std::vector<NamedFunction> &Route;
  FunctionId Subject;
  const Access &Known;
};

/// In "the TUNSETIFF ioctl" the command is the claim, and "ioctl" only its
/// setting.
std::vector<std::string> AccessCheck::entriesNamed() const {
  std::set<std::string_view> Names, Kinds;
  for (const Entry &Way : Kernel.reach().entries()) {
    Names.insert(Calls.text(Way.Name));
    Kinds.insert(Calls.text(Way.Kind));
  }
  std::vector<std::string> Commands, Others, KindsNamed;
  for (const std::string &Word : identifiersIn(Said.EntryPoint.substr(0, KiB)))
    if (Names.contains(Word))
      (isupper(Word[0]) ? Commands : Others).push_back(Word);
    else if (Kinds.contains(Word) && Word != "syscall")
      KindsNamed.push_back(Word);
  if (!Commands.empty())
    return Commands;
  Others.insert(Others.end(), KindsNamed.begin(), KindsNamed.end());
  return Others;
}

std::string AccessCheck::knownEntries() const {
  std::vector<std::string> Names;
  for (const Path &Each : pathsFrom("").Paths)
    if (Each.Through != None)
      Names.emplace_back(
          Calls.text(Kernel.reach().entries()[Each.Through].Name));
  return join(Names, ", ");
}

bool AccessCheck::isOnAPath(const std::string &Function) const {
  for (const Path &Each : pathsFrom("").Paths)
    for (const PathStep &Step : Each.Steps)
      if (Calls.name(Step.In) == Function)
        return true;
  return false;
}

Claim AccessCheck::checkEntry() const {
  std::string_view Name = Calls.name(Subject);
  std::vector<std::string> Named = entriesNamed();
  for (const std::string &From : Named)
    if (!pathsFrom(From).Paths.empty())
      return {"entry", Said.EntryPoint, Confirmed,
              fmt::format("{} reaches {}", From, Name)};
  if (std::vector Words = identifiersIn(Said.EntryPoint);
      Named.empty() && !Words.empty() && isOnAPath(Words[0]))
    return {"entry", Said.EntryPoint, Confirmed,
            fmt::format("{} is on a path to {}", Words[0], Name)};
  // What a peer or a device sends has no name that could be looked up.
  bool FromOutside = !Said.Actor.empty() && Said.Actor != "local";
  if (Named.empty() || FromOutside)
    return {"entry", Said.EntryPoint, Unchecked,
            fmt::format("the index knows {} by {}", Name, knownEntries())};
  return {"entry", Said.EntryPoint, Contradicted,
          fmt::format("no path from {} to {}; there is one from {}", Named[0],
                      Name, knownEntries())};
}

Claim AccessCheck::checkActor() const {
  std::vector<std::string> Actors;
  for (Actor Who : {Actor::Local, Actor::Network, Actor::Peripheral,
                    Actor::Image, Actor::Guest})
    if (Known.has(Who))
      Actors.emplace_back(nameOf(Who));
  if (std::ranges::count(Actors, Said.Actor))
    return {"actor", Said.Actor, Confirmed};
  if (Actors.empty())
    return {"actor", Said.Actor, Unchecked,
            "only the kernel's own work runs it"};
  return {"actor", Said.Actor, Contradicted,
          fmt::format("{} is reached by: {}", Calls.name(Subject),
                      join(Actors, ", "))};
}

/// A check inside the function may guard the lines that matter.
std::vector<Level> AccessCheck::levelsOfCitedLines() const {
  constexpr size_t MaxLines = 8;
  std::vector<Level> Levels;
  for (const Citation &Cited : Said.Citations)
    if (Levels.size() < MaxLines && Cited.File.ends_with(Calls.file(Subject)) &&
        Cited.Line >= Calls[Subject].Line &&
        Cited.Line <= Calls[Subject].EndLine)
      if (Access There = pathsFrom("", Cited.Line).Summary;
          There.has(Actor::Local))
        Levels.push_back(There.Privilege);
  return Levels;
}

/// The index's privilege is a lower bound: it can miss a gate.
bool AccessCheck::mayNeedMore() const {
  return std::ranges::any_of(Said.Citations, [](const Citation &Cited) {
    return Cited.Quote.find("capable(") != std::string::npos;
  });
}

Claim AccessCheck::checkPrivilege() const {
  auto Ruled = [&](Claim::Result Found, std::string Detail) {
    return Claim{"privilege", Said.Privilege, Found, std::move(Detail)};
  };
  if (!Known.has(Actor::Local) ||
      !(Said.Actor.empty() || Said.Actor == "local"))
    return Ruled(Unchecked, "the path is not a local one");

  Level Least = Known.Privilege;
  std::string Needs(Calls.name(Subject));
  auto Raise = [&](Level To, std::string By) {
    if (To > Least) {
      Least = To;
      Needs = std::move(By);
    }
  };
  for (const NamedFunction &Step : Route)
    if (!Step.Ids.empty() && std::ranges::all_of(Step.Ids, [&](FunctionId Id) {
          return Kernel.reach()[Id].has(Actor::Local);
        })) {
      Level Lowest = Level::Root;
      for (FunctionId Id : Step.Ids)
        Lowest = std::min(Lowest, Kernel.reach()[Id].Privilege);
      Raise(Lowest, Step.Name);
    }
  std::vector<Level> Lines = levelsOfCitedLines();
  if (!Lines.empty())
    Raise(std::ranges::min(Lines), "each cited line of " + Needs);
  Level Most = std::max(Least, Known.Setup);
  for (Level Each : Lines)
    Most = std::max(Most, Each);
  if (std::vector Named = entriesNamed(); !Named.empty())
    if (Access By = pathsFrom(Named[0]).Summary; By.has(Actor::Local)) {
      Most = std::max({Most, By.Privilege, By.Setup});
      if (Named.size() == 1)
        Raise(By.Privilege, "the path from " + Named[0]);
    }

  Level Claimed = parseLevel(Said.Privilege).value_or(Level::User);
  if (Claimed < Least)
    return Ruled(Contradicted,
                 fmt::format("{} needs {}", Needs, nameOf(Least)));
  if (Claimed > Most)
    return Ruled(mayNeedMore() ? Unchecked : Contradicted,
                 fmt::format("{} is enough to reach {}", nameOf(Least),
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
                     const NamedFunction &Unit) {
  const NamedFunction *Chosen = &Unit;
  if (!std::ranges::count(Path, Unit.Name, &NamedFunction::Name))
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

void checkAccess(const Index &Kernel, const Answer &Said,
                 const std::vector<NamedFunction> &Path,
                 const NamedFunction &Unit, std::vector<Claim> &Claims) {
  FunctionId Subject = subjectOf(Kernel, Path, Unit);
  Status State =
      Subject == None ? Status::NotBuilt : Kernel.reach()[Subject].State;
  auto Add = [&](const char *Kind, const std::string &Text,
                 Claim (AccessCheck::*Check)() const) {
    if (Text.empty())
      return;
    if (State == Status::Reachable)
      Claims.push_back((AccessCheck(Kernel, Said, Path, Subject).*Check)());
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
  Add("actor", Said.Actor, &AccessCheck::checkActor);
  Add("privilege", Said.Privilege, &AccessCheck::checkPrivilege);
}

} // namespace kreach
