// The steps of link(), in order.
#pragma once

#include "kreach/Link/Linker.h"

namespace kreach {

/// Fills in the bodies, functions, globals and records, and points each
/// Function and Global node at its definition.
void resolveNames(LinkInput Input, Program &Out);

/// A call site before the tables are laid out.
struct DraftSite {
  CallSite Site;
  std::vector<CallTarget> Targets;
};

struct PointerFacts {
  std::vector<DraftSite> Sites;
  /// Sorted by target.
  std::vector<Install> Installs;
  /// The installs whose address can end up in each field.
  std::unordered_map<Symbol, std::vector<InstallId>> InstallsByField;
};

/// Finds every call, and the targets of those through a pointer.
PointerFacts followPointers(Program &Linked, KernelModel &Model);

/// Adds a deferred site wherever a callback is queued.
void addDeferredCalls(const Program &Linked, KernelModel &Model,
                      PointerFacts &Found);

} // namespace kreach
