#include "kreach/Bundle/Sweep.h"
#include "Sizes.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Detectors/Queries.h"
#include "kreach/Index/Queries.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <cmath>
#include <llvm/ADT/StringRef.h>
#include <numeric>

namespace kreach {
namespace {

/// One function as a sweep shows it.
struct SweepEntry {
  FunctionId Id = None;
  /// Empty if its source cannot be read.
  std::string Text;
  std::vector<std::string> Sizes;
  /// As if it shared no size with another.
  size_t Tokens = 0;
  /// Of a bug in it, up to a factor that all share.
  double Odds = 0;

  double yield() const { return Odds / Tokens; }
};

using SweepPack = std::vector<const SweepEntry *>;

class SweepWriter {
public:
  SweepWriter(const Index &Kernel, fs::path Templates)
      : Kernel(Kernel), Calls(Kernel.graph()), Found(Calls, Kernel.tables()),
        Templates(std::move(Templates)),
        Schema(schemaForPrompt("sweep-answer.json")) {}

  SweepEntry entryOf(FunctionId Id) const {
    // Comments and empty lines would be a sixth of a sweep.
    std::string Code = codeOfFunction(Kernel, Id), Source;
    for (size_t Line = Calls[Id].BeginLine;
         llvm::StringRef Text : splitLines(Code)) {
      if (!Text.rtrim().empty())
        Source += numberedLine(Line, Text.rtrim());
      ++Line;
    }
    if (Source.empty())
      return {Id};
    const Access &Way = Kernel.reach()[Id];
    std::string Text =
        fmt::format("// {}: {}{}\n", escapedName(Calls.name(Id)),
                    accessText(Way), Way.IsDoubtful ? ", doubtful" : "");
    for (const Signal &Hit : Found.in(Id))
      if (Hit.isWarning())
        Text += fmt::format("// warning, line {}: {}\n", Hit.Line,
                            oneLine(signalSummary(Found, Hit)));
    SweepEntry Entry{Id, Text + Source, sizesIn(Kernel, Found, Id)};
    Entry.Tokens = estimateTokens(Entry.Text);
    for (const std::string &Line : Entry.Sizes)
      Entry.Tokens += estimateTokens(Line) + 1;
    return Entry;
  }

  SweepBundle write(const SweepPack &Pack, unsigned Number) const {
    SweepBundle Made;
    Json Files = Json::array();
    std::vector<std::string> Sizes;
    std::string Source;
    for (size_t At = 0; At < Pack.size(); ++At) {
      std::string_view File = Calls.file(Pack[At]->Id);
      Made.Functions.push_back(Pack[At]->Id);
      appendRows(Sizes, Pack[At]->Sizes);
      Source += Pack[At]->Text;
      if (At + 1 == Pack.size() || Calls.file(Pack[At + 1]->Id) != File)
        Files.push_back({{"file", escapedName(File)},
                         {"source", fenced(std::exchange(Source, {}), "c")}});
    }
    sortDistinct(Sizes);
    Made.Text = renderTemplate(
        "sweep.md",
        {{"version", escapedName(Kernel.origin().Build.Version)},
         {"answer_schema", Schema},
         {"number", std::to_string(Number)},
         {"files", Files},
         {"sizes", Sizes.empty() ? "" : fenced(join(Sizes, "\n"))}},
        Templates);
    Made.Tokens = estimateTokens(Made.Text);
    return Made;
  }

private:
  const Index &Kernel;
  const Graph &Calls;
  const Signals Found;
  fs::path Templates;
  std::string Schema;
};

bool isEarlierInTree(const Graph &Calls, const SweepEntry *One,
                     const SweepEntry *Other) {
  auto Key = [&](FunctionId Id) {
    return std::tuple(directoryOf(Calls.file(Id)), Calls.file(Id),
                      Calls[Id].Line, Id);
  };
  return Key(One->Id) < Key(Other->Id);
}

/// Shares functions out among prompts, by their sizes alone.
class SweepPacker {
public:
  SweepPacker(const Graph &Calls, size_t Budget, size_t FixedTokens)
      : Calls(Calls), Budget(Budget), FixedTokens(FixedTokens) {}

  bool fitsAlone(const SweepEntry &Entry) const {
    return FixedTokens + headingTokens(Entry) + Entry.Tokens <= Budget;
  }

  /// Packs the first \p Count entries, and returns what their prompts take.
  size_t pack(const std::vector<SweepEntry> &Entries, size_t Count) {
    SweepPack Sorted;
    for (const SweepEntry &Entry : std::span(Entries).first(Count))
      Sorted.push_back(&Entry);
    std::ranges::sort(Sorted,
                      std::bind_front(isEarlierInTree, std::cref(Calls)));
    Packs.clear();
    Total = 0;
    for (auto First = Sorted.begin(), End = First; First != Sorted.end();
         First = End) {
      End = std::find_if(First, Sorted.end(), [&](const SweepEntry *Entry) {
        return Calls[Entry->Id].File != Calls[(*First)->Id].File;
      });
      addFile({First, End});
    }
    return Total;
  }

  std::vector<SweepPack> Packs;

private:
  size_t headingTokens(const SweepEntry &Entry) const {
    constexpr size_t Fence = 12;
    return estimateTokens(escapedName(Calls.file(Entry.Id))) + Fence;
  }

  /// Each prompt repeats the instructions, so one that is under half full also
  /// takes files from other directories of its subsystem, and one that is under
  /// a quarter full takes any.
  bool joinsLast(std::string_view File, size_t Tokens) const {
    if (Packs.empty() || Used + Tokens > Budget)
      return false;
    std::string_view Last = Calls.file(Packs.back().back()->Id);
    return directoryOf(Last) == directoryOf(File) ||
           Used * (subsystemOf(Last) == subsystemOf(File) ? 2 : 4) < Budget;
  }

  void spend(size_t Tokens) {
    Used += Tokens;
    Total += Tokens;
  }

  void begin() {
    Packs.emplace_back();
    Used = 0;
    spend(FixedTokens);
  }

  void addFile(std::span<const SweepEntry *const> InFile) {
    size_t Heading = headingTokens(*InFile[0]), Whole = Heading;
    for (const SweepEntry *Entry : InFile)
      Whole += Entry->Tokens;
    if (!joinsLast(Calls.file(InFile[0]->Id), Whole))
      begin();
    spend(Heading);
    for (const SweepEntry *Entry : InFile) {
      if (Used + Entry->Tokens > Budget) {
        begin();
        spend(Heading);
      }
      spend(Entry->Tokens);
      Packs.back().push_back(Entry);
    }
  }

  const Graph &Calls;
  size_t Budget, FixedTokens;
  /// By the last prompt, and by all.
  size_t Used = 0, Total = 0;
};

/// A score is ten times the logarithm of the odds of a bug for each line read,
/// where finding one's way into a function counts as twenty lines.
double oddsOf(const Graph &Calls, const RankedFunction &One) {
  constexpr double Points = 10, Bearings = 20;
  return std::exp(One.Score / Points) *
         (Calls[One.Id].EndLine - Calls[One.Id].Line + 1 + Bearings);
}

/// What reading these is likely to repay for each token.
double yieldOf(const SweepPack &Pack, size_t FixedTokens) {
  double Odds = 0, Tokens = FixedTokens;
  for (const SweepEntry *Entry : Pack) {
    Odds += Entry->Odds;
    Tokens += Entry->Tokens;
  }
  return Odds / Tokens;
}

/// The best first, by their yield. That differs from the ranking's order only
/// so much, so twice what \p Tokens pay for is enough to choose from.
std::vector<SweepEntry> bestEntries(const Graph &Calls,
                                    const SweepWriter &Writer,
                                    std::span<const RankedFunction> Ranked,
                                    size_t Tokens) {
  constexpr size_t FewestWeighed = 100;
  std::vector<SweepEntry> Entries;
  for (size_t Sum = 0; const RankedFunction &Next : Ranked) {
    if (Sum >= 2 * Tokens && Entries.size() >= FewestWeighed)
      break;
    if (SweepEntry Entry = Writer.entryOf(Next.Id); !Entry.Text.empty()) {
      Entry.Odds = oddsOf(Calls, Next);
      Sum += Entry.Tokens;
      Entries.push_back(std::move(Entry));
    }
  }
  std::ranges::stable_sort(Entries, std::greater(), &SweepEntry::yield);
  return Entries;
}

} // namespace

SweepPlan planSweep(const Index &Kernel, std::span<const RankedFunction> Ranked,
                    size_t Tokens, const BundleOptions &Options) {
  // For the heading of the sizes, and a longer number.
  constexpr size_t Slack = 30;
  SweepWriter Writer(Kernel, Options.Templates);
  size_t FixedTokens = Writer.write({}, 1).Tokens + Slack;
  SweepPacker Packer(Kernel.graph(), std::min<size_t>(Options.Budget, Tokens),
                     FixedTokens);

  std::vector<SweepEntry> Entries, TooLong;
  for (SweepEntry &Entry : bestEntries(Kernel.graph(), Writer, Ranked, Tokens))
    (Packer.fitsAlone(Entry) ? Entries : TooLong).push_back(std::move(Entry));
  if (Entries.empty() && TooLong.empty())
    throw InputError("cannot read the source in {}; if the tree has moved, run "
                     "`kreach index` again",
                     Kernel.origin().Build.SourceRoot.string());
  if (Entries.empty())
    throw InputError("no function fits beside the {} tokens of a sweep's "
                     "instructions; raise {}",
                     FixedTokens,
                     Tokens < Options.Budget ? "--tokens" : "--budget");

  size_t Paid = 1;
  for (size_t TooMany = Entries.size() + 1; Paid + 1 < TooMany;) {
    size_t Count = std::midpoint(Paid, TooMany);
    (Packer.pack(Entries, Count) <= Tokens ? Paid : TooMany) = Count;
  }
  Packer.pack(Entries, Paid);
  std::ranges::stable_sort(
      Packer.Packs, std::greater(),
      [&](const SweepPack &Pack) { return yieldOf(Pack, FixedTokens); });

  SweepPlan Plan;
  for (const SweepPack &Pack : Packer.Packs) {
    SweepBundle Made = Writer.write(Pack, Plan.Bundles.size() + 1);
    // A user's template may spend more on its headings than was allowed for.
    if (Made.Tokens > Tokens && !Plan.Bundles.empty())
      break;
    Tokens -= std::min(Tokens, Made.Tokens);
    Plan.Bundles.push_back(std::move(Made));
  }
  for (const SweepEntry &Entry : TooLong)
    if (Paid == Entries.size() || Entry.yield() > Entries[Paid].yield())
      Plan.TooLong.push_back(Entry.Id);
  return Plan;
}

SweepBundle makeSweepBundle(const Index &Kernel,
                            std::span<const FunctionId> Functions,
                            unsigned Number, const fs::path &Templates) {
  SweepWriter Writer(Kernel, Templates);
  std::vector<SweepEntry> Entries =
      mapped(Functions, [&](FunctionId Id) { return Writer.entryOf(Id); });
  SweepPack Pack;
  for (const SweepEntry &Entry : Entries)
    if (!Entry.Text.empty())
      Pack.push_back(&Entry);
  std::ranges::sort(
      Pack, std::bind_front(isEarlierInTree, std::cref(Kernel.graph())));
  return Writer.write(Pack, Number);
}

} // namespace kreach
