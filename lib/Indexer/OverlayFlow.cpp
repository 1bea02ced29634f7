#include "kreach/Indexer/OverlayFlow.h"
#include "SideInput.h"

namespace kreach {

FlowSide::FlowSide(const Index &Kernel, const ParsedSide &Side,
                   const SymbolPool &Symbols)
    : Model(Kernel.origin().Scope.Models),
      Linked(
          link(linkInputOf(Side, Symbols), Model, SymbolPool(Kernel.tables()))),
      Api(*Linked, Model, &Kernel.tables()),
      Flow(*Linked, Api, Budgets, Kernel.tables()) {}

FunctionId FlowSide::find(const CodeKey &Key) const {
  for (FunctionId Id : Flow.Calls.functionsNamed(Key.second))
    if (Flow.Calls.file(Id) == Key.first)
      return Flow.firstVariant(Id);
  return None;
}

} // namespace kreach
