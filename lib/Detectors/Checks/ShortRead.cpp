// A read of more bytes of a received buffer than its length has been checked
// for. What a caller has checked is passed down direct calls, and a function
// starts from the least that any such caller gives it.
#include "Detector.h"
#include "kreach/Flow/CheckedBytes.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"

namespace kreach::detectors {
namespace {

/// The function Key is given a buffer.
struct BufferEntry {
  Symbol Key, File;
  GivenBuffer As;
  /// The call that passes it; none if the function is the first to get it.
  CodeLine Call;
  uint32_t Hops = 0;

  void renumber(const Renumbering &To) { To(Key, File, Call); }
};

bool touchesBuffer(const KernelApi &Api, const Body &Code) {
  return llvm::any_of(Code.Nodes, [&](const Node &At) {
    return At.is(NodeKind::Member)
               ? Api.data(At.Name).Buffer == BufferPart::Length
               : At.is(NodeKind::Call) &&
                     (Api[At.Name].Receives || Api[At.Name].Ensures >= 0);
  });
}

/// `if (length < sizeof(struct header))` pairs that parameter with the one
/// which is used as such a header.
std::optional<GivenBuffer> impliedBuffer(const Body &Code) {
  for (const Node &At : Code.Nodes) {
    if (!At.isComparison() || !Code[At.B].has(Node::SizeOf) ||
        !Code[At.B].Type || Code.parameterOf(At.A) >= 32)
      continue;
    for (auto [Number, Header] : llvm::enumerate(Code.Locals))
      if (uint32_t Data = Number < Code.Parameters ? Number
                          : Header.Definition == None
                              ? None
                              : Code.parameterOf(Header.Definition);
          Header.Form == Shape::Pointer && Header.Type == Code[At.B].Type &&
          Data < 32 && Code.Locals[Data].Form == Shape::Pointer)
        return GivenBuffer{.Data = Position(Data),
                           .Length = Position(Code.parameterOf(At.A))};
  }
  return std::nullopt;
}

void offerBuffer(std::vector<BufferEntry> &Known, const BufferEntry &New) {
  auto Same = llvm::find_if(Known, [&](const BufferEntry &Old) {
    return (Old.As.Object >= 0 && Old.As.Object == New.As.Object) ||
           (Old.As.Data >= 0 && Old.As.Data == New.As.Data) ||
           (Old.As.Length >= 0 && Old.As.Length == New.As.Length);
  });
  if (Same == Known.end())
    Known.push_back(New);
  else if (New.As.Bytes < Same->As.Bytes)
    *Same = New;
}

/// The buffers that a function is given whoever calls it. A row with no Key
/// says that it has some of its own.
void findOwnBuffers(const ProgramFlow &Flow, FunctionId Id,
                    std::vector<BufferEntry> &To) {
  const Body &Code = Flow.body(Id);
  for (const model::ReceivedBuffer &Rule : Flow.Api.Model.ReceivedBuffers)
    if (Flow.Api.picks(Rule, Id))
      To.push_back({Code.Name,
                    Code.File,
                    {.Object = Rule.Object,
                     .Data = Rule.Data,
                     .Length = Rule.Length,
                     .Bytes = Rule.Least}});
  if (std::optional<GivenBuffer> Implied = impliedBuffer(Code))
    To.push_back({Code.Name, Code.File, *Implied});
  if (touchesBuffer(Flow.Api, Code))
    To.push_back({});
}

struct PassedBuffer {
  FunctionId Callee;
  BufferEntry Entry;

  void renumber(const Renumbering &To) {
    To.code(Callee);
    To(Entry);
  }
};

std::vector<PassedBuffer> buffersPassedBy(const ProgramFlow &Flow,
                                          FunctionId Id,
                                          const std::vector<BufferEntry> &Own) {
  constexpr uint32_t MostHops = 4, MuchUsed = 8;
  const Body &Code = Flow.body(Id);
  std::vector<GivenBuffer> Given = mapped(Own, &BufferEntry::As);
  std::vector<PassedBuffer> Passed;
  for (const auto &[Call, As, From] : CheckedBytes(Flow, Id, Given).Calls) {
    FunctionId Callee = Flow.calleeOf(Code, Code[Call]);
    uint32_t Hops = From.Given == None ? 1 : Own[From.Given].Hops + 1;
    // A general helper reads as much as its other arguments say.
    if (Callee != None && Hops <= MostHops &&
        !Flow.hasMoreCallers(Callee, MuchUsed))
      Passed.push_back({Callee,
                        {Flow.Calls[Callee].Name, Flow.Calls[Callee].File, As,
                         CodeLine::of(Code, Code[Call].Line), Hops}});
  }
  return Passed;
}

void surveyBuffers(ProgramFacts &Program) {
  const ProgramFlow &Flow = Program.Flow;
  auto Seeds =
      Flow.gather<BufferEntry>("buffers.own", [&](FunctionId Id, auto &To) {
        findOwnBuffers(Flow, Id, To);
      });
  Notebook<PassedBuffer> Passing(Flow.Kept, "buffers.passed");
  std::span Stored = Program.Survey.stored<BufferEntry>("buffers");
  std::vector<std::vector<BufferEntry>> Entries(Flow.Calls.Functions.size());
  std::vector<BufferEntry> All;
  for (FunctionId Id : llvm::reverse(Flow.Order)) {
    const Function &Code = Flow.Calls[Id];
    // What the part's own calls pass is worked out again.
    for (const BufferEntry &Old :
         std::ranges::equal_range(Stored, Code.Name, {}, &BufferEntry::Key))
      if (Old.File == Code.File && !Old.Call.isIn(Flow.Calls))
        offerBuffer(Entries[Id], Old);
    std::span Given = Seeds.of(Id);
    for (const BufferEntry &One : Given)
      if (One.Key)
        offerBuffer(Entries[Id], One);
    if (Entries[Id].empty() && Given.empty())
      continue;
    std::vector<BufferEntry> Own = std::move(Entries[Id]);
    appendRows(All, Own);
    for (const PassedBuffer &One : Passing.of(Id, Flow.Kept.hashOf(Own), [&] {
           return buffersPassedBy(Flow, Id, Own);
         }))
      offerBuffer(Entries[One.Callee], One.Entry);
  }
  Passing.save();
  Program.Survey.add("buffers", std::move(All));
}

std::string bytesChecked(int64_t Bytes) {
  return Bytes ? "only " + counted(Bytes, "byte") + " known to be there"
               : "no check of the length";
}

/// The untrusted value that decides how far \p Read goes: its own length or
/// index, or the count of its loop.
const TaintedUse *untrustedAmount(const FunctionCheck &In,
                                  const CheckedBytes::ShortRead &Read) {
  for (const TaintedUse &Use : In.Does.Untrusted.Uses)
    if (Use.How == Sink::Count
            ? Use.At < Read.At && dependsOn(In.Code, Read.Amount,
                                            pathOf(In.Code, In.Code[Use.At].A))
            : Use.At == Read.At && Use.Value == Read.Amount)
      return &Use;
  return nullptr;
}

/// True for `n = length - 4` in a function that goes on to test n.
bool isTestedDifference(const Body &Code, NodeId Read) {
  return Code[Read].is(NodeKind::Subtract) &&
         llvm::any_of(Code.Nodes, [&](const Node &At) {
           return At.isComparison() && Code[At.A].Form == Shape::Signed &&
                  Code.origin(At.A) == Read;
         });
}

void checkReads(FunctionCheck &In) {
  const Body &Code = In.Code;
  std::vector<BufferEntry> Entries;
  for (const BufferEntry &One :
       In.Program.Survey.find<BufferEntry>("buffers", Code.Name))
    if (One.File == Code.File)
      Entries.push_back(One);
  if (Entries.empty() && !touchesBuffer(In.Api, Code))
    return;
  std::vector<GivenBuffer> Given = mapped(Entries, &BufferEntry::As);
  // One check would mend all the reads that date from one point.
  std::set<std::tuple<AccessPath, NodeId, bool>> Reported;
  for (const auto &One : CheckedBytes(In.Flow, In.Id, Given).Reads) {
    const auto &[Read, Needs, From, Amount] = One;
    const TaintedUse *Use = Needs ? nullptr : untrustedAmount(In, One);
    if ((!Needs && !Use) || isTestedDifference(Code, Read) ||
        !Reported.emplace(From.Key, From.Since, Needs).second)
      continue;
    std::string Reads =
        fmt::format("{} needs {}", In.spelled(Read),
                    Needs ? counted(Needs, "byte")
                          : "an untrusted amount, " +
                                In.spelled(bare(Code, Use->Value)) + ",");
    Finding &Found = In.report("short-read", Code[Read].Line,
                               "{} of a received buffer, with {}", Reads,
                               bytesChecked(From.Bytes));
    if (From.Given != None && Entries[From.Given].Call.Function)
      In.stepElsewhere(Entries[From.Given].Call,
                       "passes the buffer with " +
                           bytesChecked(Given[From.Given].Bytes));
    else if (From.Given != None)
      Found.step(Code.Line, "is given a buffer of any length");
    if (From.Since != None)
      Found.step(Code[From.Since].Line,
                 fmt::format("after {}, {} known to be there",
                             In.spelled(From.Since),
                             From.Bytes == 1
                                 ? "1 byte is"
                                 : fmt::format("{} bytes are", From.Bytes)));
    Found.step(Found.Line, "it relies on those bytes");
  }
}

} // namespace

const Detector ShortRead{
    {{"short-read", "untrusted",
      "more of a received buffer is read than its length was checked for", 6,
      12}},
    checkReads,
    surveyBuffers,
    true};

} // namespace kreach::detectors
