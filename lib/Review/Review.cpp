#include "kreach/Review/Review.h"
#include "Fields.h"
#include "kreach/Review/Findings.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

std::string digestOf(const Submission &Given) {
  return fmt::format("{:016x}",
                     hashBytes(Given.Text + dumpJson(toJson(Given.Said), -1)));
}

} // namespace

class Review::Transaction {
public:
  explicit Transaction(const Session &Home)
      : Home(Home), Lock(FileLock::acquire(Home.lockFile())),
        State(readState(Home)) {}

  void commit() {
    if (!State.Versioned)
      keepHarnessFiles(Home);
    writeState(Home, State);
    publishFindings(Home, State);
  }

  const Session &Home;
  FileLock Lock;
  ReviewState State;
};

fs::path Review::archive(const fs::path &Shelf, const std::string &Target,
                         const std::string &Text) const {
  // Named by content, so that a command which is run again leaves one copy.
  fs::path File = Home.directory() / "responses" / Shelf /
                  fmt::format("{}-{:08x}.txt",
                              Target.empty() ? "response" : flatName(Target),
                              uint32_t(hashBytes(Text)));
  writeFile(File, Text);
  return File;
}

std::string Review::waitingText() const {
  std::string Text =
      cleanText(tryReadFile(Home.responseFile(), 64 * MiB).value_or(""));
  return trim(Text).empty() ? "" : Text;
}

std::optional<IssuedPrompt> Review::issue(std::optional<unsigned> Rank,
                                          bool IncludeSnippet) {
  Transaction Change(Home);
  ReviewState &State = Change.State;
  std::optional<Task> Asked =
      Rank ? Task{*Rank, 0, Home.candidate(*Rank).target()}
           : State.nextTask(Home.manifest());
  if (!Asked) {
    Change.commit();
    return std::nullopt;
  }
  IssuedPrompt Issued{*Asked, Kernel.promptFor(*Asked, State, IncludeSnippet)};
  if (!State.Pending || !State.Pending->sameAs(*Asked)) {
    // The file goes before the new prompt is pending, or it would answer that.
    if (std::string Text = waitingText(); !Text.empty()) {
      Issued.StaleArchive =
          archive("stale", State.Pending ? State.Pending->Target : "", Text);
      fs::remove(Home.responseFile());
    }
    State.RepairRequested = false;
  }
  State.Pending = Asked;
  State.PendingSource = Issued.Prompt.File;
  Change.commit();
  return Issued;
}

Task Review::identify(const ReviewState &State, unsigned Rank,
                      const std::string &Target) const {
  auto Fits = [&](const Task &Open) {
    return (!Rank || Open.Rank == Rank) &&
           (Target.empty() || targetsAgree(Target, Open.Target));
  };
  if (State.Pending && Fits(*State.Pending))
    return *State.Pending;
  if (!Rank && Target.empty())
    throw InputError("no prompt is pending; say which unit this is about with "
                     "--rank");
  const std::vector<Candidate> &Units = Home.manifest().Candidates;
  for (const Task &Open : State.FollowUps)
    if (Fits(Open) && Target == Open.Target)
      return Open;
  for (unsigned Each = 1; Each <= Units.size(); ++Each)
    if (Task Unit{Each, 0, Units[Each - 1].target()}; Fits(Unit))
      return Unit;
  for (const Task &Open : State.FollowUps)
    if (Fits(Open))
      return Open;
  for (const Ruling &Earlier : State.History)
    if (Fits(Earlier.Asked))
      return Earlier.Asked;

  if (!Rank)
    throw InputError("{} is no unit of this review; give its --rank", Target);
  std::string Unit = Home.candidate(Rank).target();
  // kernel-harness takes any words as a target, and only another unit's name is
  // surely a slip.
  for (size_t Other = 0; Other < Units.size(); ++Other)
    if (targetsAgree(Target, Units[Other].target()))
      throw InputError("rank {} is {}, and {} is rank {}; correct --rank or "
                       "--target",
                       Rank, Unit, Target, Other + 1);
  return {Rank, 0, Target};
}

/// Only the name of something else that this review asks about counts: a model
/// may well name the callee in which it found the fault.
bool Review::isAboutAnother(const ReviewState &State, const Answer &Said,
                            const Task &Asked) const {
  std::string Named = Kernel.tree().relative(Said.Target);
  auto Names = [&](const std::string &Target) {
    return targetsAgree(Named, Target);
  };
  if (Names(Asked.Target))
    return false;
  return std::ranges::any_of(Home.manifest().Candidates, Names,
                             &Candidate::target) ||
         std::ranges::any_of(State.History, [&](const Ruling &Earlier) {
           return Names(Earlier.Asked.Target);
         });
}

Ruling Review::append(ReviewState &State, const Task &Asked, Submission Given) {
  std::string Digest = digestOf(Given);
  Ruling Made{.Asked = Asked,
              .Said = std::move(Given.Said),
              .Source = Given.Source,
              .RecordedAt = utcNow(),
              .TrajectoryFile = Given.TrajectoryFile,
              .Tokens = Given.Tokens,
              .Digest = Digest};
  Made.Said.NextTarget = Kernel.tree().relative(Made.Said.NextTarget);
  Kernel.assess(Made);
  if (!Given.Text.empty())
    Made.AnswerFile = archive("", Asked.Target, Given.Text)
                          .lexically_relative(Home.directory());
  State.record(std::move(Made), Given.Advance);
  return State.History.back();
}

Ruling Review::submit(unsigned Rank, const std::string &Target,
                      Submission Given) {
  Transaction Change(Home);
  ReviewState &State = Change.State;
  Task Asked = identify(State, Rank, Kernel.tree().relative(Target));
  if (isAboutAnother(State, Given.Said, Asked))
    throw InputError("this answer is about {}, not {}; it is kept as {}",
                     Given.Said.Target, Asked.Target,
                     archive("stale", Given.Said.Target, Given.Text).string());
  const Ruling *Last = State.lastRulingOn(Asked.Rank);
  bool Repeated =
      Last && Last->Asked.sameAs(Asked) && Last->Digest == digestOf(Given);
  Ruling Made = Repeated ? *Last : append(State, Asked, std::move(Given));
  Change.commit();
  return Made;
}

std::optional<Ruling> Review::submitFirst(const Task &Asked, Submission Given) {
  Transaction Change(Home);
  const ReviewState &State = Change.State;
  bool StillOpen =
      Asked.Depth ? std::ranges::any_of(State.FollowUps,
                                        [&](const Task &Open) {
                                          return Open.sameAs(Asked) &&
                                                 Open.Target == Asked.Target;
                                        })
                  : !State.isAnswered(Asked);
  if (!StillOpen) {
    archive("stale", Asked.Target, Given.Text);
    return std::nullopt;
  }
  Ruling Made = append(Change.State, Asked, std::move(Given));
  Change.commit();
  return Made;
}

Collected Review::collect(const std::string &NextPrompt) {
  using enum Collected::End;
  Transaction Change(Home);
  ReviewState &State = Change.State;
  std::string Text = waitingText();
  if (Text.empty())
    return {};
  auto Shelve = [&](Collected::End How, const char *Shelf,
                    const std::string &Target, std::string Why) {
    Collected Result{How, {}, archive(Shelf, Target, Text), std::move(Why)};
    fs::remove(Home.responseFile());
    return Result;
  };
  if (!State.Pending)
    return Shelve(Stale, "stale", "", "no prompt was pending");

  Task Asked = *State.Pending;
  Answer Said;
  try {
    Said = parseAnswer(Text);
  } catch (const InputError &Error) {
    Collected Result = Shelve(State.RepairRequested ? SetAside : NeedsRepair,
                              "unparsable", Asked.Target, Error.what());
    if (std::exchange(State.RepairRequested, true))
      State.setAside(Asked, "the answer could not be read: " + Result.Why);
    Change.commit();
    return Result;
  }
  if (isAboutAnother(State, Said, Asked))
    return Shelve(Stale, "stale", Said.Target,
                  fmt::format("it is about {}, and {} is pending", Said.Target,
                              Asked.Target));
  if (!NextPrompt.empty())
    Said.NextQuestion = NextPrompt;
  Collected Result{Recorded, append(State, Asked, {Said, Text, "loop"})};
  // Killed between these two, the file is left with nothing pending: stale.
  Change.commit();
  fs::remove(Home.responseFile());
  return Result;
}

void Review::setAside(const Task &Asked, const std::string &Reason) {
  Transaction Change(Home);
  if (!Change.State.isAnswered(Asked))
    Change.State.setAside(Asked, Reason);
  Change.commit();
}

void Review::restore(const std::vector<Task> &Tasks) {
  Transaction Change(Home);
  for (const Task &Asked : Tasks)
    Change.State.restore(Asked);
  Change.commit();
}

} // namespace kreach
