#include "Handlers.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

constexpr uint16_t HandlerRootCost = 8;

bool startsPaths(const model::Handler &Rule) {
  return Rule.Who != Actor::Local || !Rule.Syscall.empty();
}

} // namespace

Handlers::Handlers(RoutePool &Pool, const TableReader &Tables,
                   const PublishedFiles &Files, const Shortcuts &Chosen)
    : Pool(Pool), Tables(Tables), Files(Files), Chosen(Chosen) {
  llvm::DenseSet<Symbol> Slots;
  for (const Install &Where : Pool.Calls.Installs) {
    Slots.insert(Where.Slot);
    if (Where.Holder == None ||
        Where.Slot != Pool.Calls.Globals[Where.Holder].Name ||
        ArraySlots.contains(Where.Holder))
      continue;
    for (const Mention &Use : Tables.mentionsOf(Where.Holder))
      if (Use.In.Holder != None)
        Slots.insert(ArraySlots[Where.Holder] = Pool.Symbols.intern(
                         fmt::format("{}[]", Pool.text(Use.Slot))));
  }
  for (const CallSite &Site : Pool.Calls.Sites)
    if (Site.Kind == CallKind::Indirect)
      Slots.insert(Site.Through);
  auto CheckSlots = [&](const model::RowFilter &Rule) {
    for (const std::string &Glob : Rule.Slots)
      if (!Slots.contains(Pool.Symbols.find(Glob)) &&
          llvm::none_of(Slots, [&](Symbol Slot) {
            return matchesGlob(Glob, Pool.text(Slot));
          }))
        Pool.Model.noteUnmatched(Rule, Glob);
  };
  llvm::for_each(Pool.Model.TableGates, CheckSlots);
  for (const model::Handler &Rule : Pool.Model.Handlers) {
    CheckSlots(Rule);
    if (startsPaths(Rule) && Rule.Kind.empty())
      Rule.reject("\"kind\" is missing");
    if (!Rule.TypeField.empty())
      appendRows(Pool.TypeFields, Pool.symbols(Rule, {Rule.TypeField}));
  }
}

const Handlers::SlotRules &Handlers::rulesFor(Symbol Slot) {
  auto [Known, IsNew] = Rules.try_emplace(Slot);
  auto Select = [&](const auto &From, auto &To) {
    for (const auto &Rule : From)
      if ((llvm::is_contained(Rule.Slots, Pool.text(Slot)) ||
           matchesAny(Rule.Slots, Pool.text(Slot))) &&
          !matchesAny(Rule.Except, Pool.text(Slot)))
        To.push_back(&Rule);
  };
  if (IsNew) {
    Select(Pool.Model.Handlers, Known->second.Entries);
    Select(Pool.Model.TableGates, Known->second.Gates);
  }
  return Known->second;
}

bool Handlers::applies(const model::RowFilter &Rule, const TableRow &In) const {
  return (Rule.Files.empty() ||
          matchesAny(Rule.Files, Pool.text(In.Code->File))) &&
         llvm::all_of(Rule.When, [&](const std::string &One) {
           return Tables.holds(In, Rule, One);
         });
}

/// Placed at the line of `checked_in` that names `checked_at`, or else at the
/// table.
GateId Handlers::tableGate(const model::TableGate &Rule, const TableRow &In) {
  Symbol File = In.Code->File, Marker = Pool.Symbols.find(Rule.CheckedAt);
  uint32_t Line = In.line();
  for (FunctionId Id : Pool.functions(Rule, Rule.CheckedIn)) {
    const Body &Code = Pool.Linked.Bodies[Id];
    Pool.pin(Code);
    auto Check = llvm::find_if(
        Code.Nodes, [&](const Node &N) { return Marker && N.Name == Marker; });
    File = Code.File;
    Line = Check == Code.Nodes.end() ? Code.Line : Check->Line;
  }
  std::string Detail =
      Tables.expand(In, Rule.Detail, {{"table", Pool.text(In.Code->Name)}});
  return Pool.addGate(Rule.Kind, Detail, File, Line,
                      {Rule.Privilege, Rule.Setup});
}

HandlerUse Handlers::tableGates(InstallId Id, Symbol Slot) {
  TableRow In = Tables.of(Pool.Calls.Installs[Id]);
  HandlerUse Use;
  GateList Gates;
  for (const model::TableGate *Rule : rulesFor(Slot).Gates) {
    if (!applies(*Rule, In))
      continue;
    // Of one kind, a later rule is the more specific.
    GateId Next = tableGate(*Rule, In);
    llvm::erase_if(Gates, [&](GateId Old) {
      return Pool.Out.Gates[Old].Kind == Pool.Out.Gates[Next].Kind;
    });
    Gates.push_back(Next);
    Use.Flags |= Rule->SparesKernel ? RouteEdge::SparesKernel : 0;
    for (const std::string &Condition : Rule->SparesKernelWhen)
      Use.Flags |=
          Tables.holds(In, *Rule, Condition) ? RouteEdge::SparesKernel : 0;
  }
  Use.Gates = Pool.addGates(Gates);
  return Use;
}

std::vector<HandlerUse> Handlers::describe(const model::Handler &Rule,
                                           InstallId Id, Symbol Slot) {
  const Install &Where = Pool.Calls.Installs[Id];
  TableRow In = Tables.of(Where);
  std::string_view Table =
      Pool.text(Where.Holder == None ? In.Code->Name
                                     : Pool.Calls.Globals[Where.Holder].Name);
  std::map<std::string_view, std::string_view> Words = {
      {"slot", memberOf(Pool.text(Slot))},
      {"table", Table},
      {"function", Pool.Calls.name(Where.Target)}};
  std::string Kind = Rule.Kind, Name = Tables.expand(In, Rule.Name, Words),
              Detail = Tables.expand(In, Rule.Detail, Words);
  if (Name.empty())
    Name = Words["function"];

  HandlerUse Plain = tableGates(Id, Slot);
  Plain.Cost = Rule.Cost.value_or(0);
  Plain.SyscallGroup = Pool.addSyscallGroup(Rule, Rule.Syscalls);
  Plain.Flags |=
      Plain.SyscallGroup && !Rule.KernelCallsToo ? RouteEdge::LocalOnly : 0;
  if (std::optional<int64_t> Type =
          !Rule.Type.empty() ? Tables.number(In, Rule.Type) : std::nullopt) {
    Plain.TypeField = Pool.Symbols.find(Rule.TypeField);
    Plain.Type = *Type;
  }
  std::vector<PublishedFile> Served = Rule.Access != FileAccess::NoFile
                                          ? Files.servedBy(Id)
                                          : std::vector<PublishedFile>();
  if (Served.empty() && Rule.Access != FileAccess::NoFile &&
      !Files.isHandedOut(Id) && !Chosen.covers(Id)) {
    Plain.Doubt = Pool.addDoubt("the file that leads to it was not found");
    Plain.Gates = Pool.joinGates(
        Plain.Gates,
        Pool.addGates(Pool.addGate(
            "unknown",
            fmt::format("no file was found for {}, so it is taken to be closed",
                        Table),
            Where.File, Where.Line, {Level::Root})));
  }
  if (Served.empty()) {
    if (!Kind.empty())
      Plain.Through = Pool.addEntry(Kind, Name, Detail, Where.Target, Rule.Who,
                                    Rule.IsSubcommand ? CommandRank + 1
                                    : Rule.IsCommand  ? CommandRank
                                                      : 1);
    return {Plain};
  }

  std::vector<FileAccess> Ways = {Rule.Access};
  if (Rule.WriteArgument >= 0)
    Ways = {FileAccess::Read, FileAccess::Write};
  std::vector<HandlerUse> All;
  for (const PublishedFile &File : Served)
    for (FileAccess Way : Ways) {
      // Not even root can write a sysctl that is read-only.
      if (Rule.WriteArgument >= 0 && Way == FileAccess::Write &&
          !(File.Mode.value_or(0222) & 0222))
        continue;
      HandlerUse Use = Plain;
      Use.IsPublished = !File.IsOpened;
      Use.Flags |=
          RouteEdge::NamesFile |
          (Way == FileAccess::Read && File.Kind != "device" ? RouteEdge::Query
                                                            : 0);
      Use.Gates =
          Pool.joinGates(Pool.addGates(Files.gatesOf(File, Way)), Use.Gates);
      if (Rule.WriteArgument >= 0) {
        Use.Access = Way;
        if (Rule.Syscalls.size() == 2)
          Use.SyscallGroup = Pool.addSyscallGroup(
              Rule, {Rule.Syscalls[Way == FileAccess::Write]});
        Use.WriteArgument = Rule.WriteArgument;
        Name = Way == FileAccess::Read ? "read" : "write";
      }
      // A device is named by what is done to it; a file in procfs, by itself.
      Use.Through =
          File.Kind == "device" || Kind == "ioctl"
              ? Pool.addEntry(Kind.empty() ? "fileop" : Kind, Name, File.Name,
                              Where.Target, Actor::Local, 1)
              : Pool.addEntry(File.Kind, File.Name, Name, Where.Target,
                              Actor::Local, 2);
      All.push_back(Use);
    }
  return All;
}

const std::vector<HandlerUse> &Handlers::usesOf(InstallId Id, Symbol Through) {
  const Install &Where = Pool.Calls.Installs[Id];
  auto [Known, IsNew] = Uses.try_emplace({Id, Through});
  if (!IsNew)
    return Known->second;
  // A handler passed to a helper is known by the field that it ends up in.
  for (Symbol Slot :
       {Where.Holder == None ? 0 : ArraySlots.lookup(Where.Holder), Where.Slot,
        Through})
    for (const model::Handler *Rule : rulesFor(Slot).Entries)
      if (!startsPaths(*Rule) && applies(*Rule, Tables.of(Where)))
        return Known->second = describe(*Rule, Id, Slot);
  bool IsField = llvm::is_contained(Pool.text(Where.Slot), '.');
  return Known->second = {tableGates(
             Id, isDescribed(Where.Slot) || (IsField && !isDescribed(Through))
                     ? Where.Slot
                     : Through)};
}

std::vector<HandlerRoot> Handlers::roots() {
  // Each install under its own slot, and under the fields that it is called
  // through.
  std::set<std::pair<InstallId, Symbol>> Candidates;
  for (auto [Id, Where] : llvm::enumerate(Pool.Calls.Installs))
    Candidates.emplace(Id, Where.Slot);
  for (const CallSite &Site : Pool.Calls.Sites)
    if (Site.Kind != CallKind::Direct && isDescribed(Site.Through))
      for (const CallTarget &Target : Pool.Calls.targetsOf(Site))
        if (!isDescribed(Pool.Calls.Installs[Target.Installed].Slot))
          Candidates.emplace(Target.Installed, Site.Through);

  std::vector<HandlerRoot> Roots;
  for (auto [Id, Slot] : Candidates)
    for (const model::Handler *Rule : rulesFor(Slot).Entries)
      if (startsPaths(*Rule) &&
          applies(*Rule, Tables.of(Pool.Calls.Installs[Id]))) {
        Roots.push_back({Id, describe(*Rule, Id, Slot)[0], Rule->Who,
                         Pool.Symbols.intern(Rule->Syscall),
                         uint16_t(Rule->Cost.value_or(HandlerRootCost))});
      }
  return Roots;
}

} // namespace kreach
