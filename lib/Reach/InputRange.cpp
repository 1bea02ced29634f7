#include "InputRange.h"
#include "kreach/Support/Text.h"

namespace kreach {

InputRange::InputRange(RoutePool &Pool)
    : Outside(Pool.Calls.Functions.size(),
              uint8_t(-RouteEdge::LeavesInputRange)),
      NotCarried(Outside), Ends(Outside.size()) {
  for (const model::InputRange &Rule : Pool.Model.InputRanges) {
    Actor Who = Rule.Who;
    std::vector<Symbol> Carriers = Pool.symbols(Rule, Rule.Carriers);
    appendRows(Carriers, Pool.symbols(Rule, Rule.Messages));
    Symbol LastFile = 0;
    bool IsInside = false;
    for (auto [Id, Code] : llvm::enumerate(Pool.Linked.Bodies)) {
      if (std::string_view File = Pool.text(Code.File);
          std::exchange(LastFile, Code.File) != Code.File)
        IsInside = File.ends_with(".h") || (matchesAny(Rule.Files, File) &&
                                            !matchesAny(Rule.Except, File));
      if (IsInside)
        Outside[Id] &= ~RouteEdge::leavingFlag(Who);
      for (const Local &Parameter :
           std::span(Code.Locals).first(Code.Parameters))
        if (llvm::is_contained(Carriers, Parameter.Type))
          NotCarried[Id] &= ~RouteEdge::leavingFlag(Who);
    }
  }
  for (const model::InputEnd &Rule : Pool.Model.InputEnds)
    for (FunctionId Id : Pool.functions(Rule, Rule.All))
      Ends[Id] = ~(unsigned(Rule.SparesDevices) << unsigned(Actor::Peripheral));
}

} // namespace kreach
