// A measure that cuts every path cuts the easiest, so the measures to try are
// the levers of that one.
#include "Measures.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Parallel.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

/// The levers nearest to the function are the most particular to it.
constexpr unsigned MostOfOneKind = 3, MostSeccompRules = 3;

class Mitigator {
public:
  Mitigator(const Index &Kernel, const FunctionRef &Subject)
      : Kernel(Kernel), Wanted{Subject.Id, Subject.AskedLine} {}

  std::vector<Trial::Way> findWays(std::optional<Attacker> As) {
    for (const std::vector<Attacker> &Attackers :
         {As ? std::vector{*As}
             : std::vector<Attacker>{{Actor::Local, Level::UserNamespace},
                                     {Actor::Network}},
          As ? std::vector<Attacker>()
             : std::vector<Attacker>{
                   {Actor::Peripheral}, {Actor::Image}, {Actor::Guest}}}) {
      Wanted.Attackers = Attackers;
      if (Ways.empty())
        Ways = attempt({}).Past;
    }
    Wanted.Attackers = mapped(Ways, &Trial::Way::Of);
    return Ways;
  }

  std::vector<Measure> findMeasures() const {
    std::vector<Proposal> All = proposals();
    inParallel(All.size(), [&](size_t Row) {
      if (!All[Row].RepeatsLast)
        tryOut(All[Row]);
    });
    std::vector<Measure> Found;
    for (Proposal &One : All) {
      if (One.RepeatsLast)
        std::tie(One.Made.Result, One.Made.Stops) =
            std::tie(Found.back().Result, Found.back().Stops);
      Found.push_back(std::move(One.Made));
    }
    return Found;
  }

private:
  Trial attempt(const Defence &Against) const {
    return Kernel.reach().attempt(Kernel.graph(), Wanted, Against,
                                  Kernel.seccompHost());
  }

  std::vector<Proposal> proposals() const {
    std::vector<Lever> Levers = {{.Is = Lever::Code, .In = Wanted.Target}};
    for (const Trial::Way &One : Ways) {
      std::map<Lever::Kind, unsigned> Counts;
      for (const Lever &Pulled : One.Levers)
        if (++Counts[Pulled.Is] <= MostOfOneKind &&
            !llvm::is_contained(Levers, Pulled))
          Levers.push_back(Pulled);
    }
    std::vector<Proposal> All;
    for (const Lever &Pulled : Levers)
      for (Proposal &One : proposalsFor(Kernel, Pulled))
        if (llvm::none_of(All, [&](const Proposal &Old) {
              return Old.Made.Text == One.Made.Text;
            }))
          All.push_back(std::move(One));
    // These take longest.
    std::ranges::stable_partition(
        All, [](const Proposal &One) { return !One.Syscalls.empty(); });
    return All;
  }

  /// The attacker's way past a measure, unless it rests on setup that the
  /// attacker cannot do and did not need before.
  static const Trial::Way *wayPast(const Trial &Result,
                                   const Trial::Way &Before) {
    Level Own =
        Before.Of.Who == Actor::Local ? Before.Of.Has : Level::UserNamespace;
    auto Found = llvm::find_if(Result.Past, [&](const Trial::Way &Now) {
      return Now.Of.Who == Before.Of.Who &&
             Now.Route.Setup <= std::max(Own, Before.Route.Setup);
    });
    return Found == Result.Past.end() ? nullptr : &*Found;
  }

  /// The next rule for a filter that a process gets past.
  std::optional<Lever> nextRule(const Proposal &Tried) const {
    const Trial::Way *Past =
        Ways[0].Of.Who == Actor::Local && !Tried.Syscalls.empty()
            ? wayPast(Tried.Made.Result, Ways[0])
            : nullptr;
    if (!Past || Tried.Syscalls.size() == MostSeccompRules)
      return std::nullopt;
    // What the first path rested on is a measure of its own.
    for (bool ByArgument : {true, false})
      for (const Lever &One : Past->Levers)
        if (One.Is == Lever::Syscall && bool(One.Mask) == ByArgument &&
            !llvm::is_contained(Tried.Syscalls, One) &&
            !llvm::is_contained(Ways[0].Levers, One) &&
            (!ByArgument || (Tried.Syscalls.size() == 1 &&
                             One.Syscalls == Tried.Syscalls[0].Syscalls)))
          return One;
    return std::nullopt;
  }

  void tryOut(Proposal &One) const {
    for (;;) {
      One.Made.Result = attempt(One.defence());
      std::optional<Lever> Next = nextRule(One);
      if (!Next)
        break;
      One.Syscalls.push_back(*Next);
      One = seccompProposal(Kernel, One.Syscalls);
    }
    for (const Trial::Way &Before : Ways)
      if (!wayPast(One.Made.Result, Before))
        One.Made.Stops.push_back(Before.Of);
  }

  const Index &Kernel;
  Attack Wanted;
  std::vector<Trial::Way> Ways;
};

} // namespace

Mitigation mitigate(const Index &Kernel, const FunctionRef &Subject,
                    std::optional<Attacker> As) {
  Mitigation Answer{answerReach(Kernel, Subject, {})};
  if (Answer.Reached.Summary.State != Status::Reachable)
    return Answer;
  Mitigator Search(Kernel, Subject);
  Answer.Ways = Search.findWays(As);
  if (Answer.Ways.empty())
    return Answer;
  Answer.Measures = Search.findMeasures();
  std::ranges::stable_sort(Answer.Measures, {}, [&](const Measure &One) {
    return std::tuple(Answer.Ways.size() - One.Stops.size(), One.NeedsReboot,
                      One.Kind == "config", One.Kind == "seccomp",
                      One.Result.Lost.size());
  });
  if (!Kernel.graph()[Subject.Id].Module &&
      llvm::none_of(Answer.Measures, [&](const Measure &One) {
        return One.Kind == "modprobe" && Answer.isClosedBy(One);
      }))
    Answer.Notes.emplace_back(
        "The function is built in, so a modprobe rule does nothing for it.");
  return Answer;
}

} // namespace kreach
