#include "Fields.h"
#include "HistoryOption.h"
#include "NewReview.h"
#include "OpenIndex.h"
#include "kreach/Advise/Variants.h"
#include "kreach/Patch/Apply.h"
#include "kreach/Patch/Series.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/OneLine.h"
#include <cmath>

namespace kreach {
namespace {

struct VariantsArguments {
  std::string Patch, Bug, Out;
  unsigned Limit = 20;
  bool All = false, AsJson = false;
  HistoryChoice History;
  PromptOptions Prompt;
};

PatchSeries readKnownFix(const VariantsArguments &Given) {
  if (Given.Patch.empty() == Given.Bug.empty())
    throw InputError("name the fix with either --patch FILE or --bug ID");
  if (Given.Bug.empty())
    return readPatchFiles({Given.Patch});
  std::optional<Lifecycle> Life = History(Given.History.file()).find(Given.Bug);
  if (!Life)
    throw InputError("the history has no bug {}; give its extid, id or URL, or "
                     "add it with `kreach history fetch`",
                     Given.Bug);
  if (!Life->Fix || Life->Fix->Diff.empty())
    throw InputError(
        "the history has no diff of a merged fix for \"{}\"; add "
        "one with `kreach history import GIT_TREE`, or use --patch",
        oneLine(Life->Bug.Title));
  return {{{"", parseDiff(Life->Fix->Diff, Given.Bug, Damage::Skip)}}};
}

Session writeVariantReview(const Index &Kernel, std::span<const Variant> Found,
                           std::span<const FileDiff> Fix,
                           const VariantsArguments &Given,
                           const GlobalOptions &Global) {
  Ranking Ranker(Kernel, Profile::named("default"));
  Manifest Made = newManifest(Kernel, Global, Ranker.profile(), Given.Prompt);
  std::vector<std::string> Bundles;
  for (const Variant &One : Found) {
    ReviewUnit Target = Ranker.unitFor(One.Place.key());
    Target.Score = One.Score;
    Target.Parts = {{"variant", "likeness", One.Score}};
    std::string Why =
        fmt::format("like the fixed {}: {}", One.Like, join(One.Reasons, "; "));
    Target.Signals.insert(
        Target.Signals.begin(),
        {"variant", One.Line,
         std::string(trim(Kernel.sourceLines(One.Place.File).at(One.Line - 1))),
         Why, One.Score});
    Made.Candidates.push_back(candidateOf(Kernel, Target));
    BundleOptions Options = Given.Prompt.bundle();
    Options.Instruction = fmt::format(
        "The attached patch fixed a bug in code that resembles this function "
        "near line {}. Decide first whether the same bug is here.",
        One.Line);
    Options.Attachments = {{"The fix of the like bug", diffText(Fix)},
                           {"Why this function was chosen", Why}};
    Made.Candidates.back().Instruction = Options.Instruction;
    for (const auto &[Title, Text] : Options.Attachments)
      Made.Candidates.back().Attachments.emplace_back(Title, Text);
    Bundles.push_back(makeBundle(Kernel, Target, Options).Text);
  }
  return createSession(Given.Out, std::move(Made), Bundles, &Kernel);
}

Json variantsJson(std::span<const Variant> Found) {
  Json List = Json::array();
  for (const Variant &One : Found)
    List.push_back({{"function", One.Place.Function},
                    {"file", One.Place.File},
                    {"line", One.Line},
                    {"score", std::round(One.Score * 10) / 10},
                    {"status", nameOf(One.State)},
                    {"like", One.Like},
                    {"basis", One.IsFromFlow ? "flow" : "text"},
                    {"reasons", One.Reasons}});
  return List;
}

void printVariants(const Index &Kernel, std::span<const Variant> Found,
                   std::span<const Variant> Hidden, size_t BeyondLimit) {
  std::string Text;
  for (unsigned Rank = 1; const Variant &One : Found)
    Text += fmt::format(
        "{:3}. {}  {}:{}  {}, {:.0f}% like {}\n     {}\n     > {}\n", Rank++,
        One.Place.Function, oneLine(One.Place.File), One.Line,
        nameOf(One.State), One.Score, One.Like, join(One.Reasons, "; "),
        trim(Kernel.sourceLines(One.Place.File).at(One.Line - 1)));
  Text += Found.empty() ? "No code with the fixed shape is listed.\n"
                        : "\nA likeness is a lead, not a finding.\n";
  if (BeyondLimit)
    Text += fmt::format("A higher --limit adds {}.\n",
                        counted(BeyondLimit, "function"));
  if (!Hidden.empty())
    Text += fmt::format(
        "--all adds {} that this config leaves out or runs only at boot; "
        "the best is {} ({:.0f}%).\n",
        counted(Hidden.size(), "function"), oneLine(Hidden[0].Place.key()),
        Hidden[0].Score);
  writeText(Text);
}

int runVariants(const VariantsArguments &Given, const GlobalOptions &Global) {
  PatchSeries Series = readKnownFix(Given);
  checkFixSize(Series.Patches);
  if (Given.Out == "-" || isFile(Given.Out))
    throw InputError("--out names a directory for the review, and {} is none",
                     Given.Out);
  std::unique_ptr<Index> Kernel = openIndex(Global);
  std::vector<FileDiff> Fix =
      visibleDiffs(std::move(Series.Patches), Kernel->tree());
  TreeFunctions Tree(*Kernel);
  if (size_t Hunks = searchableHunks(Fix); !Hunks)
    throw InputError("the fix changes no existing C code, so there is no shape "
                     "to look for; give a fix to a .c or .h file");
  else if (Hunks > MaxFixHunks)
    warn("only the first {} of {} hunks are searched for", MaxFixHunks, Hunks);

  std::vector<Variant> Found, Hidden;
  // That no path was found does not mean that there is none.
  for (Variant &One : findVariants(Tree, Fix))
    (Given.All || One.State == Status::Reachable ||
             One.State == Status::NoPathFound
         ? Found
         : Hidden)
        .push_back(std::move(One));
  size_t BeyondLimit =
      Found.size() - std::min<size_t>(Found.size(), Given.Limit);
  Found.resize(Found.size() - BeyondLimit);
  std::string Review =
      Given.Out.empty() || Found.empty()
          ? fs::path()
          : writeVariantReview(*Kernel, Found, Fix, Given, Global).directory();
  if (Given.AsJson) {
    Json Answer = {{"schema", "kreach.variants/1"},
                   {"variants", variantsJson(Found)},
                   {"hidden", Hidden.size()},
                   {"beyond_limit", BeyondLimit},
                   {"session", loose::orNull(Review)}};
    Series.Report.addTo(Answer);
    printJson(Answer);
    return 0;
  }
  printVariants(*Kernel, Found, Hidden, BeyondLimit);
  for (const std::string &Line : Series.Report.lines())
    writeText("Note: " + Line + ".\n");
  if (!Review.empty()) {
    printFields({{"session", Review}});
    printLine("To start the review:\n  kreach next {}", Review);
  }
  return 0;
}

const CommandRegistration VariantsRegistration(440, [](Command &Root) {
  Command Self = Root.subcommand(
      "variants", "List built code with the shape that a fix removed",
      "kreach variants --patch fix.patch --out artifacts");
  auto &Given = Self.runs(runVariants);
  Self.option("--patch FILE", Given.Patch,
              "The fix; it need not apply to this tree");
  Self.option("--bug ID", Given.Bug, "Or a fixed bug of the history");
  Given.History.declare(Self);
  Self.option("--limit", Given.Limit, "Functions to list").between(1, 1000);
  Self.flag("--all", Given.All,
            "Also code that is not built or runs only at boot");
  Self.option("--out DIR", Given.Out,
              "Make a review directory here, as scan does");
  Given.Prompt.declare(Self);
  Self.flag("--json", Given.AsJson, "Answer in JSON");
});

} // namespace
} // namespace kreach
