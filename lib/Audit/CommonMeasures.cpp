#include "kreach/Audit/CommonMeasures.h"
#include "Measures.h"
#include "kreach/Model/KernelModel.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

constexpr Attacker UnprivilegedUser{Actor::Local, Level::UserNamespace};

std::vector<Attacker> outsidersAt(const Access &Summary) {
  std::vector<Attacker> Found = {
      UnprivilegedUser, {Actor::Network}, {Actor::Peripheral}, {Actor::Guest}};
  std::erase_if(Found, [&](Attacker One) { return !Summary.isOpenTo(One); });
  return Found;
}

/// A measure, and the functions that it is known to close.
struct Cover {
  Lever Pulled;
  llvm::DenseSet<FunctionId> Closed;
  /// A function whose easiest path rests on it.
  FunctionId Example = None;
};

class CoverFinder {
public:
  CoverFinder(const Index &Kernel, std::span<const std::vector<FunctionId>> All)
      : Kernel(Kernel), Calls(Kernel.graph()), Bugs(All.begin(), All.end()) {
    for (std::vector<FunctionId> &Bug : Bugs) {
      std::erase_if(Bug, [&](FunctionId Id) {
        return outsidersAt(Kernel.reach()[Id]).empty();
      });
      appendRows(Open, Bug);
    }
    sortDistinct(Open);
  }

  /// Code cannot run unless its module is loaded.
  void addModules() {
    std::map<std::string_view, Cover> ByName;
    for (FunctionId Id : Open)
      if (Symbol Module = onlyModuleOf(Id)) {
        Cover &Made = ByName[Calls.text(Module)];
        Made.Pulled = {Lever::Module, std::string(Calls.text(Module))};
        Made.Closed.insert(Made.Example = Id);
      }
    for (auto &[Name, Made] : ByName)
      Covers.push_back(std::move(Made));
  }

  /// Without them, all that needed `userns` needs root.
  void addUserNamespaces() {
    Cover Made;
    for (FunctionId Id : Open)
      if (isOnlyLocal(Id) && Kernel.reach()[Id].Needs == Level::UserNamespace)
        Made.Closed.insert(Made.Example = Id);
    if (Made.Closed.empty())
      return;
    for (KernelModel Model(Kernel.origin().Scope.Models);
         const model::UserNamespaces &Switch : Model.UserNamespaces) {
      Made.Pulled = {Lever::Sysctl, Switch.Sysctl, uint64_t(Switch.ClosedAt)};
      Covers.push_back(Made);
    }
  }

  /// These bind processes. Outside input still gets to whatever root sets up,
  /// so they close only what local users alone can reach.
  void addSearched() {
    constexpr size_t MostSearches = 8;
    std::vector<std::pair<Cover, size_t>> Votes;
    for (const std::vector<FunctionId> &Bug : Bugs)
      for (const Lever &Pulled : Bug.empty() || !isOnlyLocal(Bug[0])
                                     ? std::vector<Lever>()
                                     : leversOfAllWays(Bug[0])) {
        if (!llvm::is_contained({Lever::Sysctl, Lever::Syscall, Lever::Node},
                                Pulled.Is))
          continue;
        auto Known = llvm::find_if(
            Votes, [&](const auto &One) { return One.first.Pulled == Pulled; });
        if (Known == Votes.end())
          Votes.emplace_back(Cover{Pulled, {}, Bug[0]}, 1);
        else
          ++Known->second;
      }
    std::ranges::stable_sort(Votes, std::greater(),
                             [](const auto &One) { return One.second; });
    for (auto &[Made, Count] :
         std::span(Votes).first(std::min(Votes.size(), MostSearches)))
      if (auto Tried = proposalsFor(Kernel, Made.Pulled); !Tried.empty()) {
        for (FunctionId Id : attempt(Made.Example, Tried[0].defence()).Lost)
          if (isOnlyLocal(Id))
            Made.Closed.insert(Id);
        Covers.push_back(std::move(Made));
      }
  }

  std::vector<CommonMeasure> choose(size_t Most) {
    std::vector<CommonMeasure> Chosen;
    while (Chosen.size() < Most && !Covers.empty()) {
      std::vector<std::vector<size_t>> Gains =
          mapped(Covers, [&](const Cover &One) { return closedBy(One); });
      auto Best = std::ranges::max_element(
          Gains, {}, [](const auto &Gain) { return Gain.size(); });
      if (Best->empty())
        break;
      auto Taken = Covers.begin() + (Best - Gains.begin());
      if (std::optional<Measure> Made = measureOf(*Taken)) {
        Chosen.push_back({std::move(*Made), std::move(*Best)});
        for (std::vector<FunctionId> &Bug : Bugs)
          std::erase_if(
              Bug, [&](FunctionId Id) { return Taken->Closed.contains(Id); });
      }
      Covers.erase(Taken);
    }
    return Chosen;
  }

private:
  bool isOnlyLocal(FunctionId Id) const {
    std::vector<Attacker> All = outsidersAt(Kernel.reach()[Id]);
    return All.size() == 1 && All[0].Who == Actor::Local;
  }

  Symbol onlyModuleOf(FunctionId Id) const {
    for (const Function &Variant : Calls.Functions[Calls.variantsOf(Id)])
      if (Variant.has(Definition::Shared) || Variant.Module != Calls[Id].Module)
        return 0;
    return Calls[Id].Module;
  }

  Trial attempt(FunctionId Id, const Defence &Against) const {
    return Kernel.reach().attempt(Calls,
                                  {Id, 0, outsidersAt(Kernel.reach()[Id])},
                                  Against, Kernel.seccompHost());
  }

  /// With no defence, an attempt only reads the stored paths.
  std::vector<Lever> leversOfAllWays(FunctionId Id) const {
    std::vector<Trial::Way> Ways = attempt(Id, {}).Past;
    std::vector<Lever> Shared =
        Ways.empty() ? std::vector<Lever>() : Ways[0].Levers;
    for (const Trial::Way &One : Ways)
      std::erase_if(Shared, [&](const Lever &Pulled) {
        return !llvm::is_contained(One.Levers, Pulled);
      });
    return Shared;
  }

  std::vector<size_t> closedBy(const Cover &One) const {
    std::vector<size_t> Rows;
    for (auto [Row, Bug] : llvm::enumerate(Bugs))
      if (!Bug.empty() && llvm::all_of(Bug, [&](FunctionId Id) {
            return One.Closed.contains(Id);
          }))
        Rows.push_back(Row);
    return Rows;
  }

  /// Only a path's own lever shows that this build has the sysctl, or that
  /// modprobe would ignore the rule.
  std::optional<Measure> measureOf(const Cover &One) const {
    for (Lever Pulled : leversOfAllWays(One.Example)) {
      bool IsSoft = std::exchange(Pulled.HasSoftDependency, false);
      if (Pulled == One.Pulled)
        for (Proposal &Offered : proposalsFor(Kernel, Pulled))
          if (!IsSoft || Offered.Made.Kind != "modprobe")
            return std::move(Offered.Made);
    }
    return std::nullopt;
  }

  const Index &Kernel;
  const Graph &Calls;
  /// What is still open of each.
  std::vector<std::vector<FunctionId>> Bugs;
  std::vector<FunctionId> Open;
  std::vector<Cover> Covers;
};

} // namespace

std::vector<CommonMeasure>
commonMeasures(const Index &Kernel,
               std::span<const std::vector<FunctionId>> Bugs, size_t Most,
               Effort How) {
  CoverFinder Finder(Kernel, Bugs);
  Finder.addModules();
  Finder.addUserNamespaces();
  if (How == Effort::Search)
    Finder.addSearched();
  return Finder.choose(Most);
}

Mitigation mitigateAll(const Index &Kernel, FunctionId Lead,
                       std::span<const FunctionId> Others,
                       std::optional<Attacker> As) {
  constexpr size_t MostNamed = 3;
  const Graph &Calls = Kernel.graph();
  Mitigation Answer = mitigate(Kernel,
                               {Lead, std::string(Calls.name(Lead)),
                                std::string(Calls.file(Lead)), Calls[Lead].Line,
                                Calls[Lead].EndLine},
                               As);
  std::vector<Attacker> Attackers = mapped(Answer.Ways, &Trial::Way::Of);
  if (!As)
    Attackers.insert(Attackers.end(), {UnprivilegedUser, {Actor::Network}});
  for (Measure &One : Answer.Measures) {
    llvm::DenseSet<FunctionId> Lost(One.Result.Lost.begin(),
                                    One.Result.Lost.end());
    std::vector<std::string> Left;
    for (FunctionId Id : Others)
      if (Id != Lead && !Lost.contains(Id) &&
          llvm::any_of(Attackers, [&](Attacker By) {
            return Kernel.reach()[Id].isOpenTo(By);
          }))
        Left.emplace_back(Calls.name(Id));
    One.LeavesOthers = !Left.empty();
    if (One.LeavesOthers)
      One.Notes.insert(
          One.Notes.begin(),
          fmt::format("The bug may also lie in {}, which this may leave open.",
                      join(abridged(std::move(Left), MostNamed), ", ")));
  }
  std::ranges::stable_partition(Answer.Measures, [&](const Measure &One) {
    return Answer.isClosedBy(One);
  });
  return Answer;
}

} // namespace kreach
