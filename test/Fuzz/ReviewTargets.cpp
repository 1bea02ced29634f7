// Profiles, review directories, and what models and their clients send.
#include "Review/Quotation.h"
#include "Target.h"
#include "kreach/Advise/LlmDiagnosis.h"
#include "kreach/Advise/Weights.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Mcp/Server.h"
#include "kreach/Model/KernelModel.h"
#include "kreach/Rank/Profile.h"
#include "kreach/Review/Evidence.h"
#include "kreach/Review/Findings.h"
#include "kreach/Review/Progress.h"
#include "kreach/Review/SweepAnswer.h"
#include "kreach/Runner/Runner.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"
#include "kreach/Warnings/Dismissals.h"

namespace kreach::fuzz {
namespace {

const Target RankingProfile("profile", [](std::string_view Bytes) {
  return Profile::read(saveInput("profile.json", Bytes)).includes("net/a.c");
});

const Target ModelAddition("kernel-model", [](std::string_view Bytes) {
  return !KernelModel({saveInput("model.json", Bytes)}).Teardown.empty();
});

const Target PromptTemplate("template", [](std::string_view Bytes) {
  Json Values{{"function", "f"},
              {"paths", ""},
              {"attachments", {{{"name", "a"}}, {{"name", "b"}}}}};
  return !renderTemplate("review.md", Values,
                         saveInput("prompts/review.md", Bytes).parent_path())
              .empty();
});

const Target WeightsFile("advice-weights", [](std::string_view Bytes) {
  return !AdviceWeights::read(saveInput("weights.json", Bytes)).Sites.empty();
});

const Target DismissalsFile("dismissals", [](std::string_view Bytes) {
  return !Dismissals::read(saveInput("dismissals.json", Bytes)).Reasons.empty();
});

/// Of the program in kernel/.
const Index &seedIndex() {
  static const Index Kernel(IndexLayout{seedDirectory() / ".index"});
  return Kernel;
}

const Target ClaimsOfAnswer("evidence", [](std::string_view Bytes) {
  CheckedEvidence Checked = checkEvidence(
      parseAnswer(Bytes), "demo.c::demo_set", seedIndex().tree(), &seedIndex());
  expect(evidenceFrom(toJson(Checked)).Claims.size() == Checked.Claims.size(),
         "the claims can be read back");
  return Checked.count(Claim::Result::Confirmed) > 0;
});

const Target Diagnosis("diagnosis", [](std::string_view Bytes) {
  TreeFunctions Tree(seedIndex());
  return !checkDiagnosis(Tree, {}, cleanText(Bytes)).Functions.empty();
});

const Target ModelAnswer("model-answer", [](std::string_view Bytes) {
  findJsonObject(Bytes);
  Answer Said = parseAnswer(Bytes);
  for (const Citation &Cited : Said.Citations)
    findQuotation({"if (len > 4) /* long */", "\treturn -1;"}, Cited.Quote);
  targetsAgree(cleanTarget(Said.Target), cleanTarget(Said.NextTarget));
  return answerFrom(toJson(Said)).Judged == Said.Judged;
});

const Target SuspectList("sweep-answer", [](std::string_view Bytes) {
  const std::vector<CodeVersion> Shown{{"net/a.c", "parse", 10, 40},
                                       {"net/b.c", "release", 5, 20}};
  PlacedSuspects Found = placeSuspects(parseSweepAnswer(Bytes), Shown);
  for (const PlacedSuspect &One : Found.Placed)
    expect(One.Code.contains(One.Line), "a suspect lies in its function");
  return !Found.Placed.empty();
});

const Target Duration("duration", [](std::string_view Bytes) {
  return parseDuration(trim(Bytes), "--timeout").count() > 0;
});

std::string manifestText(const Manifest &Units) {
  std::string Text;
  writeCandidates(headOf(Units), Units, SIZE_MAX,
                  [&](std::string_view Piece) { Text += Piece; });
  return Text;
}

const Target ReviewManifest("review-targets", [](std::string_view Bytes) {
  Manifest Units = readManifest(saveInput("targets.json", Bytes));
  return !manifestText(Units).empty();
});

const Target ReviewProgress("review-state", [](std::string_view Bytes) {
  static const Session Directory(
      saveInput("review/targets.json",
                manifestText(
                    {.RepoRoot = "/linux",
                     .Candidates = {{.Path = "net/a.c"}, {.Path = "fs/b.c"}}}))
          .parent_path());
  saveInput("review/review_state.json", Bytes);
  ReviewState State = readState(Directory.directory());
  State.dueTasks(
      Directory.manifest(),
      {ReviewStage::Sweep, ReviewStage::Investigate, ReviewStage::Refute});
  surfaceRead(Directory.manifest(), State);
  for (const ReviewFinding &Found : findingsOf(State))
    dumpJson(toJson(State, Found));
  for (const Ruling &Made : State.History)
    dumpJson(toJson(Made));
  return !dumpJson(headOf(Directory, State)).empty();
});

const Target McpRequest("mcp", [](std::string_view Bytes) {
  Toolbox Tools;
  Tools.add({"echo", "Repeats its text",
             R"({"type": "object", "required": ["text"],
                 "properties": {"text": {"type": "string"}}})",
             [](const Json &Arguments) { return dumpJson(Arguments); }});
  std::string Reply = answerMcp(Tools, Bytes);
  expect(trim(Reply).find('\n') == Reply.npos, "a reply is one line");
  return Reply.find("\"result\"") != Reply.npos;
});

} // namespace
} // namespace kreach::fuzz
