#include "AdviceParts.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/LooseJson.h"
#include <cmath>

namespace kreach {
namespace {

double thousandths(double Value) { return std::round(Value * 1000) / 1000; }

Json frameOrNull(const Frame &At) {
  return At.Function.empty() ? Json() : framesJson({At})[0];
}

Json diagnosisJson(const Index &Kernel, const Advice &Given) {
  const Diagnosis &Found = Given.Found;
  return {{"title", Given.Report.Title},
          {"bug_type", Given.Report.Type},
          {"object", loose::orNull(describe(Given.Report.Object))},
          {"struct", loose::orNull(Found.Record)},
          {"field", loose::orNull(Found.Field)},
          {"locks", Given.Report.Locks},
          {"crash", frameOrNull(Found.Crash)},
          {"allocation", frameOrNull(Found.Allocation)},
          {"free", frameOrNull(Found.Free)},
          {"syscall", loose::orNull(Found.Syscall)},
          {"reach", Found.Reached ? reachJson(Kernel, *Found.Reached) : Json()},
          {"advisor", Given.FromLlm ? Json(Given.FromLlm->Text) : Json()}};
}

Json placeJson(const CodePlace &Place) {
  return {{"function", Place.Function},
          {"file", Place.File},
          {"line", Place.isInTree() ? Json(Place.Line) : Json()}};
}

Json llmDiagnosisJson(const LlmDiagnosis &Read) {
  return {{"follows_schema", Read.FollowsSchema},
          {"cause", loose::orNull(Read.Cause)},
          {"functions", mapped(Read.Functions, placeJson)},
          {"fix", loose::orNull(Read.Fix)},
          {"concerns", Read.Concerns},
          {"unknown_names", Read.UnknownNames}};
}

Json siteJson(const FixSite &Site) {
  Json Result = placeJson(Site.Place);
  Result.update({{"probability", thousandths(Site.Probability)},
                 {"on_stack", Site.OnStack},
                 {"built", Site.Place.Id != None},
                 {"reasons", Site.Reasons}});
  return Result;
}

Json similarJson(const SimilarBug &Like) {
  Json Result = lifecycleJson(Like.Life);
  Result.erase("schema");
  Result["similarity"] = thousandths(Like.Similarity);
  return Result;
}

Json strategyJson(const Strategy &Way) {
  return {{"pattern", Way.Pattern},
          {"fixes", Way.Fixes},
          {"out_of", Way.OutOf},
          {"locality", loose::orNull(Way.Locality)},
          {"example", loose::orNull(Way.Example)}};
}

Json lessonJson(const Lesson &Learnt) {
  return {{"pattern", Learnt.Pattern},
          {"reason", Learnt.Reason},
          {"revisions", Learnt.Revisions},
          {"sentence", loose::orNull(Learnt.Sentence)}};
}

Json concernJson(const Concern &Likely) {
  return {{"reason", Likely.Reason},
          {"probability", thousandths(Likely.Probability)},
          {"question", Likely.question()},
          {"sentence", loose::orNull(Likely.Sentence)},
          {"said_of", loose::orNull(Likely.SaidOf)}};
}

Json findingJson(const DraftFinding &Finding) {
  return {{"kind", Finding.Kind},
          {"file", loose::orNull(Finding.File)},
          {"line", Finding.Line ? Json(Finding.Line) : Json()},
          {"message", Finding.Message}};
}

Json objectionJson(const PastObjection &Past) {
  Json Result = remarksJson({Past.Said})[0];
  Result.update({{"patch", Past.Title}, {"url", Past.Url}});
  return Result;
}

} // namespace

Json adviceJson(const Index &Kernel, const Advice &Given) {
  Json Review;
  if (Given.Review) {
    Review = {{"patterns", Given.Review->Shape.Patterns},
              {"findings", mapped(Given.Review->Findings, findingJson)},
              {"objections", mapped(Given.Review->Objections, objectionJson)}};
    Given.Review->Series.addTo(Review);
  }
  return {
      {"schema", "kreach.advise/1"},
      {"diagnosis", diagnosisJson(Kernel, Given)},
      {"sites", mapped(Given.Sites, siteJson)},
      {"similar", mapped(Given.Similar, similarJson)},
      {"strategies", mapped(Given.Strategies, strategyJson)},
      {"lessons", mapped(Given.Lessons, lessonJson)},
      {"concerns", mapped(Given.Concerns, concernJson)},
      {"advisor", Given.FromLlm ? llmDiagnosisJson(*Given.FromLlm) : Json()},
      {"draft", Review},
      {"past_bugs", Given.PastBugs},
      {"trained_on", Given.TrainedOn}};
}

} // namespace kreach
