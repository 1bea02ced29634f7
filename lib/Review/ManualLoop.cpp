// Prompts that a person takes to a model, one or many at a time, and the files
// that the answers come back in.
#include "Fields.h"
#include "kreach/Review/Review.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

constexpr std::string_view AnswerSuffix = ".answer.txt";

std::string waitingText(const fs::path &ResponseFile) {
  std::string Text = cleanText(readIfThere(ResponseFile, 64 * MiB));
  return trim(Text).empty() ? "" : Text;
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

const Task *issuedTask(const ReviewState &State, const Task &Named) {
  auto Found = std::ranges::find_if(
      State.Issued, [&](const Task &Open) { return Open.id() == Named.id(); });
  return Found == State.Issued.end() ? nullptr : &*Found;
}

void markIssued(ReviewState &State, const Task &Asked) {
  std::erase_if(State.Issued,
                [&](const Task &Old) { return Old.sameAs(Asked); });
  State.Issued.push_back(Asked);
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

fs::path reviewAwaiting(const fs::path &Given, std::string_view Id) {
  std::vector<fs::path> Sessions = sessionsIn(Given);
  std::optional<Task> Named = parseTaskId(trim(Id));
  std::vector<std::string> Waiting;
  for (const fs::path &Each : Sessions)
    if (Sessions.size() > 1 && Named && issuedTask(readState(Each), *Named))
      Waiting.push_back(Each);
  return onlyWaiting(Given, Waiting);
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

IssuedPrompt Review::prepare(const ReviewState &State, Task Asked,
                             bool IncludeSnippet) {
  Subject::Prompt Made = Kernel.promptFor(Asked, State, IncludeSnippet);
  Asked.Code = Made.Code;
  Asked.Swept = Made.Swept;
  return {std::move(Asked), std::move(Made)};
}

/// Sets aside the tasks that can have no prompt.
std::vector<IssuedPrompt> Review::prepareDue(ReviewState &State,
                                             const StageSet &Stages,
                                             size_t Limit,
                                             bool IncludeSnippet) {
  std::vector<IssuedPrompt> Prompts;
  for (std::vector<Task> Due;
       !(Due = State.dueTasks(Home.manifest(), Stages, Limit - Prompts.size(),
                              mapped(Prompts, &IssuedPrompt::Asked)))
            .empty();)
    for (const Task &Next : Due)
      try {
        Prompts.push_back(prepare(State, Next, IncludeSnippet));
      } catch (const UnitGone &Gone) {
        warn("{} is set aside: {}", Next.label(), Gone.what());
        State.setAside(Next, Gone.what());
      }
  return Prompts;
}

std::optional<IssuedPrompt> Review::issue(std::optional<unsigned> Rank,
                                          const StageSet &Stages,
                                          bool IncludeSnippet) {
  StateStore::Change Change(Store);
  ReviewState &State = Change.State;
  std::vector<IssuedPrompt> Next =
      Rank ? std::vector{prepare(State,
                                 {*Rank, 0, Home.candidate(*Rank).target()},
                                 IncludeSnippet)}
           : prepareDue(State, Stages, 1, IncludeSnippet);
  if (Next.empty()) {
    Change.commit();
    return std::nullopt;
  }
  IssuedPrompt &Issued = Next[0];
  const Task &Asked = Issued.Asked;
  CodeVersion Shown = shownCode(State, Asked, false);
  if (!State.Pending || !State.Pending->sameAs(Asked) ||
      State.Pending->Swept != Asked.Swept ||
      (Shown && !Kernel.sources().isSameText(Shown, Asked.Code))) {
    // The file goes before the new prompt is pending, or it would answer that.
    if (std::string Text = waitingText(Home.responseFile()); !Text.empty()) {
      Issued.StaleArchive = archive(
          "stale", State.Pending ? State.Pending->archiveName() : "", Text);
      fs::remove(Home.responseFile());
    }
    State.RepairRequested = false;
  }
  markIssued(State, Asked);
  State.Pending = Asked;
  State.PendingSource = Issued.Prompt.File;
  Change.commit();
  return Issued;
}

/// Reads and records an answer, or else archives it. The caller commits.
Collected Review::take(StateStore::Change &Change, Task Asked, Submission Given,
                       const std::string &NextPrompt) {
  using enum Collected::End;
  ReviewState &State = Change.State;
  auto Shelve = [&](Collected::End How, const std::string &Target,
                    std::string Why) {
    return Collected{.How = How,
                     .Asked = Asked,
                     .Archive = archive(How == Stale ? "stale" : "unparsable",
                                        Target, Given.Text),
                     .Why = std::move(Why)};
  };
  PlacedSuspects Suspects;
  try {
    if (!Asked.isSweep()) {
      Given.Said = parseAnswer(Given.Text);
    } else {
      SweepAnswer Said = parseSweepAnswer(Given.Text);
      if (Said.Number && Said.Number != Asked.Number)
        return Shelve(Stale, Asked.id(),
                      fmt::format("it answers sweep {}, and not sweep {}",
                                  Said.Number, Asked.Number));
      if (const Task *Issued = issuedTask(State, Asked))
        Asked = *Issued;
      Suspects = placeSuspects(Said, Kernel.sweptBy(Asked));
    }
  } catch (const InputError &Error) {
    return Shelve(NeedsRepair, Asked.archiveName(), Error.what());
  }
  if (Asked.isSweep())
    return {.How = Recorded,
            .Asked = Asked,
            .Swept = appendSweep(Change, Asked, Suspects, Given)};
  if (isAboutAnother(State, Given.Said, Asked))
    return Shelve(Stale, Given.Said.Target,
                  fmt::format("it is about {}, and {} is pending",
                              Given.Said.Target, Asked.Target));
  if (!NextPrompt.empty())
    Given.Said.NextQuestion = NextPrompt;
  return {Recorded, Asked, appendOnce(State, Asked, Given)};
}

Collected Review::collect(const std::string &NextPrompt) {
  using enum Collected::End;
  StateStore::Change Change(Store);
  ReviewState &State = Change.State;
  std::string Text = waitingText(Home.responseFile());
  if (Text.empty())
    return {};
  Collected Result = State.Pending
                         ? take(Change, *State.Pending,
                                {.Text = Text, .Source = "loop"}, NextPrompt)
                         : Collected{.How = Stale,
                                     .Archive = archive("stale", "", Text),
                                     .Why = "no prompt was pending"};
  // Killed after the commit, a recorded answer is left with nothing pending,
  // and is stale. One that was archived goes first, or it would count twice.
  if (Result.How != Recorded)
    fs::remove(Home.responseFile());
  if (Result.How == NeedsRepair && std::exchange(State.RepairRequested, true)) {
    Result.How = SetAside;
    State.setAside(Result.Asked, "the answer could not be read: " + Result.Why);
  }
  if (Result.How != Stale)
    Change.commit();
  if (Result.How == Recorded)
    fs::remove(Home.responseFile());
  return Result;
}

Collected Review::answer(std::string_view Id, const Submission &Given,
                         const std::string &NextPrompt) {
  StateStore::Change Change(Store);
  Collected Result = take(Change, Change.State.taskNamed(Home.manifest(), Id),
                          Given, NextPrompt);
  Change.commit();
  return Result;
}

fs::path Review::batchPromptFile(const Task &Asked) const {
  return Home.directory() / "pending" / (Asked.id() + ".md");
}

fs::path Review::batchAnswerFile(const Task &Asked) const {
  return batchPromptFile(Asked).replace_extension(AnswerSuffix);
}

std::vector<Collected> Review::collectBatch() {
  StateStore::Change Change(Store);
  std::vector<fs::path> Files = entriesOf(Home.directory() / "pending"), Taken;
  std::ranges::sort(Files);
  std::vector<Collected> All;
  for (const fs::path &File : Files) {
    std::string Name = File.filename();
    if (Name.starts_with('.') ||
        (File.extension() == ".md" && parseTaskId(File.stem().native())))
      continue;
    std::optional<Task> Named;
    if (Name.ends_with(AnswerSuffix))
      Named = parseTaskId(Name.substr(0, Name.size() - AnswerSuffix.size()));
    if (!Named) {
      warn("{} is not read: the answer to sweep-2.md is named sweep-2{}",
           File.string(), AnswerSuffix);
      continue;
    }
    std::string Text = waitingText(File);
    if (Text.empty())
      continue;
    const Task *Issued = issuedTask(Change.State, *Named);
    All.push_back(
        Issued ? take(Change, *Issued, {.Text = Text, .Source = "batch"}, "")
               : Collected{.How = Collected::End::Stale,
                           .Asked = *Named,
                           .Archive = archive("stale", Named->id(), Text),
                           .Why = "its prompt is not pending"});
    Taken.push_back(File);
  }
  // Killed between these two, the files are left with nothing pending: stale.
  if (!All.empty())
    Change.commit();
  for (const fs::path &File : Taken)
    fs::remove(File);
  return All;
}

std::vector<IssuedPrompt>
Review::issueBatch(const std::vector<std::string> &Ids, const StageSet &Stages,
                   size_t Limit) {
  StateStore::Change Change(Store);
  ReviewState &State = Change.State;
  std::vector<IssuedPrompt> Prompts;
  if (Ids.empty())
    Prompts = prepareDue(State, Stages, Limit, false);
  std::set<std::string> Seen;
  for (const std::string &Id : Ids)
    if (Task Named = State.taskNamed(Home.manifest(), Id);
        Seen.insert(Named.id()).second)
      Prompts.push_back(prepare(State, Named, false));
  for (const IssuedPrompt &One : Prompts)
    markIssued(State, One.Asked);
  Change.commit();

  for (const fs::path &File : entriesOf(Home.directory() / "pending"))
    if (std::optional<Task> Named = parseTaskId(File.stem().native());
        Named && File.extension() == ".md" && !issuedTask(State, *Named))
      fs::remove(File);
  for (const IssuedPrompt &One : Prompts)
    writeFile(batchPromptFile(One.Asked), One.Prompt.Text);
  return Prompts;
}

} // namespace kreach
