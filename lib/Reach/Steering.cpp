#include "Steering.h"
#include "WaysIn.h"
#include "kreach/Support/Lists.h"

namespace kreach {

std::vector<bool> entriesCalled(const Routes &Map, const Graph &Calls,
                                std::string_view Name) {
  std::vector<bool> Matches(Map.Entries.size());
  for (auto [Id, Way] : llvm::enumerate(Map.Entries))
    Matches[Id] = llvm::is_contained(
        {Calls.text(Way.Kind), Calls.text(Way.Name), Calls.text(Way.Detail)},
        Name);
  return Matches;
}

Steering::Steering(const Routes &Base, const Graph &Calls, const Course &Wanted)
    : Map(Base), Calls(Calls) {
  for (FunctionId Id : Wanted.Avoid)
    Avoided.remove(Map, Calls, Id, Avoided.addReason("it is to be avoided"));
  if (!Avoided.empty())
    Map.Limits.push_back(&Avoided);
  Walk.Inherits = [this](uint32_t Label) {
    return Avoided.empty() || !Harm.ofLabel(Label);
  };
  if (!Wanted.From.empty())
    startAtEntries(Wanted.From);
  for (FunctionId Id : Wanted.Via) {
    std::vector<ContextId> Goals = Map.contextsOf(Calls, Id);
    std::vector<uint32_t> Ends = arriveAt(Goals);
    for (ContextId Each : Goals)
      appendRows(Ends, Walk.visitorsAt(Each));
    restart(mapped(Ends, [&](uint32_t End) { return Walk.label(End); }));
  }
}

/// The survey's own paths that go on from a seed count however far they lead.
void Steering::restart(const std::vector<RouteLabel> &Seeds) {
  Walk.forget();
  Actors = 0;
  if (Seeds.empty())
    return;
  Map.Allowance =
      allowanceFrom(std::ranges::min(Seeds, {}, [](const RouteLabel &Seed) {
        return std::pair(Seed.Doubts, Seed.Cost);
      }));
  llvm::DenseSet<std::pair<uint32_t, uint32_t>> Steps;
  std::vector<bool> Starts(Map.Edges.size()), Follows(Map.labelCount());
  for (const RouteLabel &Seed : Seeds) {
    Walk.offer(Seed);
    Actors |= bitOf(Seed.Who);
    Steps.insert({Seed.Edge, Seed.Parent});
    Starts.at(Seed.Edge) = true;
  }
  Map.checkWhole();
  for (uint32_t Id = 0; Id < Follows.size(); ++Id) {
    const RouteLabel &Label = Map.label(Id);
    if (Label.Doubts)
      continue;
    bool IsSeed =
        Starts.at(Label.Edge) && Steps.contains({Label.Edge, Label.Parent});
    if ((!IsSeed && (Label.Parent == None || !Follows.at(Label.Parent))) ||
        (!Avoided.empty() && Harm.ofLabel(Id)))
      continue;
    Follows[Id] = true;
    if (!IsSeed && !Walk.isVisitor(Label))
      Walk.offer(Label);
  }
}

void Steering::startAtEntries(std::string_view Name) {
  std::vector<bool> Matches = entriesCalled(Map, Calls, Name);
  if (!llvm::is_contained(Matches, true))
    throw InputError("--from {}: no syscall, entry or entry kind has that "
                     "name; see `kreach entries`",
                     Name);
  const SyscallGroups *Syscall =
      llvm::find_if(Map.Syscalls, [&](const SyscallGroups &One) {
        return Calls.text(One.Name) == Name;
      });
  bool IsSyscall = Syscall != Map.Syscalls.end();
  std::vector<uint32_t> Ways;
  std::vector<ContextId> Before;
  for (auto [Id, Edge] :
       llvm::enumerate(IsSyscall ? Map.Edges[Map.entryEdges()] : Map.Edges))
    if (Edge.Through != None && Matches.at(Edge.Through)) {
      Ways.push_back(Id);
      if (Edge.From != None)
        Before.push_back(Edge.From);
    }
  if (!Before.empty())
    arriveAt(Before);

  std::vector<RouteLabel> Seeds;
  for (uint32_t Edge : Ways)
    for (uint32_t Label : Walk.labelsBefore(Edge))
      if (std::optional<RouteLabel> Next = advance(
              Map, Label == None ? RouteLabel() : Walk.label(Label), Edge);
          Next && Matches.at(Next->Through)) {
        Next->Parent = Label;
        Next->Groups |= IsSyscall ? Syscall->Borrowed : 0;
        Seeds.push_back(*Next);
      }
  restart(Seeds);
}

/// Follows every edge into the nearest contexts from which the goals can be
/// reached, and goes on within those.
void Steering::searchAround(
    llvm::ArrayRef<ContextId> Goals, size_t MostContexts,
    llvm::function_ref<bool(const RouteEdge &)> Counts) {
  Walk.Within.assign(Map.Contexts.size(), false);
  llvm::SetVector<ContextId> Region =
      contextsBefore(Map, Goals, MostContexts, Counts);
  for (ContextId Id : Region)
    Walk.Within.at(Id) = true;
  for (ContextId Id : Region)
    for (uint32_t Edge : Map.Incoming[Map.Contexts[Id].Incoming])
      for (uint32_t Label : Walk.labelsBefore(Edge))
        if (Label != None || Walk.Inherits)
          Walk.follow(Label, Edge);
  Walk.run();
  Walk.Within.clear();
}

std::vector<ContextId> Steering::spread() {
  Walk.Wanted.TakesDoubts = false;
  if (Walk.stage() != None)
    Walk.run(Walk.stage() / 3 * 3 + unsigned(Level::Root));
  return Walk.entered();
}

/// Doubtful paths lead nearly everywhere, so they are looked for only when
/// there is no other, and near the goals first.
std::vector<uint32_t> Steering::arriveAt(llvm::ArrayRef<ContextId> Goals) {
  auto Ends = [&] {
    std::vector<uint32_t> All;
    for (ContextId Id : Goals)
      appendRows(All, Walk.labelsAt(Id));
    return All;
  };
  auto IsCredible = [&](uint32_t Label) { return !Walk.label(Label).Doubts; };
  constexpr std::array Regions = {size_t(3000), size_t(50000), SIZE_MAX};
  if (Walk.Inherits) {
    if (Avoided.empty())
      return Ends();
    auto Repair = [&](unsigned MostDoubts, size_t MostContexts) {
      Walk.Wanted.TakesDoubts = MostDoubts;
      searchAround(Goals, MostContexts, [&](const RouteEdge &Edge) {
        return (MostDoubts || !Edge.Doubt) && !Avoided.Absent.at(Edge.From) &&
               Harm.ofContext(Edge.From, MostDoubts);
      });
    };
    for (size_t MostContexts : Regions)
      if (!matchSurvey(Goals, Ends(), None))
        Repair(0, MostContexts);
    if (llvm::none_of(Ends(), IsCredible))
      Repair(RouteLabel::MostDoubts, Regions[0]);
    for (size_t MostContexts : llvm::drop_begin(Regions))
      if (Ends().empty())
        Repair(RouteLabel::MostDoubts, MostContexts);
    return Ends();
  }
  if (llvm::none_of(Ends(), IsCredible) || !matchSurvey(Goals, Ends(), Actors))
    spread();
  Walk.Wanted.TakesDoubts = true;
  for (size_t MostContexts : Regions)
    if (Ends().empty())
      searchAround(Goals, MostContexts, [](const RouteEdge &) { return true; });
  return Ends();
}

bool Steering::matchSurvey(llvm::ArrayRef<ContextId> Goals,
                           llvm::ArrayRef<uint32_t> Ends,
                           unsigned Among) const {
  auto IsMatched = [&](uint32_t Stored) {
    const RouteLabel &Best = Map.label(Stored);
    return Best.Doubts || !(Among & bitOf(Best.Who)) ||
           llvm::any_of(Ends, [&](uint32_t End) {
             const RouteLabel &Own = Walk.label(End);
             return !Own.Doubts && Own.Who == Best.Who &&
                    Own.Asks.atMost(Best.Asks) &&
                    Map.contextOf(Own) == Map.contextOf(Best);
           });
  };
  return llvm::all_of(Goals, [&](ContextId Id) {
    return llvm::all_of(Map.labelsAt(Id), IsMatched);
  });
}

} // namespace kreach
