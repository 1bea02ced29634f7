// A reach answer for people: as text, and as a Graphviz drawing.
#include "Wording.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

std::string_view whoHas(Level Needed) {
  return Needed == Level::User            ? "any user"
         : Needed == Level::UserNamespace ? "a capability in a user namespace"
                                          : "root";
}

std::string needsText(Actor Who, Level Privilege, Level Setup) {
  std::string Text(Who == Actor::Local ? whoHas(Privilege) : "");
  if (Setup > (Who == Actor::Local ? Privilege : Level::User))
    Text += fmt::format("{}after setup by {}", Text.empty() ? "" : ", ",
                        Setup == Level::Root ? "root"
                                             : "someone with a user namespace");
  return Text;
}

std::string_view senderOf(Actor Who) {
  return Who == Actor::Network      ? "the network"
         : Who == Actor::Peripheral ? "a device"
         : Who == Actor::Image      ? "a filesystem image"
                                    : "a guest";
}

/// Who can get there, in a sentence or two.
std::string headline(const Access &Summary) {
  if (Summary.State != Status::Reachable)
    return "";
  std::vector<std::string> Senders;
  for (Actor Who : InputActors)
    if (Who != Actor::Local && Summary.has(Who))
      Senders.emplace_back(senderOf(Who));
  std::string Text, Others = join(Senders, " or ");
  if (Summary.has(Actor::Local)) {
    Text = Summary.Privilege == Level::User ? "Any user can reach this"
           : Summary.Privilege == Level::Root
               ? "Locally, only root can reach this"
               : "A user with a user namespace can reach this";
    if (Summary.Setup > Summary.Privilege)
      Text += ", " + needsText(Actor::Kernel, Level::User, Summary.Setup);
    if (Summary.Needs < std::max(Summary.Privilege, Summary.Setup))
      Text += ", and a user with a user namespace can do so alone";
    Text += Senders.empty()
                ? "."
                : fmt::format(". Input from {} gets here too.", Others);
  } else if (!Senders.empty()) {
    std::string Setup = needsText(Actor::Kernel, Level::User, Summary.Setup);
    Text = fmt::format("Input from {} reaches this{}{}.", Others,
                       Setup.empty() ? "" : ", ", Setup);
  } else {
    Text = "The kernel runs this by itself.";
  }
  if (Summary.IsDoubtful)
    Text += " But every path is doubtful.";
  return "  " + Text + "\n\n";
}

std::string summaryText(const Index &Kernel, const ReachAnswer &Answer) {
  const Access &Summary = Answer.Summary;
  std::string Text = headline(Summary);
  auto Row = [&](std::string_view Label, std::string_view Value) {
    if (!Value.empty())
      Text += fmt::format("  {:9} {}\n", Label, Value);
  };
  for (const std::string &Clause : Answer.Objections)
    Row("policy", Clause);
  for (const PathGate &Check : Answer.InnerGates)
    Row("inside",
        fmt::format("its work takes {}: {}  {}:{}", whoHas(Check.Privilege),
                    Check.Detail, Check.File, Check.Line));
  if (Summary.HasFloor && !Answer.IsSteered &&
      (!Summary.has(Actor::Local) || Summary.Floor < Summary.Privilege))
    Row("floor",
        fmt::format("{}, if doubtful paths count", whoHas(Summary.Floor)));
  Symbol Module =
      Answer.Subject.Id == None ? 0 : Kernel.graph()[Answer.Subject.Id].Module;
  if (!Answer.Config.Expression.empty())
    Row("config",
        Answer.Config.Expression +
            (Summary.State == Status::NotBuilt ||
                     (!Module && Answer.Subject.File.ends_with(".h"))
                 ? ""
             : Module ? fmt::format(" (module {})", Kernel.graph().text(Module))
                      : " (built in)"));
  if (Summary.State == Status::NotBuilt && !Answer.Config.Missing.empty())
    Row("turn on", "CONFIG_" + join(Answer.Config.Missing, ", CONFIG_"));
  Row("note", Answer.Remark);
  return Text;
}

} // namespace

std::string_view attackerText(Attacker One) {
  return One.Who != Actor::Local           ? senderOf(One.Who)
         : One.Has == Level::UserNamespace ? "an unprivileged user"
         : One.Has == Level::User          ? "a user with no user namespace"
                                           : "root";
}

std::string pathHeading(const Index &Kernel, const Path &Route) {
  const Graph &Calls = Kernel.graph();
  std::string Text = entryText(Kernel, Route.Through);
  if (Route.Syscall &&
      Route.Syscall != Kernel.reach().entries()[Route.Through].Name)
    Text += fmt::format(", through {}", Calls.text(Route.Syscall));
  if (std::string Needs = needsText(Route.Who, Route.Privilege, Route.Setup);
      !Needs.empty())
    Text += ": " + Needs;
  return Text + (!Route.Doubts.empty() ? " (doubtful)"
                 : Route.Detours
                     ? fmt::format(" ({})", counted(Route.Detours, "detour"))
                     : "");
}

std::string pathText(const Index &Kernel, const Path &Route, bool Fold) {
  const Graph &Calls = Kernel.graph();
  std::string Text = "  " + pathHeading(Kernel, Route) + '\n';
  // One SYSCALL_DEFINE makes several stubs; the last has the body.
  std::span<const PathStep> Steps = Route.Steps;
  while (Route.Syscall && Steps.size() > 1 &&
         Calls[Steps[0].In].File == Calls[Steps[1].In].File &&
         Calls[Steps[0].In].Line == Calls[Steps[1].In].Line)
    Steps = Steps.subspan(1);
  // What lies between the syscall and the entry is the same for every path.
  std::vector<PathStep> Kept(Steps.begin(), Steps.end());
  size_t Skipped = Route.Steps.size() - Steps.size(), Folded = 0;
  if (Fold && Route.Syscall && Route.Doubts.empty() &&
      Route.EntryStep > Skipped + 2) {
    Folded = Route.EntryStep - Skipped - 1;
    Kept.erase(Kept.begin() + 1, Kept.begin() + 1 + ptrdiff_t(Folded));
    Steps = Kept;
  }
  size_t NameWidth = 0, PlaceWidth = 0;
  for (const PathStep &Step : Steps) {
    NameWidth = std::max(NameWidth, Calls.name(Step.In).size());
    PlaceWidth = std::max(
        PlaceWidth, placeText(Calls, Calls[Step.In].File, Step.Line).size());
  }
  for (const PathStep &Step : Steps) {
    std::string Place = placeText(Calls, Calls[Step.In].File, Step.Line);
    if (Step.Installed != None)
      Place = fmt::format("{:{}}  {}: {}", Place, PlaceWidth, Step.Edge,
                          installText(Calls, Step.Installed));
    Text +=
        fmt::format("    {:{}}  {}\n", Calls.name(Step.In), NameWidth, Place);
    if (Folded)
      Text += fmt::format("    ... {} steps to the entry point (--all-steps)\n",
                          std::exchange(Folded, 0));
  }
  for (const PathGate &Check : Route.Gates)
    Text += fmt::format("  {:12} {}  {}:{}\n", Check.Kind, Check.Detail,
                        Check.File, Check.Line);
  for (const Doubt &One : Route.Doubts)
    Text += fmt::format("  {:12} {}: {}\n", "doubt", Calls.name(One.In),
                        One.Reason);
  return Text;
}

std::string reachText(const Index &Kernel, const ReachAnswer &Answer,
                      bool Fold) {
  const FunctionRef &Subject = Answer.Subject;
  std::string Status(nameOf(Answer.Summary.State));
  std::ranges::replace(Status, '_', ' ');
  std::string Text =
      fmt::format("{}  {}:{}  {}\n{}", Subject.Name, Subject.File,
                  Subject.AskedLine ? Subject.AskedLine : Subject.Line, Status,
                  summaryText(Kernel, Answer));
  for (const Path &Route : Answer.Paths)
    Text += "\n" + pathText(Kernel, Route, Fold);
  if (Answer.MoreEntries)
    Text += fmt::format("\n  at least {} (--paths {})\n",
                        counted(Answer.MoreEntries, "more entry point"),
                        Answer.Paths.size() + std::min(Answer.MoreEntries, 5U));
  return Text;
}

std::string reachDot(const Index &Kernel, const ReachAnswer &Answer) {
  const Graph &Calls = Kernel.graph();
  std::string Text =
      fmt::format("digraph reach {{\n  node [shape=box];\n  {} [style=bold];\n",
                  dotString(Answer.Subject.Name + "\n" + Answer.Subject.File));
  std::set<std::string> Seen;
  auto Add = [&](const std::string &Line) {
    Text += Seen.insert(Line).second ? "  " + Line + ";\n" : "";
  };
  for (const Path &Route : Answer.Paths) {
    std::string Label = entryText(Kernel, Route.Through);
    for (const PathGate &Check : Route.Gates)
      if (std::max(Check.Privilege, Check.Setup) > Level::User)
        Label += '\n' + Check.Detail;
    std::string From = dotString(Label);
    Add(From + " [shape=ellipse]");
    for (const PathStep &Step : Route.Steps) {
      std::string To = dotString(
          fmt::format("{}\n{}", Calls.name(Step.In), Calls.file(Step.In)));
      Add(fmt::format("{} -> {}{}", From, To,
                      Step.Installed == None
                          ? ""
                          : fmt::format(" [style=dashed, label={}]",
                                        dotString(Step.Edge))));
      From = To;
    }
  }
  return Text + "}\n";
}

} // namespace kreach
