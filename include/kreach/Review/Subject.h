// The kernel that a review is about: its tree, its index and its syzbot data.
// It makes the prompts and assesses the answers. A review that kernel-harness
// began may have no index; prompts are then plain and less is checked.
#pragma once

#include "kreach/Review/State.h"
#include "kreach/Support/Error.h"

namespace kreach {

class Ranking;

/// What a command needs of the tree and its index.
enum class IndexNeed : uint8_t {
  /// The tree must be there, and an index that is there must be up to date.
  Current,
  /// An index that cannot be brought up to date is done without.
  IfCurrent,
  /// The tree alone, if it is there.
  Unused,
};

/// The code that a task is about is no longer there, so it can have no prompt.
class UnitGone : public InputError {
public:
  using InputError::InputError;
};

class Subject {
public:
  /// \p IndexDirectory, unless empty, replaces the one that the manifest names.
  /// Throws InputError if the index is of another kernel.
  Subject(const Session &Directory, const fs::path &IndexDirectory,
          IndexNeed Need);
  ~Subject();

  /// Catches up with the tree. What the three functions below returned before
  /// is then invalid.
  void refresh();

  const VisibleTree &tree() const { return Sources->tree(); }
  /// Null if there is none.
  const Index *index() const { return Kernel.get(); }
  KeptSource &sources() { return *Sources; }

  /// What is missing or has changed since the scan, a sentence each.
  std::vector<std::string> caveats() const;
  /// What the index leaves out that could change an answer about \p Code.
  std::vector<std::string> caveatsAbout(const CodeVersion &Code) const;

  /// Where a target is in the tree, without its Digest; unknown if nowhere.
  CodeVersion locate(const std::string &Target);
  /// The code that a verdict is about, as far as the review has kept it.
  CodeVersion codeOf(const Ruling &Made);

  /// The functions that a sweep's prompt showed.
  std::vector<CodeVersion> sweptBy(const Task &Asked) const;

  /// A unit for a line of \p Shown, or for all of it if \p Line is 0.
  Candidate unitAt(const CodeVersion &Shown, unsigned Line);
  /// Likewise for NAME, FILE:NAME or FILE:LINE. Throws InputError.
  Candidate unitNamed(std::string Function);

  struct Prompt {
    std::string Text;
    fs::path File;
    /// As in Task.
    CodeVersion Code;
    std::vector<CodeVersion> Swept;
  };
  /// The scan's prompt if nothing has changed since, else a new one. Throws
  /// UnitGone.
  Prompt promptFor(const Task &Asked, const ReviewState &State,
                   bool IncludeSnippet);

  /// Fills in the evidence check, the provenance and whether the verdict is
  /// outdated. Made.Asked.Code is what its author was shown, if that is known.
  /// A refutation also gets its outcome for the verdict \p Challenged.
  void assess(Ruling &Made, const Ruling *Challenged);

private:
  void open(const fs::path &IndexDirectory, IndexNeed Need, bool WasChosen);
  CodeVersion keep(CodeVersion Code);
  const Ranking &ranker();
  Prompt sweepPromptFor(const Task &Asked);
  unsigned askedLine(unsigned Rank, const CodeVersion &Now);
  std::string refuteInstruction(const Ruling &Challenged,
                                const CodeVersion &Now);
  bool isScanCurrent(unsigned Rank, const CodeVersion &Now);
  std::string bundleFor(const Task &Asked, const CodeVersion &Now,
                        const Ruling *Previous);
  std::string plainPromptFor(const Task &Asked, const CodeVersion &Now,
                             const Ruling *Previous,
                             const std::string &WhyPlain);
  std::string snippetFor(const Task &Asked) const;
  void checkAgainstCode(Ruling &Made);

  const Session &Directory;
  std::unique_ptr<Index> Kernel;
  std::string WhyNoIndex;
  std::optional<KeptSource> Sources;
  std::unique_ptr<Ranking> Ranker;
  std::unique_ptr<std::vector<SyzbotBug>> Bugs;
};

} // namespace kreach
