// Which of the diffs in a mailbox count. When in doubt a patch does: leaving
// one out gives a wrong verdict, while one too many at worst does not fit.
#include "kreach/Patch/Series.h"
#include "PatchMail.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/StringExtras.h>
#include <set>

namespace kreach {
namespace {

/// The same for two hunks that change the same place, so that both cannot
/// apply.
uint64_t placeOfHunk(const FileDiff &File, const Hunk &Part) {
  constexpr size_t Telling = 16;
  std::string Text;
  bool Changed = false;
  for (const std::string &Line : Part.Lines) {
    Changed |= Line[0] != ' ';
    if (Line[0] == '+')
      continue;
    std::remove_copy_if(Line.begin() + 1, Line.end(), std::back_inserter(Text),
                        llvm::isSpace);
    if (Changed)
      break;
  }
  return mixHash(hashBytes(File.path() + Text),
                 Text.size() < Telling ? Part.OldStart : 0);
}

bool intersect(const std::set<uint64_t> &One, const std::set<uint64_t> &Other) {
  return std::ranges::any_of(One,
                             [&](uint64_t Key) { return Other.contains(Key); });
}

/// One version of one series as it was sent, or a patch that is in none.
struct Mailing {
  const PatchMail *First = nullptr, *CoverLetter = nullptr;
  /// The envelope of each patch that has a diff, by its number.
  std::map<unsigned, size_t> Envelopes;
  std::set<std::string> Ids;
  /// Other mailings of the same series.
  std::set<size_t> Relatives;
  /// The later, whole version that takes this one's place.
  const Mailing *ReplacedBy = nullptr;

  const SubjectTags &tags() const { return First->Tags; }
  bool isWhole() const {
    return tags().Total &&
           size_t(std::distance(Envelopes.begin(),
                                Envelopes.upper_bound(tags().Total))) ==
               tags().Total;
  }
};

struct SentPatch {
  PatchMail *Mail;
  size_t In;
  /// Its place in the series.
  unsigned Number;
  std::set<uint64_t> Files, Places;
  /// The stretches of eight lines in which its hunks start.
  std::set<uint64_t> Stretches;
  /// Why it does not count; empty if it does.
  std::string LeftOut;
};

bool isNewVersion(const SentPatch &Newer, const SentPatch &Older) {
  const PatchMail &New = *Newer.Mail, &Old = *Older.Mail;
  if (Newer.In == Older.In && New.Tags.Number != Old.Tags.Number)
    return false;
  bool SameTitle = New.Tags.Title == Old.Tags.Title,
       SameAuthor = New.Head.Author == Old.Head.Author,
       SameNumber = New.Tags.Number == Old.Tags.Number &&
                    New.Tags.Total == Old.Tags.Total,
       SameSlot = SameNumber && New.Tags.Total > 1;
  auto SharesFile = [&] { return intersect(Newer.Files, Older.Files); };
  auto Conflicts = [&] { return intersect(Newer.Places, Older.Places); };
  auto Overlaps = [&] { return intersect(Newer.Stretches, Older.Stretches); };
  if (New.Envelope == Old.Envelope)
    return Conflicts();
  // Rival fixes in one thread.
  if (!New.thread().empty() && New.thread() == Old.thread() && Conflicts())
    return true;
  if (New.Tags.revision() == Old.Tags.revision())
    return SameTitle && (Conflicts() ||
                         ((New.Tags.IsResend || New.Tags.IsReply || SameSlot) &&
                          SharesFile()));
  return (SameTitle && (SameAuthor || SharesFile())) ||
         (SameAuthor && (Conflicts() || (SameSlot && SharesFile()) ||
                         (SameNumber && Overlaps()))) ||
         (SameAuthor && SameNumber && !New.Head.Parents.empty() &&
          New.Head.Parents[0] == Old.Head.Id);
}

class SeriesChooser {
public:
  explicit SeriesChooser(std::vector<PatchMail> &Mails) {
    std::set<std::string> Titles, Ids, Files;
    for (const PatchMail &One : Mails)
      if (!One.Tags.IsReply && (One.hasDiff() || One.Tags.isCoverLetter())) {
        Titles.insert(One.Tags.Title);
        Ids.insert(One.Head.Id);
        for (const FileDiff &File : One.Files)
          Files.insert(File.path());
      }
    bool OnlyQuoted = std::ranges::none_of(Mails, [](const PatchMail &One) {
      return One.hasDiff() && !One.IsQuoted;
    });
    for (PatchMail &One : Mails) {
      bool AnswersPatch =
          One.Tags.IsReply &&
          (Titles.contains(One.Tags.Title) ||
           std::ranges::any_of(One.Head.Parents, [&](const std::string &Id) {
             return Ids.contains(Id);
           }));
      if (One.Tags.isCoverLetter()) {
        Mailings[mailingOf(One)].CoverLetter = &One;
        if (One.hasDiff() && !One.IsQuoted)
          leaveOut(One, "it is a cover letter");
      } else if (One.IsQuoted && !OnlyQuoted) {
        continue;
      } else if (!One.hasDiff()) {
        if (One.Tags.Total)
          mailingOf(One);
        if (One.Tags.IsPatch || One.Head.Subject.empty())
          leaveOut(One, "it holds no diff");
      } else if (AnswersPatch) {
        leaveOut(One, "it is a reply to a patch");
      } else if (One.Tags.IsReply &&
                 std::ranges::any_of(One.Files, [&](const FileDiff &File) {
                   return Files.contains(File.path());
                 })) {
        leaveOut(One, "it is a reply, and a patch changes the same file");
      } else {
        add(One);
      }
    }
    findNewVersions();
    findMissing();
    collect();
  }

  PatchSeries Result;

private:
  void leaveOut(const PatchMail &One, const std::string &Reason) {
    Result.Report.LeftOut.push_back({One.label(), Reason});
  }

  size_t mailingOf(const PatchMail &One) {
    const SubjectTags &Tags = One.Tags;
    size_t Best = Mailings.size();
    for (size_t I = Mailings.size(); Tags.Total && I-- > 0;) {
      const Mailing &Other = Mailings[I];
      auto Taken = Other.Envelopes.find(Tags.Number);
      if (Other.tags().Total != Tags.Total ||
          Other.tags().revision() != Tags.revision() ||
          (!Tags.Number && Other.CoverLetter) ||
          (Taken != Other.Envelopes.end() && Taken->second != One.Envelope))
        continue;
      // Two series may be mixed in one mailbox, and only their threads tell.
      if (Best == Mailings.size() || (!One.Head.Parents.empty() &&
                                      Other.Ids.contains(One.Head.Parents[0])))
        Best = I;
    }
    if (Best == Mailings.size())
      Mailings.push_back({&One});
    Mailings[Best].Ids.insert(One.Head.Id);
    return Best;
  }

  void add(PatchMail &One) {
    SentPatch &Added =
        Sent.emplace_back(SentPatch{&One, mailingOf(One), One.Tags.Number});
    Mailings[Added.In].Envelopes[One.Tags.Number] = One.Envelope;
    for (const FileDiff &File : One.Files) {
      Added.Files.insert(hashBytes(File.path()));
      for (const Hunk &Part : File.Hunks) {
        constexpr size_t Stretch = 8;
        Added.Places.insert(placeOfHunk(File, Part));
        Added.Stretches.insert(
            mixHash(hashBytes(File.path()), Part.OldStart / Stretch));
      }
      if (File.Hunks.empty())
        Added.Places.insert(hashBytes(File.path()));
    }
  }

  void relate(size_t Newer, size_t Older) {
    Mailing &New = Mailings[Newer], &Old = Mailings[Older];
    New.Relatives.insert(Older);
    Old.Relatives.insert(Newer);
    if (Old.tags().Total && New.tags().revision() > Old.tags().revision() &&
        (New.tags().Total > 1 || New.CoverLetter) && New.isWhole())
      Old.ReplacedBy = &New;
  }

  void findNewVersions() {
    auto Age = [](const SentPatch &One) {
      return std::tuple(One.Mail->Tags.revision(), One.Mail->Tags.IsResend,
                        std::string_view(One.Mail->Head.Time), One.Mail);
    };
    auto ByAge = mapped(Sent, [](SentPatch &One) { return &One; });
    std::ranges::sort(ByAge, {}, [&](SentPatch *One) { return Age(*One); });
    for (auto Older = ByAge.begin(); Older != ByAge.end(); ++Older) {
      auto Found = std::find_if(Older + 1, ByAge.end(), [&](SentPatch *Newer) {
        return isNewVersion(*Newer, **Older);
      });
      if (Found == ByAge.end())
        continue;
      SentPatch &Newer = **Found;
      (*Older)->LeftOut = "a later version of it is there";
      relate(Newer.In, (*Older)->In);
      if (!Newer.Number)
        Newer.Number = (*Older)->Number;
    }
    for (size_t New = 0; New < Mailings.size(); ++New)
      for (size_t Old = 0; Mailings[New].CoverLetter && Old < Mailings.size();
           ++Old)
        if (const PatchMail *Cover = Mailings[Old].CoverLetter;
            Cover &&
            Cover->Tags.Title == Mailings[New].CoverLetter->Tags.Title &&
            // `git format-patch` leaves this for the author to fill in.
            !Cover->Tags.Title.starts_with("***"))
          relate(New, Old);
    for (SentPatch &One : Sent)
      if (const Mailing *Later = Mailings[One.In].ReplacedBy;
          Later && One.LeftOut.empty())
        One.LeftOut = fmt::format("v{} of its series does not have it",
                                  Later->tags().Version);
  }

  /// A patch that is sent again alone goes with the rest of an earlier mailing.
  bool borrow(size_t Into, unsigned Number) {
    Mailing &Own = Mailings[Into];
    for (size_t I = 0; I < Mailings.size(); ++I)
      if (Mailing &Other = Mailings[I];
          Other.tags().Total == Own.tags().Total &&
          Other.Envelopes.contains(Number) &&
          (Other.tags().revision() == Own.tags().revision()
               ? Own.Relatives.contains(I)
               : !Own.CoverLetter ||
                     Other.tags().revision() > Own.tags().revision())) {
        Own.Relatives.insert(I);
        Other.Relatives.insert(Into);
        return true;
      }
    return false;
  }

  void findMissing() {
    constexpr size_t MostNamed = 1000;
    std::vector<std::string> &Missing = Result.Report.Missing;
    for (size_t I = 0; I < Mailings.size(); ++I) {
      const SubjectTags &Tags = Mailings[I].tags();
      for (unsigned Number = 1;
           Number <= Tags.Total && !Mailings[I].ReplacedBy &&
           Missing.size() < MostNamed;
           ++Number)
        if (!Mailings[I].Envelopes.contains(Number) && !borrow(I, Number))
          Missing.push_back(fmt::format(
              "{}{}/{}",
              Tags.Version > 1 ? fmt::format("v{} ", Tags.Version) : "", Number,
              Tags.Total));
    }
    Result.Report.IsPartial = !Missing.empty();
  }

  void collect() {
    // The mailings of one series stand together, where the first of them does.
    std::vector<size_t> Start(Mailings.size(), SIZE_MAX);
    for (size_t I = 0; I < Mailings.size(); ++I)
      for (std::vector<size_t> Todo = {I}; !Todo.empty();)
        if (size_t Next = Todo.back();
            Todo.pop_back(), Start[Next] == SIZE_MAX) {
          Start[Next] = I;
          llvm::append_range(Todo, Mailings[Next].Relatives);
        }
    std::ranges::stable_sort(Sent, {}, [&](const SentPatch &One) {
      return std::pair(Start[One.In], One.Number);
    });
    for (SentPatch &One : Sent)
      if (One.LeftOut.empty())
        take(*One.Mail);
      else
        leaveOut(*One.Mail, One.LeftOut);
  }

  void take(PatchMail &One) {
    if (!One.Problem.empty())
      throw InputError("{}", One.Problem);
    SeriesReport &Report = Result.Report;
    auto Note = [&](bool Applies, const char *Text) {
      if (Applies && !std::ranges::count(Report.Notes, Text))
        Report.Notes.emplace_back(Text);
    };
    bool IsCombined = std::ranges::any_of(One.Files, &FileDiff::IsCombined);
    Note(IsCombined, "a merge's combined diff shows only where the result "
                     "differs from every parent; it is read against the first");
    Note(One.IsQuoted, "the diff is quoted in a reply, and may be trimmed");
    Note(std::ranges::any_of(One.Files, &FileDiff::IsMended),
         "lines that were wrapped or had lost their first column were mended");
    Report.IsPartial |= IsCombined || One.IsQuoted;
    if (One.CutsOffDiff)
      leaveOut(One, "one of its diffs stands above a scissors line");
    Result.HasFixesTag |= One.HasFixesTag;
    Result.Messages.push_back(std::move(One.Message));
    Result.Patches.push_back({One.Head.Subject, std::move(One.Files)});
  }

  std::vector<Mailing> Mailings;
  std::vector<SentPatch> Sent;
};

PatchSeries chooseSeries(std::vector<PatchMail> &Mails,
                         std::string_view Origin) {
  PatchSeries Series = std::move(SeriesChooser(Mails).Result);
  if (!Series.Patches.empty())
    return Series;
  if (std::ranges::any_of(
          Mails, [](const PatchMail &One) { return One.Tags.isCoverLetter(); }))
    throw InputError(
        "{} holds a cover letter and none of its patches; save the "
        "whole thread",
        Origin);
  throw InputError("{} holds no unified diff as plain text; pass the output of "
                   "`git diff` or `git format-patch`, or an mbox",
                   Origin);
}

} // namespace

std::vector<std::string> SeriesReport::lines(bool Subjects) const {
  std::vector<std::string> Lines;
  if (!Missing.empty())
    Lines.push_back("the series is incomplete; missing: " +
                    join(Missing, ", "));
  if (Subjects)
    for (const auto &[Subject, Reason] : LeftOut)
      Lines.push_back(fmt::format("left out \"{}\": {}", Subject, Reason));
  else if (!LeftOut.empty())
    Lines.push_back("left out " + counted(LeftOut.size(), "other mail"));
  llvm::append_range(Lines, Notes);
  return Lines;
}

void SeriesReport::addTo(Json &Answer) const {
  Json &List = Answer["left_out"] = Json::array();
  for (const auto &[Subject, Reason] : LeftOut)
    List.push_back({{"subject", Subject}, {"reason", Reason}});
  Answer["missing"] = Missing;
}

PatchSeries readPatches(std::string_view Bytes, std::string_view Origin) {
  PatchMailReader Reader;
  Reader.addBytes(Bytes, Origin);
  return chooseSeries(Reader.Mails, Origin);
}

PatchSeries readPatchFiles(const std::vector<std::string> &Paths) {
  PatchMailReader Reader;
  for (const std::string &Path : Paths)
    Reader.addPath(Path);
  std::string Origin = join(Paths, ", ");
  return chooseSeries(Reader.Mails, Origin == "-" ? "standard input" : Origin);
}

} // namespace kreach
