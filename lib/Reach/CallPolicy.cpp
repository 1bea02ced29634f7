#include "CallPolicy.h"
#include <bit>

namespace kreach {

/// Those that the rule names, and those that are given one of its records.
static std::vector<FunctionId>
functionsBehind(RoutePool &Pool, const model::FunctionGate &Rule) {
  std::vector<FunctionId> Found = Pool.functions(Rule, Rule.Functions);
  for (Symbol Record : Pool.symbols(Rule, Rule.Records))
    for (auto [Id, Code] : llvm::enumerate(Pool.Linked.Bodies))
      if (std::ranges::count(std::span(Code.Locals).first(Code.Parameters),
                             Record, &Local::Type))
        Found.push_back(Id);
  return Found;
}

CallPolicy::CallPolicy(RoutePool &Pool, Handlers &Tables)
    : Pool(Pool), EntryCosts(Pool.Calls.Functions.size()) {
  // The more callers a function has, the less a path through it says.
  for (auto [Id, Row] : llvm::enumerate(Pool.Calls.Functions))
    EntryCosts[Id] = (Row.has(Definition::Shared) ? 1 : 2) +
                     std::bit_width(Row.Callers.Count / 4);

  for (const model::Detour &Rule : Pool.Model.Detours) {
    auto Cost = uint16_t(Rule.Cost.value_or(DetourCost));
    for (FunctionId Id : Pool.functions(Rule, Rule.Functions))
      EntryCosts[Id] = Cost;
    std::vector<std::string> Slots = Rule.Slots;
    for (const CallSite &Site : Pool.Calls.Sites)
      if (Site.Kind == CallKind::Indirect &&
          matchesAny(Slots, Pool.text(Site.Through)))
        SlotCosts[Site.Through] = Cost;
  }
  for (const model::FunctionGate &Rule : Pool.Model.FunctionGates)
    for (FunctionId Id : functionsBehind(Pool, Rule))
      Guarded[Id] = Pool.addGates(
          Pool.addGate(Rule.Kind, Rule.Detail, Pool.Calls[Id].File,
                       Pool.Calls[Id].Line, {Rule.Privilege, Rule.Setup}));

  std::vector<std::string> Owned;
  llvm::DenseSet<Symbol> Makers;
  for (const model::Lifetimes &Rule : Pool.Model.Lifetimes) {
    appendRows(Owned, Rule.StackCallbacks);
    for (auto [Names, Set] : {std::pair(&Rule.BootSections, &InitSections),
                              std::pair(&Rule.HandleTables, &Handles),
                              std::pair(&Rule.LastingSlots, &Lasting),
                              std::pair(&Rule.Constructors, &Makers)})
      for (Symbol Name : Pool.symbols(Rule, *Names))
        Set->insert(Name);
  }
  for (auto [Id, Where] : llvm::enumerate(Pool.Calls.Installs))
    if (Where.Installer == None && Makers.contains(Where.Slot))
      Constructors[Where.Holder] = Id;
  findCallbacks(Tables, Owned);
}

void CallPolicy::findCallbacks(Handlers &Tables,
                               const std::vector<std::string> &Owned) {
  for (const CallSite &Site : Pool.Calls.Sites)
    if (Site.Kind == CallKind::Deferred)
      for (const CallTarget &Target : Pool.Calls.targetsOf(Site))
        HandedOff.insert(Target.Installed);

  constexpr uint32_t SmallShare = 50;
  llvm::DenseMap<Symbol, uint32_t> Installed;
  for (const Install &Where : Pool.Calls.Installs)
    ++Installed[Where.Slot];
  for (const CallSite &Site : Pool.Calls.Sites)
    if (Site.Kind == CallKind::Indirect &&
        Site.Targets.Count * SmallShare < Installed.lookup(Site.Through))
      Dedicated.insert(&Site);

  for (const Notification &One : Pool.Linked.Notifications)
    HandedOff.insert(One.Handler);

  for (auto [Id, Where] : llvm::enumerate(Pool.Calls.Installs)) {
    if (Where.Installer == None || Where.Holder != None ||
        HandedOff.contains(Id) || Tables.isDescribed(Where.Slot))
      continue;
    const Body &Code = Pool.Linked.Bodies[Where.Installer];
    const Node *Place =
        Code[Where.At].is(NodeKind::Assign) ? &Code[Code[Where.At].A] : nullptr;
    if (!Place || !Place->is(NodeKind::Member))
      continue;
    while (Place->is(NodeKind::Member) && !Place->has(Node::Arrow))
      Place = &Code[Place->A];
    // A compound literal is on its way into some other struct.
    if (!Place->is(NodeKind::Local) || !Code.Locals[Place->A].Name)
      continue;
    Callbacks.insert(Id);
    if (matchesAny(Owned, Pool.text(Where.Slot)))
      HandedOff.insert(Id);
  }
}

uint16_t CallPolicy::costOf(const CallSite &Site, FunctionId Callee) const {
  constexpr uint16_t Deferring = 6;
  uint16_t Cost = EntryCosts[Callee];
  if (Site.Kind == CallKind::Deferred)
    return Cost + Deferring;
  if (Site.Kind == CallKind::Indirect)
    Cost += std::bit_width(Site.Targets.Count) +
            SlotCosts.lookup(Site.Through) + (Site.Guessed ? DetourCost : 0);
  return Cost;
}

} // namespace kreach
