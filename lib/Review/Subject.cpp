#include "kreach/Review/Subject.h"
#include "Prose.h"
#include "SameKernel.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/History/SyzbotCache.h"
#include "kreach/Indexer/Indexer.h"
#include "kreach/Kbuild/SourceConditions.h"
#include "kreach/Rank/Ranking.h"
#include "kreach/Review/GitState.h"
#include "kreach/Review/NewUnits.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

size_t confirmedQuotations(const CheckedEvidence &Checked) {
  return std::ranges::count_if(Checked.Claims, [](const Claim &Each) {
    return Each.Kind == "quote" && Each.Found == Claim::Result::Confirmed;
  });
}

/// The one built function of that name, unless it is a unit in its own right.
FunctionId movedFunction(const Graph &Calls, const Manifest &Units,
                         const std::string &Name) {
  auto Named = Calls.functionsNamed(Name);
  if (Named.empty() || Calls.variantsOf(Named[0]).Count != Named.size() ||
      std::ranges::any_of(Units.Candidates, [&](const Candidate &Reviewed) {
        return Reviewed.Function == Name &&
               Reviewed.Path == Calls.file(Named[0]);
      }))
    return None;
  return Calls.variantsOf(Named[0]).First;
}

} // namespace

Subject::Subject(const Session &Directory, const fs::path &IndexDirectory,
                 IndexNeed Need)
    : Directory(Directory) {
  const Manifest &Units = Directory.manifest();
  bool WasChosen = !IndexDirectory.empty();
  if (!WasChosen && !fs::is_directory(Units.RepoRoot)) {
    WhyNoIndex = fmt::format("the tree of this review, {}, is gone; index it "
                             "where it is now and pass its build directory "
                             "with -C",
                             Units.RepoRoot.string());
    if (Need == IndexNeed::Current)
      throw InputError("{}", WhyNoIndex);
    Sources.emplace(Directory, VisibleTree(Units.RepoRoot));
    return;
  }
  open(IndexLayout::of(Units.BuildDirectory.empty() ? Units.RepoRoot
                                                    : Units.BuildDirectory,
                       WasChosen ? IndexDirectory : Units.IndexDirectory)
           .Directory,
       Need, WasChosen);
}

Subject::~Subject() = default;

void Subject::open(const fs::path &IndexDirectory, IndexNeed Need,
                   bool WasChosen) {
  IndexLayout Layout{IndexDirectory};
  Ranker.reset();
  Kernel.reset();
  try {
    Kernel = Need == IndexNeed::Unused ? std::make_unique<Index>(Layout)
                                       : openCurrentIndex(Layout);
  } catch (const Failure &Error) {
    if (Need != IndexNeed::Unused &&
        (WasChosen ||
         (Need == IndexNeed::Current && fs::exists(Layout.index()))))
      throw;
    WhyNoIndex = Error.what();
    Sources.emplace(Directory, VisibleTree(Directory.manifest().RepoRoot));
    return;
  }
  Sources.emplace(Directory, Kernel->tree());
  if (WasChosen || Need != IndexNeed::Unused)
    requireSameKernel(Directory, *Kernel, *Sources);
  if (Need == IndexNeed::Unused)
    Kernel.reset();
}

void Subject::refresh() {
  if (Kernel && !Kernel->isCurrent())
    return open(fs::path(Kernel->layout().Directory), IndexNeed::Current, true);
  Sources.emplace(Directory, VisibleTree(tree()));
}

std::vector<std::string> Subject::caveats() const {
  const Manifest &Units = Directory.manifest();
  std::vector<std::string> Notes;
  InputFile Config = Units.KernelConfig;
  if (Kernel) {
    Config.Path = Config.Path.empty() ? "" : Kernel->origin().Build.ConfigFile;
  } else {
    Notes.push_back("call paths and privileges are not known: " + WhyNoIndex);
  }
  for (const InputFile &Input : {Config, Units.ProfileFile, Units.SyzbotData})
    if (!Input.Path.empty() && InputFile::of(Input.Path).Sha256 != Input.Sha256)
      Notes.push_back(Input.Path.string() + " has changed since the scan");
  if (!Units.GitHead.empty() && fs::is_directory(tree().root()) &&
      readGitHead(tree().root()) != Units.GitHead)
    Notes.push_back(fmt::format(
        "the tree was at {:.12} when it was ranked, and has moved on",
        Units.GitHead));
  return Notes;
}

std::vector<std::string> Subject::caveatsAbout(const CodeVersion &Code) const {
  if (!Kernel || !Code)
    return {};
  FunctionId Id = Kernel->idOf(Code.File, Code.Function);
  return Kernel->caveatsAbout({Id, Code.Function, Code.File});
}

CodeVersion Subject::locate(const std::string &Target) {
  auto [File, Function] = splitTarget(Target);
  bool IsFile = File == Target;
  if (!Kernel || IsFile) {
    std::shared_ptr<const SourceLines> Lines = Sources->treeLines(File);
    if (Function.empty())
      return {Lines->empty() ? "" : File};
    for (const LexicalDefinition &Each :
         findDefinitions(join(*Lines, "\n"), File))
      if (Each.Name == Function)
        return {File, Function, Each.Line, Each.EndLine};
    return {};
  }
  try {
    FunctionRef Found = Function.empty() ? Kernel->resolve(Target)
                                         : functionOf(*Kernel, File, Function);
    return {Found.File, Found.Name, Found.Line, Found.EndLine};
  } catch (const InputError &) {
    const Graph &Calls = Kernel->graph();
    FunctionId Id = movedFunction(Calls, Directory.manifest(), Function);
    if (Id == None)
      return {};
    return {std::string(Calls.file(Id)), Function, Calls[Id].Line,
            Calls[Id].EndLine};
  }
}

CodeVersion Subject::keep(CodeVersion Code) {
  if (!Code)
    return {};
  // The index's copy is the one that a prompt is made from.
  std::shared_ptr<const SourceLines> InTree = Sources->treeLines(Code.File);
  const SourceLines &Lines = Kernel && !Code.Function.empty()
                                 ? Kernel->sourceLines(Code.File)
                                 : *InTree;
  if (Lines.empty())
    return {};
  Code.Digest = keepSource(Directory.directory(), Lines);
  return Code;
}

CodeVersion Subject::codeOf(const Ruling &Made) {
  const Task &Asked = Made.Asked;
  if (Asked.Code && !Asked.Code.Digest.empty())
    return Asked.Code;
  return !Asked.isUnit() || Asked.Rank - 1 >= Directory.unitCount()
             ? CodeVersion()
             : Sources->scanned(Asked.Rank);
}

Candidate Subject::unitAt(const CodeVersion &Shown, unsigned Line) {
  constexpr size_t MaxSignals = 8;
  CodeVersion Now = keep(locate(Shown.File + "::" + Shown.Function));
  if (!Kernel || !Sources->isSameText(Shown, Now))
    return {.Path = Shown.File,
            .Function = Shown.Function,
            .Line = Shown.Line,
            .EndLine = Shown.EndLine,
            .SourceDigest = Shown.Digest,
            .AskedLine = Line};
  Candidate Unit =
      candidateOf(*Kernel, ranker().unitFor(Now.File + ':' + Now.Function));
  // The state holds it, and is written again and again.
  Unit.ScoreParts.clear();
  Unit.Signals.resize(std::min(Unit.Signals.size(), MaxSignals));
  Unit.SourceDigest = Now.Digest;
  Unit.AskedLine = Line ? Line + Now.Line - Shown.Line : 0;
  return Unit;
}

Candidate Subject::unitNamed(std::string Function) {
  if (!Kernel)
    throw InputError("a function is looked up in the index: {}", WhyNoIndex);
  if (size_t Colons = Function.find("::"); Colons != std::string::npos)
    Function.erase(Colons, 1);
  FunctionRef Found = Kernel->resolve(Function);
  CodeVersion Code = keep({Found.File, Found.Name, Found.Line, Found.EndLine});
  if (!Code)
    throw InputError("cannot read {}; run `kreach index` again", Found.File);
  return unitAt(Code, Found.AskedLine);
}

/// The author of an answer may have read the prompt or the tree. Where those
/// differ, the quotations tell which.
void Subject::checkAgainstCode(Ruling &Made) {
  CodeVersion &Shown = Made.Asked.Code;
  bool IsFunction = !Shown.Function.empty();
  CodeVersion Now = keep(locate(IsFunction ? Shown.File + "::" + Shown.Function
                                           : Made.Asked.Target));
  if (!Shown && !Now)
    Shown = codeOf(Made);
  Answer Said = Made.Said;
  for (Citation &Cited : Said.Citations) {
    Cited.File = tree().relative(Cited.File);
    if (Cited.File == escapedName(Now.File))
      Cited.File = Now.File;
  }
  std::string Target =
      Now.Function.empty() ? Made.Asked.Target : Now.File + "::" + Now.Function;
  Made.Checked = checkEvidence(Said, Target, tree(), index());

  std::shared_ptr<const SourceLines> Kept = Sources->keptLines(Shown);
  EarlierText Earlier{Shown, *Kept};
  bool IsEarlier = false;
  if (Shown && Shown != Now) {
    CheckedEvidence Then =
        checkEvidence(Said, Target, tree(), index(), &Earlier);
    IsEarlier = confirmedQuotations(Then) >= confirmedQuotations(Made.Checked);
    if (IsEarlier)
      Made.Checked = Then;
  }
  auto TextAt = [&](const Citation &Cited) -> std::optional<std::string> {
    std::shared_ptr<const SourceLines> Lines =
        IsEarlier && Earlier.has(Cited.File, Cited.Line)
            ? Kept
            : Sources->treeLines(Cited.File);
    const std::string *Text = lineOf(*Lines, Cited.Line);
    return Text ? std::optional(*Text) : std::nullopt;
  };
  Made.CitedLines = mapped(Said.Citations, TextAt);
  if (std::vector<Citation> Named = citationsIn(Said.RootCause);
      !Named.empty()) {
    Named[0].File = tree().relative(Named[0].File);
    if (std::optional<std::string> Text = TextAt(Named[0]))
      Made.Cause = {Named[0].File, Named[0].Line, *Text};
  }
  Made.Outdated = IsEarlier && !Sources->isSameText(Shown, Now);
  // A whole copy is better than the lines in a prompt.
  if (!IsEarlier ||
      (Shown.Digest.empty() && !Made.Outdated && Shown.Line == Now.Line))
    Shown = Now;
}

void Subject::assess(Ruling &Made, const Ruling *Challenged) {
  checkAgainstCode(Made);
  if (Challenged)
    Made.Outcome = outcomeOf(Made, *Challenged);
  const fs::path &Syzbot = Directory.manifest().SyzbotData.Path;
  if (!Bugs && Made.isFinding()) {
    Bugs = std::make_unique<std::vector<SyzbotBug>>();
    try {
      if (!Syzbot.empty())
        SyzbotCache::read(Syzbot, [&](SyzbotBug Bug) {
          if (!Bug.isFixed())
            Bugs->push_back(std::move(Bug));
        });
    } catch (const InputError &Error) {
      warn("findings are not compared with syzbot's: {}", Error.what());
    }
  }
  if (Made.isFinding())
    Made.Origin = classify(Made.Said, Made.Asked.Target, tree().root(), *Bugs);
}

} // namespace kreach
