#include "kreach/Reach/Reachability.h"
#include "Attempt.h"
#include "Footing.h"
#include "ModuleWays.h"
#include "PathFinder.h"
#include "Scenario.h"
#include "Steering.h"
#include "Summaries.h"

namespace kreach {

struct Reachability::Storage {
  /// The routes are one of these two.
  std::optional<TableFile> File;
  std::optional<Scenario> Limited;
  /// What Limited was made of.
  std::shared_ptr<Storage> Default;
  std::vector<Access> Accesses;
  std::vector<Entry> Entries;

  Routes routes() const { return Limited ? Limited->routes() : viewOf(*File); }
};

Reachability::Reachability(std::shared_ptr<Storage> Made)
    : Owned(std::move(Made)), Accesses(Owned->Accesses),
      Entries(Owned->Entries) {}

Reachability::Reachability(const TableFile &File)
    : Owned(std::make_shared<Storage>()), Accesses(File.get<Access>("access")),
      Entries(File.get<Entry>("entries")) {
  Owned->File = File;
}

Reachability Reachability::under(const Graph &Calls, const Policy &Rules,
                                 const SeccompHost &Host) const {
  auto Made = std::make_shared<Storage>();
  Made->Default = Owned;
  Scenario &Limited = Made->Limited.emplace(Owned->routes());
  const Routes &Map = Limited.routes();
  Limited.add(Restrictions::ofMachine(Map, Calls, Rules), {});
  Limited.add(Restrictions::ofFilters(Map, Calls, Rules, Host), {});
  if (Map.Limits.empty())
    return *this;
  Limited.findFloors();
  Made->Accesses = summariseFunctions(Map, Calls);
  Made->Entries = summariseEntries(Map);
  // Some doubtful path leads to nearly every entry that the policy closes.
  for (auto [Now, Before] : llvm::zip(Made->Entries, Entries))
    Now.Reached &= !Now.Doubts || Before.Doubts;
  return Reachability(std::move(Made));
}

bool Reachability::hasEntryCalled(const Graph &Calls,
                                  std::string_view Name) const {
  return llvm::is_contained(entriesCalled(Owned->routes(), Calls, Name), true);
}

PathAnswer Reachability::findPaths(const Graph &Calls,
                                   const PathQuery &Query) const {
  Routes Map = Owned->routes();
  PathAnswer Answer = findPathsIn(Map, Calls, Query);
  if (Owned->Default && Query.Count)
    Answer.Objections =
        objectionsTo(Owned->Default->routes(), Map, Calls, Query.Target);
  return Answer;
}

std::vector<Entry> Reachability::findEntries(const Graph &Calls,
                                             const PathQuery &Query) const {
  return findEntriesIn(Owned->routes(), Calls, Query);
}

std::vector<ReachedFunction>
Reachability::findReached(const Graph &Calls, const Course &Wanted) const {
  return findReachedIn(Owned->routes(), Calls, Wanted);
}

std::vector<ModuleAccess> Reachability::modules() const {
  return findModuleWays(Owned->routes());
}

Trial Reachability::attempt(const Graph &Calls, const Attack &Wanted,
                            const Defence &Against,
                            const SeccompHost &Host) const {
  return attemptIn(Owned->routes(), Calls, Wanted, Against, Host);
}

} // namespace kreach
