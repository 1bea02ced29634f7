// The changes that can be made to a review directory. Each takes the
// directory's lock and is stored whole or not at all, so any number of
// processes may work there and any of them may be killed.
#pragma once

#include "kreach/Review/StateStore.h"
#include "kreach/Review/Subject.h"

namespace kreach {

/// A verdict on its way into the history.
struct Submission {
  Answer Said;
  /// The answer as it came, to be archived; may be empty.
  std::string Text;
  /// As in Ruling.
  std::string Source, TrajectoryFile;
  uint64_t Tokens = 0;
  bool Advance = true;
};

/// What became of codex_response.txt.
struct Collected {
  enum class End : uint8_t { NoFile, Recorded, Stale, NeedsRepair, SetAside };
  End How = End::NoFile;
  /// If Recorded.
  Ruling Made;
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

  /// Marks the prompt of \p Rank, or else the next one, as pending. Empty if
  /// all is reviewed.
  std::optional<IssuedPrompt> issue(std::optional<unsigned> Rank,
                                    bool IncludeSnippet);

  /// Records a person's verdict on the task that \p Rank and \p Target name; 0
  /// and empty mean the pending one. Repeating the call changes nothing. Throws
  /// InputError if the two disagree or the answer is about another target.
  Ruling submit(unsigned Rank, const std::string &Target,
                const Submission &Given);

  /// Records a runner's answer, which is then \p Made. End a series of these,
  /// and of setAside, with flush.
  Submitted submitFirst(const Task &Asked, const Submission &Given,
                        Ruling &Made);

  /// Takes codex_response.txt as the answer to the pending prompt.
  Collected collect(const std::string &NextPrompt);

  /// Keeps \p Text under responses/\p Shelf, and returns its path.
  fs::path archive(const fs::path &Shelf, const std::string &Target,
                   const std::string &Text) const;

  void setAside(const Task &Asked, const std::string &Reason);
  void restore(const std::vector<Task> &Tasks);
  /// Makes review_state.json whole.
  void flush() { StateStore::Change(Store).commit(); }

private:
  CodeVersion shownCode(const ReviewState &State, const Task &Asked,
                        bool ByHand);
  Ruling assessed(const Task &Asked, const Submission &Given);
  const Ruling &append(ReviewState &State, Ruling Made,
                       const Submission &Given);
  Task identify(const ReviewState &State, unsigned Rank,
                const std::string &Target) const;
  bool isAboutAnother(const ReviewState &State, const Answer &Said,
                      const Task &Asked) const;

  Session Home;
  StateStore Store{Home};
  Subject Kernel;
};

} // namespace kreach
