// A plain access to a field without the lock that nearly all its other accesses
// hold. Left out: READ_ONCE and its kin, code that builds or tears down the
// object, functions that assert a lock, and those whose callers are unknown.
#include "Detectors.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach::detect {
namespace {

constexpr size_t LeastGuarded = 6;
constexpr double LeastShare = 0.85;

class GuardStatistics {
public:
  GuardStatistics(Analysis &Whole, const Ownership &Owners, Locks &Held,
                  const SignalTables<Vector> &Tables,
                  std::span<const LockSetId> Sets)
      : Whole(Whole), Owners(Owners), Held(Held), Uses(Tables.Uses),
        Sets(Sets) {}

  void check(const FieldUses &Field);

private:
  bool counts(const FieldUse &Use) const {
    return (Use.Kind == UseKind::Read || Use.Kind == UseKind::Write) &&
           !Use.Marked && Whole.runsAfterBoot(Use.In) &&
           !Whole.Calls[Use.In].has(Definition::Shared);
  }
  Symbol usualLock(Range Rows, std::string_view Record) const;
  bool hasObjectToItself(FunctionId Id, Symbol Record) const;
  bool isExcused(const FieldUse &Use, Symbol Record) const;

  Analysis &Whole;
  const Ownership &Owners;
  Locks &Held;
  const std::vector<FieldUse> &Uses;
  std::span<const LockSetId> Sets;
};

/// The record's own lock, or a global one, that most writes hold.
Symbol GuardStatistics::usualLock(Range Rows, std::string_view Record) const {
  std::map<Symbol, unsigned> Writes;
  for (uint32_t Row = Rows.First; Row < Rows.end(); ++Row)
    if (Sets[Row] && Uses[Row].Kind == UseKind::Write && counts(Uses[Row]))
      for (Symbol Lock : Held.members(Sets[Row]))
        ++Writes[Lock];
  Symbol Best = 0;
  unsigned Most = 1;
  for (auto [Lock, Count] : Writes) {
    std::string_view Name = Whole.text(Lock);
    bool Fits = Name.find('.') == Name.npos ? Name != RcuLock
                                            : recordOf(Name) == Record;
    if (Fits && Count > Most)
      std::tie(Best, Most) = std::pair(Lock, Count);
  }
  return Best;
}

bool GuardStatistics::hasObjectToItself(FunctionId Id, Symbol Record) const {
  const Body &Code = Whole.body(Id);
  for (const Release &Gone : Owners.releasesIn(Id))
    if (Gone.How == Drop::Free && Code[Gone.Object].Type == Record)
      return true;
  return std::ranges::any_of(Code.Nodes, [&](const Node &At) {
    if (Whole.Roles[At.Macro].Locks == Locking::Initialise)
      return true;
    return At.is(NodeKind::Assign) && Code[At.A].Type == Record &&
           isFresh(Whole, Code, At.B);
  });
}

bool GuardStatistics::isExcused(const FieldUse &Use, Symbol Record) const {
  if (!Held.knowsCallers(Use.In))
    return true;
  for (const MacroUse &Macro : Whole.Calls.macrosOf(Use.In))
    if (Whole.Roles[Macro.Name].Locks == Locking::Assert)
      return true;
  // A copy on the stack is nobody else's.
  for (const Local &Variable : Whole.body(Use.In).Locals)
    if (Variable.Type == Record && Variable.Form == Shape::Record)
      return true;
  return std::ranges::any_of(
      Whole.callersWithin(Use.In, 2),
      [&](FunctionId Near) { return hasObjectToItself(Near, Record); });
}

void GuardStatistics::check(const FieldUses &Field) {
  std::string_view Record = recordOf(Whole.text(Field.Field));
  Symbol Lock =
      Field.Uses.Count > LeastGuarded ? usualLock(Field.Uses, Record) : 0;
  if (!Lock)
    return;
  std::vector<const FieldUse *> Bare;
  const FieldUse *Example = nullptr;
  size_t Guarded = 0;
  for (uint32_t Row = Field.Uses.First; Row < Field.Uses.end(); ++Row) {
    if (!counts(Uses[Row]))
      continue;
    if (!Held.contains(Sets[Row], Lock)) {
      Bare.push_back(&Uses[Row]);
      continue;
    }
    ++Guarded;
    if (!Example && Uses[Row].Kind == UseKind::Write)
      Example = &Uses[Row];
  }
  size_t All = Guarded + Bare.size();
  if (Guarded < LeastGuarded || Guarded < LeastShare * All)
    return;

  std::string_view Name = Whole.text(Field.Field);
  for (const FieldUse *Use : Bare) {
    if (isExcused(*Use, Whole.Linked.Symbols.find(Record)))
      continue;
    std::string_view Verb = Use->Kind == UseKind::Write ? "written" : "read";
    Whole.report(
        {Kind::UnguardedField,
         Use->In,
         Use->Line,
         fmt::format(
             "{} is {} without {}, which {} of its {} plain accesses hold",
             Name, Verb, Whole.text(Lock), Guarded, All),
         {{Example->In, Example->Line,
           fmt::format("written under {}", Whole.text(Example->Locks))},
          {Use->In, Use->Line,
           fmt::format("{} under {}", Verb,
                       Use->Locks ? Whole.text(Use->Locks)
                                  : "no lock that all callers hold")}},
         Use->Locks != 0});
  }
}

} // namespace

void findUnguardedFields(Analysis &Whole, const Ownership &Owners, Locks &Held,
                         const SignalTables<Vector> &Tables,
                         std::span<const LockSetId> Sets) {
  GuardStatistics Statistics(Whole, Owners, Held, Tables, Sets);
  for (const FieldUses &Field : Tables.Fields)
    if (bool IsAlias = Tables.Uses[Field.Uses.First].Field != Field.Field;
        !IsAlias)
      Statistics.check(Field);
}

} // namespace kreach::detect
