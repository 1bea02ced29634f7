// From a bug's patch mails to attempts, versions, reviews and reasons.
#include "Reasons.h"
#include "Threads.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

/// One version while it is put together.
struct Posted {
  PatchVersion Version;
  /// The patches of its series that concern the bug, then any resends.
  Threads::Mails Patches;
  std::string Changelog;

  const MailHead &first() const { return *Patches.front(); }
};

using Attempt = std::vector<Posted>;

bool inOneSeries(const Threads &Mail, const MailHead &One,
                 const MailHead &Other) {
  return One.Line.Parts > 1 && One.Line.Parts == Other.Line.Parts &&
         One.Line.Part != Other.Line.Part &&
         One.Line.Version == Other.Line.Version && One.sharesAuthor(Other) &&
         !One.Line.IsReply && !Other.Line.IsReply &&
         (&Mail.rootOf(One) == &Mail.rootOf(Other) ||
          One.Time.compare(0, 13, Other.Time, 0, 13) == 0);
}

std::vector<Posted> readPostings(const Threads &Mail,
                                 const Threads::Mails &Patches) {
  std::vector<Posted> All;
  for (const MailHead *Patch : Patches) {
    auto Series = std::ranges::find_if(All, [&](const Posted &Known) {
      return std::ranges::all_of(Known.Patches, [&](const MailHead *Member) {
        return inOneSeries(Mail, *Member, *Patch);
      });
    });
    Posted &Into = Series == All.end() ? All.emplace_back() : *Series;
    std::string Body = Mail.bodyOf(*Patch);
    PatchText Parts = splitPatchMail(Body);
    if (Into.Patches.empty()) {
      Into.Version = {.Author = Patch->Author,
                      .Day = dayIn(Patch->Time),
                      .Title = Patch->Line.Title,
                      .MailId = Patch->Id,
                      .Message = std::string(trim(Parts.Message)) + '\n'};
      if (const MailHead *Cover = Mail.coverOf(*Patch))
        Into.Changelog = Mail.bodyOf(*Cover) + "\n---\n";
    }
    Into.Patches.push_back(Patch);
    Into.Version.Diff += Parts.Diff;
    Into.Version.HasFixesTag |= !fixesTagIn(Parts.Message).empty();
    for (std::string_view Text : {Parts.Notes, Parts.Message})
      (Into.Changelog += Text) += "\n---\n";
  }
  for (Posted &Each : All)
    Each.Version.Shape = shapeOf(Each.Version.Diff);
  return All;
}

bool sameChange(const PatchVersion &One, const PatchVersion &Other) {
  DiffLines A = changedLinesOf(One.Diff), B = changedLinesOf(Other.Diff);
  return A.Added == B.Added && A.Removed == B.Removed;
}

/// How surely \p Next carries on from \p Last; 0 if it is another attempt.
unsigned continuity(const Posted &Last, const Posted &Next) {
  bool SameAuthor = Last.first().sharesAuthor(Next.first());
  bool SameTitle = comparableTitle(Last.Version.Title) ==
                   comparableTitle(Next.Version.Title);
  bool CountsOn = !Next.first().Line.IsReply &&
                  Next.first().Line.Version > Last.Version.Number;
  if (!SameAuthor)
    return SameTitle && (CountsOn || sameChange(Last.Version, Next.Version));
  if (SameTitle)
    return 4;
  // Without a number or a title to go by, the same code has to be changed.
  bool SameCode = Next.Version.Shape.changesAny(Last.Version.Shape.Functions);
  return CountsOn ? 3 : SameCode && Next.first().Line.Version == 0 ? 2 : 0;
}

void addToAttempts(std::vector<Attempt> &Attempts, Posted Next) {
  Attempt *Best = nullptr;
  unsigned Surest = 1;
  for (Attempt &Each : Attempts)
    if (unsigned Sure = continuity(Each.back(), Next); Sure >= Surest) {
      Surest = Sure;
      Best = &Each;
    }
  const SubjectLine &Line = Next.first().Line;
  if (!Best) {
    Next.Version.Number = Line.IsReply ? 1 : std::max(Line.Version, 1U);
    Attempts.push_back({std::move(Next)});
    return;
  }
  Posted &Last = Best->back();
  if (Line.Version <= Last.Version.Number &&
      sameChange(Last.Version, Next.Version)) {
    Last.Patches.insert(Last.Patches.end(), Next.Patches.begin(),
                        Next.Patches.end());
    return;
  }
  // The author's own number stands, even where it repeats.
  Next.Version.Number = Line.Version >= Last.Version.Number && !Line.IsReply
                            ? Line.Version
                            : std::max(Line.Version, Last.Version.Number + 1);
  Next.Version.IsRevision = true;
  Best->push_back(std::move(Next));
}

void addRemarks(std::vector<Remark> &To, std::vector<Remark> Remarks,
                const MailHead &From) {
  for (Remark &Said : Remarks) {
    Said.MailId = From.Id;
    Said.Day = dayIn(From.Time);
    if (!std::ranges::count(To, Said.Reason, &Remark::Reason))
      To.push_back(std::move(Said));
  }
}

Threads::Mails repliesOf(const Threads &Mail, const Posted &Each) {
  Threads::Mails Replies;
  for (const MailHead *Patch : Each.Patches)
    for (const MailHead *Head : {Patch, Mail.coverOf(*Patch)})
      if (Head)
        std::ranges::copy(Mail.repliesTo(*Head), std::back_inserter(Replies));
  sortDistinct(Replies);
  return Replies;
}

/// Returns the day on which a bot announced the merge, if one did.
std::string readReview(const Threads &Mail, Posted &Each) {
  PatchVersion &Version = Each.Version;
  std::string AppliedOn;
  // Further down a thread, talk drifts from the patch.
  constexpr unsigned RepliesRead = 2;
  std::map<std::string, unsigned> Written;
  for (const MailHead *Reply : repliesOf(Mail, Each)) {
    if (Reply->Is == MailHead::Kind::Applied) {
      AppliedOn = dayIn(Reply->Time);
    } else if (Reply->isByBot()) {
      addRemarks(Version.Objections, objectionsOfBot(Mail.bodyOf(*Reply)),
                 *Reply);
    } else {
      ++Version.Replies;
      if (Reply->sharesAuthor(Each.first()))
        continue;
      ++Version.ReviewerReplies;
      if (++Written[Reply->Author] <= RepliesRead)
        addRemarks(Version.Objections, objectionsIn(Mail.bodyOf(*Reply)),
                   *Reply);
    }
  }
  return AppliedOn;
}

void explainRevision(const PatchVersion &Old, Posted &Each) {
  PatchVersion &New = Each.Version;
  // What the new version did nothing about was not its reason: the code, if it
  // stayed, and else the lint of a bot, which most patches fail.
  bool SameCode = keepsCode(Old, New);
  auto WasIgnored = [&](const Remark &Said) {
    bool IsOfForm = Said.Reason == "commit-message" || Said.Reason == "style" ||
                    Said.Reason == "documentation";
    return SameCode ? !IsOfForm : IsOfForm && Said.Source == "bot";
  };
  for (const Remark &Said : Old.Objections)
    if (Said.Day <= New.Day)
      New.Reasons.push_back(Said);
  std::erase_if(New.Reasons, WasIgnored);
  addRemarks(New.Reasons, reasonsInChangelog(Each.Changelog, New.Number),
             Each.first());
  std::erase_if(New.Reasons, WasIgnored);
  addRemarks(New.Reasons, reasonsInChange(Old, New), Each.first());
}

} // namespace

PatchHistory patchHistoryOf(const Threads &Mail,
                            const Threads::Mails &Patches) {
  std::vector<Attempt> Attempts;
  for (Posted &Next : readPostings(Mail, Patches))
    addToAttempts(Attempts, std::move(Next));
  PatchHistory Result;
  unsigned Number = 0;
  for (Attempt &Versions : Attempts) {
    ++Number;
    for (Posted &Each : Versions) {
      Each.Version.Attempt = Number;
      if (std::string Day = readReview(Mail, Each); !Day.empty()) {
        Result.Applied = Result.Versions.size();
        Result.AppliedOn = Day;
      }
      if (Each.Version.IsRevision)
        explainRevision(Result.Versions.back(), Each);
      Result.Versions.push_back(std::move(Each.Version));
    }
  }
  return Result;
}

} // namespace kreach
