#include "Handlers.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/DenseSet.h>

namespace kreach {
namespace {

constexpr uint16_t HandlerRootCost = 8;

bool startsPaths(const ModelEntry &Rule) {
  return actorOf(Rule) != Actor::Local || Rule.has("syscall");
}

} // namespace

Actor actorOf(const ModelEntry &Rule) {
  return Actor(Rule.choice("actor", {"local", "network", "peripheral", "image",
                                     "guest", "kernel", "boot"}));
}

Handlers::Handlers(Workspace &Work, const TableReader &Tables)
    : Work(Work), Tables(Tables), Files(Work, Tables),
      EntryRules(Work.Model.section(
          "handlers",
          {"slots!", "kind", "name", "detail", "command", "subcommand",
           "syscalls", "syscall", "actor", "cost", "access", "write_argument",
           "kernel_calls_too", "when", "files", "type_field", "type"})),
      GateRules(Work.Model.section(
          "table_gates", {"slots!", "kind!", "detail!", "privilege", "setup",
                          "when", "files", "checked_in", "checked_at",
                          "spares_kernel", "spares_kernel_when"})) {
  llvm::DenseSet<Symbol> Slots;
  for (const Install &Where : Work.Calls.Installs)
    Slots.insert(Where.Slot);
  for (const CallSite &Site : Work.Calls.Sites)
    if (Site.Kind == CallKind::Indirect)
      Slots.insert(Site.Through);
  for (const std::vector<ModelEntry> *Section : {&EntryRules, &GateRules})
    for (const ModelEntry &Rule : *Section)
      for (const std::string &Glob : Rule.list("slots"))
        if (!Slots.contains(Work.Symbols.find(Glob)) &&
            llvm::none_of(Slots, [&](Symbol Slot) {
              return matchesGlob(Glob, Work.text(Slot));
            }))
          Work.Model.noteUnmatched(Rule, Glob);
  for (const ModelEntry &Rule : EntryRules) {
    Work.addLane(Rule, "syscalls");
    appendRows(Work.TypeFields, Work.symbols(Rule, "type_field"));
  }
}

const Handlers::SlotRules &Handlers::rulesFor(Symbol Slot) {
  auto [Known, IsNew] = Rules.try_emplace(Slot);
  if (IsNew)
    for (auto [From, To] : {std::pair(&EntryRules, &Known->second.Entries),
                            std::pair(&GateRules, &Known->second.Gates)})
      for (const ModelEntry &Rule : *From)
        if (matchesAny(Rule.list("slots"), Work.text(Slot)))
          To->push_back(&Rule);
  return Known->second;
}

bool Handlers::applies(const ModelEntry &Rule, const TableRow &In) const {
  return (!Rule.has("files") ||
          matchesAny(Rule.list("files"), Work.text(In.Code->File))) &&
         llvm::all_of(Rule.list("when"), [&](const std::string &One) {
           return Tables.holds(In, Rule, One);
         });
}

/// Placed at the line of `checked_in` that names `checked_at`, or else at the
/// table.
GateId Handlers::tableGate(const ModelEntry &Rule, const TableRow &In) {
  Symbol File = In.Code->File,
         Marker = Work.Symbols.find(Rule.text("checked_at"));
  uint32_t Line = In.line();
  for (FunctionId Id : Work.functions(Rule, "checked_in")) {
    const Body &Code = Work.Linked.Bodies[Id];
    auto Check = llvm::find_if(
        Code.Nodes, [&](const Node &N) { return Marker && N.Name == Marker; });
    File = Code.File;
    Line = Check == Code.Nodes.end() ? Code.Line : Check->Line;
  }
  std::string Detail = Tables.expand(In, Rule.text("detail"),
                                     {{"table", Work.text(In.Code->Name)}});
  return Work.addGate(
      Rule.text("kind"), Detail, File, Line,
      {Workspace::level(Rule, "privilege"), Workspace::level(Rule, "setup")});
}

HandlerUse Handlers::tableGates(InstallId Id, Symbol Slot) {
  TableRow In = Tables.of(Work.Calls.Installs[Id]);
  HandlerUse Use;
  GateList Gates;
  for (const ModelEntry *Rule : rulesFor(Slot).Gates) {
    if (!applies(*Rule, In))
      continue;
    // Of one kind, a later rule is the more specific.
    GateId Next = tableGate(*Rule, In);
    llvm::erase_if(Gates, [&](GateId Old) {
      return Work.Out.Gates[Old].Kind == Work.Out.Gates[Next].Kind;
    });
    Gates.push_back(Next);
    Use.Flags |= Rule->flag("spares_kernel") ? RouteEdge::SparesKernel : 0;
    for (const std::string &Condition : Rule->list("spares_kernel_when"))
      Use.Flags |=
          Tables.holds(In, *Rule, Condition) ? RouteEdge::SparesKernel : 0;
  }
  Use.Gates = Work.addGates(Gates);
  return Use;
}

std::vector<HandlerUse> Handlers::describe(const ModelEntry &Rule, InstallId Id,
                                           Symbol Slot) {
  const Install &Where = Work.Calls.Installs[Id];
  TableRow In = Tables.of(Where);
  std::string_view Table =
      Work.text(Where.Holder == None ? In.Code->Name
                                     : Work.Calls.Globals[Where.Holder].Name);
  std::map<std::string_view, std::string_view> Words = {
      {"slot", memberOf(Work.text(Slot))},
      {"table", Table},
      {"function", Work.Calls.name(Where.Target)}};
  std::string Kind = Rule.text("kind"),
              Name = Tables.expand(In, Rule.text("name", "{slot}"), Words),
              Detail = Tables.expand(In, Rule.text("detail"), Words);
  if (Name.empty())
    Name = Words["function"];

  HandlerUse Plain = tableGates(Id, Slot);
  Plain.Cost = Rule.number("cost", 0);
  Plain.Lane = Work.addLane(Rule, "syscalls");
  Plain.Flags |=
      Plain.Lane && !Rule.flag("kernel_calls_too") ? RouteEdge::LocalOnly : 0;
  if (std::optional<int64_t> Type = Rule.has("type")
                                        ? Tables.number(In, Rule.text("type"))
                                        : std::nullopt) {
    Plain.TypeField = Work.Symbols.find(Rule.text("type_field"));
    Plain.Type = *Type;
  }
  std::vector<PublishedFile> Served =
      Rule.has("access") ? Files.servedBy(Id) : std::vector<PublishedFile>();
  if (Served.empty()) {
    if (!Kind.empty())
      Plain.Through =
          Work.addEntry(Kind, Name, Detail, Where.Target, actorOf(Rule),
                        Rule.flag("subcommand") ? CommandRank + 1
                        : Rule.flag("command")  ? CommandRank
                                                : 1);
    return {Plain};
  }

  std::vector<FileAccess> Ways = {
      FileAccess(Rule.choice("access", {"any", "read", "write"}))};
  if (Rule.has("write_argument"))
    Ways = {FileAccess::Read, FileAccess::Write};
  std::vector<HandlerUse> All;
  for (const PublishedFile &File : Served)
    for (FileAccess Way : Ways) {
      HandlerUse Use = Plain;
      Use.Flags |= RouteEdge::NamesFile;
      Use.Gates =
          Work.joinGates(Work.addGates(Files.gatesOf(File, Way)), Use.Gates);
      if (Rule.has("write_argument")) {
        Use.Access = Way;
        Use.WriteArgument = Rule.number("write_argument");
        Name = Way == FileAccess::Read ? "read" : "write";
      }
      // A device is named by what is done to it; a file in procfs, by itself.
      Use.Through =
          File.Kind == "device" || Kind == "ioctl"
              ? Work.addEntry(Kind.empty() ? "fileop" : Kind, Name, File.Name,
                              Where.Target, Actor::Local, 1)
              : Work.addEntry(File.Kind, File.Name, Name, Where.Target,
                              Actor::Local, 2);
      All.push_back(Use);
    }
  return All;
}

const std::vector<HandlerUse> &Handlers::usesOf(InstallId Id, Symbol Through) {
  const Install &Where = Work.Calls.Installs[Id];
  // A handler passed to a helper is known by the field that it ends up in.
  Symbol Slot = isDescribed(Where.Slot) || (Work.text(Where.Slot).find('.') !=
                                                std::string_view::npos &&
                                            !isDescribed(Through))
                    ? Where.Slot
                    : Through;
  auto [Known, IsNew] = Uses.try_emplace({Id, Slot});
  if (!IsNew)
    return Known->second;
  for (const ModelEntry *Rule : rulesFor(Slot).Entries)
    if (!startsPaths(*Rule) && applies(*Rule, Tables.of(Where)))
      return Known->second = describe(*Rule, Id, Slot);
  return Known->second = {tableGates(Id, Slot)};
}

std::vector<HandlerRoot> Handlers::roots() {
  // Each install under its own slot, and under the fields that it is called
  // through.
  std::set<std::pair<InstallId, Symbol>> Candidates;
  for (auto [Id, Where] : llvm::enumerate(Work.Calls.Installs))
    Candidates.emplace(Id, Where.Slot);
  for (const CallSite &Site : Work.Calls.Sites)
    if (Site.Kind != CallKind::Direct && isDescribed(Site.Through))
      for (const CallTarget &Target : Work.Calls.targetsOf(Site))
        if (!isDescribed(Work.Calls.Installs[Target.Installed].Slot))
          Candidates.emplace(Target.Installed, Site.Through);

  std::vector<HandlerRoot> Roots;
  for (auto [Id, Slot] : Candidates)
    for (const ModelEntry *Rule : rulesFor(Slot).Entries)
      if (startsPaths(*Rule) &&
          applies(*Rule, Tables.of(Work.Calls.Installs[Id]))) {
        if (!Rule->has("kind"))
          Rule->reject("\"kind\" is missing");
        Roots.push_back({Id, describe(*Rule, Id, Slot)[0], actorOf(*Rule),
                         Work.Symbols.intern(Rule->text("syscall")),
                         uint16_t(Rule->number("cost", HandlerRootCost))});
      }
  return Roots;
}

} // namespace kreach
