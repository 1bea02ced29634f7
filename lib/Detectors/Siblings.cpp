// `siblings`: the functions that fill the same slot, or handle the other cases
// of the same switch.
#include "QueryTables.h"
#include "kreach/Detectors/Queries.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

using detectors::SwitchCase;

size_t sharedPrefix(std::string_view Left, std::string_view Right) {
  return std::ranges::mismatch(Left, Right).in1 - Left.begin();
}

std::string holderName(const Graph &Calls, const Install &Stored) {
  if (Stored.Holder != None)
    return std::string(Calls.text(Calls.Globals[Stored.Holder].Name));
  return Stored.Installer == None
             ? ""
             : fmt::format("{}()", Calls.name(Stored.Installer));
}

Json installJson(const Graph &Calls, InstallId Id) {
  const Install &Stored = Calls.Installs[Id];
  return {{"name", Calls.name(Stored.Target)},
          {"file", Calls.file(Stored.Target)},
          {"line", Calls[Stored.Target].Line},
          {"installed",
           {{"in", holderName(Calls, Stored)},
            {"file", Calls.text(Stored.File)},
            {"line", Stored.Line}}}};
}

/// A switch that dispatches to the function that was asked about.
struct Dispatch {
  struct Other {
    SwitchCase Case;
    /// None if the case calls no handler.
    FunctionId Handler;
  };
  /// The cases that call it.
  std::vector<SwitchCase> Own;
  std::vector<Other> Others;
};

/// Of the functions that a case calls, all that have the signature of \p Like;
/// or else the one that is most like it.
std::vector<FunctionId> handlersLike(const Graph &Calls, FunctionId Like,
                                     const std::vector<FunctionId> &Called) {
  std::vector<FunctionId> Alike;
  for (FunctionId One : Called)
    if (Calls[One].Type == Calls[Like].Type && !llvm::is_contained(Alike, One))
      Alike.push_back(One);
  if (!Alike.empty())
    return Alike;
  if (Called.empty())
    return {None};
  return {std::ranges::max(Called, {}, [&](FunctionId One) {
    return std::pair(sharedPrefix(Calls.file(One), Calls.file(Like)),
                     sharedPrefix(Calls.name(One), Calls.name(Like)));
  })};
}

std::vector<Dispatch> dispatchesTo(const Graph &Calls, const TableFile &Indexed,
                                   FunctionId Id) {
  Range Variants = Calls.variantsOf(Id);
  std::vector<FunctionId> Callers;
  for (FunctionId Variant = Variants.First; Variant < Variants.end(); ++Variant)
    for (SiteId Site : Calls.callersOf(Variant))
      Callers.push_back(Calls.Sites[Site].Caller);
  sortDistinct(Callers);

  Table<SwitchCase> Cases = Indexed.get<SwitchCase>(detectors::CaseTable);
  Table<SiteId> Handlers = Indexed.get<SiteId>(detectors::HandlerTable);
  std::vector<Dispatch> Found;
  for (FunctionId Caller : Callers)
    for (uint32_t Switch = None;
         const SwitchCase &Case :
         std::ranges::equal_range(Cases, Caller, {}, &SwitchCase::In)) {
      if (std::exchange(Switch, Case.Switch) != Case.Switch)
        Found.emplace_back();
      std::vector<FunctionId> Called;
      for (SiteId Site : Handlers[Case.Handlers])
        appendRows(Called, Calls.calleesOf(Calls.Sites[Site]));
      if (llvm::any_of(Called,
                       [&](FunctionId One) { return Variants.contains(One); }))
        Found.back().Own.push_back(Case);
      else
        for (FunctionId Handler : handlersLike(Calls, Id, Called))
          Found.back().Others.push_back({Case, Handler});
    }
  std::erase_if(Found, [](const Dispatch &One) {
    return One.Own.empty() || One.Others.empty();
  });
  // A switch that only passes the rest on to a later one does not dispatch it.
  auto IsByDefault = [&](const Dispatch &One) {
    return One.Own.size() == 1 && Calls.text(One.Own[0].Labels) == "default";
  };
  std::vector<FunctionId> Naming;
  for (const Dispatch &One : Found)
    if (!IsByDefault(One))
      Naming.push_back(One.Own[0].In);
  std::erase_if(Found, [&](const Dispatch &One) {
    return IsByDefault(One) && llvm::is_contained(Naming, One.Own[0].In);
  });
  return Found;
}

std::string ownLabels(const Graph &Calls, const Dispatch &Switch) {
  return join(mapped(Switch.Own,
                     [&](const SwitchCase &Case) {
                       return std::string(Calls.text(Case.Labels));
                     }),
              ", ");
}

Json definitionJson(const Graph &Calls, FunctionId Id) {
  return {{"name", Calls.name(Id)},
          {"file", Calls.file(Id)},
          {"line", Calls[Id].Line}};
}

Styled definitionPlace(const Graph &Calls, FunctionId Id) {
  return {fmt::format("{}:{}", Calls.file(Id), Calls[Id].Line), Style::Place};
}

} // namespace

std::vector<SiblingGroup> siblingsOf(const Graph &Calls, FunctionId Id) {
  Range Variants = Calls.variantsOf(Id);
  std::vector<SiblingGroup> Groups;
  for (FunctionId Variant = Variants.First; Variant < Variants.end(); ++Variant)
    for (const Install &Own : Calls.installsOf(Variant))
      if (Own.Slot &&
          std::ranges::none_of(Groups, [&](const SiblingGroup &Known) {
            return Calls.Installs[Known.Own].Slot == Own.Slot;
          }))
        Groups.push_back({Calls.Installs.indexOf(Own)});

  for (SiblingGroup &Group : Groups) {
    const Install &Own = Calls.Installs[Group.Own];
    FunctionId Last = None;
    for (const Install &Other : Calls.Installs)
      if (Other.Slot == Own.Slot && !Variants.contains(Other.Target) &&
          std::exchange(Last, Calls.variantsOf(Other.Target).First) !=
              Calls.variantsOf(Other.Target).First)
        Group.Others.push_back(Calls.Installs.indexOf(Other));
    std::ranges::stable_sort(Group.Others, std::greater(), [&](InstallId One) {
      const Install &Other = Calls.Installs[One];
      return std::tuple(Own.Holder != None && Other.Holder == Own.Holder,
                        sharedPrefix(Calls.file(Other.Target), Calls.file(Id)),
                        sharedPrefix(Calls.name(Other.Target), Calls.name(Id)));
    });
  }
  return Groups;
}

Json siblingsJson(const Graph &Calls, const TableFile &Indexed, FunctionId Id) {
  Json Slots = Json::array(), Switches = Json::array();
  auto Installed = [&](InstallId One) { return installJson(Calls, One); };
  for (const SiblingGroup &Group : siblingsOf(Calls, Id))
    Slots.push_back({{"slot", Calls.text(Calls.Installs[Group.Own].Slot)},
                     {"installed", Installed(Group.Own)["installed"]},
                     {"siblings", mapped(Group.Others, Installed)}});
  auto OtherCase = [&](const Dispatch::Other &One) {
    return Json{{"case", Calls.text(One.Case.Labels)},
                {"line", One.Case.Line},
                {"handler", One.Handler == None
                                ? Json()
                                : definitionJson(Calls, One.Handler)}};
  };
  for (const Dispatch &Switch : dispatchesTo(Calls, Indexed, Id))
    Switches.push_back({{"function", Calls.name(Switch.Own[0].In)},
                        {"file", Calls.file(Switch.Own[0].In)},
                        {"line", Switch.Own[0].SwitchLine},
                        {"case", ownLabels(Calls, Switch)},
                        {"siblings", mapped(Switch.Others, OtherCase)}});
  return {{"schema", "kreach.siblings/1"},
          {"function", definitionJson(Calls, Id)},
          {"slots", std::move(Slots)},
          {"switches", std::move(Switches)}};
}

Styled siblingsText(const Graph &Calls, const TableFile &Indexed, FunctionId Id,
                    size_t Width) {
  Styled Text;
  auto AddGroup = [&](const std::string &Heading, const TextTable &Rows) {
    Text += wrapped({Heading + '\n', Style::Heading}, Width) + Rows.fit(Width);
  };
  for (const SiblingGroup &Group : siblingsOf(Calls, Id)) {
    TextTable Rows(2);
    for (InstallId One : Group.Others) {
      const Install &Other = Calls.Installs[One];
      Rows.add({{Calls.name(Other.Target), Style::Name},
                definitionPlace(Calls, Other.Target),
                "in " + holderName(Calls, Other)});
    }
    const Install &Own = Calls.Installs[Group.Own];
    AddGroup(fmt::format("{} fills {} at {}:{}, with {}", Calls.name(Id),
                         Calls.text(Own.Slot), Calls.text(Own.File), Own.Line,
                         counted(Group.Others.size(), "sibling")),
             Rows);
  }
  for (const Dispatch &Switch : dispatchesTo(Calls, Indexed, Id)) {
    const SwitchCase &Own = Switch.Own[0];
    TextTable Rows(2);
    for (const auto &[Case, Handler] : Switch.Others)
      if (Handler == None)
        Rows.add({{"(in the switch)", Style::Faint},
                  {fmt::format("{}:{}", Calls.file(Case.In), Case.Line),
                   Style::Place},
                  Calls.text(Case.Labels)});
      else
        Rows.add({{Calls.name(Handler), Style::Name},
                  definitionPlace(Calls, Handler),
                  Calls.text(Case.Labels)});
    AddGroup(fmt::format("{} handles {} in the switch of {} at {}:{}, with {}",
                         Calls.name(Id), ownLabels(Calls, Switch),
                         Calls.name(Own.In), Calls.file(Own.In), Own.SwitchLine,
                         counted(Switch.Others.size(), "sibling")),
             Rows);
  }
  return Text.empty()
             ? wrapped(fmt::format("{} fills no slot, and handles no case of a "
                                   "switch\n",
                                   Calls.name(Id)),
                       Width)
             : Text;
}

} // namespace kreach
