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

/// It comes first, so that it is done even if the index is then refused.
Session &settled(Session &Home) {
  settleReview(Home);
  return Home;
}

} // namespace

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

ReviewState Review::snapshot() {
  ReviewState State = readState(Home.directory());
  Home.follow(State.Added);
  return State;
}

Task Review::identify(const ReviewState &State, unsigned Rank,
                      const std::string &Target, bool ByHand) const {
  bool IsNamed = Rank || !Target.empty();
  auto Fits = [&](const Task &Open) {
    return (!Rank || Open.Rank == Rank) &&
           (Target.empty() || targetsAgree(Target, Open.Target));
  };
  // A person who names a unit judges it, and does not answer its refutation.
  if (State.Pending && !State.Pending->isSweep() && Fits(*State.Pending) &&
      !(ByHand && IsNamed && State.Pending->isRefutation()))
    return *State.Pending;
  if (!IsNamed)
    throw InputError("{}; say which unit this is about with --rank",
                     State.Pending
                         ? "the pending prompt is a sweep, which takes "
                           "suspects and no verdict"
                         : "no prompt is pending");
  for (const Task &Open : State.FollowUps)
    if (Fits(Open) && Target == Open.Target)
      return Open;
  std::vector<Task> Units;
  for (unsigned Each = 1; Each <= Home.unitCount(); ++Each)
    if (Task Reviewed{Each, 0, Home.candidate(Each).target()}; Fits(Reviewed))
      Units.push_back(std::move(Reviewed));
  if (!Units.empty() &&
      std::ranges::count(Units, Units[0].Target, &Task::Target) > 1)
    throw InputError("{} has several units in this review; give its --rank",
                     Units[0].Target);
  if (!Units.empty())
    return Units[0];
  for (const Task &Open : State.FollowUps)
    if (Fits(Open))
      return Open;
  for (const Ruling &Earlier : State.History)
    if (Earlier.Asked.isInvestigation() && Fits(Earlier.Asked))
      return Earlier.Asked;

  if (!Rank)
    throw InputError("{} is no unit of this review; give its --rank, or record "
                     "a finding on it with --function",
                     Target);
  std::string Reviewed = Home.candidate(Rank).target();
  // kernel-harness takes any words as a target, and only another unit's name is
  // surely a slip.
  for (unsigned Other = 1; Other <= Home.unitCount(); ++Other)
    if (targetsAgree(Target, Home.candidate(Other).target()))
      throw InputError("rank {} is {}, and {} is rank {}; correct --rank or "
                       "--target",
                       Rank, Reviewed, Target, Other);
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
         std::ranges::any_of(State.Added, Names, &Candidate::target) ||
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
  if (Asked.isRefutation())
    return Kernel.codeOf(State.History.at(Asked.Number - 1));
  CodeVersion Code;
  for (const Ruling *Each : State.rulingsOn(Asked.Rank))
    if (Each->Asked.sameAs(Asked))
      Code = Kernel.codeOf(*Each);
  if (!Code && Asked.isUnit() &&
      (IsPending || Asked.Rank <= Home.manifest().TopN))
    return Kernel.sources().scanned(Asked.Rank);
  return Code;
}

Ruling Review::assessed(const ReviewState &State, const Task &Asked,
                        const Submission &Given) {
  Ruling Made{.Asked = Asked,
              .Said = Given.Said,
              .Source = Given.Source,
              .RecordedAt = utcNow(),
              .TrajectoryFile = Given.TrajectoryFile,
              .Tokens = Given.Tokens,
              .Digest = digestOf(Given)};
  Made.Said.NextTarget = Kernel.tree().relative(Made.Said.NextTarget);
  Kernel.assess(Made, Asked.isRefutation() ? &State.History.at(Asked.Number - 1)
                                           : nullptr);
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

/// A command that is run again adds nothing.
Ruling Review::appendOnce(ReviewState &State, Task Asked,
                          const Submission &Given) {
  Asked.Code = shownCode(State, Asked, Given.Source == "record");
  Ruling Made = assessed(State, Asked, Given);
  const Ruling *Last = nullptr;
  for (const Ruling *Each : State.rulingsOn(Asked.Rank))
    if (Each->Asked.inSeriesWith(Asked))
      Last = Each;
  bool Repeated = Last && Last->Asked.sameAs(Asked) &&
                  Last->Digest == Made.Digest &&
                  Last->Outdated == Made.Outdated &&
                  toJson(Last->Asked.Code) == toJson(Made.Asked.Code) &&
                  !(State.Pending && State.Pending->sameAs(Asked)) &&
                  std::ranges::none_of(State.Issued, [&](const Task &Open) {
                    return Open.sameAs(Asked);
                  });
  return Repeated ? *Last : append(State, Made, Given);
}

Ruling Review::submit(unsigned Rank, const std::string &Target,
                      const Submission &Given) {
  StateStore::Change Change(Store);
  ReviewState &State = Change.State;
  Task Asked = identify(State, Rank, Kernel.tree().relative(Target),
                        Given.Source == "record");
  // A command that is run again must not uphold its own verdict.
  if (Rank && Asked.isRefutation())
    if (const Ruling &Challenged = State.History.at(Asked.Number - 1);
        Challenged.Digest == digestOf(Given))
      return Challenged;
  if (isAboutAnother(State, Given.Said, Asked))
    throw InputError("this answer is about {}, not {}; it is kept as {}",
                     Given.Said.Target, Asked.Target,
                     archive("stale", Given.Said.Target, Given.Text).string());
  Ruling Made = appendOnce(State, Asked, Given);
  Change.commit();
  return Made;
}

/// The unit of that function and line, which is added if there is none.
unsigned Review::rankOf(StateStore::Change &Change, Candidate Unit) {
  auto Offset = [](const Candidate &One) {
    return One.AskedLine ? int64_t(One.AskedLine) - One.Line : INT64_MIN;
  };
  KeptSource &Sources = Kernel.sources();
  for (unsigned Rank = 1; Rank <= Home.unitCount(); ++Rank)
    if (const Candidate &Old = Home.candidate(Rank);
        Old.Function == Unit.Function && Old.Path == Unit.Path &&
        Offset(Old) == Offset(Unit) &&
        // In another text, the same line may be another statement.
        (!Unit.AskedLine ||
         Sources.isSameText(Sources.scanned(Rank),
                            {Unit.Path, Unit.Function, Unit.Line, Unit.EndLine,
                             Unit.SourceDigest})))
      return Rank;
  return Change.addUnit(std::move(Unit));
}

Ruling Review::submitOn(const std::string &Function, Submission Given) {
  StateStore::Change Change(Store);
  Candidate Unit = Kernel.unitNamed(Function);
  if (Answer &Said = Given.Said; Unit.AskedLine) {
    if (Said.RootCause.empty())
      Said.RootCause = fmt::format("{}:{}", Unit.Path, Unit.AskedLine);
    if (Said.Citations.empty())
      Said.Citations.push_back({Unit.Path, Unit.AskedLine});
  }
  Task Asked{.Target = Unit.target()};
  Asked.Rank = rankOf(Change, std::move(Unit));
  Ruling Made = appendOnce(Change.State, Asked, Given);
  Change.commit();
  return Made;
}

std::vector<unsigned> Review::mark(unsigned Id, std::optional<FindingMark> Mark,
                                   const std::string &Notes, bool Alone) {
  StateStore::Change Change(Store);
  std::vector<ReviewFinding> All = findingsOf(Change.State);
  auto Named = std::ranges::find(All, Id, &ReviewFinding::Id);
  if (Named == All.end())
    throw InputError("there is no finding {}; `kreach status` lists the ids",
                     Id);
  auto LeaderOf = [](const ReviewFinding &Found) {
    return Found.MergedInto ? Found.MergedInto : Found.Id;
  };
  std::vector<unsigned> Ids;
  for (const ReviewFinding &Found : All)
    if (Alone ? Found.Id == Id : LeaderOf(Found) == LeaderOf(*Named))
      Ids.push_back(Found.Id);
  for (unsigned Each : Ids)
    if (Mark)
      Change.State.Marks[Each] = {*Mark, Notes, utcNow()};
    else
      Change.State.Marks.erase(Each);
  Change.commit();
  return Ids;
}

SweepResult Review::appendSweep(StateStore::Change &Change, const Task &Asked,
                                const PlacedSuspects &Suspects,
                                const Submission &Given) {
  SweepResult Done{.Asked = Asked,
                   .Unplaced = Suspects.Unplaced,
                   .Source = Given.Source,
                   .RecordedAt = utcNow(),
                   .AnswerFile = archive("", Asked.id(), Given.Text)
                                     .lexically_relative(Home.directory()),
                   .TrajectoryFile = Given.TrajectoryFile,
                   .Tokens = Given.Tokens};
  for (const PlacedSuspect &One : Suspects.Placed) {
    Candidate Unit = Kernel.unitAt(One.Code, One.Line);
    Unit.Suspicion = One.Reason;
    Unit.Sweep = Asked.Number;
    Done.Units.push_back(rankOf(Change, std::move(Unit)));
  }
  // The same answer again takes the place of the first.
  std::erase_if(Change.State.Sweeps, [&](const SweepResult &Old) {
    return Old.AnswerFile == Done.AnswerFile && !Old.Tokens;
  });
  Change.State.record(Done);
  return Done;
}

std::optional<SweepResult> Review::submitSweep(const Task &Asked,
                                               const Submission &Given) {
  StateStore::Change Change(Store);
  if (Change.State.isAnswered(Asked)) {
    archive("stale", Asked.id(), Given.Text);
    return std::nullopt;
  }
  SweepResult Done = appendSweep(
      Change, Asked,
      placeSuspects(parseSweepAnswer(Given.Text), Kernel.sweptBy(Asked)),
      Given);
  Change.commit();
  return Done;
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
    Made = assessed(State, Asked, Given);
  if (!StillOpen || Made.Outdated) {
    archive("stale", Asked.Target, Given.Text);
    return StillOpen ? Submitted::CodeChanged : Submitted::AnsweredMeanwhile;
  }
  Made = append(Change.State, Made, Given);
  Change.commitRuling();
  return Submitted::Recorded;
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
