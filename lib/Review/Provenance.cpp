#include "kreach/Review/Provenance.h"
#include "Fields.h"
#include "Prose.h"
#include "kreach/History/SyzbotCache.h"
#include "kreach/Review/GitState.h"

namespace kreach {
namespace {

constexpr std::string_view BucketNames[] = {"non_finding", "provenance_unknown",
                                            "dirty_tree_suspect", "known_issue",
                                            "new_candidate"};

/// By its title ("... in foo (2)") or its innermost frame. A function further
/// down the stack is in too many reports to tell.
bool crashesIn(const SyzbotBug &Bug, const std::string &Function) {
  return !Function.empty() &&
         ((Bug.Title + ' ').find(" in " + Function + ' ') !=
              std::string::npos ||
          (!Bug.Frames.empty() && Bug.Frames[0].Function == Function));
}

bool crashesAt(const SyzbotBug &Bug, const Citation &Cited) {
  return !Bug.FileHits.empty() && Bug.FileHits[0].Path == Cited.File &&
         Bug.FileHits[0].Line == Cited.Line;
}

/// A fixed bug in the same function says nothing of what is there now.
std::vector<std::string> syzbotMatches(const Answer &Said,
                                       std::string_view Target,
                                       const std::vector<SyzbotBug> &Bugs) {
  std::string Reviewed = splitTarget(Target).Function,
              Last = Said.CallPath.empty() ? "" : Said.CallPath.back().Function;
  std::vector<std::string> Matches;
  for (const SyzbotBug &Bug : Bugs)
    if (!Bug.isFixed() &&
        (crashesIn(Bug, Reviewed) || crashesIn(Bug, Last) ||
         std::ranges::any_of(Said.Citations, [&](const Citation &Cited) {
           return crashesAt(Bug, Cited);
         })))
      Matches.push_back(fmt::format("syzbot: {} {}", Bug.Title, Bug.Url));
  return Matches;
}

/// A commit counts only if the repository has it, since models invent hashes.
std::vector<std::string> answerMatches(const Answer &Said,
                                       const fs::path &Tree) {
  static const RE2 Commit(
      R"((?i)(?:commit )?([0-9a-f]{7,19}|[0-9a-f]{21,40})(?: .*)?)");
  std::vector<Reference> References = Said.References;
  // What the answer lists itself overrides what its sentences seem to say.
  for (Reference &Mentioned : referencesIn(Said.Summary))
    if (!std::ranges::count(References, Mentioned.Id, &Reference::Id))
      References.push_back(std::move(Mentioned));
  std::vector<std::string> Matches;
  for (const Reference &Each : References)
    if (std::string Hash;
        Each.SameBug && !Each.Id.empty() &&
        (!RE2::FullMatch(Each.Id, Commit, &Hash) || hasCommit(Tree, Hash)))
      Matches.push_back("the answer: " + Each.Id);
  return Matches;
}

} // namespace

std::string_view nameOf(Bucket Value) { return BucketNames[size_t(Value)]; }

Provenance classify(const Answer &Said, std::string_view Target,
                    const fs::path &Tree, const std::vector<SyzbotBug> &Bugs) {
  if (!isStrong(Said.Judged))
    return {};
  GitState Git = readGitState(Tree);
  std::vector<std::string> Matches = syzbotMatches(Said, Target, Bugs);
  bool BySyzbot = !Matches.empty();
  std::ranges::move(answerMatches(Said, Tree), std::back_inserter(Matches));
  auto In = [&](Bucket Sorted, const char *Reason) {
    return Provenance{Sorted, Reason, Git.Branch, Git.Head, Matches};
  };
  if (!Git.IsGit)
    return In(Bucket::ProvenanceUnknown, "repo_not_git");
  if (!Git.known())
    return In(Bucket::ProvenanceUnknown,
              Git.StatusOk ? "repo_head_missing" : "repo_status_unavailable");
  if (std::ranges::count(Git.DirtyFiles, splitTarget(Target).File))
    return In(Bucket::DirtyTreeSuspect, "target_file_dirty");
  if (Git.dirty())
    return In(Bucket::DirtyTreeSuspect, "repo_dirty");
  if (!Matches.empty())
    return In(Bucket::KnownIssue,
              BySyzbot ? "open_syzbot_report" : "answer_names_known_issue");
  return In(Bucket::NewCandidate, "no_known_reference_detected");
}

Json toJson(const Provenance &Origin) {
  return {{"bucket", nameOf(Origin.Sorted)}, {"reason", Origin.Reason},
          {"repo_branch", Origin.Branch},    {"repo_head", Origin.Head},
          {"matches", Origin.Matches},       {"novelty_proven", false}};
}

Provenance provenanceFrom(const Json &Object) {
  return {enumField<Bucket>(Object, "bucket", BucketNames),
          field(Object, "reason"), field(Object, "repo_branch"),
          field(Object, "repo_head"),
          field<std::vector<std::string>>(Object, "matches")};
}

} // namespace kreach
