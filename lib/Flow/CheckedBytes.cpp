#include "kreach/Flow/CheckedBytes.h"
#include "kreach/Flow/Layout.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach::flow {
namespace {

using KnownBuffer = CheckedBytes::Buffer;

KnownBuffer *findBuffer(CheckedBytes::State &Now, AccessPath Key) {
  auto *Found = std::ranges::find(Now.Buffers, Key, &KnownBuffer::Key);
  return Found == Now.Buffers.end() ? nullptr : Found;
}

void forgetBuffer(CheckedBytes::State &Now, AccessPath Key) {
  llvm::erase_if(Now.Buffers, [&](auto &One) { return One.Key == Key; });
}

void forgetCursors(CheckedBytes::State &Now, AccessPath Key) {
  llvm::erase_if(Now.Cursors, [&](auto &One) { return One.Key == Key; });
}

void proveBytes(CheckedBytes::State &Now, AccessPath Key, int64_t Bytes,
                NodeId Check) {
  // A test for an empty buffer says nothing of what the callers have checked.
  if (KnownBuffer *Known = findBuffer(Now, Key); !Known && Key && Bytes > 1)
    Now.Buffers.push_back({Key, Bytes, Check});
  else if (Known && Bytes > Known->Bytes)
    *Known = {Key, Bytes, Check, Known->Given};
}

} // namespace

CheckedBytes::CheckedBytes(const ProgramFlow &Flow, FunctionId Id,
                           std::span<const GivenBuffer> Given)
    : Flow(Flow), Code(Flow.body(Id)), Given(Given),
      Measured(Code.Locals.size()) {
  State Start;
  for (auto [Number, One] : llvm::enumerate(Given)) {
    if (std::max({One.Object, One.Data, One.Length}) >= int(Code.Parameters))
      continue;
    AccessPath Key = pathOfLocal(One.Object >= 0   ? One.Object
                                 : One.Length >= 0 ? One.Length
                                                   : One.Data);
    Start.Buffers.push_back({Key, One.Bytes, None, uint32_t(Number)});
    if (One.Data >= 0)
      Start.Cursors.push_back({Key, 0, uint32_t(One.Data)});
    if (One.Length >= 0)
      Measured[One.Length] = Key;
  }
  for (const Node &At : Code.Nodes)
    if (At.is(NodeKind::Assign) && Code[At.A].is(NodeKind::Local) &&
        !Measured[Code[At.A].A])
      Measured[Code[At.A].A] = measuredBy(At.B);
  if (!solve(Code, *this, std::move(Start)).Converged)
    Flow.Budgets.note(Id, Budget::Passes);
}

void CheckedBytes::beginPass() {
  Reads.clear();
  Calls.clear();
}

std::optional<CheckedBytes::Cursor>
CheckedBytes::cursorAt(const State &Now, NodeId Pointer) const {
  if (Pointer == None)
    return std::nullopt;
  Pointer = bare(Code, Pointer);
  const Node &At = Code[Pointer];
  if (At.is(NodeKind::AddressOf))
    return cursorTo(Now, At.A);
  if (At.isPlace() && At.Form == Shape::Array)
    return cursorTo(Now, Pointer);
  if (At.Form != Shape::Pointer)
    return std::nullopt;
  if (At.is(NodeKind::Local)) {
    const auto *Found = std::ranges::find(Now.Cursors, At.A, &Cursor::Local);
    return Found == Now.Cursors.end() ? std::nullopt : std::optional(*Found);
  }
  if (At.is(NodeKind::Member) &&
      Flow.Api.data(At.Name).Buffer == BufferPart::Start)
    return Cursor{pathOf(Code, At.A)};
  if (const BufferSummary &Does = Flow.summaryOf(Code, At).Buffers;
      At.is(NodeKind::Call) && Does.AtStart && !Does.Measures)
    return Cursor{pathOf(Code, Code.argument(At, Does.PointsInto))};
  std::optional<Cursor> Base =
      At.is(NodeKind::Add) ? cursorAt(Now, At.A) : std::nullopt;
  // An offset that is not known can only make a read longer.
  if (Base)
    Base->Offset += constantAt(Code, At.B).value_or(0) *
                    std::max<int64_t>(recordSize(Flow.Calls, At.Type), 1);
  return Base;
}

std::optional<CheckedBytes::Cursor> CheckedBytes::cursorTo(const State &Now,
                                                           NodeId Place) const {
  const Node &At = Code[bare(Code, Place)];
  if (At.Kind < NodeKind::Member || !At.isPlace())
    return std::nullopt;
  bool IsWithin = At.is(NodeKind::Member) && !At.has(Node::Arrow);
  std::optional<Cursor> Base =
      IsWithin ? cursorTo(Now, At.A) : cursorAt(Now, At.A);
  if (Base && At.is(NodeKind::Index))
    Base->Offset +=
        constantAt(Code, At.B).value_or(0) * valueSize(Flow.Calls, At);
  else if (Base && At.is(NodeKind::Member))
    if (const Field *Part = fieldNamed(Flow.Calls, At.Name))
      Base->Offset += Part->BitOffset / 8;
  return Base;
}

AccessPath CheckedBytes::lengthAt(NodeId Value) const {
  const Node &At = Code[Code.origin(Value)];
  if (At.is(NodeKind::Member))
    return Flow.Api.data(At.Name).Buffer == BufferPart::Length
               ? pathOf(Code, At.A)
               : 0;
  Position Number = Position(Code.parameterOf(Value));
  return Number >= 0 && std::ranges::count(Given, Number, &GivenBuffer::Length)
             ? pathOfLocal(Number)
             : 0;
}

AccessPath CheckedBytes::measuredBy(NodeId Value, unsigned Depth) const {
  if (Value == None || Depth == 0)
    return 0;
  const Node &At = Code[Value];
  if (At.is(NodeKind::Local))
    return Measured[At.A];
  if (At.is(NodeKind::Member)) {
    BufferPart Part = Flow.Api.data(At.Name).Buffer;
    return Part == BufferPart::Length || Part == BufferPart::Extent
               ? pathOf(Code, At.A)
               : 0;
  }
  if (At.is(NodeKind::Call)) {
    if (At.Type && Flow.summaryOf(Code, At).Buffers.PointsInto < 0)
      return 0;
    if (uint32_t Measures = Flow.summaryOf(Code, At).Buffers.Measures;
        Measures && !Flow.Api[At.Name].MovesBytes)
      return pathOf(Code, Code.argument(At, std::countr_zero(Measures)));
    for (NodeId Argument : Code.arguments(At))
      if (AccessPath Key = measuredBy(Argument, Depth - 1))
        return Key;
    return 0;
  }
  AccessPath Left = At.isPlace() ? 0 : measuredBy(At.left(), Depth - 1);
  return Left || At.isPlace() ? Left : measuredBy(At.right(), Depth - 1);
}

void CheckedBytes::read(const Node &At, std::optional<Cursor> From,
                        int64_t Bytes, State &Now) {
  if (const Buffer *Known = From ? findBuffer(Now, From->Key) : nullptr;
      Known && Bytes > 0 && From->Offset + Bytes > Known->Bytes)
    Reads.push_back({Code.idOf(At), From->Offset + Bytes, *Known});
}

void CheckedBytes::readVariable(const Node &At, NodeId Pointer, NodeId Amount,
                                State &Now) {
  std::optional<Cursor> From = cursorAt(Now, Pointer);
  if (const Buffer *Known = From ? findBuffer(Now, From->Key) : nullptr;
      Known && Amount != None && !constantAt(Code, Amount) &&
      !measuredBy(Amount))
    Reads.push_back({Code.idOf(At), 0, *Known, Amount});
}

void CheckedBytes::assign(const Node &At, State &Now) const {
  NodeId Changed = changedBy(Code, At);
  if (Changed == None)
    return;
  const Node &Place = Code[Changed];
  if (Place.is(NodeKind::Local)) {
    std::optional<Cursor> Value =
        At.is(NodeKind::Assign) ? cursorAt(Now, At.B) : std::nullopt;
    llvm::erase_if(Now.Cursors,
                   [&](auto &One) { return One.Local == Place.A; });
    if (Value)
      Now.Cursors.push_back({Value->Key, Value->Offset, Place.A});
  } else if (Place.is(NodeKind::Member) &&
             Flow.Api.data(Place.Name).Buffer == BufferPart::Start) {
    Changed = Place.A;
  } else if (At.is(NodeKind::Assign) && !Place.has(Node::Read)) {
    // A length that is kept in memory may be tested from there. A total is not.
    forgetBuffer(Now, measuredBy(At.B));
  }
  forgetBuffer(Now, pathOf(Code, Changed));
  if (Code[Changed].Form != Shape::Pointer || !Place.is(NodeKind::Local) ||
      !cursorAt(Now, Changed))
    forgetCursors(Now, pathOf(Code, Changed));
}

void CheckedBytes::notePassed(const Node &Call, State &Now) {
  Table<NodeId> Arguments = Code.arguments(Call);
  for (const Buffer &Known : Now.Buffers) {
    GivenBuffer As{.Bytes = uint32_t(Known.Bytes)};
    int64_t Offset = 0;
    bool IsVague = false;
    for (auto [Number, One] : llvm::enumerate(Arguments))
      if (std::optional<Cursor> Into = cursorAt(Now, One);
          Into && Into->Key == Known.Key)
        std::tie(As.Data, Offset) = std::pair(Position(Number), Into->Offset);
      else if (lengthAt(One) == Known.Key)
        As.Length = Position(Number);
      else if (pathOf(Code, One) == Known.Key)
        As.Object = Position(Number);
      else
        IsVague |= measuredBy(One) == Known.Key;
    if (IsVague || (As.Object >= 0 && As.Length >= 0) ||
        (As.Object < 0 && As.Data < 0) || (As.Length >= 0 && Offset))
      continue;
    if (As.Object >= 0 && Offset)
      As.Data = -1;
    else
      As.Bytes = std::max<int64_t>(Known.Bytes - Offset, 0);
    Calls.push_back({Code.idOf(Call), As, Known});
  }
}

void CheckedBytes::call(const Node &At, State &Now) {
  const CallRole &Is = Flow.Api[At.Name];
  auto Argument = [&](Position Which) { return Code.argument(At, Which); };
  AccessPath First = pathOf(Code, Argument(0));
  if (Is.Receives) {
    // It fills in a variable, or takes the buffer from a queue of input.
    if (NodeId Place = addressed(Code, Argument(0));
        Place != None && Code[Place].is(NodeKind::Local) &&
        Code[Place].Form == Shape::Pointer)
      Now.Buffers.push_back({pathOf(Code, Place), 0, Code.idOf(At)});
  } else if (Is.Consumes >= 0) {
    std::optional<int64_t> Bytes = constantAt(Code, Argument(Is.Consumes));
    if (!Bytes) {
      forgetBuffer(Now, First);
      return forgetCursors(Now, First);
    }
    if (Buffer *Known = findBuffer(Now, First))
      *Known = {First, std::max<int64_t>(Known->Bytes - *Bytes, 0),
                Code.idOf(At), Known->Given};
    for (Cursor &One : Now.Cursors)
      One.Offset -= One.Key == First ? *Bytes : 0;
  } else if (Is.Ensures >= 0) {
    if (!constantAt(Code, Argument(Is.Ensures)))
      forgetBuffer(Now, First);
  } else if (Is.Converts) {
    read(At, cursorAt(Now, Argument(0)), At.Bits / 8, Now);
  } else if (Is.From >= 0) {
    read(At, cursorAt(Now, Argument(Is.From)),
         constantAt(Code, Argument(Is.Length)).value_or(0), Now);
    readVariable(At, Argument(Is.From), Argument(Is.Length), Now);
  } else if (!Is.MovesBytes && Is.Copies != Transfer::Fill) {
    for (NodeId One : Code.arguments(At)) {
      read(At, cursorAt(Now, One),
           constantAt(Code, Argument(Is.Length)).value_or(0), Now);
      readVariable(At, One, Argument(Is.Length), Now);
    }
    notePassed(At, Now);
    const BufferSummary &Does = Flow.summaryOf(Code, At).Buffers;
    for (auto [Number, One] : llvm::enumerate(Code.arguments(At))) {
      bool Shifts = !At.Name || hasBit(Does.Shifts, Number);
      if (Shifts || (At.Form != Shape::Void && Does.PointsInto < 0 &&
                     hasBit(Does.Measures, Number)))
        forgetBuffer(Now, pathOf(Code, One));
      if (Shifts)
        forgetCursors(Now, pathOf(Code, One));
    }
  }
}

void CheckedBytes::transfer(const Node &At, State &Now) {
  if (At.is(NodeKind::Index) && !Now.Buffers.empty() && !At.has(Node::Written))
    readVariable(At, At.A, At.B, Now);
  // Taking a header's size off the length relies on it as much as a read does.
  if (At.is(NodeKind::Subtract) && At.Form == Shape::Unsigned &&
      !Code[At.A].has(Node::Written) && !Now.Buffers.empty())
    read(At, Cursor{lengthAt(At.A)}, constantAt(Code, At.B).value_or(0), Now);
  if (At.is(NodeKind::Call)) {
    call(At, Now);
  } else if (At.isPlace() && At.has(Node::Read) && !Now.Buffers.empty()) {
    read(At, cursorTo(Now, Code.idOf(At)),
         std::max<int64_t>(valueSize(Flow.Calls, At), 1), Now);
  } else {
    assign(At, Now);
    if (At.is(NodeKind::Assign) && Code[At.B].is(NodeKind::Call) &&
        Flow.Api[Code[At.B].Name].Receives && Code[At.B].Form == Shape::Pointer)
      if (NodeId Queue = addressed(Code, Code.argument(Code[At.B], 0));
          Queue != None &&
          Flow.Api.data(Code[Queue].Name).Buffer == BufferPart::InputQueue)
        Now.Buffers.push_back({pathOf(Code, At.A), 0, At.B});
  }
}

bool CheckedBytes::follow(const Block &From, uint32_t Way, State &Now) const {
  llvm::SmallVector<Assumption, 4> All =
      assumptionsOn(Flow.Api, Code, From, Way);
  if (All.empty()) {
    if (From.How == Block::Exit::Switch && !lengthAt(From.Condition))
      forgetBuffer(Now, measuredBy(From.Condition));
    return true;
  }
  const Assumption &Last = All.back();
  const Node &Subject = Code[Code.origin(Last.Subject)];
  NodeId Check = Last.Comparison == None ? Last.Subject : Last.Comparison;
  if (Position Bytes = Flow.Api[Subject.Name].Ensures;
      Subject.is(NodeKind::Call) && Bytes >= 0) {
    if (!Last.Is.allows(Zero))
      proveBytes(Now, pathOf(Code, Code.argument(Subject, 0)),
                 constantAt(Code, Code.argument(Subject, Bytes)).value_or(0),
                 Code.idOf(Subject));
    return true;
  }
  NodeId Other = Last.Comparison == None ? None : Code[Last.Comparison].B;
  if (AccessPath Key = lengthAt(Last.Subject);
      Key && (Other == None || Code[Other].is(NodeKind::Constant))) {
    int64_t Least =
        Last.Is.allows(Zero) ? 0 : std::max<int64_t>(Last.Is.Low, 1);
    // An unsigned lower bound has no ValueRange, which counts a large value as
    // negative.
    if (Other != None && Last.Holds == NodeKind::Greater)
      Least = Code[Other].value() + 1;
    else if (Other != None && Last.Holds == NodeKind::GreaterEqual)
      Least = Code[Other].value();
    proveBytes(Now, Key, Least, Check);
    return true;
  }
  forgetBuffer(Now, measuredBy(Last.Subject));
  forgetBuffer(Now, measuredBy(Other));
  return true;
}

bool CheckedBytes::join(State &Into, const State &From) {
  size_t Before = Into.Buffers.size() + Into.Cursors.size();
  bool Changed = false;
  llvm::erase_if(Into.Buffers, [&](Buffer &One) {
    const auto *Other = std::ranges::find(From.Buffers, One.Key, &Buffer::Key);
    if (Other != From.Buffers.end() && Other->Bytes < One.Bytes)
      std::tie(One, Changed) = std::pair(*Other, true);
    return Other == From.Buffers.end();
  });
  llvm::erase_if(Into.Cursors, [&](const Cursor &One) {
    return !llvm::is_contained(From.Cursors, One);
  });
  return Changed || Into.Buffers.size() + Into.Cursors.size() < Before;
}

} // namespace kreach::flow
