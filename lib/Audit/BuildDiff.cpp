#include "kreach/Audit/BuildDiff.h"
#include "CodeSize.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

/// An entry point or a function of one build.
struct Item {
  std::string_view Kind, Name, Detail, Function, File;
  size_t Lines = 0;
  Access Summary;

  auto name() const { return std::tie(Function, Kind, Name, Detail); }
  auto place() const { return std::tie(Function, Kind, Name, Detail, File); }
};

std::vector<Item> functionsOf(const Index &Kernel) {
  const Graph &Calls = Kernel.graph();
  std::vector<Item> All;
  for (FunctionId Id : Calls.firstVariants())
    // A header's inline is part of its callers, and a config swaps many for
    // stubs.
    if (!Calls[Id].has(Definition::Shared))
      All.push_back({.Function = Calls.name(Id),
                     .File = Calls.file(Id),
                     .Lines = linesOf(Calls[Id]),
                     .Summary = Kernel.reach()[Id]});
  return All;
}

std::vector<Item> entriesOf(const Index &Kernel) {
  const Graph &Calls = Kernel.graph();
  std::vector<Item> All;
  for (const Entry &Way : Kernel.reach().entries())
    All.push_back({Calls.text(Way.Kind), Calls.text(Way.Name),
                   Calls.text(Way.Detail), Calls.name(Way.Handler),
                   Calls.file(Way.Handler), 0,
                   !Way.Reached ? Access()
                                : Access{.State = Status::Reachable,
                                         .Privilege = Way.Privilege,
                                         .Needs = Way.Needs,
                                         .IsDoubtful = Way.Doubts != 0,
                                         .Actors = bitOf(Way.Who)}});
  return All;
}

/// A bit for each way in, where an easier way implies the harder ones.
unsigned opennessOf(const Item *One, std::optional<Attacker> As) {
  if (!One || One->Summary.IsDoubtful)
    return 0;
  const Access &Summary = One->Summary;
  if (As)
    return Summary.isOpenTo(*As);
  unsigned Bits = 0;
  for (Actor Who : InputActors)
    Bits = Bits << 1 | Summary.has(Who);
  for (Level Has : {Level::User, Level::UserNamespace})
    for (Level Asked : {Summary.Privilege, Summary.Needs})
      Bits = Bits << 1 | (Summary.has(Actor::Local) && Asked <= Has);
  return Bits;
}

class Comparison {
public:
  Comparison(std::optional<Attacker> As, std::vector<PathScope> Scopes)
      : As(As), Scopes(std::move(Scopes)) {}

  std::vector<BuildDiff::Row> run(std::vector<Item> Before,
                                  std::vector<Item> After) {
    for (std::vector<Item> *Side : {&Before, &After})
      std::ranges::sort(*Side, {}, &Item::place);
    for (std::span<const Item> Old = Before, New = After;
         !Old.empty() || !New.empty();) {
      const Item &First =
          New.empty() || (!Old.empty() && Old[0].name() < New[0].name())
              ? Old[0]
              : New[0];
      auto Take = [&](std::span<const Item> &Rest) {
        std::vector<const Item *> Namesakes;
        for (; !Rest.empty() && Rest[0].name() == First.name();
             Rest = Rest.subspan(1))
          Namesakes.push_back(Rest.data());
        return Namesakes;
      };
      pair(Take(Old), Take(New));
    }
    std::ranges::stable_sort(Rows, {}, [](const BuildDiff::Row &One) {
      Access Wider = (One.How <= BuildDiff::Easier ? One.After : One.Before)
                         .value_or(Access());
      return std::tuple(One.How,
                        Wider.has(Actor::Local) ? Wider.Needs : Level::User,
                        std::string_view(One.File));
    });
    return std::exchange(Rows, {});
  }

private:
  /// By file; and if one is left on each side, it has moved.
  void pair(std::vector<const Item *> Old, std::vector<const Item *> New) {
    std::erase_if(Old, [&](const Item *One) {
      auto Same = std::ranges::find(New, One->File, &Item::File);
      if (Same == New.end())
        return false;
      compare(One, *Same);
      New.erase(Same);
      return true;
    });
    if (Old.size() == 1 && New.size() == 1)
      return compare(Old[0], New[0]);
    for (const Item *One : Old)
      compare(One, nullptr);
    for (const Item *One : New)
      compare(nullptr, One);
  }

  void compare(const Item *Old, const Item *New) {
    unsigned Before = opennessOf(Old, As), After = opennessOf(New, As);
    const Item *Shown = New ? New : Old;
    if (Before == After || !Shown ||
        llvm::none_of(Scopes, [&](const PathScope &In) {
          return In.includes(Shown->File);
        }))
      return;
    Rows.push_back({!Before           ? BuildDiff::Opened
                    : !After          ? BuildDiff::Closed
                    : After & ~Before ? BuildDiff::Easier
                                      : BuildDiff::Harder,
                    std::string(Shown->Kind), std::string(Shown->Name),
                    std::string(Shown->Detail), std::string(Shown->Function),
                    std::string(Shown->File), Shown->Lines,
                    Old ? std::optional(Old->Summary) : std::nullopt,
                    New ? std::optional(New->Summary) : std::nullopt});
  }

  std::optional<Attacker> As;
  std::vector<PathScope> Scopes;
  std::vector<BuildDiff::Row> Rows;
};

} // namespace

bool BuildDiff::widens() const {
  return llvm::any_of(llvm::concat<const Row>(Entries, Functions),
                      [](const Row &One) { return One.How <= Easier; });
}

BuildDiff compareBuilds(const Index &Before, const Index &After,
                        std::optional<Attacker> As,
                        std::span<const std::string> Paths) {
  std::vector<PathScope> Scopes(Paths.empty());
  for (const std::string &Path : Paths) {
    try {
      Scopes.emplace_back(After, std::span(&Path, 1));
    } catch (const InputError &) {
      Scopes.emplace_back(Before, std::span(&Path, 1));
    }
  }
  Comparison Both(As, std::move(Scopes));
  return {Both.run(entriesOf(Before), entriesOf(After)),
          Both.run(functionsOf(Before), functionsOf(After))};
}

} // namespace kreach
