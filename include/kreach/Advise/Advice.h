// From a crash report to where its fix probably belongs, how like bugs were
// fixed, and what reviewers will ask. All of it is advice: nothing is proved.
#pragma once

#include "kreach/Advise/BugMemory.h"
#include "kreach/Advise/TreeFunctions.h"
#include "kreach/Advise/Weights.h"
#include "kreach/Index/Queries.h"
#include "kreach/Patch/Series.h"

namespace kreach {

class History;

struct Diagnosis {
  /// The innermost frames that are not machinery; without a Function if the
  /// report has no such stack.
  Frame Crash, Allocation, Free;
  /// The struct, and its field at the report's offset, as this config lays it
  /// out. Each is a guess and may be empty.
  std::string Record, Field;
  /// The system call on the crashing stack, if any.
  std::string Syscall;
  /// The index's path to a frame of the crashing stack, if it has one: the
  /// innermost frame whose path keeps to that stack.
  std::optional<ReachAnswer> Reached;
  /// The report's frames from there on, the crash last.
  std::vector<std::string> Onward;
};

struct FixSite {
  CodePlace Place;
  /// Its share of the model's belief.
  double Probability = 0;
  bool OnStack = false;
  std::vector<std::string> Reasons;
};

struct Concern {
  /// One of ReasonNames.
  std::string Reason;
  /// That a second version, if there is one, has this reason.
  double Probability = 0;
  /// What a reviewer said of a like patch, and that patch's title.
  std::string Sentence, SaidOf;

  std::string_view question() const;
};

/// A patch that has not been posted yet.
struct Draft {
  PatchSeries Series;
  bool HasMessage = false;

  /// Throws InputError if it is too large for a fix (checkFixSize).
  explicit Draft(PatchSeries Read);
};

struct DraftFinding {
  /// "does-not-apply", "error-path", "lock", "missed-site", "off-target" or
  /// "commit-message".
  std::string Kind;
  /// Empty, with line 0, for the patch as a whole.
  std::string File;
  unsigned Line = 0;
  std::string Message;
};

struct PastObjection {
  std::string Title, Url;
  Remark Said;
};

struct DraftReview {
  std::string Diff;
  PatchShape Shape;
  std::vector<DraftFinding> Findings;
  std::vector<PastObjection> Objections;
  SeriesReport Series;
};

struct SimilarBug {
  /// As it stood on the day that was asked for.
  Lifecycle Life;
  double Similarity = 0;
};

/// What an advisor model wrote, with its names looked up (LlmDiagnosis.h).
struct LlmDiagnosis {
  std::string Text;
  /// If not, the text is taken for prose, and only UnknownNames is set.
  bool FollowsSchema = false;
  /// Best first. Only those that the tree has or that are among the sites.
  std::vector<CodePlace> Functions;
  std::string Fix, Cause;
  std::vector<std::string> Concerns;
  /// Those that neither the index nor the files of the sites have.
  std::vector<std::string> UnknownNames;
};

struct Advice {
  CrashReport Report;
  Diagnosis Found;
  /// Best first, as are the other lists.
  std::vector<FixSite> Sites;
  std::vector<SimilarBug> Similar;
  std::vector<Strategy> Strategies;
  std::vector<Lesson> Lessons;
  std::vector<Concern> Concerns;
  std::optional<DraftReview> Review;
  /// The bugs that could be recalled, and the fixes that were trained on.
  size_t PastBugs = 0, TrainedOn = 0;
  /// Set by the caller.
  std::optional<LlmDiagnosis> FromLlm;
};

struct AdviceOptions {
  /// A day; the history is hidden from then on. Empty hides nothing.
  std::string Before;
  /// Trains on the history first, as a replay does to see what that gains.
  bool Train = false;
  unsigned MaxSites = 10;
  /// The search for a path from userspace takes most of the time.
  bool WithPath = true;
};

class Advisor {
public:
  /// \p Past may be null, and is used after this only for training, which
  /// starts from \p Start and stays near it.
  Advisor(const Index &Kernel, const History *Past,
          AdviceWeights Start = AdviceWeights::shipped());
  ~Advisor();

  /// \p Patch may be null.
  Advice advise(const CrashReport &Report, const Draft *Patch,
                const AdviceOptions &Options);
  std::vector<FixSite> sites(const CrashReport &Report,
                             const AdviceOptions &Options);
  /// Those worth a reviewer's checklist. \p Patch may be null.
  std::vector<Concern> concerns(const SyzbotBug &Bug, const PatchVersion *Patch,
                                const AdviceOptions &Options);
  /// The weights after training on what is dated before the day.
  AdviceWeights trained(std::string_view Before);

  TreeFunctions &code();
  const BugMemory &memory() const;

private:
  struct State;
  std::unique_ptr<State> Self;
};

/// What reviewers objected to in any patch for the bug, and the reasons for its
/// revisions. Each is one of ReasonNames.
std::vector<std::string> concernsMet(const Lifecycle &Life);

/// "kreach.advise/1".
Json adviceJson(const Index &Kernel, const Advice &Given);
std::string adviceText(const Index &Kernel, const Advice &Given);
/// profiles/prompts/repair.md: the guidance for a coding agent.
std::string advicePrompt(const Index &Kernel, const Advice &Given,
                         unsigned Budget, const fs::path &Templates);

} // namespace kreach
