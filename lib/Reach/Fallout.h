// Which of the paths that were found no longer hold after a change.
#pragma once

#include "Restrictions.h"

namespace kreach {

class Fallout {
public:
  /// With \p SparesProviders, the change is only to the paths that are asked
  /// for, and not to those that set things up for them.
  Fallout(const Routes &Map, const Restrictions &Change,
          bool SparesProviders = false);

  /// It has a better provider now, so the old one counts as damaged. Call this
  /// before any question.
  void addImproved(PrerequisiteId Id) {
    Providers.at(Id) = Yes;
    Improved.insert(Id);
  }
  /// Whether an edge or a provision may ask less than it did.
  bool mayEase(GateSetId Set, PrerequisiteId Required);

  bool ofLabel(uint32_t Id);
  bool ofEdge(uint32_t Id);
  bool ofGates(GateSetId Set);
  bool ofProvider(PrerequisiteId Id);
  /// Whether a label or a visitor there is damaged that has at most so many
  /// doubts.
  bool ofContext(ContextId Id, unsigned MostDoubts);

  std::vector<Provision> provisionsOf(PrerequisiteId Id);

  /// New providers, as easy as the old, for some of those that count as whole.
  std::vector<std::pair<PrerequisiteId, Provider>> Substitutes;

private:
  bool mayEase(GateId Id) const;
  bool findSubstitute(PrerequisiteId Id);
  bool ofNeeds(Needs Asks) {
    return takesUserNamespace(Asks) && ofProvider(Map.userNamespace());
  }

  enum Answer : uint8_t { Unknown, No, Yes };
  template <typename Question>
  bool recall(std::vector<Answer> &Known, uint32_t Id, Question Ask);

  const Routes &Map;
  const Restrictions &Change;
  bool SparesProviders;
  llvm::DenseSet<PrerequisiteId> Improved;
  std::vector<Answer> Labels, Edges, Sets, Providers;
  /// For credible labels, and for all.
  std::array<std::vector<Answer>, 2> Contexts;
  /// By prerequisite, a list of rows of Provisions.
  std::vector<uint32_t> ProvisionsOf, NextProvision;
  /// While a substitute is tried, what it stands in for counts as damaged. So
  /// the damage that is found then may not be real.
  bool IsTrying = false;
  std::vector<Answer *> Tentative;
};

} // namespace kreach
