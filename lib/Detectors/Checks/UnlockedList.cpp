// A list is walked without the lock that the functions which change
// it hold. So is a pointer followed that another function clears under a lock.
#include "Exclusion.h"
#include "kreach/Support/Text.h"

namespace kreach::detectors {
namespace {

/// The list or the pointer in the field Key is changed under a lock.
struct SharedField {
  Symbol Key, Lock;
  uint32_t IsPointer = 0;
  /// These count functions.
  uint32_t Guarded = 0, All = 0;
  CodeLine Writer;

  void renumber(const Renumbering &To) { To(Key, Lock, Writer); }
};

bool mayRace(const ProgramFlow &Flow, const FieldUse &Use, bool IsPointer) {
  return Flow[Use.In].RunsAfterBoot &&
         !Flow.Calls[Use.In].has(Definition::Shared) &&
         (IsPointer
              ? Use.Kind == UseKind::Read && !Use.Marked
              : Use.Kind == UseKind::Address && Use.Does != Operation::Read &&
                    Use.Does != Operation::Write);
}

/// The field Key is used under Lock together with the lock that guards it.
struct CompanionLock {
  Symbol Key, Lock;

  void renumber(const Renumbering &To) { To(Key, Lock); }
};

/// A line that sets the field to NULL; or, for 0, that links an entry.
struct FieldChange {
  Symbol Field;
  uint32_t Line;

  void renumber(const Renumbering &To) { To(Field); }
};

void findChanges(const KernelApi &Api, const Body &Code,
                 std::vector<FieldChange> &To) {
  for (const Node &At : Code.Nodes)
    if (At.is(NodeKind::Call) && Api[At.Name].Links == Linking::Publish)
      To.push_back({0, At.Line});
    else if (At.is(NodeKind::Assign) && Code[At.A].Name &&
             Code[At.A].Form == Shape::Pointer && constantAt(Code, At.B) == 0)
      To.push_back({Code[At.A].Name, At.Line});
}

bool changesField(const Gathered<FieldChange> &Changes, const FieldUse &Use) {
  return llvm::any_of(Changes.of(Use.In), [&](FieldChange One) {
    return One.Line == Use.Line && (One.Field ? One.Field == Use.Field
                                              : Use.Does == Operation::Address);
  });
}

std::optional<SharedField> guardOf(const ProgramFacts &Program,
                                   const Gathered<FieldChange> &Changes,
                                   Table<FieldUse> Uses, bool IsPointer) {
  const ProgramFlow &Flow = Program.Flow;
  std::string_view Record = recordOf(Flow.text(Uses[0].Field));
  for (const FieldUse &Writer : Uses) {
    if (!Writer.Locks || !Flow[Writer.In].RunsAfterBoot ||
        Writer.Kind != (IsPointer ? UseKind::Write : UseKind::Address) ||
        !changesField(Changes, Writer))
      continue;
    for (Symbol Lock : Program.LockSets.at(Writer.Locks)) {
      if (recordOf(Flow.text(Lock)) != Record)
        continue;
      std::map<FunctionId, bool> Holds;
      for (const FieldUse &Use : Uses)
        if (mayRace(Flow, Use, IsPointer) || &Use == &Writer)
          Holds[Use.In] |= Program.LockSets.at(Use.Locks).contains(Lock);
      auto Guarded =
          uint32_t(llvm::count(llvm::make_second_range(Holds), true));
      const Function &Code = Flow.Calls[Writer.In];
      // A field that so many use means something else to each.
      constexpr size_t MostUsers = 40;
      if (Holds.size() <= MostUsers &&
          ((Guarded >= 2 && 3 * Guarded >= 2 * Holds.size()) ||
           (2 * Guarded >= Holds.size() &&
            memberOf(Flow.text(Lock))
                .starts_with(memberOf(Flow.text(Writer.Field))))))
        return SharedField{Uses[0].Field,
                           Lock,
                           IsPointer,
                           Guarded,
                           uint32_t(Holds.size()),
                           CodeLine::of(Code, Writer.Line)};
    }
  }
  return std::nullopt;
}

void surveySharedFields(ProgramFacts &Program) {
  const ProgramFlow &Flow = Program.Flow;
  auto Changes =
      Flow.gather<FieldChange>("changes", [&](FunctionId Id, auto &To) {
        findChanges(Flow.Api, Flow.body(Id), To);
      });
  std::vector<SharedField> All;
  std::vector<CompanionLock> Companions;
  for (const FieldUses &Each : Program.Fields.Fields) {
    Table<FieldUse> Uses = Program.Fields.Uses[Each.Uses];
    if (llvm::none_of(Uses, [](const FieldUse &Use) { return Use.Locks; }))
      continue;
    const Field *Part = fieldNamed(Flow.Calls, Each.Field);
    std::optional<SharedField> Found =
        Part && (Part->Form == Shape::Pointer ||
                 Flow.Api.data(Part->Type).IsCollection)
            ? guardOf(Program, Changes, Uses, Part->Form == Shape::Pointer)
            : std::nullopt;
    if (!Found)
      continue;
    All.push_back(*Found);
    std::set<Symbol> Others;
    for (const FieldUse &Use : Uses)
      if (const LockSet &Held = Program.LockSets.at(Use.Locks);
          Held.contains(Found->Lock))
        Others.insert(Held.begin(), Held.end());
    for (Symbol Lock : Others)
      Companions.push_back({Found->Key, Lock});
  }
  Program.Survey.add("shared-fields", std::move(All));
  Program.Survey.add("shared-fields.locks", std::move(Companions));
}

/// True if the pointer that the line reads is followed there, or later through
/// a variable.
bool followsField(const FunctionCheck &In, const FieldUse &Use) {
  bool Follows = false;
  for (const Node &At : In.Code.Nodes)
    forEachFollowed(In.Flow, In.Code, At, PointerUse::Any, [&](NodeId Pointer) {
      const Node &Read = In.Code[In.Code.origin(Pointer)];
      Follows |= Read.Name == Use.Field && Read.Line == Use.Line;
    });
  return Follows;
}

bool walksList(const FunctionCheck &In, const FieldUse &Use) {
  return llvm::any_of(In.Code.Nodes, [&](const Node &At) {
    return At.Line == Use.Line && In.Api[At.Macro].Walks;
  });
}

/// True if the function or a near caller is named as a teardown is, or if it
/// takes that lock or another by a condition.
bool mayBeSafe(const FunctionCheck &In, const FieldUse &Use, Symbol Lock) {
  bool IsTaken = false;
  for (const Node &At : In.Code.Nodes)
    if (LockEffect Does = lockEffectOf(In.Flow, In.Code, At);
        At.Line < Use.Line)
      IsTaken = (IsTaken || Does.Acquires.contains(Lock)) &&
                !Does.Releases.contains(Lock);
  return IsTaken ||
         llvm::any_of(In.Flow.callersWithin(In.Id, 2), [&](FunctionId Near) {
           return In.Api.undoes(In.Flow.Calls[Near].Name);
         });
}

void checkSharedField(FunctionCheck &In, const SharedField &Shared,
                      Table<FieldUse> Uses) {
  for (const FieldUse &Use :
       std::ranges::equal_range(Uses, In.Id, {}, &FieldUse::In)) {
    LockSet Held = In.Program.LockSets.at(Use.Locks);
    if (!mayRace(In.Flow, Use, Shared.IsPointer) ||
        Held.contains(Shared.Lock) ||
        llvm::any_of(In.Code.Nodes,
                     [&](const Node &At) {
                       return At.Line == Use.Line && In.Api[At.Macro].UsesRcu;
                     }) ||
        !(Shared.IsPointer ? followsField(In, Use) : walksList(In, Use)) ||
        mayGoUnguarded(In, Use.Field))
      continue;
    // Writers may hold two locks so that readers need only one.
    bool HoldsAnother = llvm::any_of(In.Program.Survey.find<CompanionLock>(
                                         "shared-fields.locks", Shared.Key),
                                     [&](CompanionLock Other) {
                                       return Other.Lock != In.Api.Rcu &&
                                              Held.contains(Other.Lock);
                                     });
    Finding &Found =
        In.report(Shared.IsPointer ? "racy-pointer" : "unlocked-list", Use.Line,
                  "{} is {} without {}, which {} of its {} users hold",
                  In.text(Use.Field), Shared.IsPointer ? "followed" : "used",
                  In.text(Shared.Lock), Shared.Guarded, Shared.All);
    In.stepElsewhere(Shared.Writer,
                     fmt::format("{} under {}",
                                 Shared.IsPointer ? "cleared" : "changed",
                                 In.text(Shared.Lock)));
    Found
        .step(Use.Line,
              fmt::format("used under {}",
                          Use.Locks ? In.text(Use.Locks)
                                    : "no lock that all callers hold"))
        .Checked = HoldsAnother ||
                   (!Shared.IsPointer && mayBeSafe(In, Use, Shared.Lock)) ||
                   mayInherit(In, Shared.Lock);
    return;
  }
}

void checkSharedFields(FunctionCheck &In) {
  if (In.Does.HasCallers)
    for (Table<FieldUse> Uses : In.Program.Fields.fieldsOf(In.Id))
      for (const SharedField &Shared :
           In.Program.Survey.find<SharedField>("shared-fields", Uses[0].Field))
        checkSharedField(In, Shared, Uses);
}

} // namespace

const Detector UnlockedList{
    {{"unlocked-list", "locking",
      "a list is walked without the lock under which it is changed", 7, 15},
     {"racy-pointer", "locking",
      "a pointer is followed without the lock under which it is cleared", 4,
      12}},
    checkSharedFields,
    surveySharedFields};

} // namespace kreach::detectors
