// A walk over records whose condition shows only that one byte is left, as in
// `while (offset < length)`, and that reads more of the record before any other
// test of its place.
#include "Outcomes.h"
#include "kreach/Flow/Loops.h"

namespace kreach::detectors {
namespace {

class RecordWalk {
public:
  RecordWalk(FunctionCheck &In, const Block &Head, const Assumption &Guard)
      : In(In), Code(In.Code), Head(Head),
        Loop(loopAround(Code, Head.Condition)),
        Counter(pathOf(Code, Guard.Subject)),
        Limit(Guard.Comparison == None ? None : Code[Guard.Comparison].B),
        CountsDown(Limit == None || constantAt(Code, Limit) == 0) {}

  void check() {
    if (Loop.empty() || &Loop[0] != &Code[Head.Nodes.First] || !findCursors())
      return;
    int64_t Needs = 0;
    const Node *Read = pathsByWay(Code, In.ranges(), In.Api, Head, 0)
                           .find([&](const Node &At, PathWalk::Path &On) {
                             return visit(At, On, Needs);
                           });
    if (!Read)
      return;
    uint32_t Line = Code[Head.Condition].Line;
    std::string Test = In.spelled(Head.Condition);
    In.report("partial-record", Read->Line,
              "{} needs {} bytes of a record, and {} shows only that one is "
              "left",
              In.spelled(Code.idOf(*Read)), Needs, Test)
        .step(Line, Test + " lets the last record be one byte long")
        .step(Read->Line, "it relies on more")
        .Checked = !hasInput() && !readsLength();
  }

private:
  bool hasInput() const {
    return llvm::any_of(In.Does.Untrusted.Uses, [&](const TaintedUse &Use) {
      return &Code[Use.At] >= Loop.begin() && &Code[Use.At] < Loop.end();
    });
  }

  /// True if the loop reads a number in a fixed byte order, as from outside.
  bool readsLength() const {
    return llvm::any_of(Loop, [&](const Node &At) {
      const Field *Part = At.is(NodeKind::Member)
                              ? fieldNamed(In.Flow.Calls, At.Name)
                              : nullptr;
      return Part && At.isInteger() && offsetOfPlace(Code.idOf(At)) &&
             llvm::any_of(In.Api.Model.UntrustedData, [&](const auto &Rule) {
               return llvm::is_contained(Rule.Types, In.text(Part->Type));
             });
    });
  }

  bool isStep(const Node &At) const {
    const Node &Sum = Code[bare(Code, At.is(NodeKind::Assign) ? At.B : 0)];
    return At.is(NodeKind::Assign) && Code[At.A].is(NodeKind::Local) &&
           (Sum.is(NodeKind::Add) || Sum.is(NodeKind::Subtract)) &&
           dependsOn(Code, At.B, pathOf(Code, At.A));
  }

  bool countsOne(const Node &At) const {
    return !CountsDown && advancesByConstant(Code, At) &&
           Code[At.A].isInteger() && pathOf(Code, At.A) == Counter;
  }

  /// False unless the records differ in length.
  bool findCursors() {
    constexpr int MostFixedSteps = 2;
    bool Varies = llvm::count_if(Loop, [&](const Node &At) {
                    return countsOne(At);
                  }) > MostFixedSteps;
    for (const Node &At : Loop) {
      if (!isStep(At) || advancesByConstant(Code, At))
        continue;
      bool IsCounter = pathOf(Code, At.A) == Counter;
      Varies |= IsCounter &&
                Code[bare(Code, At.B)].is(NodeKind::Subtract) == CountsDown;
      if (Code[At.A].Form == Shape::Pointer && (IsCounter || CountsDown))
        Cursors[Code[At.A].A] = 0;
    }
    return Varies;
  }

  /// How far past the counter an index is.
  std::optional<int64_t> pastCounter(NodeId Index) const {
    const Node &At = Code[bare(Code, Index)];
    if (CountsDown || !At.isInteger())
      return std::nullopt;
    if (pathOf(Code, Index) == Counter)
      return 0;
    return At.is(NodeKind::Add) && pathOf(Code, At.A) == Counter
               ? constantAt(Code, At.B)
               : std::nullopt;
  }

  std::optional<int64_t> offsetBy(NodeId Base, NodeId Index,
                                  uint64_t Size) const {
    if (std::optional<int64_t> Past = pastCounter(Index))
      return Size == 1 ? Past : std::nullopt;
    std::optional<int64_t> From = offsetOf(Base), By = constantAt(Code, Index);
    return From && By ? std::optional(*From + *By * int64_t(Size))
                      : std::nullopt;
  }

  /// From the start of the record to where a pointer points.
  std::optional<int64_t> offsetOf(NodeId Pointer) const {
    const Node &At = Code[bare(Code, Pointer)];
    if (At.is(NodeKind::AddressOf))
      return offsetOfPlace(At.A);
    if (At.isPlace() && At.Form == Shape::Array)
      return offsetOfPlace(Code.idOf(At));
    if (At.is(NodeKind::Add))
      return offsetBy(
          At.A, At.B,
          std::max<uint64_t>(recordSize(In.Flow.Calls, At.Type), 1));
    auto Known = Cursors.find(At.is(NodeKind::Local) ? At.A : None);
    return Known == Cursors.end() ? std::nullopt : std::optional(Known->second);
  }

  std::optional<int64_t> offsetOfPlace(NodeId Place) const {
    const Node &At = Code[bare(Code, Place)];
    if (At.is(NodeKind::Index))
      return offsetBy(At.A, At.B, valueSize(In.Flow.Calls, At));
    if (At.is(NodeKind::Deref))
      return offsetOf(At.A);
    const Field *Part =
        At.is(NodeKind::Member) ? fieldNamed(In.Flow.Calls, At.Name) : nullptr;
    std::optional<int64_t> Base = !Part                 ? std::nullopt
                                  : At.has(Node::Arrow) ? offsetOf(At.A)
                                                        : offsetOfPlace(At.A);
    return Base ? std::optional(*Base + Part->BitOffset / 8) : std::nullopt;
  }

  bool mentionsPlace(NodeId Value) const {
    return Value != None &&
           llvm::any_of(std::array{Value, Code.origin(Value)}, [&](NodeId One) {
             return (dependsOn(Code, One, Counter) &&
                     !Code[bare(Code, One)].is(NodeKind::Index) &&
                     !Code[bare(Code, One)].is(NodeKind::Member) &&
                     !Code[bare(Code, One)].is(NodeKind::Deref)) ||
                    dependsOn(Code, One, pathOf(Code, Limit));
           });
  }

  Visit visit(const Node &At, PathWalk::Path &On, int64_t &Needs) {
    // In `a = data[i++]; b = data[i++];` the second read comes after two steps.
    if (countsOne(At)) {
      On.Mark = On.Mark == None ? 1 : 2;
      return Visit::GoOn;
    }
    if (&At <= &Code[Head.Condition] || &At >= Loop.end() ||
        (At.isComparison() && (mentionsPlace(At.A) || mentionsPlace(At.B))) ||
        (isStep(At) &&
         (pathOf(Code, At.A) == Counter || Cursors.contains(Code[At.A].A))))
      return Visit::End;
    if (At.is(NodeKind::Assign) && Code[At.A].is(NodeKind::Local) &&
        Code[At.A].Form == Shape::Pointer)
      if (std::optional<int64_t> Offset = offsetOf(At.B))
        Cursors[Code[At.A].A] = *Offset;
    std::optional<int64_t> Offset;
    if (At.is(NodeKind::Call) && In.Api[At.Name].Converts)
      Offset = offsetOf(Code.argument(At, 0));
    else if (At.is(NodeKind::Call) && At.Form != Shape::Void &&
             llvm::any_of(Code.arguments(At),
                          [&](NodeId Given) { return mentionsPlace(Given); }))
      return Visit::End;
    else if (On.Mark == 2 && At.is(NodeKind::Index) && At.has(Node::Read) &&
             At.Bits == 8 && dependsOn(Code, Code.origin(At.B), Counter))
      Offset = 1;
    else if (At.has(Node::Read) && On.Mark == None)
      Offset = offsetOfPlace(Code.idOf(At));
    Needs = Offset ? *Offset + int64_t(valueSize(In.Flow.Calls, At)) : 0;
    return Needs > 1 ? Visit::Found : Visit::GoOn;
  }

  FunctionCheck &In;
  const Body &Code;
  const Block &Head;
  Table<Node> Loop;
  AccessPath Counter;
  NodeId Limit;
  /// The counter is the number of bytes that are left.
  bool CountsDown;
  /// The locals that point into the record, each with its offset.
  std::map<uint32_t, int64_t> Cursors;
};

void checkRecordWalks(FunctionCheck &In) {
  const Body &Code = In.Code;
  for (const Block &Here : Code.Blocks) {
    if (Here.How != Block::Exit::Branch || Code[Here.Condition].Macro)
      continue;
    Assumption Guard = assumptionsOn(In.Api, Code, Here, 0).back();
    if (!Code[bare(Code, Guard.Subject)].is(NodeKind::Local))
      continue;
    NodeId Limit = Guard.Comparison == None ? None : Code[Guard.Comparison].B;
    // A limit that is a difference may leave room for a header.
    if (Limit == None ? !Guard.Is.allows(Zero)
        : constantAt(Code, Limit)
            ? constantAt(Code, Limit) == 0 && !Guard.Is.allows(Zero)
            : Guard.Holds == NodeKind::Less &&
                  !Code[Code.origin(Limit)].is(NodeKind::Subtract))
      RecordWalk(In, Here, Guard).check();
  }
}

} // namespace

const Detector PartialRecord{
    {{"partial-record", "untrusted",
      "a walk over records reads a header of which only one byte need be there",
      9, 12}},
    checkRecordWalks};

} // namespace kreach::detectors
