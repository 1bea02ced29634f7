// Callers and callees.
#include "Wording.h"
#include "kreach/Support/Json.h"

namespace kreach {
namespace {

std::string_view otherName(const Graph &Calls, const Neighbour &One) {
  if (One.Other != None)
    return Calls.name(One.Other);
  Symbol Through = Calls.Sites[One.Site].Through;
  return Through ? Calls.text(Through) : "(a pointer)";
}

std::string callText(const Graph &Calls, const Neighbour &One) {
  const CallSite &Site = Calls.Sites[One.Site];
  if (One.Other == None)
    return Site.Kind == CallKind::Direct ? "no C definition in this index"
                                         : "indirect; no known target";
  if (Site.Kind == CallKind::Direct)
    return "";
  if (Site.Guessed)
    return "indirect; matched by signature only";
  return fmt::format("{}; {}", nameOf(Site.Kind),
                     installText(Calls, One.Installed));
}

} // namespace

std::vector<Neighbour> neighboursOf(const Graph &Calls, FunctionId Id,
                                    Direction Way) {
  Range Variants = Calls.variantsOf(Id);
  std::vector<Neighbour> Found;
  // Variants and macros repeat a call on one line.
  std::set<std::tuple<std::string_view, Symbol, uint32_t, CallKind>> Seen;
  auto Add = [&](const Neighbour &One) {
    const CallSite &Site = Calls.Sites[One.Site];
    if (Seen.emplace(otherName(Calls, One),
                     One.Other == None ? 0 : Calls[One.Other].File, Site.Line,
                     Site.Kind)
            .second)
      Found.push_back(One);
  };
  for (FunctionId Variant = Variants.First; Variant < Variants.end();
       ++Variant) {
    if (Way == Direction::Callers) {
      for (SiteId Site : Calls.callersOf(Variant))
        for (const CallTarget &Target : Calls.targetsOf(Calls.Sites[Site]))
          if (Target.Callee == Variant)
            Add({Calls.Sites[Site].Caller, Site, Target.Installed});
      continue;
    }
    for (const CallSite &Site : Calls.sitesIn(Variant)) {
      for (const CallTarget &Target : Calls.targetsOf(Site))
        Add({Target.Callee, Calls.Sites.indexOf(Site), Target.Installed});
      if (!Site.Targets.Count &&
          !Calls.text(Site.Through).starts_with("__builtin_"))
        Add({None, Calls.Sites.indexOf(Site)});
    }
  }
  return Found;
}

Json neighboursJson(const Graph &Calls, FunctionId Id, Direction Way,
                    std::span<const Neighbour> Found) {
  Json List = Json::array();
  for (const Neighbour &One : Found) {
    const CallSite &Site = Calls.Sites[One.Site];
    List.push_back(
        {{"name", otherName(Calls, One)},
         {"file", One.Other == None ? Json() : Json(Calls.file(One.Other))},
         {"call_file", Calls.file(Site.Caller)},
         {"call_line", Site.Line},
         {"kind", nameOf(Site.Kind)},
         {"guessed", Site.Guessed != 0},
         {"installed", installJson(Calls, One.Installed)}});
  }
  const char *Name = Way == Direction::Callers ? "callers" : "callees";
  return {{"schema", fmt::format("kreach.{}/1", Name)},
          {"function",
           {{"name", Calls.name(Id)},
            {"file", Calls.file(Id)},
            {"line", Calls[Id].Line}}},
          {Name, std::move(List)}};
}

std::string neighboursText(const Graph &Calls, Direction Way,
                           std::span<const Neighbour> Found) {
  if (Found.empty())
    return Way == Direction::Callers ? "no caller found\n" : "no calls\n";
  size_t Width = 0;
  for (const Neighbour &One : Found)
    Width = std::max(Width, otherName(Calls, One).size());
  std::string Text;
  for (const Neighbour &One : Found) {
    const CallSite &Site = Calls.Sites[One.Site];
    std::string How = callText(Calls, One);
    Text += fmt::format("{:{}}  {}{}{}\n", otherName(Calls, One), Width,
                        placeText(Calls, Calls[Site.Caller].File, Site.Line),
                        How.empty() ? "" : "  ", How);
  }
  return Text;
}

std::string neighboursDot(const Graph &Calls, FunctionId Id, Direction Way,
                          std::span<const Neighbour> Found) {
  std::set<std::string> Edges;
  std::string Self =
      dotString(fmt::format("{}\n{}", Calls.name(Id), Calls.file(Id)));
  for (const Neighbour &One : Found) {
    std::string Other =
        dotString(fmt::format("{}\n{}", otherName(Calls, One),
                              One.Other == None ? "" : Calls.file(One.Other)));
    Edges.insert(fmt::format(
        "  {} -> {}{};\n", Way == Direction::Callers ? Other : Self,
        Way == Direction::Callers ? Self : Other,
        Calls.Sites[One.Site].Kind == CallKind::Direct ? ""
                                                       : " [style=dashed]"));
  }
  std::string Text = fmt::format("digraph calls {{\n  rankdir=LR;\n  node "
                                 "[shape=box];\n  {} [style=bold];\n",
                                 Self);
  for (const std::string &Edge : Edges)
    Text += Edge;
  return Text + "}\n";
}

} // namespace kreach
