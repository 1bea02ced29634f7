// The labels that a change has cost a survey, and the steps that may replace
// them.
#pragma once

#include "Fallout.h"
#include "Search.h"

namespace kreach {

class Losses {
public:
  /// \p Walk inherits the other labels that it wants, for as long as this
  /// lasts.
  Losses(const Routes &Map, Fallout &Harm, Search &Walk);

  /// Calls \p Visit with each label and edge that could give what was lost at
  /// one level of need.
  void forEachStandIn(
      Level Highest,
      llvm::function_ref<void(uint32_t Label, uint32_t Edge)> Visit) const;

  /// The contexts that have lost any label.
  const std::vector<ContextId> &touched() const { return Touched; }

private:
  struct AtLevel {
    /// Contexts, each with a bit for every actor whose label is not covered.
    std::vector<std::pair<ContextId, unsigned>> Labels;
    /// Contexts, each with the owner of a visitor.
    llvm::SetVector<std::pair<ContextId, unsigned>> Visitors;
  };

  bool isWanted(const RouteLabel &Label) const {
    return (Walk.Wanted.TakesDoubts || !Label.Doubts) &&
           Walk.Wanted.includes(Map, Label);
  }
  void noteLosses(ContextId Id);
  void forEachVisitorStandIn(
      const AtLevel &Lost,
      llvm::function_ref<void(uint32_t, uint32_t)> Visit) const;

  const Routes &Map;
  Search &Walk;
  /// By label.
  std::vector<bool> Sound;
  /// By component, the sound labels that it owns.
  std::vector<std::vector<uint32_t>> Owned;
  std::vector<ContextId> Touched;
  std::array<AtLevel, 3> Levels;
};

} // namespace kreach
