// A message says how long a part of itself is, and that many bytes are copied
// out of it. The length fits the destination, but nothing compares it with how
// much was received.
#include "Validation.h"

namespace kreach::detectors {
namespace {

/// True if one of the history's comparisons is with a value that may be the
/// received length.
bool hasRelativeBound(const ProgramFlow &Flow, const Taint &What) {
  for (const TraceStep *Past = What.History.get(); Past;
       Past = Past->Before.get()) {
    if (Past->What == TraceStep::Event::CalleeCompares)
      return true;
    if (Past->What != TraceStep::Event::Compared)
      continue;
    const Body &Code = Flow.body(Past->In);
    if (const Node &Test = Code[Past->At]; Test.isComparison() &&
                                           !constantAt(Code, Test.A) &&
                                           !constantAt(Code, Test.B))
      return true;
  }
  return false;
}

/// The pointer through which the function reads one of \p Fields, if \p Source
/// is worked out from it and has no fixed size; else None.
NodeId messageBehind(const FunctionCheck &In, NodeId Source,
                     const std::set<Symbol> &Fields) {
  const Body &Code = In.Code;
  NodeId Start = Code[bare(Code, Source)].is(NodeKind::Local)
                     ? Code.origin(Source)
                     : bare(Code, Source);
  NodeId Place =
      addressed(Code, Start) == None ? Start : addressed(Code, Start);
  if (Code[Place].is(NodeKind::Member) &&
      (Code[Place].Form == Shape::Pointer ||
       placeSize(In.Flow.Calls, Code, Code[Place])))
    return None;
  NodeId Message = basePointer(Code, Start);
  return pathOf(Code, Message) &&
                 llvm::any_of(Code.Nodes,
                              [&](const Node &At) {
                                return At.is(NodeKind::Member) &&
                                       At.has(Node::Read) &&
                                       Fields.contains(At.Name) &&
                                       pathOf(Code, dereferenced(Code, At)) ==
                                           pathOf(Code, Message);
                              })
             ? Message
             : None;
}

void checkSources(FunctionCheck &In) {
  const Body &Code = In.Code;
  for (const TaintedUse &Use : In.Does.Untrusted.Uses) {
    if (Use.How != Sink::Length && Use.How != Sink::Size)
      continue;
    const Node &Call = Code[Use.At];
    NodeId Source = Code.argument(Call, In.Api[Call.Name].From);
    if (Source == None || Code[Source].Form == Shape::UserPointer ||
        Use.What.ThroughField || hasRelativeBound(In.Flow, Use.What))
      continue;
    std::set<Symbol> Fields =
        fieldsBehind(In.Flow, Code, Use.Value, Use.What.History.get());
    // With no bound of any kind, it is an untrusted-length.
    bool FitsDestination = Use.What.bounded() || Use.How == Sink::Size ||
                           hasOwnRoom(In, Use) ||
                           isTestedFirst(In, Use, Fields, Limit::Upper);
    NodeId Message = messageBehind(In, Source, Fields);
    if (!FitsDestination || Message == None)
      continue;
    std::string Length = In.spelled(bare(Code, Use.Value));
    Finding &Found = In.report(
        "overread", Call.Line,
        "{} copies {} bytes out of {}; that length comes from the message "
        "itself, and is never compared with the message's size",
        In.calledName(Call), Length, In.spelled(Message));
    addHistory(In.Flow, Use.What, Found);
    Found.step(Call.Line, "what limits it protects only the destination")
        .Checked = isTestedFirst(In, Use, Fields, Limit::Relative);
  }
}

} // namespace

const Detector Overread{
    {{"overread", "untrusted",
      "a message's own length field is trusted to fit what was received", 8,
      12}},
    checkSources};

} // namespace kreach::detectors
