#include "kreach/Review/Subject.h"
#include "Fields.h"
#include "kreach/Bundle/Bundle.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/History/SyzbotCache.h"
#include "kreach/Rank/Ranking.h"
#include "kreach/Review/Findings.h"
#include "kreach/Review/GitState.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

constexpr size_t BundleLimit = 16 * MiB;

/// A follow-up's question is a model's text, so it goes in here, to be fenced.
std::string earlierAnswer(const Task &Asked, const Ruling &Previous) {
  std::string Text = fmt::format(
      "Target: {}\nJudged: {}\nSummary: {}\n", Previous.Asked.Target,
      nameOf(Previous.Said.Judged), oneLine(Previous.Said.Summary, 2 * KiB));
  if (!Asked.Question.empty())
    Text +=
        fmt::format("To settle now: {}\n", oneLine(Asked.Question, 4 * KiB));
  CheckedEvidence Wrong = Previous.Checked;
  std::erase_if(Wrong.Claims, [](const Claim &Each) {
    return Each.Found < Claim::Result::Missing;
  });
  if (!Wrong.Claims.empty())
    Text += "Faults in its evidence:\n" + evidenceText(Wrong);
  return Text;
}

Profile profileOf(const Manifest &Units) {
  if (fs::exists(Units.ProfileFile.Path))
    return Profile::read(Units.ProfileFile.Path);
  return Profile::named(std::ranges::count(Profile::names(), Units.Profile)
                            ? Units.Profile
                            : "default");
}

} // namespace

Subject::Subject(const Session &Directory, const fs::path &IndexDirectory)
    : Directory(Directory) {
  const Manifest &Units = Directory.manifest();
  try {
    Kernel = std::make_unique<Index>(IndexLayout::of(
        Units.BuildDirectory.empty() ? Units.RepoRoot : Units.BuildDirectory,
        IndexDirectory.empty() ? Units.IndexDirectory : IndexDirectory));
    Tree = Kernel->tree();
  } catch (const Failure &Error) {
    if (!IndexDirectory.empty())
      throw;
    WhyNoIndex = Error.what();
    Tree.emplace(Units.RepoRoot);
  }
  if (!fs::is_directory(Tree->root()))
    throw InputError("the tree of this review, {}, is gone; index it where it "
                     "is now and pass its build directory with -C",
                     Tree->root().string());
}

Subject::~Subject() = default;

std::vector<std::string> Subject::caveats() const {
  const Manifest &Units = Directory.manifest();
  std::vector<std::string> Notes;
  if (Kernel)
    Notes = Kernel->caveats();
  else
    Notes.push_back("call paths and privileges will not be checked: " +
                    WhyNoIndex);
  for (const InputFile &Input :
       {Units.KernelConfig, Units.ProfileFile, Units.SyzbotData})
    if (InputFile::of(Input.Path).Sha256 != Input.Sha256)
      Notes.push_back(Input.Path.string() + " has changed since the scan");
  if (!Units.GitHead.empty() && readGitHead(Tree->root()) != Units.GitHead)
    Notes.push_back(
        fmt::format("the tree was at {:.12} when it was scanned; the "
                    "written bundles show that version",
                    Units.GitHead));
  return Notes;
}

std::string Subject::bundleFor(const Task &Asked, const Ruling *Previous) {
  const Manifest &Units = Directory.manifest();
  auto IfPresent = [](const fs::path &File) {
    return fs::exists(File) ? File : fs::path();
  };
  if (!Ranker)
    Ranker =
        std::make_unique<Ranking>(*Kernel, profileOf(Units),
                                  loadPastBugs(IfPresent(Units.SyzbotData.Path),
                                               IfPresent(Units.HistoryFile)));
  Unit Target = Ranker->unitFor(Asked.Target);
  BundleOptions Options{.Budget = Units.TokenBudget,
                        .Templates = Units.Templates};
  if (Previous) {
    Options.Instruction = fmt::format(
        "This is follow-up {} of at most {} to the review of {}. Settle what "
        "the attached answer left open, and do not start over.",
        Asked.Depth, MaxFollowUps, Directory.candidate(Asked.Rank).target());
    Options.Attachments = {
        {"The answer that led here", earlierAnswer(Asked, *Previous)}};
  }
  return makeBundle(*Kernel, Target, Options).Text;
}

std::string Subject::plainPromptFor(const Task &Asked, const Ruling *Previous,
                                    const std::string &WhyPlain) const {
  std::string Signals;
  if (!Asked.Depth)
    for (const CandidateSignal &Hit : Directory.candidate(Asked.Rank).Signals)
      Signals +=
          fmt::format("{}: {}  [{}]\n", Hit.Line, oneLine(Hit.Text), Hit.Name);
  Json Values{{"target", oneLine(Asked.Target)},
              {"tree", Tree->root().string()},
              {"why", WhyPlain},
              {"format", answerInstructions()}};
  if (!Signals.empty())
    Values["signals"] = fenced(Signals);
  if (Previous)
    Values["earlier"] = fenced(earlierAnswer(Asked, *Previous));
  return renderTemplate("review-plain.md", Values,
                        Directory.manifest().Templates);
}

/// kreach's bundles hold the source already. kernel-harness's do not.
std::string Subject::snippetFor(const Task &Asked) const {
  std::optional<std::string> Snippet = tryReadFile(
      Directory.bundleFile(Asked.Rank).replace_extension(".snippet.txt"),
      BundleLimit);
  if (Asked.Depth || !Snippet)
    return {};
  return "\n## Source around the signals\n" + fenced(cleanText(*Snippet), "c");
}

Subject::Prompt Subject::promptFor(const Task &Asked, const ReviewState &State,
                                   bool IncludeSnippet) {
  Prompt Made{.File = Directory.bundleFile(Asked.Rank)};
  if (Asked.Depth)
    Made.File.replace_filename(fmt::format("{:02}-follow-up-{}-{}.md",
                                           Asked.Rank, Asked.Depth,
                                           flatName(Asked.Target)));
  else
    Made.Text = cleanText(tryReadFile(Made.File, BundleLimit).value_or(""));

  if (Made.Text.empty()) {
    const Ruling *Previous =
        Asked.Depth ? State.lastRulingOn(Asked.Rank) : nullptr;
    try {
      Made.Text = Kernel ? bundleFor(Asked, Previous)
                         : plainPromptFor(Asked, Previous, "there is no index");
    } catch (const InputError &Error) {
      warn("{} gets a prompt without source: {}", Asked.Target, Error.what());
      Made.Text = plainPromptFor(Asked, Previous, oneLine(Error.what()));
    }
    // Without an index, a later run may do better.
    if (Kernel || Asked.Depth)
      writeFile(Made.File, Made.Text, Durability::Cache);
  } else if (!Directory.manifest().Version &&
             Made.Text.find("why_checks_fail") == std::string::npos) {
    Made.Text +=
        "\n## Answer, in place of any format above\n" + answerInstructions();
  }
  if (IncludeSnippet)
    Made.Text += snippetFor(Asked);
  return Made;
}

void Subject::assess(Ruling &Made) {
  const fs::path &Syzbot = Directory.manifest().SyzbotData.Path;
  if (!Bugs && Made.isFinding()) {
    Bugs = std::make_unique<std::vector<SyzbotBug>>();
    try {
      if (!Syzbot.empty())
        *Bugs = SyzbotCache::load(Syzbot).Bugs;
    } catch (const InputError &Error) {
      warn("findings are not compared with syzbot's: {}", Error.what());
    }
  }
  Made.Checked = checkEvidence(Made.Said, Made.Asked.Target, *Tree, index());
  Made.Origin = classify(Made.Said, Made.Asked.Target, Tree->root(),
                         Bugs ? *Bugs : std::vector<SyzbotBug>());
}

} // namespace kreach
