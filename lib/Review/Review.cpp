#include "kreach/Review/Review.h"
#include "Fields.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

std::string digestOf(const Submission &Given) {
  return fmt::format("{:016x}",
                     hashBytes(Given.Text + dumpJson(toJson(Given.Said), -1)));
}

std::string waitingText(const fs::path &ResponseFile) {
  std::string Text = cleanText(readIfThere(ResponseFile, 64 * MiB));
  return trim(Text).empty() ? "" : Text;
}

/// It comes first, so that it is done even if the index is then refused.
Session &settled(Session &Home) {
  settleReview(Home);
  return Home;
}

fs::path onlyWaiting(const fs::path &Given,
                     const std::vector<std::string> &Waiting) {
  if (Waiting.size() > 1)
    throw InputError("{} reviews wait for an answer; name the one that it is "
                     "for:\n  {}",
                     Waiting.size(), join(Waiting, "\n  "));
  if (Waiting.empty())
    return Given;
  note("using {}, the review whose prompt is pending", Waiting[0]);
  return Waiting[0];
}

} // namespace

fs::path reviewAwaiting(const fs::path &Given, unsigned Rank,
                        const std::string &Target) {
  std::vector<fs::path> Sessions = sessionsIn(Given);
  if (Sessions.size() == 1)
    return Given;
  // An answer may name a callee, so its target only tells reviews apart.
  std::vector<std::string> ByRank, ByTarget;
  for (const fs::path &Each : Sessions) {
    ReviewState State = readState(Each);
    std::vector<Task> Open = Rank ? State.Issued : std::vector<Task>();
    if (State.Pending)
      Open.push_back(*State.Pending);
    std::erase_if(Open,
                  [&](const Task &One) { return Rank && One.Rank != Rank; });
    if (!Open.empty())
      ByRank.push_back(Each);
    if (std::ranges::any_of(Open, [&](const Task &One) {
          return targetsAgree(One.Target, Target);
        }))
      ByTarget.push_back(Each);
  }
  return onlyWaiting(Given, ByTarget.empty() ? ByRank : ByTarget);
}

fs::path reviewWithResponse(const fs::path &Given) {
  std::vector<fs::path> Sessions = sessionsIn(Given);
  std::vector<std::string> Waiting;
  for (const fs::path &Each : Sessions)
    if (Sessions.size() > 1 &&
        !waitingText(Session(Each, {}).responseFile()).empty() &&
        readState(Each).Pending)
      Waiting.push_back(Each);
  return onlyWaiting(Given, Waiting);
}

Review::Review(const fs::path &Directory, const fs::path &IndexDirectory,
               IndexNeed Need)
    : Home(Directory), Kernel(settled(Home), IndexDirectory, Need) {}

fs::path Review::archive(const fs::path &Shelf, const std::string &Target,
                         const std::string &Text) const {
  // Named by content, so that a command which is run again leaves one copy.
  std::string Name = Target.empty() ? "response" : flatName(Target);
  // "../module/a.c" would make a hidden file.
  Name.erase(0, Name.find_first_not_of('.'));
  fs::path File = Home.directory() / "responses" / Shelf /
                  fmt::format("{}-{:08x}.txt", Name, uint32_t(hashBytes(Text)));
  writeFile(File, Text);
  return File;
}

std::optional<IssuedPrompt> Review::issue(std::optional<unsigned> Rank,
                                          bool IncludeSnippet) {
  StateStore::Change Change(Store);
  ReviewState &State = Change.State;
  std::optional<IssuedPrompt> Issued;
  while (!Issued) {
    std::optional<Task> Next =
        Rank ? Task{*Rank, 0, Home.candidate(*Rank).target()}
             : State.nextTask(Home.manifest());
    if (!Next) {
      Change.commit();
      return std::nullopt;
    }
    try {
      Issued = {*Next, Kernel.promptFor(*Next, State, IncludeSnippet)};
    } catch (const UnitGone &Gone) {
      if (Rank)
        throw;
      warn("{} is set aside: {}", Next->label(), Gone.what());
      State.setAside(*Next, Gone.what());
    }
  }
  Task &Asked = Issued->Asked;
  Asked.Code = Issued->Prompt.Code;
  CodeVersion Shown = shownCode(State, Asked, false);
  if (!State.Pending || !State.Pending->sameAs(Asked) ||
      (Shown && !Kernel.sources().isSameText(Shown, Asked.Code))) {
    // The file goes before the new prompt is pending, or it would answer that.
    if (std::string Text = waitingText(Home.responseFile()); !Text.empty()) {
      Issued->StaleArchive =
          archive("stale", State.Pending ? State.Pending->Target : "", Text);
      fs::remove(Home.responseFile());
    }
    State.RepairRequested = false;
  }
  std::erase_if(State.Issued,
                [&](const Task &Old) { return Old.sameAs(Asked); });
  State.Issued.push_back(Asked);
  State.Pending = Asked;
  State.PendingSource = Issued->Prompt.File;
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
    if (Task Reviewed{Each, 0, Units[Each - 1].target()}; Fits(Reviewed))
      return Reviewed;
  for (const Task &Open : State.FollowUps)
    if (Fits(Open))
      return Open;
  for (const Ruling &Earlier : State.History)
    if (Fits(Earlier.Asked))
      return Earlier.Asked;

  if (!Rank)
    throw InputError("{} is no unit of this review; give its --rank", Target);
  std::string Reviewed = Home.candidate(Rank).target();
  // kernel-harness takes any words as a target, and only another unit's name is
  // surely a slip.
  for (size_t Other = 0; Other < Units.size(); ++Other)
    if (targetsAgree(Target, Units[Other].target()))
      throw InputError("rank {} is {}, and {} is rank {}; correct --rank or "
                       "--target",
                       Rank, Reviewed, Target, Other + 1);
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

/// The code in the last prompt for a task. With none issued, a model has read
/// the scan's prompt, and a person who judges \p ByHand has read the tree.
CodeVersion Review::shownCode(const ReviewState &State, const Task &Asked,
                              bool ByHand) {
  for (const Task &Open : State.Issued)
    if (Open.sameAs(Asked))
      return Open.Code;
  bool IsPending = State.Pending && State.Pending->sameAs(Asked);
  if (ByHand && !IsPending)
    return {};
  CodeVersion Code;
  for (const Ruling *Each : State.rulingsOn(Asked.Rank))
    if (Each->Asked.sameAs(Asked))
      Code = Kernel.codeOf(*Each);
  if (!Code && !Asked.Depth &&
      (IsPending || Asked.Rank <= Home.manifest().TopN))
    return Kernel.sources().scanned(Asked.Rank);
  return Code;
}

Ruling Review::assessed(const Task &Asked, const Submission &Given) {
  Ruling Made{.Asked = Asked,
              .Said = Given.Said,
              .Source = Given.Source,
              .RecordedAt = utcNow(),
              .TrajectoryFile = Given.TrajectoryFile,
              .Tokens = Given.Tokens,
              .Digest = digestOf(Given)};
  Made.Said.NextTarget = Kernel.tree().relative(Made.Said.NextTarget);
  Kernel.assess(Made);
  return Made;
}

const Ruling &Review::append(ReviewState &State, Ruling Made,
                             const Submission &Given) {
  if (!Given.Text.empty())
    Made.AnswerFile = archive("", Made.Asked.Target, Given.Text)
                          .lexically_relative(Home.directory());
  State.record(std::move(Made), Given.Advance);
  return State.History.back();
}

Ruling Review::submit(unsigned Rank, const std::string &Target,
                      const Submission &Given) {
  StateStore::Change Change(Store);
  ReviewState &State = Change.State;
  Task Asked = identify(State, Rank, Kernel.tree().relative(Target));
  if (isAboutAnother(State, Given.Said, Asked))
    throw InputError("this answer is about {}, not {}; it is kept as {}",
                     Given.Said.Target, Asked.Target,
                     archive("stale", Given.Said.Target, Given.Text).string());
  Asked.Code = shownCode(State, Asked, Given.Source == "record");
  Ruling Made = assessed(Asked, Given);
  const Ruling *Last = State.lastRulingOn(Asked.Rank);
  bool Repeated = Last && Last->Asked.sameAs(Asked) &&
                  Last->Digest == Made.Digest &&
                  Last->Outdated == Made.Outdated &&
                  toJson(Last->Asked.Code) == toJson(Made.Asked.Code) &&
                  !(State.Pending && State.Pending->sameAs(Asked));
  Made = Repeated ? *Last : append(State, Made, Given);
  Change.commit();
  return Made;
}

Submitted Review::submitFirst(const Task &Asked, const Submission &Given,
                              Ruling &Made) {
  StateStore::Change Change(Store);
  const ReviewState &State = Change.State;
  bool StillOpen =
      Asked.Depth ? std::ranges::any_of(State.FollowUps,
                                        [&](const Task &Open) {
                                          return Open.sameAs(Asked) &&
                                                 Open.Target == Asked.Target;
                                        })
                  : !State.isAnswered(Asked);
  if (StillOpen)
    Made = assessed(Asked, Given);
  if (!StillOpen || Made.Outdated) {
    archive("stale", Asked.Target, Given.Text);
    return StillOpen ? Submitted::CodeChanged : Submitted::AnsweredMeanwhile;
  }
  Made = append(Change.State, Made, Given);
  Change.commitRuling();
  return Submitted::Recorded;
}

Collected Review::collect(const std::string &NextPrompt) {
  using enum Collected::End;
  StateStore::Change Change(Store);
  ReviewState &State = Change.State;
  std::string Text = waitingText(Home.responseFile());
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
  Asked.Code = shownCode(State, Asked, false);
  Submission Given{Said, Text, "loop"};
  Collected Result{Recorded, append(State, assessed(Asked, Given), Given)};
  // Killed between these two, the file is left with nothing pending: stale.
  Change.commit();
  fs::remove(Home.responseFile());
  return Result;
}

void Review::setAside(const Task &Asked, const std::string &Reason) {
  StateStore::Change Change(Store);
  if (Change.State.isAnswered(Asked))
    return;
  Change.State.setAside(Asked, Reason);
  Change.commitSetAside();
}

void Review::restore(const std::vector<Task> &Tasks) {
  StateStore::Change Change(Store);
  for (const Task &Asked : Tasks)
    Change.State.restore(Asked);
  Change.commit();
}

} // namespace kreach
