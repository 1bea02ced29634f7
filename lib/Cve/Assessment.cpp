#include "Decide.h"
#include "Locate.h"
#include "kreach/Support/Git.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

std::string commitOfCheckout(const fs::path &Directory) {
  if (!isThere(Directory / ".git") && !isThere(Directory / "../.git"))
    return "";
  ProcessResult Run = runGit(Directory, {"rev-parse", "--verify", "HEAD"});
  return Run.succeeded() ? oneLine(Run.Out) : "";
}

KernelVersion versionToAssess(const std::string &Text) {
  if (std::optional<KernelVersion> Read = KernelVersion::parse(Text))
    return *Read;
  throw InputError(
      "{}; name the upstream release that the kernel is based on, "
      "as in --kernel-version 6.12.50",
      Text.empty() ? "the tree's Makefile gives no version"
                   : fmt::format("'{}' is no kernel version", oneLine(Text)));
}

class Assessor {
public:
  Assessor(const Index &Kernel, CveAssessment &Found)
      : Kernel(Kernel), Build(Kernel), Found(Found),
        Version(versionToAssess(Found.Version)) {}

  /// Files move, but most records of bugs that the kernel has had name one that
  /// is still there.
  void refuseOtherTree() const {
    constexpr size_t Telling = 10, Enough = 1000;
    size_t Asked = 0, Fitting = 0;
    std::string Example;
    for (const CveRecord &Record : llvm::reverse(Found.Records)) {
      if (Asked == Enough || !Record.Damage.empty() || Record.Files.empty() ||
          standingOf(Record.Ranges, Version).Is ==
              VersionStanding::NotIntroduced)
        continue;
      ++Asked;
      if (llvm::any_of(Record.Files, [&](const std::string &File) {
            return Build.isInTree(File);
          }))
        ++Fitting;
      else
        Example = Record.Files[0];
    }
    if (Asked >= Telling && 2 * Fitting < Asked)
      throw InputError(
          "the records' paths do not line up with {}: only {} of {} records "
          "name a file that is in it, and there is no {}; index a whole kernel "
          "tree from its top directory",
          Kernel.tree().root().string(), Fitting, Asked, Example);
  }

  void noteFaultsOfRecords() const {
    bool IsCovered = false;
    std::vector<std::string> Damaged;
    for (const CveRecord &Record : Found.Records) {
      if (!Record.Damage.empty())
        Damaged.push_back(Record.Id.text() + ": " + Record.Damage);
      for (const CveRange &One : Record.Ranges)
        IsCovered |= One.Fixed && Version.Release.precedes(*One.Fixed);
    }
    constexpr size_t MostNamed = 10;
    for (const std::string &Fault :
         llvm::ArrayRef(Damaged).take_front(MostNamed))
      Found.Caveats.push_back("a damaged record counts as unknown: " + Fault);
    if (Damaged.size() > MostNamed)
      Found.Caveats.push_back(fmt::format(
          "{} more records are damaged; the list of CVEs names each",
          Damaged.size() - MostNamed));
    if (!IsCovered && !Found.IsSelection)
      Found.Caveats.push_back(fmt::format(
          "the records name no fix in {} or a release that follows it, so they "
          "may be out of date, or its branch may have ended",
          Version.Release.text()));
  }

  /// Diffs are read for so many records at a time, to bound the memory.
  void assess(FixSource *Fixes) {
    constexpr size_t Batch = 250;
    for (llvm::ArrayRef Rest(Found.Records); !Rest.empty();) {
      llvm::ArrayRef Some = Rest.take_front(Batch);
      Rest = Rest.drop_front(Some.size());
      if (Fixes)
        Fixes->load(commitsOf(Some));
      for (const CveRecord &Record : Some)
        Found.Verdicts.push_back(verdictOn(Record, Fixes));
    }
  }

private:
  std::vector<std::string> commitsOf(llvm::ArrayRef<CveRecord> Records) const {
    std::vector<std::string> Commits;
    for (const CveRecord &Record : Records)
      if (Record.Damage.empty())
        appendRows(Commits, CodeCheck(Record, Version).commits());
    sortDistinct(Commits);
    return Commits;
  }

  CveVerdict verdictOn(const CveRecord &Record, const FixSource *Fixes) {
    CveVerdict Verdict{&Record};
    std::optional<CheckedChange> Fix;
    if (Record.Damage.empty()) {
      decideByVersion(standingOf(Record.Ranges, Version), Version, Verdict);
      Found.LeftByFile +=
          Verdict.isOpen() && llvm::any_of(Record.Files, [&](const auto &File) {
            return Build.isCompiled(File);
          });
      if (Fixes) {
        CodeCheck Check(Record, Version);
        Fix = Check.fix(*Fixes, Kernel.tree());
        decideByCode(Fix, Check.bug(*Fixes, Kernel.tree()), Verdict);
      }
    } else {
      Verdict.DecidedBy = "record";
      Verdict.Reason = fmt::format("The record is damaged: {}.", Record.Damage);
    }

    auto Stated = std::ranges::lower_bound(Found.Statements, Record.Id, {},
                                           &VexStatement::Id);
    bool IsStated = Stated != Found.Statements.end() && Stated->Id == Record.Id;
    if (Verdict.isOpen() ||
        (IsStated && statusOf(*Stated) <= CveStatus::Unknown))
      locateBug(Kernel, Build, Fix ? &*Fix : nullptr, Verdict);
    if (Verdict.isOpen() && Record.Damage.empty())
      decideByConfig(Kernel.graph(), Verdict);
    if (IsStated)
      decideByStatement(*Stated, Verdict);
    return Verdict;
  }

  const Index &Kernel;
  BuildFiles Build;
  CveAssessment &Found;
  KernelVersion Version;
};

/// A guess by file overstates who gets there, so those come after the others.
auto severityOrder(const CveVerdict &One) {
  bool IsOpen = One.isOpen();
  return std::tuple(One.Status, IsOpen ? One.Exposure : CveExposure::NotLocated,
                    IsOpen && One.Clue >= CveClue::Files,
                    IsOpen ? -One.Record->Score : 0, ~One.Record->Id.Year,
                    ~One.Record->Id.Number);
}

fs::path recordsNote(const IndexLayout &Layout) {
  return Layout.Directory / "cve-records";
}

} // namespace

CveAssessment assessCves(const Index &Kernel, CveRequest Request) {
  CveAssessment Found;
  Found.Version =
      Request.Version.empty() ? Kernel.origin().Build.Version : Request.Version;
  Found.IsSelection = !Request.Wanted.empty();
  Found.Statements = std::move(Request.Statements);
  Assessor Work(Kernel, Found);
  Found.Records = readCveRecords(Request.Records, Request.Wanted);
  Found.RecordsCommit = commitOfCheckout(Request.Records);
  Work.refuseOtherTree();
  Found.Caveats = Kernel.caveats();
  Work.noteFaultsOfRecords();

  std::unique_ptr<FixSource> Fixes;
  // Whether a patch's title is that of one CVE alone, only all records can
  // tell.
  if (!Request.Fixes.empty() && Found.IsSelection)
    Fixes = FixSource::open(Request.Fixes, readCveRecords(Request.Records),
                            Found.Caveats);
  else if (!Request.Fixes.empty())
    Fixes = FixSource::open(Request.Fixes, Found.Records, Found.Caveats);
  Work.assess(Fixes.get());
  if (Fixes && llvm::none_of(Found.Verdicts, [](const CveVerdict &One) {
        return One.Patch.has_value();
      }))
    Found.Caveats.push_back(fmt::format("{} has no fix for any of these CVEs",
                                        Request.Fixes.string()));
  std::ranges::sort(Found.Verdicts, {}, severityOrder);
  return Found;
}

void findCveMeasures(const Index &Kernel, CveAssessment &Found, Effort How) {
  constexpr size_t MostMeasures = 5;
  // The exposed ones come first.
  std::vector<std::vector<FunctionId>> Bugs;
  for (const CveVerdict &One : Found.Verdicts)
    if (One.isExposed())
      Bugs.push_back(One.Extent);
  Found.Measures = commonMeasures(Kernel, Bugs, MostMeasures, How);
}

void rememberCveRecords(const IndexLayout &Layout, const fs::path &Records) {
  try {
    writeFile(recordsNote(Layout), fs::absolute(Records).native(),
              Durability::Cache);
  } catch (const Failure &) {
    return; // An index that is read-only still answers.
  }
}

fs::path rememberedCveRecords(const IndexLayout &Layout) {
  if (std::optional<std::string> Path = tryReadFile(recordsNote(Layout), MiB))
    return *Path;
  throw InputError("the CVE records are not known yet; run `kreach cves "
                   "RECORDS` once, with a checkout of the kernel CNA's "
                   "repository or of cvelistV5");
}

} // namespace kreach
