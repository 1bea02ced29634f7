// A handler that lacks a kind of check which most handlers of the same slot
// make, itself or within three calls. Handlers are compared over the whole
// kernel, and then within their directory.
#include "Detectors.h"
#include <algorithm>

namespace kreach::detect {
namespace {

constexpr size_t LeastSiblings = 3;
constexpr double SiblingShare = 0.66;
/// Smaller handlers are stubs.
constexpr size_t LeastNodes = 40;

struct MadeCheck {
  Symbol Check = 0;
  /// The call in the function itself that leads to it.
  SiteId Site = None;
  unsigned Depth = 0;
};

using MadeChecks = std::vector<std::vector<MadeCheck>>;

MadeChecks checksMade(const Analysis &Whole) {
  constexpr unsigned MaxDepth = 3;
  MadeChecks Made(Whole.Calls.Functions.size());
  for (FunctionId Id : Whole.Order)
    for (const CallSite &Site : Whole.Calls.sitesIn(Id)) {
      auto Add = [&](Symbol Check, unsigned Depth) {
        MadeCheck One{Check, Whole.Calls.Sites.indexOf(Site), Depth};
        auto Known = std::ranges::find(Made[Id], Check, &MadeCheck::Check);
        if (Known == Made[Id].end())
          Made[Id].push_back(One);
        else if (Depth < Known->Depth)
          *Known = One;
      };
      if (Site.Kind != CallKind::Direct)
        continue;
      // What a header's inline or a macro checks for itself is no handler's
      // choice.
      const Role &Is = Whole.Roles[Site.Through];
      const Node &Call = Whole.body(Id)[Site.At];
      if (Is.Check || (Is.IsCheck && Call.Form != Shape::Void && !Call.Macro &&
                       !Whole.Calls[Id].has(Definition::Shared)))
        Add(Is.Check ? Is.Check : Site.Through, 0);
      if (FunctionId Callee =
              Whole.calleeOf(Whole.body(Id), Whole.body(Id)[Site.At]);
          Callee != None && Callee != Id && !Is.Check)
        for (const MadeCheck &Below : Made[Callee])
          if (Below.Depth < MaxDepth)
            Add(Below.Check, Below.Depth + 1);
    }
  return Made;
}

void compareSiblings(Analysis &Whole, const MadeChecks &Made, Symbol Slot,
                     std::span<const FunctionId> Handlers,
                     std::string_view Where) {
  // Only a check that a sibling makes itself sets an example; one of a named
  // kind may also be in a helper.
  std::map<Symbol, std::vector<SiteId>> Examples;
  for (FunctionId Id : Handlers)
    for (const MadeCheck &One : Made[Id])
      if (One.Depth <= (Whole.Roles[One.Check].IsCheck ? 0 : 1))
        Examples[One.Check].push_back(One.Site);
  for (const auto &[Check, Sites] : Examples) {
    if (Sites.size() < LeastSiblings ||
        Sites.size() < SiblingShare * Handlers.size())
      continue;
    const CallSite &Example = Whole.Calls.Sites[Sites.front()];
    for (FunctionId Id : Handlers)
      if (Whole.body(Id).Name != Check &&
          std::ranges::find(Made[Id], Check, &MadeCheck::Check) ==
              Made[Id].end())
        Whole.report(
            {Kind::SiblingCheck,
             Id,
             Whole.body(Id).Line,
             fmt::format("{} of the {} handlers of {}{} check {}, and this one "
                         "does not",
                         Sites.size(), Handlers.size(), Whole.text(Slot), Where,
                         Whole.text(Check)),
             {{Example.Caller, Example.Line,
               fmt::format("a sibling checks it through {}",
                           Whole.text(Example.Through))},
              {Id, Whole.body(Id).Line, "no such check within three calls"}}});
  }
}

} // namespace

void findMissingSiblingChecks(Analysis &Whole) {
  MadeChecks Made = checksMade(Whole);
  std::map<Symbol, std::vector<FunctionId>> Slots;
  for (const Install &Stored : Whole.Calls.Installs) {
    FunctionId Id = Whole.firstVariant(Stored.Target);
    std::vector<FunctionId> &Handlers = Slots[Stored.Slot];
    if (Whole.text(Stored.Slot).find('.') != std::string_view::npos &&
        Whole.body(Id).Nodes.size() >= LeastNodes &&
        (Handlers.empty() || Handlers.back() != Id))
      Handlers.push_back(Id);
  }
  for (const auto &[Slot, Handlers] : Slots) {
    compareSiblings(Whole, Made, Slot, Handlers, "");
    std::map<std::string_view, std::vector<FunctionId>> ByDirectory;
    for (FunctionId Id : Handlers) {
      std::string_view File = Whole.Calls.file(Id);
      ByDirectory[File.substr(0, File.rfind('/') + 1)].push_back(Id);
    }
    for (const auto &[Directory, Near] : ByDirectory)
      if (Near.size() > LeastSiblings && Near.size() < Handlers.size())
        compareSiblings(Whole, Made, Slot, Near,
                        fmt::format(" in {}", Directory));
  }
}

} // namespace kreach::detect
