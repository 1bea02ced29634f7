// The changes that can be made to a review directory. Each takes the
// directory's lock and is stored whole or not at all, so any number of
// processes may work there and any of them may be killed.
#pragma once

#include "kreach/Review/StateStore.h"
#include "kreach/Review/Subject.h"
#include "kreach/Review/SweepAnswer.h"

namespace kreach {

/// An answer on its way into the state.
struct Submission {
  /// Unused for a sweep.
  Answer Said;
  /// The answer as it came, to be archived; may be empty.
  std::string Text;
  /// As in Ruling.
  std::string Source, TrajectoryFile;
  uint64_t Tokens = 0;
  bool Advance = true;
};

/// What became of an answer that a person brought.
struct Collected {
  enum class End : uint8_t { NoFile, Recorded, Stale, NeedsRepair, SetAside };
  End How = End::NoFile;
  Task Asked;
  /// If Recorded, the first or, for a sweep, the second.
  Ruling Made;
  SweepResult Swept;
  /// Otherwise where the text went, and why.
  fs::path Archive;
  std::string Why;
};

struct IssuedPrompt {
  Task Asked;
  Subject::Prompt Prompt;
  /// An answer that was lying there for another prompt; empty if none was.
  fs::path StaleArchive;
};

/// What became of a runner's answer. Unless it is Recorded, the text is in
/// responses/stale.
enum class Submitted : uint8_t { Recorded, AnsweredMeanwhile, CodeChanged };

/// Of the reviews under \p Given, the one that waits for this answer; if none
/// does, \p Given itself. \p Rank and \p Target narrow the choice unless they
/// are 0 and empty. Throws InputError if several wait.
fs::path reviewAwaiting(const fs::path &Given, unsigned Rank,
                        const std::string &Target);
/// Likewise, the one that has issued the prompt \p Id.
fs::path reviewAwaiting(const fs::path &Given, std::string_view Id);
/// Likewise, the one that has an answer in its codex_response.txt.
fs::path reviewWithResponse(const fs::path &Given);

/// For one thread at a time.
class Review {
public:
  explicit Review(const fs::path &Directory,
                  const fs::path &IndexDirectory = {},
                  IndexNeed Need = IndexNeed::Current);

  const Session &session() const { return Home; }
  Subject &subject() { return Kernel; }
  /// Valid until the next call of any function here.
  const ReviewState &state() { return StateStore::Change(Store).State; }
  /// The state, without taking the lock, so a directory may be read-only.
  ReviewState snapshot();

  /// Marks the prompt of \p Rank, or else the next one of \p Stages, as
  /// pending. Empty if there is none.
  std::optional<IssuedPrompt> issue(std::optional<unsigned> Rank,
                                    const StageSet &Stages,
                                    bool IncludeSnippet);

  /// Records a person's verdict on the task that \p Rank and \p Target name; 0
  /// and empty mean the pending one. Repeating the call changes nothing. Throws
  /// InputError if the two disagree or the answer is about another target.
  Ruling submit(unsigned Rank, const std::string &Target,
                const Submission &Given);
  /// Likewise on any function, named as NAME, FILE:NAME or FILE:LINE. It
  /// becomes a unit if it is none.
  Ruling submitOn(const std::string &Function, Submission Given);

  /// Marks a finding and, unless \p Alone, those of the same root cause; an
  /// empty
  /// \p Mark takes theirs away. Returns their ids.
  std::vector<unsigned> mark(unsigned Id, std::optional<FindingMark> Mark,
                             const std::string &Notes, bool Alone);

  /// Records a runner's answer, which is then \p Made. End a series of these,
  /// and of setAside, with flush.
  Submitted submitFirst(const Task &Asked, const Submission &Given,
                        Ruling &Made);
  /// Likewise for a sweep; empty if someone else has answered it meanwhile.
  std::optional<SweepResult> submitSweep(const Task &Asked,
                                         const Submission &Given);

  /// Takes codex_response.txt as the answer to the pending prompt.
  Collected collect(const std::string &NextPrompt);
  /// Takes Given.Text as the answer to the prompt \p Id.
  Collected answer(std::string_view Id, const Submission &Given,
                   const std::string &NextPrompt);

  /// Writes the prompts \p Ids, or without any the first \p Limit that are due,
  /// each to its batchPromptFile.
  std::vector<IssuedPrompt> issueBatch(const std::vector<std::string> &Ids,
                                       const StageSet &Stages, size_t Limit);
  /// Takes each batchAnswerFile as the answer to its prompt.
  std::vector<Collected> collectBatch();
  fs::path batchPromptFile(const Task &Asked) const;
  fs::path batchAnswerFile(const Task &Asked) const;

  /// Keeps \p Text under responses/\p Shelf, and returns its path.
  fs::path archive(const fs::path &Shelf, const std::string &Target,
                   const std::string &Text) const;

  void setAside(const Task &Asked, const std::string &Reason);
  void restore(const std::vector<Task> &Tasks);
  /// Makes review_state.json whole.
  void flush() { StateStore::Change(Store).commit(); }

private:
  IssuedPrompt prepare(const ReviewState &State, Task Asked,
                       bool IncludeSnippet);
  std::vector<IssuedPrompt> prepareDue(ReviewState &State,
                                       const StageSet &Stages, size_t Limit,
                                       bool IncludeSnippet);
  Collected take(StateStore::Change &Change, Task Asked, Submission Given,
                 const std::string &NextPrompt);
  CodeVersion shownCode(const ReviewState &State, const Task &Asked,
                        bool ByHand);
  Ruling assessed(const ReviewState &State, const Task &Asked,
                  const Submission &Given);
  const Ruling &append(ReviewState &State, Ruling Made,
                       const Submission &Given);
  Ruling appendOnce(ReviewState &State, Task Asked, const Submission &Given);
  SweepResult appendSweep(StateStore::Change &Change, const Task &Asked,
                          const PlacedSuspects &Suspects,
                          const Submission &Given);
  unsigned rankOf(StateStore::Change &Change, Candidate Unit);
  Task identify(const ReviewState &State, unsigned Rank,
                const std::string &Target, bool ByHand) const;
  bool isAboutAnother(const ReviewState &State, const Answer &Said,
                      const Task &Asked) const;

  Session Home;
  StateStore Store{Home};
  Subject Kernel;
};

} // namespace kreach
