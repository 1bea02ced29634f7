// A whole record, on the stack or fresh from an allocator that does not zero,
// is copied to userspace with padding, or with fields that no path has set. A
// record that any other call could have filled is left out.
//
// Two more signals only describe code: memory that is allocated and not zeroed,
// and a length that covers such memory, or such an object on the stack.
#include "Detector.h"
#include "kreach/Flow/UnsetMemory.h"
#include "kreach/Support/Text.h"

namespace kreach::detectors {
namespace {

std::string gapsIn(const FunctionCheck &In, const RecordLayout &Layout,
                   llvm::function_ref<bool(Symbol)> IsSet, uint64_t Bytes) {
  std::vector<std::string> Unset;
  for (const Field &Part : In.Flow.Calls.Fields[Layout.Fields])
    if (!Part.InUnion && Part.BitSize && Part.BitOffset < Bytes * 8 &&
        !IsSet(Part.Name))
      Unset.emplace_back(memberOf(In.text(Part.Name)));
  if (!Unset.empty())
    return join(Unset, ", ") + " never set";
  if (Layout.PaddingBits >= 8 && Bytes >= Layout.Size)
    return counted(Layout.PaddingBits / 8, "byte") + " of padding";
  return {};
}

/// An array in the object that only a copy of variable length sets; else 0.
Symbol partlyFilled(const FunctionCheck &In, uint32_t Object,
                    const Node &Before) {
  const Body &Code = In.Code;
  std::map<Symbol, bool> IsPartial;
  for (const Node &At :
       llvm::ArrayRef(Code.Nodes).take_front(Code.idOf(Before))) {
    const CallRole &Is = In.Api[At.Name];
    NodeId To = At.is(NodeKind::Call) ? Code.argument(At, Is.To) : None;
    if (To != None && rootLocal(Code, To) == Object &&
        Code[bare(Code, To)].is(NodeKind::Member))
      IsPartial.try_emplace(Code[bare(Code, To)].Name, true).first->second &=
          Is.Copies == Transfer::Memory &&
          !constantAt(Code, Code.argument(At, Is.Length));
  }
  for (auto [Field, Partial] : IsPartial)
    if (Partial && Code.Locals[Object].Form == Shape::Record)
      return Field;
  return 0;
}

void checkBuffer(FunctionCheck &In, const UnsetMemory &Memory, const Node &Call,
                 Position Which) {
  const Body &Code = In.Code;
  const CallRole &Is = In.Api[Call.Name];
  NodeId Given = Code.argument(Call, Which),
         Length = Code.argument(Call, Is.Length);
  uint32_t Number = rootLocal(Code, Given);
  if (!Memory.startsUnset(Number))
    return;
  UnsetMemory::State Now = Memory.before(Code.idOf(Call));
  if (Memory.isCleared(Now, Number))
    return;
  const Local &Object = Code.Locals[Number];
  if (Length == None) {
    if (Which == Is.From && Is.Copies == Transfer::ToUser)
      In.report(
            "uninitialised-copy", Call.Line,
            "{} copies out all of {}, gaps included, and it is never zeroed",
            In.calledName(Call), In.text(Object.Name))
          .step(Object.Line, "it is declared")
          .step(Call.Line, "it is copied out");
    return;
  }
  std::optional<int64_t> Bytes = constantAt(Code, Length);
  Table<RecordLayout> Layouts =
      In.Flow.Calls.recordsNamed(In.text(Object.Type));
  bool IsLent = Now.Touched.contains({Number, 0}),
       IsRecord = Layouts.size() == 1 && Object.Form != Shape::Array &&
                  wholeObject(Code, Given) == Number,
       IsCopiedOut = Which == Is.From && Is.Copies == Transfer::ToUser;
  std::string Gaps =
      !IsRecord ? ""
                : gapsIn(
                      In, Layouts[0],
                      [&](Symbol Part) {
                        return IsLent || Now.Touched.contains({Number, Part});
                      },
                      Bytes.value_or(Layouts[0].Size));
  if (Symbol Partial =
          IsRecord && Gaps.empty() ? partlyFilled(In, Number, Call) : 0)
    Gaps = fmt::format("{} filled only in part", memberOf(In.text(Partial)));
  std::string_view Name = In.text(Object.Name), Type = In.text(Object.Type);
  std::string Copied =
      fmt::format("{} copies out {}", In.calledName(Call), Name);
  if (IsCopiedOut && !IsLent && !Gaps.empty())
    In.report("uninitialised-copy", Call.Line, "{}, a {} with {}", Copied,
              Type.starts_with('(') ? "struct" : Type, Gaps)
        .step(Object.Line, fmt::format("{} is never zeroed", Name))
        .step(Call.Line, Copied)
        .Checked = !Bytes;
  else if (IsCopiedOut ? !Gaps.empty() || (!IsRecord && !IsLent) || !Bytes
                       : !Bytes && Is.Copies != Transfer::Fill)
    In.report("unzeroed-length", Call.Line,
              "{} covers {} bytes of {}, which is not zeroed",
              In.calledName(Call), In.spelled(Length), Name)
        .step(Object.Line, fmt::format("{} is never zeroed", Name))
        .step(Call.Line, "the length is used");
}

void checkUnsetMemory(FunctionCheck &In) {
  const Body &Code = In.Code;
  std::optional<UnsetMemory> Memory;
  for (const Node &At : Code.Nodes) {
    const CallRole &Is = In.Api[At.Name];
    if (!At.is(NodeKind::Call) || (!Is.Allocates && Is.Copies == Transfer::No))
      continue;
    if (!Memory)
      Memory.emplace(In.Flow, In.Id);
    checkBuffer(In, *Memory, At, Is.To);
    checkBuffer(In, *Memory, At, Is.From);
    auto IsClearedLater = [&](const Node &Fill) {
      return Fill.is(NodeKind::Call) &&
             In.Api[Fill.Name].Copies == Transfer::Fill &&
             Code.origin(Code.argument(Fill, In.Api[Fill.Name].To)) ==
                 Code.idOf(At);
    };
    if (Is.Allocates && !In.Api.zeroes(Code, At) &&
        llvm::none_of(Code.Nodes, IsClearedLater))
      In.report("unzeroed-allocation", At.Line,
                "{} gives memory that is not zeroed", In.calledName(At));
  }
}

} // namespace

const Detector UninitialisedCopy{
    {{"uninitialised-copy", "disclosure",
      "padding or unset fields are copied to userspace", 4, 8},
     {"unzeroed-allocation", "api", "allocates memory without zeroing it"},
     {"unzeroed-length", "api", "a length covers memory that is not zeroed"}},
    checkUnsetMemory};

} // namespace kreach::detectors
