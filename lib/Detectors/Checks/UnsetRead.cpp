// A variable is read, and some way through the branches has not assigned it.
// That way can seldom be taken, because of a loop that always runs or two tests
// that always agree. So the signal only describes code, for triage's KMSAN.
#include "Detector.h"
#include "kreach/Flow/UnsetMemory.h"

namespace kreach::detectors {
namespace {

void checkReadsOfVariables(FunctionCheck &In) {
  const Body &Code = In.Code;
  if (llvm::none_of(
          llvm::drop_begin(Code.Locals, Code.Parameters),
          [](const Local &One) { return One.Name && !One.AddressTaken; }))
    return;
  std::set<uint32_t> Doubtful;
  for (UnsetMemory Memory(In.Flow, In.Id); NodeId Read : Memory.doubtfulReads())
    if (!Code[Read].Macro && Code.Locals[Code[Read].A].Name)
      Doubtful.insert(Code[Read].A);
  for (uint32_t Number : Doubtful) {
    auto IsIt = [&](const Node &At) {
      return At.is(NodeKind::Local) && At.A == Number;
    };
    const Node *Read = In.pathsAfter(None).find([&](const Node &At, auto &) {
      return At.is(NodeKind::Assign) && IsIt(Code[At.A]) ? Visit::End
             : IsIt(At) && At.has(Node::Read)            ? Visit::Found
                                                         : Visit::GoOn;
    });
    const Local &Variable = Code.Locals[Number];
    if (Read)
      In.report("unset-read", Read->Line, "{} may be read before it is set",
                In.text(Variable.Name))
          .step(Variable.Line, "it is declared with no value")
          .step(Read->Line, "it is read");
  }
}

} // namespace

const Detector UnsetRead{
    {{"unset-read", "api", "reads a variable that not every branch sets"}},
    checkReadsOfVariables};

} // namespace kreach::detectors
