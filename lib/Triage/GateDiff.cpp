#include "GateDiff.h"
#include "Users.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <utility>

namespace kreach {
namespace {

using GuardKind = Guard::Kind;
using GuardList = std::vector<const Guard *>;
/// A handler's name, its entry and that entry's detail.
using HandlerKey = std::tuple<std::string, std::string, std::string>;

const Guard *easiestOf(const GuardList &Guards) {
  return std::ranges::min(Guards, {}, &Guard::Asks);
}

/// One side's guards, with what it takes to get to each function.
class SideGates {
public:
  SideGates(const ParsedChange &Parsed, const AnalysedSide &Side)
      : Users(Parsed.Kernel, Side.Code, Parsed.Symbols) {
    for (const Guard &One : Side.Guards) {
      if (One.Is == GuardKind::Handler)
        Handlers[{One.Function, One.What, One.Detail}].push_back(&One);
      else
        Steps[{One.File, One.Function}][{One.Is, One.What}].push_back(&One);
      if (One.Is == GuardKind::Call)
        Callers[One.What].push_back(&One);
    }
  }

  /// Whether anything but a direct call in the parsed files leads to it.
  bool isOpen(const CodeKey &Key) const {
    std::vector<Use> Uses = Users.usesOf(Key);
    return Uses.empty() || std::ranges::any_of(Uses, [&](const Use &One) {
             return !One.IsCall || !Users.After.find(One.User);
           });
  }

  bool isInstalled(const CodeKey &Key) const {
    return std::ranges::count(Users.usesOf(Key), false, &Use::IsCall) > 0;
  }

  Level toEnter(const CodeKey &Key) {
    auto [Known, IsNew] = Entering.try_emplace(Key, Level::Root);
    if (!IsNew)
      return Known->second;
    Level Least = isOpen(Key) ? fromOutside(Key) : Level::Root;
    for (const Guard *Call : Callers[Key.second])
      if (Call->Asks < Least)
        Least = std::min(Least, toDo(*Call));
    return Known->second = Least;
  }

  Level toDo(const Guard &Step) {
    return std::max(Step.Asks, toEnter({Step.File, Step.Function}));
  }

  /// The most that any step of the functions of that name asks.
  Level mostAskedIn(const std::string &Name) const {
    Level Most = Level::User;
    for (const auto &[Key, Own] : Steps)
      if (Key.second == Name)
        for (const auto &[What, Guards] : Own)
          for (const Guard *One : Guards)
            Most = std::max(Most, One->Asks);
    return Most;
  }

  GuardList checksIn(const CodeKey &Key) const {
    GuardList Checks;
    if (auto Own = Steps.find(Key); Own != Steps.end())
      for (const auto &[What, Guards] : Own->second)
        if (What.first == GuardKind::Check)
          appendRows(Checks, Guards);
    return Checks;
  }

  /// Counts a helper's checks once for each call of it.
  ptrdiff_t checksMade() {
    ptrdiff_t Count = 0;
    for (const auto &[Key, Own] : Steps)
      Count += std::ssize(checksIn(Key)) *
               std::max<ptrdiff_t>(std::ssize(Callers[Key.second]), 1);
    return Count;
  }

  std::map<HandlerKey, GuardList> Handlers;
  std::map<CodeKey, std::map<std::pair<GuardKind, std::string>, GuardList>>
      Steps;
  /// What the table asks, for the handlers whose table changes. The index knows
  /// only one side of that.
  std::map<std::string, Level> Retabled;

private:
  Level fromOutside(const CodeKey &Key) const {
    if (auto Table = Retabled.find(Key.second); Table != Retabled.end())
      return Table->second;
    FunctionId Id = Users.idOf(Key);
    if (Id == None)
      return Level::User;
    const Access &Way = Users.Kernel.reach()[Id];
    return !Way.IsDoubtful && Way.Actors == bitOf(Actor::Local) ? Way.Privilege
                                                                : Level::User;
  }

  UserGraph Users;
  std::map<std::string, GuardList> Callers;
  std::map<CodeKey, Level> Entering;
};

std::string levelText(Level Asks, const std::string &Gate) {
  return std::string(nameOf(Asks)) + (Gate.empty() ? "" : " (" + Gate + ')');
}

std::string shiftText(const Guard &Old, Level Was, const Guard &New, Level Is) {
  return fmt::format("now needs {}, and needed {}", levelText(Is, New.Gate),
                     levelText(Was, Old.Gate));
}

SecurityFinding gateFinding(const Guard &At, bool Widens, std::string Detail) {
  return {Widens ? SecurityFinding::Effect::Widens
                 : SecurityFinding::Effect::Narrows,
          At.Function, At.File, At.Line, std::move(Detail)};
}

std::string entryOf(const Guard &Handler) {
  return Handler.What +
         (Handler.Detail.empty() ? "" : " (" + Handler.Detail + ')');
}

/// The entry points whose handlers lie a few calls past these steps.
std::vector<std::string> entriesBehind(const Index &Kernel, FunctionId From,
                                       const NameSet &Callees) {
  constexpr unsigned MostCalls = 3;
  const Graph &Calls = Kernel.graph();
  std::set<FunctionId> Seen;
  std::vector<FunctionId> Rim = {From};
  for (unsigned Depth = 0; Depth < MostCalls; ++Depth)
    for (FunctionId Caller : std::exchange(Rim, {}))
      for (const CallSite &Site : Calls.sitesIn(Caller))
        if (Depth || Callees.contains(Calls.text(Site.Through)))
          for (FunctionId Callee : Calls.calleesOf(Site))
            // Shared code dispatches to everyone's handlers.
            if (Seen.insert(Callee).second &&
                Calls[Callee].File == Calls[From].File)
              Rim.push_back(Callee);
  std::vector<std::string> Names;
  for (const Entry &Way : Kernel.reach().entries())
    if (Way.Reached && Way.Who == Actor::Local && Seen.contains(Way.Handler))
      Names.emplace_back(Calls.text(Way.Name));
  sortDistinct(Names);
  return Names;
}

class GateComparer {
public:
  GateComparer(const ParsedChange &Parsed, const AnalysedChange &Sides)
      : Kernel(Parsed.Kernel), Old(Parsed, *Sides.Before),
        New(Parsed, *Sides.After) {
    compareHandlers();
    addNewAccesses(New, Old, true);
    addNewAccesses(Old, New, false);
    ptrdiff_t MoreChecks = New.checksMade() - Old.checksMade();
    bool IsExplained = false;
    for (const auto &[Key, Own] : New.Steps)
      if (Old.Steps.contains(Key))
        IsExplained |= compareSteps(Key);
    for (const auto &[Key, Own] : New.Steps)
      if (MoreChecks && !IsExplained && Old.Steps.contains(Key))
        compareChecks(Key, MoreChecks < 0);
  }

  std::vector<SecurityFinding> Found;

private:
  /// Whether a function takes over a check on the way to it, or gives one up.
  bool movesInto(const std::string &Function, Level Was, Level Is) const {
    const SideGates &Lax = Is < Was ? New : Old, &Strict = Is < Was ? Old : New;
    return Lax.mostAskedIn(Function) >= std::max(Was, Is) &&
           Strict.mostAskedIn(Function) < std::max(Was, Is);
  }

  void compareHandlers() {
    for (const auto &[Key, Guards] : New.Handlers) {
      auto Earlier = Old.Handlers.find(Key);
      if (Earlier == Old.Handlers.end())
        continue;
      const Guard &Was = *easiestOf(Earlier->second), &Is = *easiestOf(Guards);
      if (Was.Asks == Is.Asks)
        continue;
      Old.Retabled[Is.Function] = Was.Asks;
      New.Retabled[Is.Function] = Is.Asks;
      bool Widens = Is.Asks < Was.Asks;
      if (!movesInto(Is.Function, Was.Asks, Is.Asks))
        Found.push_back(gateFinding(Is, Widens,
                                    entryOf(Is) + ' ' +
                                        shiftText(Was, Was.Asks, Is, Is.Asks)));
    }
  }

  /// An entry that gains a kind of access, as a sysctl that becomes writable.
  void addNewAccesses(const SideGates &With, const SideGates &Without,
                      bool Widens) {
    auto DetailsOf = [](const SideGates &Side, const Guard &One) {
      std::vector<std::string> Details;
      for (auto Next = Side.Handlers.lower_bound({One.Function, One.What, ""});
           Next != Side.Handlers.end() &&
           Next->second[0]->Function == One.Function &&
           Next->second[0]->What == One.What;
           ++Next)
        Details.push_back(Next->second[0]->Detail);
      return Details;
    };
    for (const auto &[Key, Guards] : With.Handlers) {
      const Guard &One = *easiestOf(Guards);
      if (Without.Handlers.contains(Key))
        continue;
      std::vector<std::string> Fewer = DetailsOf(Without, One);
      if (!Fewer.empty() && std::ranges::includes(DetailsOf(With, One), Fewer))
        Found.push_back(gateFinding(
            One, Widens,
            fmt::format("{} {} {}", entryOf(One),
                        Widens ? "is new, and needs" : "is gone, and needed",
                        levelText(One.Asks, One.Gate))));
    }
  }

  /// Returns whether any step asks for something else than it did.
  bool compareSteps(const CodeKey &Key) {
    // By whether they widen.
    std::array<std::vector<std::pair<const Guard *, const Guard *>>, 2> Shifts;
    bool Differs = false;
    auto Compare = [&](const Guard *Was, const Guard *Is) {
      if (Was->Asks == Is->Asks)
        return;
      Differs = true;
      // A helper's result matters where it is tested.
      if (Is->Is == GuardKind::Result && !New.isInstalled(Key))
        return;
      if (Is->Is == GuardKind::Call && movesInto(Is->What, Was->Asks, Is->Asks))
        return;
      Level Before = Old.toDo(*Was), After = New.toDo(*Is);
      if (Before != After && (After < Before) == (Is->Asks < Was->Asks))
        Shifts[After < Before].emplace_back(Was, Is);
    };
    for (const auto &[What, Guards] : New.Steps[Key]) {
      auto Earlier = Old.Steps[Key].find(What);
      if (What.first == GuardKind::Check || Earlier == Old.Steps[Key].end())
        continue;
      if (std::ranges::is_permutation(Guards, Earlier->second, {}, &Guard::Asks,
                                      &Guard::Asks))
        continue;
      if (Guards.size() != Earlier->second.size())
        Compare(easiestOf(Earlier->second), easiestOf(Guards));
      else
        for (size_t I = 0; I < Guards.size(); ++I)
          Compare(Earlier->second[I], Guards[I]);
    }
    for (bool Widens : {true, false})
      if (!Shifts[Widens].empty())
        report(Key, Shifts[Widens], Widens);
    return Differs;
  }

  void report(const CodeKey &Key,
              std::vector<std::pair<const Guard *, const Guard *>> Shifts,
              bool Widens) {
    constexpr size_t MostNamed = 3;
    std::ranges::stable_sort(Shifts, {}, [](const auto &One) {
      return std::pair(One.second->Is, One.second->Line);
    });
    auto [Was, Is] = Shifts[0];
    NameSet Seen;
    std::vector<std::string> Names;
    for (auto [Before, After] : Shifts)
      if (After->Is == Is->Is && Seen.insert(After->What).second)
        Names.push_back(After->What);
    std::string Detail =
        fmt::format("{} {} {}",
                    Is->Is == GuardKind::Call    ? "calling"
                    : Is->Is == GuardKind::Store ? "setting"
                                                 : "returning",
                    join(abridged(Names, MostNamed), ", "),
                    shiftText(*Was, Old.toDo(*Was), *Is, New.toDo(*Is)));
    if (FunctionId Id = Kernel.idOf(Key.first, Key.second); Id != None)
      if (auto Behind = entriesBehind(Kernel, Id, Seen); !Behind.empty())
        Detail += fmt::format("; that leads to {}: {}",
                              counted(Behind.size(), "entry point"),
                              join(abridged(Behind, MostNamed), ", "));
    Found.push_back(gateFinding(*Is, Widens, Detail));
  }

  /// `if (flags & RAW && !capable(...))` guards no step for every caller.
  void compareChecks(const CodeKey &Key, bool Widens) {
    SideGates &With = Widens ? Old : New;
    GuardList More = With.checksIn(Key),
              Fewer = (Widens ? New : Old).checksIn(Key);
    if (More.size() <= Fewer.size() || New.Retabled.contains(Key.second))
      return;
    for (const Guard *Kept : Fewer)
      if (auto Same = std::ranges::find(More, Kept->What, &Guard::What);
          Same != More.end())
        More.erase(Same);
    const Guard &Check = *std::ranges::max(More, {}, &Guard::Asks);
    if (Check.Asks > With.toEnter(Key))
      Found.push_back(gateFinding(
          Check, Widens,
          fmt::format("some requests {} {}",
                      Widens ? "no longer need" : "now need", Check.What)));
  }

  const Index &Kernel;
  SideGates Old, New;
};

} // namespace

std::vector<SecurityFinding> compareGates(const ParsedChange &Parsed,
                                          const AnalysedChange &Sides) {
  return GateComparer(Parsed, Sides).Found;
}

} // namespace kreach
