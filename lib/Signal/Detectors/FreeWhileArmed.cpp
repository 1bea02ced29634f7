// An object is freed whose timer or work is armed somewhere, and neither the
// function, its near callers nor their near callees cancel it and wait. That is
// reported if nothing ever cancels it, or if another free of such an object
// does: otherwise an earlier step of teardown usually has.
//
// Left out: frees by the handler itself or of an object that was only just
// allocated, and work that another directory arms, which is that layer's to
// stop.
#include "Detectors.h"
#include <algorithm>

namespace kreach::detect {
namespace {

struct WorkField {
  Symbol Name = 0;
  Step Armed;
  std::vector<FunctionId> Handlers;
  /// The functions that cancel it, and their near callers.
  std::vector<FunctionId> Cancelling;
  bool IsCancelledForAFree = false;
};

/// By record.
using WorkFields = std::map<Symbol, std::vector<WorkField>>;

constexpr unsigned NearCalls = 3;

void noteWorkCall(const Analysis &Whole, FunctionId Id, const Node &Call,
                  WorkFields &All) {
  const Body &Code = Whole.body(Id);
  const Role &Is = Whole.Roles[Call.Name];
  NodeId Given = argumentAt(Code, Call, Is.Work);
  NodeId Place = Given == None ? None : addressed(Code, Code.origin(Given));
  NodeId Owner = pointerTo(Code, Place);
  if (Owner == None || !Code[Place].is(NodeKind::Member) || !Code[Owner].Type)
    return;
  while (!Code[Place].has(Node::Arrow) &&
         Code[Code[Place].A].is(NodeKind::Member))
    Place = Code[Place].A;

  std::vector<WorkField> &Fields = All[Code[Owner].Type];
  auto Field = std::ranges::find(Fields, Code[Place].Name, &WorkField::Name);
  if (Field == Fields.end())
    Field = Fields.insert(Field, {Code[Place].Name});
  if (Is.Arms == Arming::Cancel) {
    appendRows(Field->Cancelling,
               Whole.callersWithin(Id, NearCalls, Analysis::AnyCall));
    return;
  }
  if (Field->Armed.In == None)
    Field->Armed = {Id, Call.Line,
                    fmt::format("{} arms {}", Whole.calledName(Call),
                                Whole.text(Field->Name))};
  for (const CallSite &Site : Whole.Calls.sitesIn(Id))
    if (Site.Kind == CallKind::Deferred && Site.At == Code.idOf(Call))
      appendRows(Field->Handlers, Whole.Calls.calleesOf(Site));
}

/// True if \p Value comes from a function that allocates such a record.
bool isConstructed(const Analysis &Whole, const Body &Code, NodeId Value) {
  FunctionId Callee = Whole.calleeOf(Code, Code[Code.origin(Value)]);
  if (Callee == None)
    return false;
  const Body &Maker = Whole.body(Callee);
  return std::ranges::any_of(Maker.Nodes, [&](const Node &At) {
    return At.is(NodeKind::Assign) && Maker[At.A].Type == Code[Value].Type &&
           isFresh(Whole, Maker, At.B);
  });
}

/// True if the function allocates such a record, or drops the last reference to
/// one: armed work then holds a reference of its own.
bool ownsLifetime(const Analysis &Whole, const Body &Code, Symbol Type) {
  return std::ranges::any_of(Code.Nodes, [&](const Node &At) {
    if (At.is(NodeKind::Assign) && Code[At.A].Type == Type && !Code[At.A].Macro)
      return isFresh(Whole, Code, At.B) || isConstructed(Whole, Code, At.B);
    return At.is(NodeKind::Call) && Whole.Roles[At.Name].ByCounter &&
           Whole.Roles[At.Name].Drops == Drop::Put;
  });
}

/// A node's type does not tell `struct x **` from `struct x *`; its uses do.
bool isPointerArray(const Analysis &Whole, FunctionId Id, NodeId Object) {
  const Node &Freed = Whole.body(Id)[Whole.body(Id).origin(Object)];
  Range InFile = Whole.Calls.functionsIn(Whole.Calls.file(Id));
  for (FunctionId Other = InFile.First; Other < InFile.end(); ++Other)
    for (const Body &Code = Whole.body(Other); const Node &At : Code.Nodes)
      if (At.is(NodeKind::Index) && At.Form == Shape::Pointer &&
          (Freed.is(NodeKind::Member)
               ? Code[Code.origin(At.A)].Name == Freed.Name
               : Other == Id && placeKey(Code, At.A) == placeKey(Code, Object)))
        return true;
  return false;
}

} // namespace

void findFreesWhileArmed(Analysis &Whole, const Ownership &Owners) {
  WorkFields All;
  std::vector<FunctionId> Draining;
  for (const CallSite &Site : Whole.Calls.Sites) {
    Arming Does = Site.Kind == CallKind::Direct ? Whole.Roles[Site.Through].Arms
                                                : Arming::No;
    if (Does == Arming::Drain)
      appendRows(Draining, Whole.callersWithin(Site.Caller, NearCalls));
    else if (Does == Arming::Arm || Does == Arming::Cancel)
      noteWorkCall(Whole, Site.Caller, Whole.body(Site.Caller)[Site.At], All);
  }
  auto DirectoryOf = [&](FunctionId Id) {
    std::string_view File = Whole.Calls.file(Id);
    return File.substr(0, File.rfind('/') + 1);
  };

  std::vector<std::pair<const WorkField *, Finding>> Found;
  for (FunctionId Id : Whole.Order)
    for (const Release &Gone : Owners.releasesIn(Id)) {
      const Body &Code = Whole.body(Id);
      const Node &Call = Code[Gone.Call];
      auto Fields = All.find(Code[Gone.Object].Type);
      if (Fields == All.end() || Whole.Roles[Call.Name].Drops != Drop::Free ||
          isPointerArray(Whole, Id, Gone.Object))
        continue;
      if (uint32_t Root = rootLocal(Code, Gone.Object);
          Root != None && isFresh(Whole, Code, Code.Locals[Root].Definition))
        continue;
      std::vector<FunctionId> Near =
          Whole.callersWithin(Id, NearCalls, Analysis::AnyCall);
      if (std::ranges::find_first_of(Near, Draining) != Near.end() ||
          std::ranges::any_of(Near, [&](FunctionId One) {
            return ownsLifetime(Whole, Whole.body(One), Fields->first);
          }))
        continue;
      for (WorkField &Field : Fields->second) {
        bool Cancels =
            std::ranges::find_first_of(Near, Field.Cancelling) != Near.end();
        Field.IsCancelledForAFree |= Cancels;
        if (Cancels || Field.Armed.In == None ||
            DirectoryOf(Field.Armed.In) != DirectoryOf(Id) ||
            std::ranges::find_first_of(Near, Field.Handlers) != Near.end())
          continue;
        std::string Freed = fmt::format("{} frees {}", Whole.calledName(Call),
                                        Whole.spelled(Code, Gone.Object));
        Found.emplace_back(
            &Field,
            Finding{Kind::FreeWhileArmed,
                    Id,
                    Call.Line,
                    fmt::format("{}, and nothing within {} calls cancels {} "
                                "and waits for it",
                                Freed, NearCalls, Whole.text(Field.Name)),
                    {Field.Armed, {Id, Call.Line, Freed}}});
      }
    }
  for (const auto &[Field, Hit] : Found)
    if (Field->Cancelling.empty() || Field->IsCancelledForAFree)
      Whole.report(Hit);
}

} // namespace kreach::detect
