#include "CallPolicy.h"
#include "kreach/Support/Text.h"
#include <bit>

namespace kreach {

CallPolicy::CallPolicy(Workspace &Work, Handlers &Tables)
    : Work(Work), EntryCosts(Work.Calls.Functions.size()) {
  // The more callers a function has, the less a path through it says.
  for (auto [Id, Row] : llvm::enumerate(Work.Calls.Functions))
    EntryCosts[Id] = (Row.has(Definition::Shared) ? 1 : 2) +
                     std::bit_width(Row.Callers.Count / 4);

  for (const ModelEntry &Rule :
       Work.Model.section("detours", {"functions", "slots", "cost"})) {
    auto Cost = uint16_t(Rule.number("cost", DetourCost));
    for (FunctionId Id : Work.functions(Rule, "functions"))
      EntryCosts[Id] = Cost;
    std::vector<std::string> Slots = Rule.list("slots");
    for (const CallSite &Site : Work.Calls.Sites)
      if (Site.Kind == CallKind::Indirect &&
          matchesAny(Slots, Work.text(Site.Through)))
        SlotCosts[Site.Through] = Cost;
  }
  for (const ModelEntry &Rule :
       Work.Model.section("function_gates", {"functions!", "kind!", "detail!",
                                             "privilege", "setup"}))
    for (FunctionId Id : Work.functions(Rule, "functions"))
      Guarded[Id] =
          Work.addGates(Work.addGate(Rule.text("kind"), Rule.text("detail"),
                                     Work.Calls[Id].File, Work.Calls[Id].Line,
                                     {Workspace::level(Rule, "privilege"),
                                      Workspace::level(Rule, "setup")}));

  std::vector<std::string> Owned;
  llvm::DenseSet<Symbol> Makers;
  for (const ModelEntry &Rule : Work.Model.section(
           "lifetimes", {"boot_sections", "handle_tables", "lasting_slots",
                         "stack_callbacks", "constructors"})) {
    appendRows(Owned, Rule.list("stack_callbacks"));
    for (auto [Key, Set] : {std::pair("boot_sections", &InitSections),
                            std::pair("handle_tables", &Handles),
                            std::pair("lasting_slots", &Lasting),
                            std::pair("constructors", &Makers)})
      for (Symbol Name : Work.symbols(Rule, Key))
        Set->insert(Name);
  }
  for (auto [Id, Where] : llvm::enumerate(Work.Calls.Installs))
    if (Where.Installer == None && Makers.contains(Where.Slot))
      Constructors[Where.Holder] = Id;
  findCallbacks(Tables, Owned);
}

void CallPolicy::findCallbacks(Handlers &Tables,
                               const std::vector<std::string> &Owned) {
  for (const CallSite &Site : Work.Calls.Sites)
    if (Site.Kind == CallKind::Deferred)
      for (const CallTarget &Target : Work.Calls.targetsOf(Site))
        HandedOff.insert(Target.Installed);

  constexpr uint32_t SmallShare = 50;
  llvm::DenseMap<Symbol, uint32_t> Installed;
  for (const Install &Where : Work.Calls.Installs)
    ++Installed[Where.Slot];
  for (const CallSite &Site : Work.Calls.Sites)
    if (Site.Kind == CallKind::Indirect &&
        Site.Targets.Count * SmallShare < Installed.lookup(Site.Through))
      Dedicated.insert(&Site);

  for (const Notification &One : Work.Linked.Notifications)
    HandedOff.insert(One.Handler);

  for (auto [Id, Where] : llvm::enumerate(Work.Calls.Installs)) {
    if (Where.Installer == None || Where.Holder != None ||
        HandedOff.contains(Id) || Tables.isDescribed(Where.Slot))
      continue;
    const Body &Code = Work.Linked.Bodies[Where.Installer];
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
    if (matchesAny(Owned, Work.text(Where.Slot)))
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
