// A parser of untrusted data calls itself for each nested part, and counts no
// depth. So the sender decides how much stack it takes.
#include "Detector.h"
#include "kreach/Flow/Loops.h"

namespace kreach::detectors {
namespace {

/// True for `depth + 1`, and for a constant where the function tests that
/// parameter.
bool limitsDepth(const FunctionCheck &In, const Node &Call) {
  const Body &Code = In.Code;
  return llvm::any_of(llvm::enumerate(Code.arguments(Call)), [&](auto One) {
    const Node &Given = Code[bare(Code, One.value())];
    AccessPath Own = pathOfLocal(One.index());
    return Given.isInteger() &&
           (Given.is(NodeKind::Constant) ||
            (Given.isBinary() && pathOf(Code, Given.A) == Own &&
             constantAt(Code, Given.B) == 1) ||
            llvm::any_of(Code.Nodes, [&](const Node &At) {
              return advancesByConstant(Code, At) && pathOf(Code, At.A) == Own;
            }));
  });
}

void checkRecursion(FunctionCheck &In) {
  const std::vector<Taint> &Given = In.Does.Untrusted.Parameters;
  auto Input = llvm::find_if(Given, [](auto &One) { return One.Contents; });
  if (Input == Given.end())
    return;
  for (const Node &At : In.Code.Nodes)
    if (At.is(NodeKind::Call) && At.Name == In.Code.Name &&
        !limitsDepth(In, At) &&
        pathOf(In.Code, In.Code.argument(At, Input - Given.begin())) !=
            pathOfLocal(Input - Given.begin())) {
      Finding &Found =
          In.report("unbounded-recursion", At.Line,
                    "it calls itself on a part of {}, and counts no depth",
                    In.text(Input->History->origin()));
      addHistory(In.Flow, *Input, Found);
      Found.step(At.Line, "calls itself");
    }
}

} // namespace

const Detector UnboundedRecursion{
    {{"unbounded-recursion", "untrusted",
      "untrusted data decides how deep a function calls itself", 2, 4}},
    checkRecursion};

} // namespace kreach::detectors
