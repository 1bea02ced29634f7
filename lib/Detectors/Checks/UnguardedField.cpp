// A plain access to a field without the lock that nearly all its other accesses
// hold. Left out: READ_ONCE and its kin, code that builds or tears down the
// object, functions that assert a lock, and those whose callers are unknown.
#include "Exclusion.h"
#include "kreach/Support/Text.h"

namespace kreach::detectors {
namespace {

/// The field Key is usually accessed under a lock.
struct FieldGuard {
  Symbol Key, Lock;
  uint32_t Guarded = 0, All = 0;
  CodeLine Example;
  Symbol ExampleLocks = 0;

  void renumber(const Renumbering &To) { To(Key, Lock, Example, ExampleLocks); }
};

bool isPlainAccess(const ProgramFlow &Flow, const FieldUse &Use) {
  return (Use.Kind == UseKind::Read || Use.Kind == UseKind::Write) &&
         !Use.Marked && Flow[Use.In].RunsAfterBoot &&
         !Flow.Calls[Use.In].has(Definition::Shared);
}

/// The record's own lock, or a global one, that most writes hold.
Symbol usualLock(const ProgramFacts &Program, Table<FieldUse> Uses) {
  const ProgramFlow &Flow = Program.Flow;
  std::map<Symbol, unsigned> Writes;
  for (const FieldUse &Use : Uses)
    if (Use.Locks && Use.Kind == UseKind::Write && isPlainAccess(Flow, Use))
      for (Symbol Lock : Program.LockSets.at(Use.Locks))
        ++Writes[Lock];
  Symbol Best = 0;
  unsigned Most = 1;
  for (auto [Lock, Count] : Writes) {
    std::string_view Name = Flow.text(Lock);
    bool Fits = Name.find('.') == Name.npos
                    ? Lock != Flow.Api.Rcu
                    : recordOf(Name) == recordOf(Flow.text(Uses[0].Field));
    if (Fits && Count > Most)
      std::tie(Best, Most) = std::pair(Lock, Count);
  }
  return Best;
}

void surveyGuards(ProgramFacts &Program) {
  constexpr size_t LeastGuarded = 6;
  constexpr double LeastShare = 0.85;
  std::vector<FieldGuard> Guards;
  for (const FieldUses &Field : Program.Fields.Fields) {
    Table<FieldUse> Uses = Program.Fields.Uses[Field.Uses];
    FieldGuard Guard{Field.Field, usualLock(Program, Uses)};
    for (const FieldUse &Use : Uses) {
      if (!Guard.Lock || !isPlainAccess(Program.Flow, Use))
        continue;
      bool Holds = Program.LockSets.at(Use.Locks).contains(Guard.Lock);
      ++Guard.All;
      Guard.Guarded += Holds;
      if (const Function &Code = Program.Flow.Calls[Use.In];
          Holds && !Guard.ExampleLocks && Use.Kind == UseKind::Write) {
        Guard.Example = CodeLine::of(Code, Use.Line);
        Guard.ExampleLocks = Use.Locks;
      }
    }
    if (Guard.Guarded >= LeastGuarded &&
        Guard.Guarded >= LeastShare * Guard.All)
      Guards.push_back(Guard);
  }
  Program.Survey.add("guards", Guards);
}

/// A stale number does little harm, and a global lock is often held by chance.
bool mayCorrupt(const FunctionCheck &In, const FieldUse &Use, Symbol Lock) {
  const Field *Part = fieldNamed(In.Flow.Calls, Use.Field);
  return In.text(Lock).find('.') != std::string_view::npos &&
         (Use.Kind == UseKind::Write ||
          (Part && Part->Form == Shape::Pointer)) &&
         !mayInherit(In, Lock);
}

void checkGuards(FunctionCheck &In) {
  if (!In.Does.HasCallers)
    return;
  for (Table<FieldUse> Uses : In.Program.Fields.fieldsOf(In.Id))
    for (const FieldGuard &Guard :
         In.Program.Survey.find<FieldGuard>("guards", Uses[0].Field))
      for (const FieldUse &Use :
           std::ranges::equal_range(Uses, In.Id, {}, &FieldUse::In)) {
        if (!isPlainAccess(In.Flow, Use) ||
            In.Program.LockSets.at(Use.Locks).contains(Guard.Lock) ||
            mayGoUnguarded(In, Use.Field))
          continue;
        std::string_view Verb = Use.Kind == UseKind::Write ? "written" : "read";
        Finding &Found = In.report(
            "unguarded-field", Use.Line,

            "{} is {} without {}, which {} of its {} plain accesses hold",
            In.text(Use.Field), Verb, In.text(Guard.Lock), Guard.Guarded,
            Guard.All);
        In.stepElsewhere(
            Guard.Example,
            fmt::format("written under {}", In.text(Guard.ExampleLocks)));
        Found
            .step(Use.Line,
                  fmt::format("{} under {}", Verb,
                              Use.Locks ? In.text(Use.Locks)
                                        : "no lock that all callers hold"))
            .Checked = Use.Locks || !mayCorrupt(In, Use, Guard.Lock);
      }
}

} // namespace

const Detector UnguardedField{
    {{"unguarded-field", "locking",
      "a field is accessed without the lock that nearly all its accesses "
      "hold",
      2, 10}},
    checkGuards,
    surveyGuards};

} // namespace kreach::detectors
