// The prompts of a review's units, follow-ups and refutations.
#include "Fields.h"
#include "StagePrompts.h"
#include "kreach/Bundle/Bundle.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Rank/Ranking.h"
#include "kreach/Review/Subject.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// A follow-up's question is a model's text, so it goes in here, to be fenced.
std::string earlierAnswer(const Task &Asked, const Ruling &Previous) {
  std::string Text = fmt::format("Target: {}\nJudged: {}\nSummary: {}\n",
                                 escapedName(Previous.Asked.Target),
                                 nameOf(Previous.Said.Judged),
                                 oneLine(Previous.Said.Summary, 2 * KiB));
  if (!Asked.Question.empty())
    Text +=
        fmt::format("To settle now: {}\n", oneLine(Asked.Question, 4 * KiB));
  return Text + faultsText(Previous);
}

Profile profileOf(const Manifest &Units) {
  if (fs::exists(Units.ProfileFile.Path))
    return Profile::read(Units.ProfileFile.Path);
  return Profile::named(std::ranges::count(Profile::names(), Units.Profile)
                            ? Units.Profile
                            : "default");
}

/// The verdict that asked for the follow-up \p Asked, or that it is to refute;
/// null for a unit.
const Ruling *causeOf(const Task &Asked, const ReviewState &State) {
  if (Asked.isRefutation())
    return &State.History.at(Asked.Number - 1);
  const Ruling *Cause = nullptr;
  for (const Ruling *Each : State.rulingsOn(Asked.Rank))
    if (Asked.Depth && !Each->Outdated && Each->Asked.isInvestigation())
      Cause = Each;
  return Cause;
}

std::string movedSentence(unsigned Then, unsigned Now) {
  return Then == Now
             ? ""
             : fmt::format(" That was when the function began at line {}.",
                           Then);
}

} // namespace

void storePrompt(fs::path &File, const std::string &Stored,
                 const std::string &Text) {
  if (!Stored.empty() && Stored != Text)
    File.replace_extension(
        fmt::format(".{:08x}.md", uint32_t(hashBytes(Text))));
  writeFile(File, Text);
}

const Ranking &Subject::ranker() {
  const Manifest &Units = Directory.manifest();
  auto IfPresent = [](const fs::path &File) {
    return fs::exists(File) ? File : fs::path();
  };
  if (!Ranker)
    Ranker =
        std::make_unique<Ranking>(*Kernel, profileOf(Units),
                                  loadPastBugs(IfPresent(Units.SyzbotData.Path),
                                               IfPresent(Units.HistoryFile)));
  return *Ranker;
}

/// Where a unit's line is in \p Now; 0 if it has none or its function changed.
unsigned Subject::askedLine(unsigned Rank, const CodeVersion &Now) {
  const Candidate &Unit = Directory.candidate(Rank);
  return Unit.AskedLine && Sources->isSameText(Sources->scanned(Rank), Now)
             ? Unit.AskedLine + Now.Line - Unit.Line
             : 0;
}

std::string Subject::refuteInstruction(const Ruling &Challenged,
                                       const CodeVersion &Now) {
  std::string Text(trim(renderTemplate(
      "refute.md", {{"finding", Challenged.isFinding() ? "yes" : ""}},
      Directory.manifest().Templates)));
  unsigned Then = codeOf(Challenged).Line;
  return Then ? Text + movedSentence(Then, Now.Line) : Text;
}

/// Empty if the index has no function that the target could mean.
std::string Subject::bundleFor(const Task &Asked, const CodeVersion &Now,
                               const Ruling *Previous) {
  const Manifest &Units = Directory.manifest();
  if (!Now ||
      (Now.Function.empty() && !Kernel->graph().functionsIn(Now.File).Count))
    return {};
  // A target that names a line or a file says more than its function does.
  FunctionId Id = splitTarget(Asked.Target).Function.empty()
                      ? None
                      : functionOf(*Kernel, Now.File, Now.Function).Id;
  ReviewUnit Target =
      Id == None ? ranker().unitFor(Asked.Target) : ranker().unitOf(Id);
  const Candidate &Ranked = Directory.candidate(Asked.Rank);
  // The scan may have had CVE records, which are not read again.
  if (!Previous && Now.Line == Ranked.Line && !Ranked.Reasons.empty()) {
    Target.Reasons = Ranked.Reasons;
    std::erase_if(Target.Reasons, [](const std::string &Reason) {
      return Reason.starts_with("access: ") || Reason.starts_with("score: ");
    });
  }
  BundleOptions Options{.Budget = Units.TokenBudget,
                        .Templates = Units.Templates};
  if (unsigned Line = askedLine(Asked.Rank, Now))
    Target.AskedLine = Line;
  if (Previous && Asked.isRefutation()) {
    Options.Instruction = refuteInstruction(*Previous, Now);
    Options.Attachments = {{"The answer to break", argumentText(*Previous)}};
    addCitedFunctions(*Kernel, *Previous, Target);
  } else if (Previous) {
    Options.Instruction = fmt::format(
        "This is follow-up {} of at most {} to the review of {}. Settle what "
        "the attached answer left open, and do not start over.",
        Asked.Depth, MaxFollowUps, escapedName(Ranked.target()));
    Options.Attachments = {
        {"The answer that led here", earlierAnswer(Asked, *Previous)}};
  } else if (!Ranked.Suspicion.empty()) {
    Options.Instruction = trim(renderTemplate(
        "suspect.md",
        {{"line", Target.AskedLine ? std::to_string(Target.AskedLine) : ""}},
        Units.Templates));
    Options.Attachments = {
        {"What a first reading suspected", Ranked.Suspicion}};
  } else if (!Ranked.Instruction.empty()) {
    Options.Instruction =
        Ranked.Instruction + movedSentence(Ranked.Line, Now.Line);
    for (const auto &[Title, Text] : Ranked.Attachments)
      Options.Attachments.push_back({Title, Text});
  }
  return makeBundle(*Kernel, Target, Options).Text;
}

std::string Subject::plainPromptFor(const Task &Asked, const CodeVersion &Now,
                                    const Ruling *Previous,
                                    const std::string &WhyPlain) {
  const Candidate &Ranked = Directory.candidate(Asked.Rank);
  std::string Signals;
  if (Asked.isUnit())
    for (const CandidateSignal &Hit : Ranked.Signals)
      Signals +=
          fmt::format("{}: {}  [{}]\n", Hit.Line, oneLine(Hit.Text), Hit.Name);
  Json Values{{"target", escapedName(Asked.Target)},
              {"tree", escapedName(tree().root().string())},
              {"why", WhyPlain},
              {"format", answerInstructions()}};
  if (!Signals.empty())
    Values["signals"] = fenced(Signals);
  if (Previous && Asked.isRefutation())
    Values.update({{"earlier", fenced(argumentText(*Previous))},
                   {"instruction", refuteInstruction(*Previous, Now)}});
  else if (Previous)
    Values["earlier"] = fenced(earlierAnswer(Asked, *Previous));
  // The verdict will settle the unit, so the unit must be in view.
  constexpr unsigned MaxLines = 400;
  if (CodeVersion Own = locate(Ranked.target());
      Previous && Kernel && !Own.Function.empty())
    Values["source"] = fenced(
        fmt::format("// {}\n{}", escapedName(Own.File),
                    numberedSource(*Kernel, Own.File, Own.Line,
                                   std::min(Own.EndLine, Own.Line + MaxLines))),
        "c");
  return renderTemplate("review-plain.md", Values,
                        Directory.manifest().Templates);
}

/// kreach's bundles hold the source already. kernel-harness's do not.
std::string Subject::snippetFor(const Task &Asked) const {
  std::optional<std::string> Snippet = tryReadFile(
      Directory.bundleFile(Asked.Rank).replace_extension(".snippet.txt"),
      BundleLimit);
  if (!Asked.isUnit() || !Snippet)
    return {};
  return "\n## Source around the signals\n" + fenced(cleanText(*Snippet), "c");
}

bool Subject::isScanCurrent(unsigned Rank, const CodeVersion &Now) {
  const Manifest &Units = Directory.manifest();
  CodeVersion Then = Sources->scanned(Rank);
  if (Rank > Units.TopN)
    return false;
  if (!Units.Kernel.Index.empty())
    return Then == Now && Units.Kernel.Index == identityOf(*Kernel).Index;
  // With no record of the index, a prompt is made again, unless only the old
  // one has the fix that `variants` attached.
  return std::ranges::count(Directory.candidate(Rank).Signals, "variant",
                            &CandidateSignal::Name) &&
         Sources->driftOf(Then).How == Drift::Kind::Same;
}

Subject::Prompt Subject::promptFor(const Task &Asked, const ReviewState &State,
                                   bool IncludeSnippet) {
  bool IsHarness = !Directory.manifest().Version;
  if (!Kernel && !IsHarness)
    throw InputError("a prompt needs the index: {}", WhyNoIndex);
  if (Asked.isSweep())
    return sweepPromptFor(Asked);
  Prompt Made{.File = Directory.bundleFile(Asked.Rank),
              .Code = keep(locate(Asked.Target))};
  if (!Made.Code && Asked.isUnit() && !IsHarness)
    throw UnitGone("{} is no longer in the tree; `kreach scan` ranks the code "
                   "that is there",
                   escapedName(Asked.Target));
  const Ruling *Previous = causeOf(Asked, State);
  // Code that has been fixed since would refute a finding that was true.
  if (Asked.isRefutation() &&
      Sources->driftOf(codeOf(*Previous)).How == Drift::Kind::Changed)
    throw UnitGone("{} has changed since verdict {}; `kreach codex --rank {}` "
                   "asks about it again",
                   escapedName(Asked.Target), Asked.Number, Asked.Rank);
  std::string Stored;
  if (Asked.isRefutation())
    Made.File =
        Directory.directory() / "refutations" /
        fmt::format("{:04}-{}.md", Asked.Number, flatName(Asked.Target));
  else if (Asked.Depth)
    Made.File.replace_filename(fmt::format("{:02}-follow-up-{}-{}.md",
                                           Asked.Rank, Asked.Depth,
                                           flatName(Asked.Target)));
  else
    Stored = cleanText(readIfThere(Made.File, BundleLimit));

  if (IsHarness && !Stored.empty() &&
      Stored.find("why_checks_fail") == std::string::npos) {
    Made.Text = Stored + "\n## Answer, in place of any format above\n" +
                answerInstructions();
  } else if (!IsHarness && !Stored.empty() &&
             isScanCurrent(Asked.Rank, Made.Code)) {
    Made.Text = Stored;
  } else {
    if (Kernel)
      Made.Text = bundleFor(Asked, Made.Code, Previous);
    if (Made.Text.empty()) {
      const char *Why =
          Kernel ? "the index has no such function" : "there is no index";
      if (Kernel)
        warn("{} gets a prompt without its source: {}",
             escapedName(Asked.Target), Why);
      Made.Text = plainPromptFor(Asked, Made.Code, Previous, Why);
    }
    // Without an index, a later run may do better.
    if (Kernel || !Asked.isUnit())
      storePrompt(Made.File, Stored, Made.Text);
  }
  if (IncludeSnippet)
    Made.Text += snippetFor(Asked);
  return Made;
}

} // namespace kreach
