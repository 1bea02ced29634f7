// The routes of a machine that differs from the default one.
#pragma once

#include "Survey.h"
#include <list>

namespace kreach {

class Scenario {
public:
  /// What \p Base views must outlive this.
  explicit Scenario(Routes Base) : Map(std::move(Base)) {}
  Scenario(const Scenario &) = delete;
  Scenario &operator=(const Scenario &) = delete;

  /// Searches again whatever the change touches. The floors stay as they were.
  void add(Restrictions Change, const Extent &Wanted);
  void findFloors();

  const Routes &routes() const { return Map; }
  /// The contexts that may have become harder or easier to reach.
  const std::vector<ContextId> &changed() const { return Changed; }
  /// As in Survey.
  bool isPartial() const { return IsPartial; }

private:
  Routes Map;
  std::list<Restrictions> Changes;
  Survey Latest;
  std::vector<uint8_t> Floors;
  std::vector<ContextId> Changed;
  bool IsPartial = false;
};

} // namespace kreach
