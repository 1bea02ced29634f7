// BUG_ON or WARN_ON tests an untrusted value that nothing has checked, so the
// sender decides whether it fires.
#include "Validation.h"

namespace kreach::detectors {
namespace {

void checkAssertions(FunctionCheck &In) {
  for (const TaintedUse &Use : In.Does.Untrusted.Uses) {
    if (Use.How != Sink::Assertion || Use.What.HasUpper || Use.What.HasLower ||
        Use.What.NonZero || Use.What.ThroughField)
      continue;
    const Node &Test = In.Code[Use.At];
    // WARN_ON is how drivers check what their own firmware says.
    if (In.Api[Test.Macro].Asserts != Asserting::Halts &&
        Use.What.History->origin() != In.Api.UserMemory)
      continue;
    std::string Becomes =
        In.spelled(bare(In.Code, Use.Value)) + " is " + In.describe(Use);
    Finding &Found =
        In.report("untrusted-assertion", Test.Line,
                  "{}; the value comes from {}, and nothing checks it first",
                  Becomes, In.text(Use.What.History->origin()));
    addHistory(In.Flow, Use.What, Found);
    noteValidation(In, Use, Limit::Upper, Found);
    Found.step(Test.Line, In.Api[Test.Macro].Asserts == Asserting::Halts
                              ? "the kernel halts if the test holds"
                              : "the kernel warns, or panics if so set");
  }
}

} // namespace

const Detector UntrustedAssertion{
    {{"untrusted-assertion", "untrusted",
      "an unchecked untrusted value decides whether an assertion fires", 5,
      12}},
    checkAssertions};

} // namespace kreach::detectors
