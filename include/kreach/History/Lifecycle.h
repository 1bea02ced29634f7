// The life of one bug: its report, each version of each patch with its review,
// and the fix that was merged.
#pragma once

#include "kreach/History/PatchShape.h"
#include "kreach/History/SyzbotCache.h"
#include <array>

namespace kreach {

/// Why a patch needed another version: the twelve of the PatchAdvisor study.
constexpr std::array<std::string_view, 12> ReasonNames = {
    "correctness", "incomplete-fix", "race",          "error-handling",
    "style",       "commit-message", "performance",   "api-design",
    "scope",       "memory-safety",  "documentation", "build"};

struct Remark {
  /// One of ReasonNames.
  std::string Reason;
  /// "review", "bot", "changelog", or "diff" for what changed between versions.
  std::string Source;
  /// Quoted from the mail, except from a diff.
  std::string Sentence;
  std::string MailId, Day;
};

struct PatchVersion {
  /// Competing authors, and one author's separate patches, count from 1.
  unsigned Attempt = 1;
  unsigned Number = 1;
  /// False for the first version of an attempt that the history holds.
  bool IsRevision = false;
  std::string Author, Day, Title, MailId;
  PatchShape Shape;
  bool HasFixesTag = false;
  /// By people, the author included, and by people other than the author.
  unsigned Replies = 0, ReviewerReplies = 0;
  /// What was said against this version.
  std::vector<Remark> Objections;
  /// Why this version replaced the one before.
  std::vector<Remark> Reasons;
  /// Loaded only with HistoryDetail::Texts.
  std::string Message, Diff;
};

struct MergedFix : FixCommit {
  /// The hash in its Fixes tag.
  std::string Introduced;
  PatchShape Shape;
  /// See localityOf.
  std::string Locality;
  /// Loaded only with HistoryDetail::Texts.
  std::string Diff;
};

struct Lifecycle {
  /// Without Fixes, FixSites and FileHits.
  SyzbotBug Bug;
  std::string Reported;
  /// By attempt, then by time.
  std::vector<PatchVersion> Versions;
  std::optional<MergedFix> Fix;
  unsigned Backports = 0;
  /// Loaded only with HistoryDetail::Texts.
  std::string Report;

  /// As it stood before \p Day, if that is not empty. Whatever has no date is
  /// hidden too, since it may be later.
  std::optional<Lifecycle> before(std::string_view Day) const;
};

/// True if \p Day is known to lie before \p Limit, or there is no limit.
inline bool isBefore(std::string_view Day, std::string_view Limit) {
  return Limit.empty() || (!Day.empty() && Day < Limit);
}

/// The distances from a crash to its fix, the nearest first.
constexpr std::array<std::string_view, 6> LocalityNames = {
    "crashing-function", "crash-stack",    "related-stack",
    "same-file",         "same-directory", "elsewhere"};

/// One of LocalityNames; empty if the stack or the functions are unknown.
std::string_view localityOf(const SyzbotBug &Bug, const PatchShape &Fix);

Json remarksJson(const std::vector<Remark> &Remarks);
/// "kreach.lifecycle/1".
Json lifecycleJson(const Lifecycle &Life);

} // namespace kreach
