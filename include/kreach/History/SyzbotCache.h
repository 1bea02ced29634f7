// The file that `syzbot-fetch` writes: a superset of kernel-harness's cache.
// An overlap with one of these bugs is a lead, never proof.
#pragma once

#include "kreach/Crash/CrashReport.h"

namespace kreach {

struct FileHit {
  std::string Path;
  unsigned Line = 0;

  bool operator==(const FileHit &) const = default;
};

struct FixCommit {
  /// Any of these may be empty. The date is YYYY-MM-DD.
  std::string Hash, Title, Date;
};

/// A cache of kernel-harness has no Id, GuiltyFile, frames or fixes.
struct SyzbotBug {
  /// The two names of a bug: 20 and 40 hex digits. One may be empty.
  std::string Extid, Id;
  std::string Url, Title, Status, Type, FirstCrash;
  unsigned CrashCount = 0;
  std::vector<std::string> Subsystems;
  std::string GuiltyFile;
  /// The crashing stack, innermost first, without machinery (isMachinery).
  std::vector<Frame> Frames;
  /// Likewise the stacks that allocated, freed, raced or locked.
  std::vector<Frame> RelatedFrames;
  /// The places that the report names, the most telling first.
  std::vector<FileHit> FileHits;
  std::vector<FixCommit> Fixes;
  /// The functions that the fix changed, where known.
  std::vector<Frame> FixSites;
  /// False if a later fetch should ask the dashboard again.
  bool Complete = false;

  const std::string &key() const { return Extid.empty() ? Id : Extid; }
  bool isFixed() const { return Status.starts_with("fixed") || !Fixes.empty(); }
  /// True if the bug has a fix whose commit or date syzbot has yet to give.
  bool awaitsFix() const;
  /// True if the dashboard may know more than this, going by its list's entry.
  bool isBehind(const SyzbotBug &Listed) const;
  /// Sets the guilty file, the frames and the file hits.
  void takeFrom(const CrashReport &Report);

  /// An entry of the cache's "bugs".
  static SyzbotBug fromJson(const Json &From);
  Json toJson() const;
};

constexpr size_t MaxCacheSize = 256 * MiB;

struct SyzbotCache {
  std::string GeneratedAt, Source;
  std::vector<SyzbotBug> Bugs;

  /// Throws InputError if the file is no cache of kreach or kernel-harness.
  static SyzbotCache load(const fs::path &Path);
  /// As load, but gives the bugs to \p Visit one by one, and keeps none.
  static SyzbotCache read(const fs::path &Path,
                          const std::function<void(SyzbotBug)> &Visit);
  /// The file's contents. Throws Failure if they would be past the limits.
  std::string text() const;
};

} // namespace kreach
