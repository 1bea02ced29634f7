#include "InputRange.h"
#include "Handlers.h"
#include "kreach/Support/Text.h"

namespace kreach {

InputRange::InputRange(Workspace &Work)
    : Outside(Work.Calls.Functions.size(), uint8_t(-RouteEdge::Strays)),
      NotCarried(Outside), Ends(Outside.size()) {
  for (const ModelEntry &Rule : Work.Model.section(
           "input_ranges", {"actor!", "files", "except", "carriers"})) {
    Actor Who = actorOf(Rule);
    if (Who == Actor::Local || Who > Actor::Guest)
      Rule.reject("\"actor\" must be network, peripheral, image or guest");
    std::vector<std::string> Files = Rule.list("files"),
                             Except = Rule.list("except");
    std::vector<Symbol> Carriers = Work.symbols(Rule, "carriers");
    Symbol LastFile = 0;
    bool IsInside = false;
    for (auto [Id, Code] : llvm::enumerate(Work.Linked.Bodies)) {
      if (std::string_view File = Work.text(Code.File);
          std::exchange(LastFile, Code.File) != Code.File)
        IsInside = File.ends_with(".h") ||
                   (matchesAny(Files, File) && !matchesAny(Except, File));
      if (IsInside)
        Outside[Id] &= ~RouteEdge::strayFlag(Who);
      for (const Local &Parameter :
           std::span(Code.Locals).first(Code.Parameters))
        if (llvm::is_contained(Carriers, Parameter.Type))
          NotCarried[Id] &= ~RouteEdge::strayFlag(Who);
    }
  }
  for (const ModelEntry &Rule :
       Work.Model.section("input_ends", {"functions!"}))
    for (FunctionId Id : Work.functions(Rule, "functions"))
      Ends[Id] = true;
}

} // namespace kreach
