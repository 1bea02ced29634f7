// What the steps of siteCandidates share. Each step adds candidates, clues or
// both.
#pragma once

#include "SiteCode.h"
#include "Sites.h"

namespace kreach {

/// A frame of the report, found in the tree.
struct LocatedFrame {
  CodePlace Place;
  unsigned Line = 0;
  /// Among its stack's frames in C files; a header's inline shares its
  /// caller's.
  size_t Depth = 0;
  StackRole Role = StackRole::Crash;
};

/// A frame that is near the top of its stack, and rare in other reports.
struct SuspectFrame {
  CodePlace Place;
  /// 1 for the chief suspect.
  double Weight = 0;
};

struct SiteSearch {
  TreeFunctions &Tree;
  const BugMemory &Past;
  const CrashReport &Report;
  std::string_view Before;
  SiteCodeReader Code;

  /// By CodePlace::key.
  std::map<std::string, SiteCandidate> Found;
  /// The frames whose callers, callees and fields are followed.
  std::vector<LocatedFrame> Telling;
  /// The heaviest first.
  std::vector<SuspectFrame> Suspects;
  /// How the weight of all frames is shared among files and among folders.
  std::map<std::string, double> FileShares, FolderShares;
  /// The files that the fixes of like bugs changed, with the best similarity.
  std::map<std::string, double> LikeFiles;

  SiteCandidate &candidate(const CodePlace &Place);
  /// A clue that is met again grows towards 1, and keeps its first reason.
  void add(const CodePlace &Place, const std::string &Clue, double Value,
           std::string Reason = "");
  bool isOnStack(const CodePlace &Place) const;
};

/// "setup", "validation" or "teardown", going by a function's name; else null.
const char *dutyOf(std::string_view Name);

/// The first step, which the others start from.
void addStackSites(SiteSearch &Search);
/// What the fixes of like bugs changed.
void addPastSites(SiteSearch &Search);
/// Callers, callees, other users of fields and other handlers of tables.
void addNeighbourSites(SiteSearch &Search);
/// The other functions of the suspects' files, and how much each candidate's
/// text has in common with the suspects'.
void addLikeSites(SiteSearch &Search);
/// How often, and how lately, the function and its file were to blame.
void describePast(const SiteSearch &Search, SiteCandidate &Site);

} // namespace kreach
