// Keeps an index's paths through an edit that changes no edge and no gate.
#pragma once

#include "kreach/Flow/KernelApi.h"
#include "kreach/Graph/Edit.h"

namespace kreach {

class RouteUpdate {
public:
  RouteUpdate(const TableFile &Index, Program &Linked, KernelModel &Model);
  ~RouteUpdate();

  /// True if any use of this name may bear on a path.
  bool watches(Symbol Name) const;
  /// Call the first before the edit is applied to the program, and the second
  /// after. Both throw NeedsLink if a path could change.
  void readOldCode(const flow::KernelApi &Api, const Edit &Made);
  void save(const flow::KernelApi &Api, const Edit &Made, TableWriter &Out);

private:
  class Work;
  std::unique_ptr<Work> Self;
};

} // namespace kreach
