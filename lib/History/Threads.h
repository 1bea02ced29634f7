// The history's mail as threads, and one bug's patch versions in them.
#pragma once

#include "Postings.h"
#include "Sqlite.h"
#include "kreach/History/Lifecycle.h"

namespace kreach {

/// Holds the heads of all mail, and reads a body when it is asked for.
class Threads {
public:
  using Mails = std::vector<const MailHead *>;

  explicit Threads(Database &Data);

  /// By time.
  const std::vector<MailHead> &all() const { return Heads; }
  std::string bodyOf(const MailHead &Head) const;
  /// The nearest ancestor that the history has; null if there is none.
  const MailHead *parentOf(const MailHead &Head) const;
  const MailHead &rootOf(const MailHead &Head) const;
  /// Everything below \p Head, by time, short of other patches and their
  /// covers.
  Mails repliesTo(const MailHead &Head) const;
  /// The cover letter of a patch's series, or null.
  const MailHead *coverOf(const MailHead &Patch) const;
  /// The patches with that comparableTitle.
  Mails patchesTitled(const std::string &Title) const;

private:
  size_t indexOf(const MailHead &Head) const { return &Head - Heads.data(); }
  void linkParents();

  Database &Data;
  std::vector<MailHead> Heads;
  std::vector<const MailHead *> Parents;
  std::vector<Mails> Children;
  std::map<std::string, Mails> ByTitle;
};

struct PatchHistory {
  std::vector<PatchVersion> Versions;
  /// The version that a bot announced as merged, and the day.
  std::optional<size_t> Applied;
  std::string AppliedOn;
};

/// Sorts one bug's \p Patches, given by time, into attempts and versions.
PatchHistory patchHistoryOf(const Threads &Mail, const Threads::Mails &Patches);

} // namespace kreach
