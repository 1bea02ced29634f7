// The steps of link(), in order.
#pragma once

#include "kreach/Link/Linker.h"
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace kreach {

inline bool isReference(const Node &N) {
  return N.is(NodeKind::Function) || N.is(NodeKind::Global);
}

inline bool takesOneOf(const Body &Code,
                       const llvm::DenseSet<Symbol> &Records) {
  return llvm::any_of(
      std::span(Code.Locals).first(Code.Parameters),
      [&](const Local &One) { return Records.contains(One.Type); });
}

/// Fills in the bodies, functions, globals and records, and points each
/// Function and Global node at its definition.
void resolveNames(LinkInput Input, Program &Out);

/// Appends a function's macros, options and types, and points its row at them.
void addDetails(const Body &Code, Function &Row, GraphTables<Vector> &Tables);

/// A call site before the tables are laid out.
struct DraftSite {
  CallSite Site;
  std::vector<CallTarget> Targets;
};

struct PointerFacts {
  std::vector<DraftSite> Sites;
  /// Sorted by target.
  std::vector<Install> Installs;
  /// The installs whose address can end up in each field, and in each
  /// parameter that a dispatcher is fed from.
  std::unordered_map<Symbol, std::vector<InstallId>> InstallsByField;
  /// Those that may be copied from their field into another struct's.
  llvm::DenseSet<InstallId> Moved;
};

/// For a function whose references are resolved. Any thread may call it.
class Simplifier {
public:
  Simplifier(const Program &Linked, const KernelModel &Model);
  void operator()(Body &Code) const;

private:
  const Program &Linked;
  llvm::DenseSet<Symbol> Lookups;
};

/// Finds every call, and the targets of those through a pointer.
PointerFacts followPointers(Program &Linked, KernelModel &Model);

/// Drops the targets that belong to other tables, and finds the Notifications.
void narrowCalls(Program &Linked, KernelModel &Model, PointerFacts &Found);

/// Adds a deferred site wherever a callback is queued.
void addDeferredCalls(const Program &Linked, KernelModel &Model,
                      PointerFacts &Found);

} // namespace kreach
