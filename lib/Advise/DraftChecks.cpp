#include "DraftChecks.h"
#include "kreach/Advise/Variants.h"
#include "kreach/Detectors/Queries.h"
#include "kreach/History/Tally.h"
#include "kreach/Indexer/OverlayCheck.h"
#include "kreach/Patch/Apply.h"
#include "kreach/Patch/LineDiff.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <thread>

namespace kreach {
namespace {

/// Checks one function that a draft changes.
struct FunctionChecker {
  TreeFunctions &Tree;
  const CheckedSide &Before, &After;
  CodeKey Key;
  const std::vector<unsigned> &Added;
  std::vector<DraftFinding> &Findings;
  const Graph &Calls = Tree.graph();
  /// In the index; None if it is new there.
  FunctionId Indexed = Tree.find({Key.second, Key.first}).Id;

  bool isAdded(unsigned Line) const {
    return std::ranges::binary_search(Added, Line);
  }

  void report(const char *Kind, unsigned Line, std::string Message) {
    if (!std::ranges::count(Findings, Message, &DraftFinding::Message))
      Findings.push_back({Kind, Key.first, Line, std::move(Message)});
  }

  void checkExits() {
    static const std::set<std::string_view> Kinds = {"error-leak", "lock-leak",
                                                     "returns-locked"};
    for (const Signal &Hit : After.signalsIn(Key))
      if (Kinds.contains(Hit.kind().Name) &&
          (!std::ranges::count(Before.signalsIn(Key), Hit.Kind,
                               &Signal::Kind) ||
           (Hit.kind().suspects() &&
            std::ranges::any_of(After.linesOf(Hit),
                                [&](unsigned Line) { return isAdded(Line); }))))
        report("error-path", Hit.Line,
               fmt::format("{}(), line {}: {}", Key.second, Hit.Line,
                           After.graph().text(Hit.Summary)));
  }

  void checkFields() {
    std::set<std::string_view> OldLocks;
    FunctionId Old = Before.find(Key), New = After.find(Key);
    for (const FieldUse &Use : Before.signals().Uses)
      if (Use.In == Old)
        for (std::string_view Lock : locksAt(Before.graph(), Use))
          OldLocks.insert(Lock);
    for (const FieldUse &Use : After.signals().Uses) {
      if (Use.In != New || Use.Marked || Use.ByCopy ||
          Use.Kind == UseKind::Address)
        continue;
      std::vector<std::string_view> Held = locksAt(After.graph(), Use);
      Table<FieldUse> All =
          Tree.signals().usesOf(After.graph().text(Use.Field));
      if (isAdded(Use.Line))
        checkUsualLock(Use.Line, Held, All);
      for (std::string_view Lock : Held)
        if (Old != None && Lock.find('.') != Lock.npos &&
            !OldLocks.contains(Lock))
          checkOtherWriters(Use.Line, Lock, All);
    }
  }

  void checkUsualLock(unsigned Line, const std::vector<std::string_view> &Held,
                      Table<FieldUse> Uses) {
    Tally Locks;
    size_t Others = 0;
    std::map<std::string, FunctionId, std::less<>> Writers;
    for (const FieldUse &Use : Uses)
      if (Use.In != Indexed) {
        ++Others;
        for (std::string_view Lock : locksAt(Calls, Use)) {
          Locks.add(std::string(Lock));
          if (Use.Kind != UseKind::Read)
            Writers.emplace(Lock, Use.In);
        }
      }
    for (const auto &[Lock, Count] : Locks.top(1))
      if (Count >= 2 && 3 * Count >= 2 * Others && Writers.contains(Lock) &&
          !std::ranges::count(Held, Lock))
        report("lock", Line,
               fmt::format("{} is used without {}, which is held at {} of its "
                           "{} uses elsewhere, as in {}()",
                           Calls.text(Uses[0].Field), Lock, Count, Others,
                           Calls.name(Writers[Lock])));
  }

  /// A new lock helps only if the other side takes it too.
  void checkOtherWriters(unsigned Line, std::string_view Lock,
                         Table<FieldUse> Uses) {
    static const Regex Setup("init|alloc|create|probe|setup|open|new");
    constexpr size_t MostNamed = 4;
    std::set<std::string> Unlocked;
    for (const FieldUse &Use : Uses)
      if ((Use.Kind == UseKind::Write || Use.Kind == UseKind::Free) &&
          Use.In != Indexed && !Use.Locks && !Setup.matches(Calls.name(Use.In)))
        Unlocked.insert(fmt::format("{}()", Calls.name(Use.In)));
    if (!Unlocked.empty() && Unlocked.size() <= MostNamed)
      report("lock", Line,
             fmt::format(
                 "the new {} guards {} here, but no lock is known "
                 "to be held where {} change it",
                 Lock, Calls.text(Uses[0].Field),
                 join(std::vector(Unlocked.begin(), Unlocked.end()), ", ")));
  }
};

void checkChangedCode(TreeFunctions &Tree, const Draft &Patch,
                      std::vector<DraftFinding> &Findings) {
  AppliedSeries Applied;
  try {
    Applied = applySeries(Patch.Series.Patches, Tree.index().tree());
  } catch (const InputError &Error) {
    Findings.push_back({"does-not-apply", "", 0, Error.what()});
    return;
  }
  OverlayParser Parser(Tree.index(), std::thread::hardware_concurrency());
  TreeOverlay OldText, NewText;
  ParsedSide Old, New;
  std::vector<ParseJob> Jobs;
  for (const FileVersions &File : Applied.Files) {
    if (!File.After || !matchesAny({"*.c", "*.h"}, File.Path))
      continue;
    OldText[File.Path] = File.Before.value_or("");
    NewText[File.Path] = *File.After;
    std::string Unit =
        File.Path.ends_with(".c") ? File.Path : Parser.builtUserOf(File.Path);
    if (!Unit.empty() && !std::ranges::count(Jobs, Unit, &ParseJob::File))
      Jobs.insert(Jobs.end(), {{Unit, &OldText, &Old}, {Unit, &NewText, &New}});
  }
  if (Jobs.empty())
    return;
  Parser.parse(Jobs);
  CheckedSide Before(Tree.index(), Old, Parser.Symbols),
      After(Tree.index(), New, Parser.Symbols);
  for (const auto &[File, Text] : NewText) {
    std::vector<unsigned> Added = changedLines(OldText[File], Text).Added;
    for (const auto &[Key, Code] : New.Bodies)
      if (Key.first == File && After.find(Key) != None) {
        FunctionChecker Checker{Tree, Before, After, Key, Added, Findings};
        Checker.checkExits();
        Checker.checkFields();
      }
  }
}

} // namespace

Draft::Draft(PatchSeries Read)
    : Series(std::move(Read)),
      HasMessage(!Series.Patches.at(0).Subject.empty()) {
  checkFixSize(Series.Patches);
}

std::vector<DraftFinding> checkDraft(TreeFunctions &Tree, const Draft &Patch,
                                     const std::vector<FileDiff> &Diffs,
                                     std::span<const FixSite> Sites) {
  constexpr double CloseEnough = 50;
  constexpr size_t MostMissed = 5;
  std::vector<DraftFinding> Findings;
  checkChangedCode(Tree, Patch, Findings);
  for (size_t Count = 0; const Variant &Other : findVariants(Tree, Diffs))
    if (Other.Score >= CloseEnough && Count++ < MostMissed)
      Findings.push_back(
          {"missed-site", Other.Place.File, Other.Line,
           fmt::format("{}() may need the same change: it {}",
                       Other.Place.Function, join(Other.Reasons, "; "))});
  PatchShape Shape = shapeOf(Diffs);
  if (!Sites.empty() && std::ranges::none_of(Sites, [&](const FixSite &Site) {
        return std::ranges::count(Shape.Files, Site.Place.File) > 0;
      }))
    Findings.push_back({"off-target", "", 0,
                        "it changes no file with a likely site, so its message "
                        "should say how it leads to this crash"});
  if (Patch.HasMessage && !Patch.Series.HasFixesTag)
    Findings.push_back({"commit-message", "", 0, "it has no Fixes tag"});
  return Findings;
}

} // namespace kreach
