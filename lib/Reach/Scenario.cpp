#include "Scenario.h"
#include "Floor.h"

namespace kreach {

/// A path that has become easier may provide something, which makes further
/// paths easier. Each such step takes a round.
void Scenario::add(Restrictions Change, const Extent &Wanted) {
  if (Change.empty())
    return;
  Map.checkWhole();
  const Restrictions &Kept = Changes.emplace_back(std::move(Change));
  Restrictions Nothing;
  Nothing.Opens = true;
  Map.Limits.push_back(&Kept);
  std::vector<PrerequisiteId> Outdated;
  // A provider that its own paths seem to improve would do so in every round.
  llvm::DenseMap<PrerequisiteId, unsigned> Retries;
  constexpr unsigned MostRetries = 3;
  for (const Restrictions *Next = &Kept; Next == &Kept || !Outdated.empty();
       Next = &Nothing) {
    Fallout Harm(Map, *Next);
    for (PrerequisiteId Id : Outdated)
      Harm.addImproved(Id);
    Latest = Survey::repair(Map, *Next, Harm, Wanted);
    Map = Latest.over(Map);
    appendRows(Changed, Latest.Changed);
    IsPartial |= Latest.IsPartial;
    Outdated = Latest.Outdated;
    std::erase_if(Outdated, [&](PrerequisiteId Id) {
      return ++Retries[Id] > MostRetries;
    });
  }
}

void Scenario::findFloors() { Map.Floors = Floors = floorsOf(Map); }

} // namespace kreach
