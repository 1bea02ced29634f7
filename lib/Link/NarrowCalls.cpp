// All structs of a type share each field in PointerFlow. This takes away the
// targets that belong to other structs, where that can be told.
#include "LinkSteps.h"
#include "TableFlow.h"
#include "kreach/Model/KernelModel.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

using GlobalSet = llvm::SmallVector<GlobalId, 2>;

class CallNarrower {
public:
  CallNarrower(Program &Linked, KernelModel &Model, PointerFacts &Found)
      : Linked(Linked), Model(Model), Found(Found),
        Tables(Linked, Found.Installs) {
    Holders.reserve(Found.Installs.size());
    for (const Install &Where : Found.Installs)
      Holders.push_back(Tables.holderOf(Where));
  }

  void byTable() {
    for (DraftSite &Draft : Found.Sites) {
      const Body &Code = Linked.Bodies[Draft.Site.Caller];
      if (Draft.Site.Kind != CallKind::Indirect || Draft.Targets.size() < 2 ||
          !Code[Draft.Site.At].is(NodeKind::Call))
        continue;
      const Node &Pointer = Code[Code.origin(Code[Draft.Site.At].A)];
      if (!Pointer.is(NodeKind::Member))
        continue;
      Symbol Record = Code[Pointer.A].Type;
      std::string_view Field = Linked.Symbols[Pointer.Name];
      FlowGraph::Contents Possible =
          Tables.tablesAt(Draft.Site.Caller, Pointer.A);
      if (Possible.empty() || Possible.test(AnyTable) ||
          recordOf(Field) != Linked.Symbols[Record])
        continue;
      bool AllConstant = allConstant(Possible);
      if (AllConstant || !Tables.isCopied(Record))
        std::erase_if(Draft.Targets, [&](const CallTarget &Target) {
          InstallId Id = Target.Installed;
          bool MayBeAnywhere = Holders[Id] == AnyTable ||
                               Found.Installs[Id].Slot != Pointer.Name ||
                               Found.Moved.contains(Id);
          return !Possible.test(Holders[Id]) && (AllConstant || !MayBeAnywhere);
        });
    }
  }

  void byDispatcher(const model::Dispatcher &Rule) {
    FlowGraph::Contents Served;
    llvm::DenseSet<InstallId> Passed;
    for (const std::string &Name : Rule.From) {
      Served |= Tables.tablesIn(Name);
      Served |= Tables.tablesStoredIn(Linked.Symbols.find(Name));
      for (InstallId Id : Found.InstallsByField[Linked.Symbols.find(Name)])
        Passed.insert(Id);
    }
    if (Served.empty() && Passed.empty())
      return Model.noteUnmatched(Rule, Rule.From.at(0));
    std::string Slots = Rule.Slots;
    Served.reset(AnyTable);
    if (!allConstant(Served))
      Served.set(AnyTable);
    for (DraftSite *Draft :
         sitesOf(Rule, Rule.Functions, [&](const CallSite &Site) {
           return Site.Kind == CallKind::Indirect &&
                          matchesGlob(Slots, Linked.Symbols[Site.Through])
                      ? Linked.Bodies[Site.Caller].Name
                      : 0;
         }))
      std::erase_if(Draft->Targets, [&](const CallTarget &Target) {
        InstallId Id = Target.Installed;
        return Passed.empty() ? !Served.test(Holders[Id])
                              : !Passed.contains(Id) &&
                                    (Rule.Only || Found.Installs[Id].Slot !=
                                                      Draft->Site.Through);
      });
  }

  /// A probe belongs to the keys that are named where it is installed.
  void byKey(const model::KeyedCall &Rule) {
    Symbol Slot = Linked.Symbols.find(Rule.Slot),
           Record = Linked.Symbols.find(Rule.Key);
    if (!Slot || !Record)
      return Model.noteUnmatched(Rule, Rule.Slot);
    std::vector<GlobalSet> ByGlobal(Linked.Initialisers.size());
    for (const Body &Code : Linked.Initialisers)
      if (GlobalSet Keys = keysIn(Code, Record); !Keys.empty())
        for (const Node &N : Code.Nodes)
          if (N.is(NodeKind::Global))
            llvm::append_range(ByGlobal[N.A], Keys);
    auto KeysOf = [&](const Install &Where) {
      if (Where.Holder != None)
        return ByGlobal[Where.Holder];
      const Body &Code = Linked.Bodies[Where.Installer];
      const Node &User = Code[Where.At];
      return User.is(NodeKind::Call) && User.Name && Code[User.A].A != None
                 ? keysIn(Linked.Bodies[Code[User.A].A], Record)
                 : GlobalSet();
    };
    for (DraftSite &Draft : Found.Sites)
      if (GlobalSet Own = Draft.Site.Through == Slot
                              ? keysIn(Linked.Bodies[Draft.Site.Caller], Record)
                              : GlobalSet();
          !Own.empty())
        std::erase_if(Draft.Targets, [&](const CallTarget &Target) {
          GlobalSet Keys = KeysOf(Found.Installs[Target.Installed]);
          return !Keys.empty() && !llvm::is_contained(Keys, Own[0]);
        });
  }

  void addNotifications(const model::Chain &Rule) {
    auto Callee = [](const CallSite &Site) {
      return Site.Kind == CallKind::Direct ? Site.Through : 0;
    };
    Symbol Slot = Linked.Symbols.find(Rule.Slot);
    std::map<TableId, FlowGraph::Contents> Members;
    for (const DraftSite *Draft : sitesOf(Rule, Rule.JoinedBy, Callee)) {
      const Body &Code = Linked.Bodies[Draft->Site.Caller];
      if (NodeId Block = Code.argument(Code[Draft->Site.At], 1); Block != None)
        Members[chainAt(Draft->Site)] |=
            Tables.tablesAt(Draft->Site.Caller, Block);
    }
    // A handler in a block that was not seen to join may be on any chain that
    // has a block with no known handler.
    FlowGraph::Contents Joined, Filled;
    for (const auto &[Chain, Blocks] : Members)
      Joined |= Blocks;
    for (InstallId Id : Found.InstallsByField[Slot])
      Filled.set(Holders[Id]);
    Joined.reset(AnyTable);
    Filled.reset(AnyTable);
    for (const DraftSite *Draft : sitesOf(Rule, Rule.CalledBy, Callee))
      for (const FlowGraph::Contents &Blocks = Members[chainAt(Draft->Site)];
           InstallId Id : Found.InstallsByField[Slot])
        if (Joined.test(Holders[Id]) ? Blocks.test(Holders[Id])
                                     : !(Blocks - Filled).empty())
          Linked.Notifications.push_back(
              {Draft->Site.Caller, Draft->Site.At, Id});
  }

private:
  bool allConstant(const FlowGraph::Contents &Set) const {
    size_t Constant = 0;
    for (TableId Table : Set)
      Constant += Tables.isConstant(Table);
    return Constant && Constant == Set.count();
  }

  /// The sites whose \p NameOf matches a glob under \p Key.
  std::vector<DraftSite *>
  sitesOf(const model::Rule &Rule, const model::Names &Globs,
          llvm::function_ref<Symbol(const CallSite &)> NameOf) {
    llvm::DenseMap<Symbol, bool> Matches = {{0, false}};
    std::vector<DraftSite *> Sites;
    for (DraftSite &Draft : Found.Sites) {
      auto [Known, IsNew] = Matches.try_emplace(NameOf(Draft.Site));
      for (size_t I = 0; IsNew && I < Globs.size(); ++I)
        Known->second |= matchesGlob(Globs[I], Linked.Symbols[Known->first]);
      if (Known->second)
        Sites.push_back(&Draft);
    }
    if (Sites.empty())
      Model.noteUnmatched(Rule, join(Globs, ", "));
    return Sites;
  }

  static GlobalSet keysIn(const Body &Code, Symbol Record) {
    GlobalSet Keys;
    for (const Node &N : Code.Nodes)
      if (N.is(NodeKind::Global) && N.Type == Record && N.Form == Shape::Record)
        Keys.push_back(N.A);
    return Keys;
  }

  /// The chain whose address is a call's first argument.
  TableId chainAt(const CallSite &Site) const {
    const Body &Code = Linked.Bodies[Site.Caller];
    NodeId Head = Code.origin(Code.argument(Code[Site.At], 0));
    return Head != None && Code[Head].is(NodeKind::AddressOf)
               ? Tables.tableAt(Code, Code[Head].A)
               : AnyTable;
  }

  Program &Linked;
  KernelModel &Model;
  PointerFacts &Found;
  TableFlow Tables;
  /// By install.
  std::vector<TableId> Holders;
};

} // namespace

void narrowCalls(Program &Linked, KernelModel &Model, PointerFacts &Found) {
  CallNarrower Narrow(Linked, Model, Found);
  Narrow.byTable();
  for (const model::Dispatcher &Rule : Model.Dispatchers)
    Narrow.byDispatcher(Rule);
  for (const model::KeyedCall &Rule : Model.KeyedCalls)
    Narrow.byKey(Rule);
  for (const model::Chain &Rule : Model.Chains)
    Narrow.addNotifications(Rule);
  std::ranges::stable_sort(Linked.Notifications, {}, &Notification::Caller);
}

} // namespace kreach
