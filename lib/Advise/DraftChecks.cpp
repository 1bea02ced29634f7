#include "DraftChecks.h"
#include "FixShape.h"
#include "kreach/History/Tally.h"
#include "kreach/Kbuild/SourceConditions.h"
#include "kreach/Patch/Apply.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

std::set<unsigned> addedLines(std::span<const std::string> After,
                              const std::string &Path,
                              std::span<const FileDiff> Diffs) {
  std::set<unsigned> Added;
  for (const FileDiff &File : Diffs)
    for (const Hunk &Part : File.Hunks)
      if (unsigned Line =
              File.path() == Path ? locateSide(After, Part, '+').First : 0)
        for (const std::string &Signed : Part.Lines) {
          if (Signed[0] == '+')
            Added.insert(Line);
          Line += Signed[0] != '-';
        }
  return Added;
}

std::vector<DraftedFunction> draftedFunctions(Code &Tree,
                                              const FileVersions &File,
                                              std::span<const FileDiff> Diffs) {
  std::vector<DraftedFunction> Found;
  if (!File.After || !(File.Path.ends_with(".c") || File.Path.ends_with(".h")))
    return Found;
  std::vector<std::string_view> Views = splitLines(*File.After);
  std::vector<std::string> Lines(Views.begin(), Views.end());
  std::set<unsigned> Added = addedLines(Lines, File.Path, Diffs);
  for (const LexicalDefinition &Read :
       findDefinitions(*File.After, File.Path)) {
    if (Added.lower_bound(Read.Line) == Added.upper_bound(Read.EndLine))
      continue;
    DraftedFunction &Function = Found.emplace_back();
    Function.Place = {Read.Name, File.Path, Read.Line, Read.EndLine,
                      Tree.find({Read.Name, File.Path}).Id};
    for (size_t Line = Read.Line; Line <= Read.EndLine && Line <= Lines.size();
         ++Line) {
      if (Added.contains(Line))
        Function.Added.insert(Function.Lines.size());
      const std::string &Text = Lines[Line - 1];
      std::string_view Kept = withoutComment(Text);
      Function.Lines.push_back(
          Kept.empty() ? "" : Text.substr(0, Kept.end() - Text.data()));
    }
  }
  return Found;
}

std::vector<std::string> locksNamed(std::string_view Locks) {
  std::vector<std::string> Names;
  for (llvm::StringRef Rest = Locks; !Rest.empty();
       Rest = Rest.split(", ").second)
    Names.emplace_back(Rest.split(", ").first);
  return Names;
}

/// "lock" for both "foo.lock" and "f->lock".
std::string_view lastWordOf(std::string_view Lock) {
  return Lock.substr(Lock.find_last_of(".>") + 1);
}

class FunctionChecker {
public:
  FunctionChecker(Code &Tree, const DraftedFunction &Function,
                  std::vector<DraftFinding> &Findings)
      : Tree(Tree), Calls(Tree.graph()), Function(Function),
        Held(holdingsIn(Function)), Findings(Findings) {}

  void check() {
    for (const Holding &One : Held) {
      checkExits(One);
      if (One.IsLock && Function.Added.contains(One.Taken) && One.Released)
        checkOtherWriters(One);
    }
    for (size_t At : Function.Added)
      for (Table<FieldUse> Uses : fieldsOn(At))
        checkUsualLock(At, Uses);
  }

private:
  void report(const char *Kind, size_t At, std::string Message) {
    if (!std::ranges::count(Findings, Message, &DraftFinding::Message))
      Findings.push_back({Kind, Function.Place.File,
                          unsigned(Function.Place.Line + At),
                          std::move(Message)});
  }

  void checkExits(const Holding &One) {
    std::string What = fmt::format("{} (line {})",
                                   One.Object.empty() ? "the lock" : One.Object,
                                   Function.Place.Line + One.Taken);
    if (!One.Released)
      return report(
          "error-path", One.Taken,
          fmt::format("{}() never unlocks {}", Function.Place.Function, What));
    for (size_t At : One.Leaks)
      if (One.IsDrafted || Function.Added.contains(At))
        report("error-path", At,
               fmt::format("`{}` on line {} does not {} {}, as line {} does",
                           trim(Function.Lines[At]), Function.Place.Line + At,
                           One.IsLock ? "unlock" : "release", What,
                           Function.Place.Line + One.Released));
  }

  /// A member's record is not in the text. It is taken to be the only one, of
  /// those that the function uses, with such a member.
  std::vector<Table<FieldUse>> fieldsOn(size_t At) const {
    static const Regex Member(R"((?:->|\.)([A-Za-z_]\w*))");
    std::vector<Table<FieldUse>> Fields;
    const std::string &Line = Function.Lines[At];
    if (Function.Place.Id == None || Line.find("lock") != Line.npos ||
        Line.find("_ONCE(") != Line.npos)
      return Fields;
    for (std::string_view Name : Member.all(Line)) {
      std::vector<Table<FieldUse>> Fitting;
      for (Symbol Record : Calls.typesOf(Function.Place.Id))
        if (Table<FieldUse> Uses = Tree.signals().usesOf(
                fmt::format("{}.{}", Calls.text(Record), Name));
            !Uses.empty())
          Fitting.push_back(Uses);
      if (Fitting.size() == 1)
        Fields.push_back(Fitting[0]);
    }
    return Fields;
  }

  bool holds(size_t At, const std::string &Lock) const {
    for (const Holding &One : Held)
      if (One.IsLock && One.Taken < At && At < One.Released)
        return true;
    // The index knows what the callers hold.
    for (Table<FieldUse> Uses : Tree.signals().fieldsOf(Function.Place.Id))
      for (const FieldUse &Use : Uses)
        if (Use.In == Function.Place.Id && Held.empty() &&
            std::ranges::count(locksNamed(Calls.text(Use.Locks)), Lock))
          return true;
    return std::ranges::any_of(Function.Lines, [](const std::string &Line) {
      return Line.find("guard(") != Line.npos;
    });
  }

  void checkUsualLock(size_t At, Table<FieldUse> Uses) {
    Tally Locks;
    size_t Others = 0;
    std::map<std::string, const FieldUse *> Writers;
    for (const FieldUse &Use : Uses)
      if (Use.In != Function.Place.Id) {
        ++Others;
        for (const std::string &Lock : locksNamed(Calls.text(Use.Locks))) {
          Locks.add(Lock);
          if (Use.Kind != UseKind::Read)
            Writers.emplace(Lock, &Use);
        }
      }
    for (const auto &[Lock, Count] : Locks.top(1))
      if (Count >= 2 && 3 * Count >= 2 * Others && Writers.contains(Lock) &&
          !holds(At, Lock))
        report("lock", At,
               fmt::format("{} is used without {}, which is held at {} of its "
                           "{} uses elsewhere, as in {}()",
                           Calls.text(Uses[0].Field), Lock, Count, Others,
                           Calls.name(Writers[Lock]->In)));
  }

  /// A new lock helps only if the other side takes it too.
  void checkOtherWriters(const Holding &Lock) {
    static const Regex Setup("init|alloc|create|probe|setup|open|new");
    constexpr size_t MostNamed = 4;
    for (size_t At = Lock.Taken + 1; At < Lock.Released; ++At)
      for (Table<FieldUse> Uses : fieldsOn(At)) {
        std::set<std::string> Unlocked;
        for (const FieldUse &Use : Uses)
          if ((Use.Kind == UseKind::Write || Use.Kind == UseKind::Free) &&
              Use.In != Function.Place.Id && !Use.Locks &&
              !Setup.matches(Calls.name(Use.In)))
            Unlocked.insert(fmt::format("{}()", Calls.name(Use.In)));
        if (!Unlocked.empty() && Unlocked.size() <= MostNamed &&
            Lock.Object.find('>') != std::string::npos)
          report("lock", At,
                 fmt::format("the new {} guards {} here, but no lock is known "
                             "to be held where {} change it",
                             lastWordOf(Lock.Object), Calls.text(Uses[0].Field),
                             join(std::vector(Unlocked.begin(), Unlocked.end()),
                                  ", ")));
      }
  }

  Code &Tree;
  const Graph &Calls;
  const DraftedFunction &Function;
  std::vector<Holding> Held;
  std::vector<DraftFinding> &Findings;
};

void checkChangedCode(Code &Tree, const Draft &Patch,
                      std::span<const FileDiff> Diffs,
                      std::vector<DraftFinding> &Findings) {
  AppliedSeries Applied;
  try {
    Applied = applySeries(Patch.Series.Patches, Tree.index().tree());
  } catch (const InputError &Error) {
    Findings.push_back({"does-not-apply", "", 0, Error.what()});
  }
  for (const FileVersions &File : Applied.Files)
    for (const DraftedFunction &Function : draftedFunctions(Tree, File, Diffs))
      FunctionChecker(Tree, Function, Findings).check();
}

} // namespace

Draft::Draft(PatchSeries Read)
    : Series(std::move(Read)),
      HasMessage(!Series.Patches.at(0).Subject.empty()) {
  checkFixSize(Series.Patches);
}

std::vector<DraftFinding> checkDraft(Code &Tree, const Draft &Patch,
                                     const std::vector<FileDiff> &Diffs,
                                     std::span<const FixSite> Sites) {
  constexpr double CloseEnough = 50;
  constexpr size_t MostMissed = 5;
  std::vector<DraftFinding> Findings;
  checkChangedCode(Tree, Patch, Diffs, Findings);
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
