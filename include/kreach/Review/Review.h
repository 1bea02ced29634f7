// The changes that can be made to a review directory. Each takes the
// directory's lock, reads the state and replaces it by one rename, so any
// number of processes may work there and any of them may be killed.
#pragma once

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

/// For one thread at a time.
class Review {
public:
  explicit Review(const fs::path &Directory,
                  const fs::path &IndexDirectory = {})
      : Home(Directory), Kernel(Home, IndexDirectory) {}

  const Session &session() const { return Home; }
  Subject &subject() { return Kernel; }
  ReviewState state() const { return readState(Home); }

  /// Marks the prompt of \p Rank, or else the next one, as pending. Empty if
  /// all is reviewed.
  std::optional<IssuedPrompt> issue(std::optional<unsigned> Rank,
                                    bool IncludeSnippet);

  /// Records a person's verdict on the task that \p Rank and \p Target name; 0
  /// and empty mean the pending one. Repeating the call changes nothing. Throws
  /// InputError if the two disagree or the answer is about another target.
  Ruling submit(unsigned Rank, const std::string &Target, Submission Given);

  /// Records a runner's answer. Empty if someone has answered meanwhile.
  std::optional<Ruling> submitFirst(const Task &Asked, Submission Given);

  /// Takes codex_response.txt as the answer to the pending prompt.
  Collected collect(const std::string &NextPrompt);

  /// Keeps \p Text under responses/\p Shelf, and returns its path.
  fs::path archive(const fs::path &Shelf, const std::string &Target,
                   const std::string &Text) const;

  void setAside(const Task &Asked, const std::string &Reason);
  void restore(const std::vector<Task> &Tasks);

private:
  class Transaction;

  Ruling append(ReviewState &State, const Task &Asked, Submission Given);
  Task identify(const ReviewState &State, unsigned Rank,
                const std::string &Target) const;
  bool isAboutAnother(const ReviewState &State, const Answer &Said,
                      const Task &Asked) const;
  std::string waitingText() const;

  Session Home;
  Subject Kernel;
};

} // namespace kreach
