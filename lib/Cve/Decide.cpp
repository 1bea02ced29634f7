#include "Decide.h"
#include "kreach/Cve/Formats.h"
#include "kreach/Support/OneLine.h"

namespace kreach {
namespace {

template <typename... Args>
void addReason(CveVerdict &Verdict, fmt::format_string<Args...> Format,
               Args &&...Values) {
  Verdict.Reason += Verdict.Reason.empty() ? "" : " ";
  Verdict.Reason += fmt::format(Format, std::forward<Args>(Values)...);
}

void settle(CveVerdict &Verdict, CveStatus Status, std::string_view By) {
  Verdict.Status = Verdict.Found = Status;
  Verdict.DecidedBy = By;
}

const CveFile *firstFile(const CveVerdict &Verdict, CveFile::Kind Wanted) {
  auto Found = std::ranges::find(Verdict.Files, Wanted, &CveFile::Is);
  return Found == Verdict.Files.end() ? nullptr : &*Found;
}

void decideIfBackported(const std::optional<CheckedChange> &Fix,
                        const std::optional<CheckedChange> &Bug,
                        CveVerdict &Verdict) {
  bool FixApplies = Fix && Fix->Fit.isSurely(PatchState::Missing);
  if (Bug && Bug->Fit.isSurely(PatchState::Applied)) {
    settle(Verdict, CveStatus::Affected, "code");
    addReason(Verdict, "But the tree has the change that brought it, {}.",
              Bug->Name);
  } else if (Bug && Bug->Fit.isSurely(PatchState::Missing)) {
    addReason(Verdict, "The tree lacks the change that brought it, {}.",
              Bug->Name);
  } else if (FixApplies) {
    settle(Verdict, Bug ? CveStatus::Unknown : CveStatus::Affected, "code");
    addReason(Verdict, "But the tree has the code that the fix, {}, changes.",
              Fix->Name);
    if (Bug)
      addReason(Verdict, "The change that brought the bug, {}, does not fit.",
                Bug->Name);
  }
}

} // namespace

void decideByVersion(const VersionStanding &Standing,
                     const KernelVersion &Kernel, CveVerdict &Verdict) {
  std::string Came = Standing.Introduced == KernelRelease()
                         ? "It is not known when the bug came"
                         : "The bug came in " + Standing.Introduced.text(),
              Fix = Standing.Fix ? Standing.Fix->text() : "";
  Verdict.Fix = Standing.Fix;
  switch (Standing.Is) {
  case VersionStanding::NotIntroduced:
    settle(Verdict, CveStatus::NotIntroduced, "version");
    return addReason(Verdict, "{}.", Came);
  case VersionStanding::Fixed:
    settle(Verdict, CveStatus::Fixed, "version");
    return addReason(Verdict, "It was fixed in {}.", Fix);
  case VersionStanding::Contradictory:
    settle(Verdict, CveStatus::Unknown, "record");
    return addReason(
        Verdict, "{}, and the record has its fix in an earlier release.", Came);
  case VersionStanding::Open:
    settle(Verdict, CveStatus::Affected, "version");
  }
  if (!Standing.Fix)
    addReason(Verdict, "{}, and this branch has no fix.", Came);
  else if (Standing.Fix->series() != Kernel.Release.series())
    addReason(Verdict, "{}. It is fixed in {}, and not on this branch.", Came,
              Fix);
  else
    addReason(Verdict, "{} and is fixed in {}.", Came, Fix);
  if (Standing.Fix == Kernel.Release) {
    settle(Verdict, CveStatus::Unknown, "version");
    addReason(Verdict, "This release candidate may have the fix already.");
  }
}

void decideByCode(const std::optional<CheckedChange> &Fix,
                  const std::optional<CheckedChange> &Bug,
                  CveVerdict &Verdict) {
  if (Fix)
    Verdict.Patch = Fix->Fit.IsCertain ? Fix->Fit.State : PatchState::Differs;
  if (Verdict.Patch == PatchState::Applied) {
    addReason(Verdict, "{} tree has the fix, {}.",
              Verdict.isOpen() ? "But the" : "The", Fix->Name);
    if (Verdict.Status != CveStatus::Fixed)
      settle(Verdict, CveStatus::Fixed, "code");
  } else if (Verdict.Status == CveStatus::NotIntroduced) {
    decideIfBackported(Fix, Bug, Verdict);
  } else if (Verdict.Patch == PatchState::Missing) {
    addReason(Verdict, "{} tree lacks the fix, {}.",
              Verdict.isOpen() ? "The" : "But the", Fix->Name);
    if (Verdict.Status != CveStatus::Affected)
      settle(Verdict, CveStatus::Affected, "code");
  } else if (Fix && Verdict.isOpen()) {
    addReason(Verdict, "The fix, {}, {}.", Fix->Name,
              Fix->IsPartial ? "lacks a part or is damaged"
              : Fix->Fit.State == PatchState::Differs
                  ? "fits the tree neither way"
                  : "may fit the tree only by chance");
  }
}

void decideByConfig(const Graph &Calls, CveVerdict &Verdict) {
  if (const CveFile *Built = firstFile(Verdict, CveFile::Built))
    return addReason(Verdict, "{} is built.", Built->Path);

  const CveFile *Header = firstFile(Verdict, CveFile::Included),
                *LeftOut = firstFile(Verdict, CveFile::LeftOut),
                *Absent = firstFile(Verdict, CveFile::Absent),
                *Unclear = firstFile(Verdict, CveFile::Unclear),
                *Unused = firstFile(Verdict, CveFile::Unused);
  if (Verdict.Lead != None && Verdict.Clue != CveClue::Files)
    return addReason(Verdict, "{}{} is built, in {}.",
                     Absent ? Absent->Path + " is not in this tree, but " : "",
                     Calls.name(Verdict.Lead), Calls.file(Verdict.Lead));
  if (Header && !LeftOut && !Absent && !Unclear)
    return addReason(Verdict, "The build includes {}.", Header->Path);

  bool IsLeftOut = LeftOut && !Header && !Absent && !Unclear;
  settle(Verdict, IsLeftOut ? CveStatus::NotBuilt : CveStatus::Unknown,
         "config");
  if (LeftOut)
    addReason(Verdict, "{} {}.", LeftOut->Path, LeftOut->Why);
  if (Absent)
    addReason(Verdict, "{} is not in this tree, and may have been renamed.",
              Absent->Path);
  else if (Unclear)
    addReason(Verdict, "{} {}.", Unclear->Path, Unclear->Why);
  else if (Header)
    addReason(Verdict, "But the fix also changes {}, which the build includes.",
              Header->Path);
  else if (!LeftOut && Unused)
    addReason(Verdict,
              "No indexed file uses {}, but that alone does not show that the "
              "bug is left out.",
              Unused->Path);
  else if (!LeftOut)
    addReason(Verdict, "The record names no file of the kernel's code.");
}

CveStatus statusOf(const VexStatement &Stated) {
  return Stated.Status == "affected"       ? CveStatus::Affected
         : Stated.Status == "fixed"        ? CveStatus::Fixed
         : Stated.Status == "not_affected" ? CveStatus::NotAffected
                                           : CveStatus::Unknown;
}

void decideByStatement(const VexStatement &Stated, CveVerdict &Verdict) {
  std::string Why = oneLine(Stated.Justification + ' ' + Stated.Notes);
  Verdict.Stated = &Stated;
  Verdict.Status = statusOf(Stated);
  Verdict.DecidedBy = "statement";
  Verdict.Reason =
      fmt::format("Your statement says {}{}. Without it, it would be {}. {}",
                  Stated.Status, Why.empty() ? "" : " (" + Why + ')',
                  nameOf(Verdict.Found), Verdict.Reason);
}

} // namespace kreach
