#include "HistoryOption.h"
#include "NewReview.h"
#include "OpenIndex.h"
#include "RankOptions.h"
#include "kreach/Advise/Variants.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/Text.h"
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

std::vector<FileDiff> readKnownFix(const VariantsArguments &Given) {
  if (Given.Patch.empty() == Given.Bug.empty())
    throw InputError("name the fix with either --patch FILE or --bug ID");
  if (Given.Bug.empty())
    return diffsOf(
        readPatches(readFile(Given.Patch, MaxPatchSize), Given.Patch));
  std::optional<Lifecycle> Life = History(Given.History.file()).find(Given.Bug);
  if (!Life)
    throw InputError("the history has no bug {}; give its extid, id or URL, or "
                     "add it with `kreach history fetch`",
                     Given.Bug);
  if (!Life->Fix || Life->Fix->Diff.empty())
    throw InputError(
        "the history has no diff of a merged fix for \"{}\"; add "
        "one with `kreach history import GIT_TREE`, or use --patch",
        Life->Bug.Title);
  return parseDiff(Life->Fix->Diff, Given.Bug, Damage::Skip);
}

/// Every bundle is written now, as one written later would lack the fix.
Session writeVariantReview(const Index &Kernel, std::span<const Variant> Found,
                           std::span<const FileDiff> Fix,
                           const VariantsArguments &Given,
                           const GlobalOptions &Global) {
  Ranking Ranker(Kernel, Profile::named("default"));
  Manifest Made = newManifest(Kernel, Global, Ranker.profile(), Given.Prompt);
  std::vector<std::string> Bundles;
  for (const Variant &One : Found) {
    Unit Target = Ranker.unitFor(One.Place.key());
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
    Bundles.push_back(makeBundle(Kernel, Target, Options).Text);
  }
  return createSession(Given.Out, std::move(Made), Bundles);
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
                    {"reasons", One.Reasons}});
  return List;
}

void printVariants(const Index &Kernel, std::span<const Variant> Found,
                   std::span<const Variant> Hidden) {
  for (unsigned Rank = 1; const Variant &One : Found)
    printLine("{:3}. {}  {}:{}  {}, {:.0f}% like {}\n     {}\n     > {}",
              Rank++, One.Place.Function, One.Place.File, One.Line,
              nameOf(One.State), One.Score, One.Like, join(One.Reasons, "; "),
              trim(Kernel.sourceLines(One.Place.File).at(One.Line - 1)));
  printLine("{}", Found.empty() ? "No code with the fixed shape is listed."
                                : "\nA likeness is a lead, not a finding.");
  if (!Hidden.empty())
    printLine("--all adds {} that this config leaves out or has no path to; "
              "the best is {} ({:.0f}%).",
              counted(Hidden.size(), "function"), Hidden[0].Place.key(),
              Hidden[0].Score);
}

int runVariants(const VariantsArguments &Given, const GlobalOptions &Global) {
  std::vector<FileDiff> Fix = readKnownFix(Given);
  std::unique_ptr<Index> Kernel = openIndex(Global);
  Code Tree(*Kernel);
  if (size_t Hunks = searchableHunks(Fix); !Hunks)
    throw InputError("the fix changes no existing C code, so there is no shape "
                     "to look for; give a fix to a .c or .h file");
  else if (Hunks > MaxFixHunks)
    warn("only the first {} of {} hunks are searched for", MaxFixHunks, Hunks);

  std::vector<Variant> Found, Hidden;
  for (Variant &One : findVariants(Tree, Fix))
    if (Found.size() < Given.Limit)
      (Given.All || One.State == Status::Reachable ? Found : Hidden)
          .push_back(std::move(One));
  std::string Review =
      Given.Out.empty() || Found.empty()
          ? fs::path()
          : writeVariantReview(*Kernel, Found, Fix, Given, Global).directory();
  if (Given.AsJson) {
    printJson({{"schema", "kreach.variants/1"},
               {"variants", variantsJson(Found)},
               {"hidden", Hidden.size()},
               {"session", loose::orNull(Review)}});
    return 0;
  }
  printVariants(*Kernel, Found, Hidden);
  if (!Review.empty())
    printLine("session={0}\nTo start the review:\n  kreach next {0}", Review);
  return 0;
}

void declareVariants(Command &Root) {
  auto &Given = Command::storage<VariantsArguments>();
  Command Self = Root.subcommand(
      "variants", "List reachable code with the shape that a fix removed",
      "kreach variants --patch fix.patch --out artifacts");
  Self.option("--patch", Given.Patch, "The fix; it need not apply to this tree")
      .valueName("FILE");
  Self.option("--bug", Given.Bug, "Or a fixed bug of the history")
      .valueName("ID");
  Given.History.declare(Self);
  Self.option("--limit", Given.Limit, "Functions to list").between(1, 1000);
  Self.flag("--all", Given.All, "Also code that is not built or has no path");
  Self.option("--out", Given.Out, "Make a review directory here, as scan does")
      .valueName("DIR");
  Given.Prompt.declare(Self);
  Self.flag("--json", Given.AsJson, "Answer in JSON");
  Self.onRun(
      [&](const GlobalOptions &Global) { return runVariants(Given, Global); });
}

const CommandRegistration VariantsCommand(440, declareVariants);

} // namespace
} // namespace kreach
