// The tree of callers or callees as JSON, as text and as a Graphviz drawing.
#include "Wording.h"
#include "kreach/Index/Neighbours.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"
#include <set>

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

std::vector<std::string> heldNames(const Graph &Calls, const Neighbour &One) {
  std::vector<std::string> Names;
  for (Symbol Lock : One.Held)
    Names.emplace_back(Calls.text(Lock));
  std::ranges::sort(Names);
  return Names;
}

/// The locks, and whatever else there is to say of the call.
Styled remarksOn(const Graph &Calls, const Neighbour &One, Direction Way) {
  Styled Text;
  auto Add = [&](const std::string &Remark, Style Look) {
    if (!Remark.empty())
      Text += (Text.empty() ? "" : "; ") + Styled(Remark, Look);
  };
  if (!One.Held.empty())
    Add("holds " + join(heldNames(Calls, One), ", "), Style::Good);
  for (const MissingLock &Lock : One.Missing)
    if (Lock.HoldingAbove)
      Add(fmt::format("{} only from {} of its {}", Calls.text(Lock.Lock),
                      Lock.HoldingAbove, counted(Lock.CallsAbove, "caller")),
          Style::Warning);
    else
      Add(fmt::format("lacks {}, which {} of {} calls hold",
                      Calls.text(Lock.Lock), Lock.Holding, Lock.Calls),
          Style::Bad);
  Add(callText(Calls, One), Style::Plain);
  if (One.Repeats)
    Add(Way == Direction::Callers ? "its callers are listed elsewhere"
                                  : "its calls are listed elsewhere",
        Style::Faint);
  return Text;
}

void addCallRows(const Index &Kernel, Direction Way,
                 std::span<const Neighbour> Group, size_t Depth,
                 TextTable &Rows) {
  const Graph &Calls = Kernel.graph();
  std::string Branch(2 * Depth, ' ');
  Branch += !Depth ? "" : Way == Direction::Callers ? "<- " : "-> ";
  for (const Neighbour &One : Group) {
    const CallSite &Site = Calls.Sites[One.Site];
    bool Lacks =
        std::ranges::count(One.Missing, 0U, &MissingLock::HoldingAbove);
    Rows.add(
        {Branch +
             Styled(otherName(Calls, One), Lacks ? Style::Bad : Style::Name),
         {placeText(Calls, Calls[Site.Caller].File, Site.Line), Style::Place},
         quotedLine(Kernel, Calls.file(Site.Caller), Site.Line),
         remarksOn(Calls, One, Way)});
    addCallRows(Kernel, Way, One.Further, Depth + 1, Rows);
  }
}

Json callsJson(const Index &Kernel, const char *Key,
               std::span<const Neighbour> Group) {
  const Graph &Calls = Kernel.graph();
  auto MissingJson = [&](const MissingLock &One) {
    return Json{{"lock", Calls.text(One.Lock)},
                {"calls", One.Calls},
                {"calls_holding", One.Holding},
                {"own_callers", One.CallsAbove},
                {"own_callers_holding", One.HoldingAbove}};
  };
  return mapped(Group, [&](const Neighbour &One) {
    const CallSite &Site = Calls.Sites[One.Site];
    return Json{
        {"name", otherName(Calls, One)},
        {"file", One.Other == None ? Json() : Json(Calls.file(One.Other))},
        {"call_file", Calls.file(Site.Caller)},
        {"call_line", Site.Line},
        {"text", quotedLine(Kernel, Calls.file(Site.Caller), Site.Line)},
        {"kind", nameOf(Site.Kind)},
        {"guessed", Site.Guessed != 0},
        {"installed", installJson(Calls, One.Installed)},
        {"locks", heldNames(Calls, One)},
        {"missing_locks", mapped(One.Missing, MissingJson)},
        {"repeats", One.Repeats},
        {Key, callsJson(Kernel, Key, One.Further)}};
  });
}

void addDotEdges(const Graph &Calls, Direction Way, const std::string &Self,
                 std::span<const Neighbour> Group,
                 std::set<std::string> &Edges) {
  for (const Neighbour &One : Group) {
    std::string Other =
        dotString(fmt::format("{}\n{}", otherName(Calls, One),
                              One.Other == None ? "" : Calls.file(One.Other)));
    Edges.insert(fmt::format(
        "  {} -> {}{};\n", Way == Direction::Callers ? Other : Self,
        Way == Direction::Callers ? Self : Other,
        Calls.Sites[One.Site].Kind == CallKind::Direct ? ""
                                                       : " [style=dashed]"));
    addDotEdges(Calls, Way, Other, One.Further, Edges);
  }
}

} // namespace

std::string quotedLine(const Index &Kernel, std::string_view File,
                       uint32_t Line) {
  constexpr size_t Longest = 160;
  const std::vector<std::string> &Lines = Kernel.sourceLines(File);
  return Line && Line <= Lines.size() ? oneLine(Lines[Line - 1], Longest) : "";
}

Json neighboursJson(const Index &Kernel, const CallTree &Tree) {
  const Graph &Calls = Kernel.graph();
  const char *Name = Tree.Way == Direction::Callers ? "callers" : "callees";
  return {{"schema", fmt::format("kreach.{}/1", Name)},
          {"function",
           {{"name", Calls.name(Tree.Root)},
            {"file", Calls.file(Tree.Root)},
            {"line", Calls[Tree.Root].Line}}},
          {Name, callsJson(Kernel, Name, Tree.Nearest)}};
}

Styled neighboursText(const Index &Kernel, const CallTree &Tree, size_t Width) {
  if (Tree.Nearest.empty())
    return Tree.Way == Direction::Callers ? "no caller found\n" : "no calls\n";
  TextTable Rows;
  addCallRows(Kernel, Tree.Way, Tree.Nearest, 0, Rows);
  return Rows.fit(Width);
}

std::string neighboursDot(const Graph &Calls, const CallTree &Tree) {
  std::set<std::string> Edges;
  std::string Self = dotString(
      fmt::format("{}\n{}", Calls.name(Tree.Root), Calls.file(Tree.Root)));
  addDotEdges(Calls, Tree.Way, Self, Tree.Nearest, Edges);
  std::string Text = fmt::format("digraph calls {{\n  rankdir=LR;\n  node "
                                 "[shape=box];\n  {} [style=bold];\n",
                                 Self);
  for (const std::string &Edge : Edges)
    Text += Edge;
  return Text + "}\n";
}

} // namespace kreach
