// A whole record, on the stack or fresh from an allocator that does not zero,
// is copied to userspace with padding, or with fields that the function sets
// nowhere. A record that any other call could fill is left out. The compiler's
// automatic initialisation does not count.
#include "Detectors.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <set>

namespace kreach::detect {
namespace {

/// The local record that a pointer argument means as a whole, or None.
uint32_t wholeObject(const Body &Code, NodeId Given) {
  if (Given == None)
    return None;
  NodeId Place = addressed(Code, Given);
  const Node &At = Code[Place == None ? bare(Code, Given) : Place];
  return At.is(NodeKind::Local) ? At.A : None;
}

bool startsUninitialised(const Analysis &Whole, const Body &Code,
                         uint32_t Number) {
  const Local &Object = Code.Locals[Number];
  if (Number < Code.Parameters || !Object.Type)
    return false;
  if (Object.Form == Shape::Record)
    return true;
  if (Object.Form != Shape::Pointer || Object.Definition == None)
    return false;
  const Node &Value = Code[Code.origin(Object.Definition)];
  const Role &Is = Whole.Roles[Value.Name];
  return Value.is(NodeKind::Call) && Is.Allocates && !Is.Zeroes;
}

/// The object's fields that are set or lent out; empty if all of it may be.
std::optional<std::set<Symbol>> fieldsSet(const Analysis &Whole,
                                          const Body &Code, uint32_t Object) {
  std::set<Symbol> Set;
  bool AllMayBe = false;
  auto Touch = [&](NodeId Place) {
    if (Place == None || rootLocal(Code, Place) != Object)
      return;
    Symbol Outermost = 0;
    for (; Place != None; Place = Code[bare(Code, Place)].left())
      if (const Node &Part = Code[bare(Code, Place)]; Part.is(NodeKind::Member))
        Outermost = Part.Name;
    Set.insert(Outermost);
    AllMayBe |= !Outermost;
  };
  auto IsLoan = [&](NodeId Value) { return !Code[Value].isInteger(); };
  for (const Node &At : Code.Nodes) {
    if (At.is(NodeKind::Assign)) {
      if (!Code[At.A].is(NodeKind::Local) || Code[At.A].Form == Shape::Record)
        Touch(At.A);
      if (IsLoan(At.B) && bare(Code, At.A) == At.A)
        Touch(At.B);
    } else if (At.is(NodeKind::Call)) {
      const Role &Is = Whole.Roles[At.Name];
      if (Is.Copies != Transfer::ToUser && Is.Drops == Drop::No)
        for (NodeId Given : Code.arguments(At))
          if (IsLoan(Given))
            Touch(Given);
    }
  }
  return AllMayBe ? std::nullopt : std::optional(Set);
}

std::string gapsIn(const Analysis &Whole, const RecordLayout &Layout,
                   const std::set<Symbol> &Set, uint64_t Bytes) {
  std::vector<std::string> Unset;
  for (const Field &Part : Whole.Calls.Fields[Layout.Fields])
    if (std::string_view Name = Whole.text(Part.Name);
        !Part.InUnion && Part.BitSize && Part.BitOffset < Bytes * 8 &&
        !Set.contains(Part.Name))
      Unset.emplace_back(memberOf(Name));
  if (!Unset.empty())
    return fmt::format("{} never set", join(Unset, ", "));
  if (Layout.PaddingBits >= 8 && Bytes >= Layout.Size)
    return counted(Layout.PaddingBits / 8, "byte") + " of padding";
  return {};
}

} // namespace

bool isFilledByCall(const Analysis &Whole, const Body &Code, uint32_t Local) {
  return std::ranges::any_of(Code.Nodes, [&](const Node &At) {
    const Role &Is = Whole.Roles[At.Name];
    return At.is(NodeKind::Call) && Is.Copies == Transfer::Fill &&
           wholeObject(Code, argumentAt(Code, At, Is.To)) == Local;
  });
}

std::vector<Finding> uninitialisedCopiesIn(const Analysis &Whole,
                                           FunctionId Id) {
  const Body &Code = Whole.body(Id);
  std::vector<Finding> Found;
  for (const CallSite &Site : Whole.Calls.sitesIn(Id)) {
    const Role &Is = Whole.Roles[Site.Through];
    if (Site.Kind != CallKind::Direct || Is.Copies != Transfer::ToUser)
      continue;
    const Node &Call = Code[Site.At];
    uint32_t Number = wholeObject(Code, argumentAt(Code, Call, Is.From));
    if (Number == None || !startsUninitialised(Whole, Code, Number))
      continue;
    const Local &Object = Code.Locals[Number];
    Table<RecordLayout> Layouts =
        Whole.Calls.recordsNamed(Whole.text(Object.Type));
    std::optional<std::set<Symbol>> Set = fieldsSet(Whole, Code, Number);
    if (Layouts.size() != 1 || !Set)
      continue;
    NodeId Length = argumentAt(Code, Call, Is.Length);
    bool IsFixed = Length != None && isConstant(Code, Length);
    std::string Gaps =
        gapsIn(Whole, Layouts[0], *Set,
               IsFixed ? Code[Code.origin(Length)].value() : Layouts[0].Size);
    if (Gaps.empty())
      continue;
    std::string Copied = fmt::format("{} copies out {}", Whole.calledName(Call),
                                     Whole.text(Object.Name));
    Found.push_back(
        {Kind::UninitialisedCopy,
         Id,
         Call.Line,
         fmt::format("{}, a {} with {}", Copied, Whole.text(Object.Type), Gaps),
         {{Id, Object.Line,
           fmt::format("{} is never zeroed", Whole.text(Object.Name))},
          {Id, Call.Line, Copied}},
         !IsFixed});
  }
  return Found;
}

} // namespace kreach::detect
