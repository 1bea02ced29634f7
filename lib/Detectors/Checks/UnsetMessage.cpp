// Room for a struct is made in a message that will be sent. The function sets
// some of its fields and leaves others, so old heap bytes go out with it.
#include "Detector.h"
#include "kreach/Support/Text.h"

namespace kreach::detectors {
namespace {

/// The call that reserves the bytes which \p Value points to; else null.
const Node *reservationOf(const FunctionCheck &In, NodeId Value) {
  const Node &Call = In.Code[In.Code.origin(Value)];
  if (!Call.is(NodeKind::Call) || In.Code.arguments(Call).empty())
    return nullptr;
  if (In.Api[Call.Name].GivesContents) {
    const Node &Header = In.Code[In.Code.origin(In.Code.argument(Call, 0))];
    return Header.is(NodeKind::Call) && In.Api[Header.Name].Reserves ? &Header
                                                                     : nullptr;
  }
  // A typed result is a header that the callee has filled in.
  return In.Api[Call.Name].Reserves && !Call.Type ? &Call : nullptr;
}

/// The outermost fields that the function writes or lends through the local;
/// none if it lets anything else at the whole.
std::optional<std::set<Symbol>> fieldsSetThrough(const Body &Code,
                                                 uint32_t Pointer) {
  std::set<Symbol> Set;
  size_t Uses = 0, ByField = 0;
  for (const Node &At : Code.Nodes) {
    Uses += At.is(NodeKind::Local) && At.A == Pointer && At.has(Node::Read);
    if (At.is(NodeKind::Member) && Code[At.A].is(NodeKind::Local) &&
        Code[At.A].A == Pointer) {
      Set.insert(At.Name);
      ++ByField;
    }
  }
  return Uses == ByField && !Set.empty() ? std::optional(Set) : std::nullopt;
}

void checkMessages(FunctionCheck &In) {
  const Body &Code = In.Code;
  for (auto [Number, Pointer] : llvm::enumerate(Code.Locals)) {
    if (Pointer.Form != Shape::Pointer || !Pointer.Type ||
        Pointer.Definition == None)
      continue;
    const Node *Call = reservationOf(In, Pointer.Definition);
    Table<RecordLayout> Layouts =
        Call ? In.Flow.Calls.recordsNamed(In.text(Pointer.Type))
             : Table<RecordLayout>();
    std::optional<std::set<Symbol>> Set =
        Layouts.size() == 1 ? fieldsSetThrough(Code, Number) : std::nullopt;
    if (!Set || llvm::any_of(Code.Nodes, [&](const Node &At) {
          return At.is(NodeKind::Call) &&
                 In.Api[At.Name].Copies == Transfer::Fill;
        }))
      continue;
    std::vector<std::string> Unset;
    for (const Field &Part : In.Flow.Calls.Fields[Layouts[0].Fields])
      if (!Part.InUnion && Part.BitSize && !Set->contains(Part.Name))
        Unset.emplace_back(memberOf(In.text(Part.Name)));
    if (Unset.empty() && Layouts[0].PaddingBits < 8)
      continue;
    std::string_view Name = In.text(Pointer.Name);
    In.report("unset-message", Call->Line,
              "{} points into a message that is not zeroed, and its {} never "
              "set",
              Name,
              Unset.empty()       ? "padding is"
              : Unset.size() == 1 ? Unset[0] + " is"
                                  : join(Unset, ", ") + " are")
        .step(Call->Line,
              fmt::format("{} makes room for {}", In.calledName(*Call), Name));
  }
}

} // namespace

const Detector UnsetMessage{
    {{"unset-message", "disclosure",
      "a struct in an outgoing message is filled only in part", 6, 12}},
    checkMessages};

} // namespace kreach::detectors
