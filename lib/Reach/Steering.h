// Searches for the paths that start at some entry, go by way of some functions
// and keep out of others. What they need set up stays as the survey found it.
#pragma once

#include "Fallout.h"
#include "Search.h"
#include "kreach/Reach/Reachability.h"

namespace kreach {

/// By entry: whether \p Name is its kind, its name or its detail.
std::vector<bool> entriesCalled(const Routes &Map, const Graph &Calls,
                                std::string_view Name);

class Steering {
public:
  /// Throws InputError if the course starts at no entry of this build.
  Steering(const Routes &Base, const Graph &Calls, const Course &Wanted);

  /// The last labels of the least doubtful paths that go on to these contexts.
  std::vector<uint32_t> arriveAt(llvm::ArrayRef<ContextId> Goals);
  /// The contexts that the paths go on to with no further doubt.
  std::vector<ContextId> spread();

  Search &search() { return Walk; }
  /// The base, less the functions to avoid.
  const Routes &routes() const { return Map; }
  /// Whether a label of the base has been in one of those.
  bool excludes(uint32_t Label) { return Harm.ofLabel(Label); }

private:
  void startAtEntries(std::string_view Name);
  void restart(const std::vector<RouteLabel> &Seeds);
  /// Whether \p Ends ask as little as the survey's best paths, for the actors
  /// with a bit in \p Among. No search can do better.
  bool matchSurvey(llvm::ArrayRef<ContextId> Goals,
                   llvm::ArrayRef<uint32_t> Ends, unsigned Among) const;
  void searchAround(llvm::ArrayRef<ContextId> Goals, size_t MostContexts,
                    llvm::function_ref<bool(const RouteEdge &)> Counts);

  Routes Map;
  const Graph &Calls;
  Restrictions Avoided;
  Fallout Harm{Map, Avoided, /*SparesProviders=*/true};
  Search Walk{Map};
  /// A bit for each actor that the paths start with.
  unsigned Actors = 0;
};

} // namespace kreach
