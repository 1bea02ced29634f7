#include "Exposure.h"
#include "kreach/CText/SourceNames.h"

namespace kreach {
namespace {

constexpr size_t MaxUsersVisited = 200;

std::string chainText(std::vector<std::string> Names) {
  constexpr size_t KeptAtEachEnd = 3;
  if (Names.size() > 2 * KeptAtEachEnd + 1) {
    Names.erase(Names.begin() + KeptAtEachEnd + 1, Names.end() - KeptAtEachEnd);
    Names[KeptAtEachEnd] = "...";
  }
  return join(Names, " > ");
}

/// Whether \p Caller gets to \p Callee within a few direct calls.
bool leadsTo(const Graph &Calls, FunctionId Caller, FunctionId Callee,
             unsigned Depth = 3) {
  return Depth &&
         std::ranges::any_of(Calls.sitesIn(Caller), [&](const CallSite &Site) {
           if (Site.Kind != CallKind::Direct || !Site.Targets.Count)
             return false;
           FunctionId Next = Calls.targetsOf(Site)[0].Callee;
           return Calls.variantsOf(Callee).contains(Next) ||
                  leadsTo(Calls, Next, Callee, Depth - 1);
         });
}

/// The paths that meet most of the aim. \p Remark says what they meet.
PathAnswer aimedPaths(const Index &Kernel, FunctionId Id, const LineAim &Aim,
                      std::string &Remark) {
  constexpr size_t MostSettersTried = 3;
  const Graph &Calls = Kernel.graph();
  PathAnswer Answer;
  auto Finds = [&](unsigned Line, std::span<const FunctionId> Via) {
    Answer = Kernel.reach().findPaths(
        Calls, {Id, Line, {.Via = {Via.begin(), Via.end()}}, 4});
    return Answer.Summary.State == Status::Reachable && !Answer.Paths.empty();
  };
  // A stack is of another version, and ends in assembly or in a kernel thread.
  std::span<const FunctionId> Traced = Aim.Traced;
  for (size_t Frames : {6, 3, 1})
    if (!Traced.empty() && (Frames == 6 || Frames < Traced.size()) &&
        Finds(Aim.Line, Traced.last(std::min(Frames, Traced.size())))) {
      Remark = "; as in the commit message's trace";
      return Answer;
    }
  for (size_t Tried = 0; const auto &[File, Name] : Aim.Setters)
    if (FunctionId Setter = Kernel.idOf(File, Name);
        Setter != None && Setter != Id && leadsTo(Calls, Setter, Id) &&
        Tried++ < MostSettersTried && Finds(Aim.Line, {&Setter, 1}) &&
        Answer.Summary.IsDoubtful <= Kernel.reach()[Id].IsDoubtful)
      return Answer;
  if (!Finds(Aim.Line, {}) && Aim.Line && Finds(0, {}))
    Remark = "; no path was found on which the changed line itself runs";
  return Answer;
}

/// \p Tail continues the path, through code that the index lacks.
Exposure fromIndex(const Index &Kernel, FunctionId Id, const LineAim &Aim,
                   const std::vector<std::string> &Tail) {
  const Graph &Calls = Kernel.graph();
  Status State = Kernel.reach()[Id].State;
  if (State != Status::Reachable)
    return {State == Status::BootOnly ? "runs only at boot"
                                      : "no path to it was found",
            true};
  std::string Remark;
  PathAnswer Answer = aimedPaths(Kernel, Id, Aim, Remark);
  if (Answer.Paths.empty())
    return {"reachable"};
  const Path &Best = Answer.Paths[0];
  Exposure Found;
  std::vector<std::string> Names;
  for (const PathStep &Step : Best.Steps) {
    // A syscall's wrappers say no more than its body.
    if (sourceNames().isSyscallBody(Calls.name(Step.In)))
      std::erase_if(Names, [](const std::string &Name) {
        return sourceNames().isSyscallWrapper(Name);
      });
    Names.emplace_back(Calls.name(Step.In));
  }
  appendRows(Names, Tail);
  const Entry &Way = Kernel.reach().entries()[Best.Through];
  Found.Why = fmt::format(
      "reached by {} {} ({}{}): {}{}", Calls.text(Way.Kind),
      Calls.text(Way.Name),
      Best.Who == Actor::Local ? nameOf(std::max(Best.Privilege, Best.Setup))
                               : nameOf(Best.Who),
      Best.Doubts.empty() ? "" : ", doubtful", chainText(Names), Remark);
  Found.Paths = std::move(Answer.Paths);
  return Found;
}

bool isReachedSlot(const Index &Kernel, std::string_view Slot) {
  return std::ranges::any_of(
      Kernel.graph().Installs, [&](const Install &Stored) {
        return Kernel.graph().text(Stored.Slot) == Slot &&
               Kernel.reach()[Stored.Target].State == Status::Reachable;
      });
}

} // namespace

Exposure exposureOf(const CodeKey &Changed, const UserGraph &Users,
                    const LineAim &Aim) {
  const Index &Kernel = Users.Kernel;
  if (FunctionId Id = Users.idOf(Changed); Id != None)
    return fromIndex(Kernel, Id, Aim, {});

  std::vector<std::pair<CodeKey, std::vector<std::string>>> Queue = {
      {Changed, {Changed.second}}};
  std::set<CodeKey> Seen = {Changed};
  for (size_t I = 0; I < std::min(Queue.size(), MaxUsersVisited); ++I) {
    auto [Key, Chain] = Queue[I];
    for (const Use &Used : Users.usesOf(Key)) {
      FunctionId User = Users.idOf(Used.User);
      if (User != None && Kernel.reach()[User].State == Status::Reachable)
        return fromIndex(Kernel, User, {}, Chain);
      // Work and timers run only if whoever sets them up does.
      const Definition *Holder = Users.definitionOf(Used.User);
      if (!Used.Slot.empty() && Holder && Holder->has(Definition::Variable) &&
          isReachedSlot(Kernel, Used.Slot))
        return {fmt::format("not in the index, but input reaches the other "
                            "functions in its slot {}: {}",
                            Used.Slot, chainText(Chain))};
      if (Seen.insert(Used.User).second) {
        Queue.emplace_back(Used.User, Chain);
        Queue.back().second.insert(Queue.back().second.begin(),
                                   Used.User.second);
      }
    }
  }
  return {"not in the index, and no path to it was found", true};
}

std::string teardownSlotOf(const CodeKey &Changed, const UserGraph &Users,
                           const TriageRules &Rules) {
  std::string Slot;
  std::vector<CodeKey> Queue = {Changed};
  std::set<CodeKey> Seen = {Changed};
  for (size_t I = 0; I < Queue.size(); ++I) {
    std::vector<Use> Uses = Users.usesOf(Queue[I]);
    if (I > MaxUsersVisited || Uses.empty() || !Users.knowsAllUses(Queue[I]))
      return "";
    for (const Use &Used : Uses) {
      if (!Used.IsCall && !Rules.isTeardown(Used.Slot))
        return "";
      if (!Used.IsCall)
        Slot = Used.Slot;
      else if (Seen.insert(Used.User).second)
        Queue.push_back(Used.User);
    }
  }
  return Slot;
}

} // namespace kreach
