#include "Derive.h"
#include "Records.h"
#include "Store.h"
#include "Threads.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Regex.h"
#include <algorithm>
#include <set>

namespace kreach {
namespace {

/// All that was imported about one bug.
struct Dossier {
  BugRecord Record;
  std::set<const MailHead *> Patches;
  /// Their hashes, by date.
  std::vector<std::string> Commits;
  unsigned Backports = 0;
};

void mergeRecord(BugRecord &Into, const BugRecord &From) {
  using B = BugRecord;
  fillGaps(Into, From, &B::Extid, &B::Id, &B::Url, &B::Title, &B::Status,
           &B::Type, &B::Subsystems, &B::GuiltyFile, &B::Frames,
           &B::RelatedFrames, &B::Fixes, &B::FixSites, &B::Reported,
           &B::FixedOn, &B::Report, &B::FixDiff, &B::FixFiles);
}

/// The changed code is taken from the best diff: the record's, the commit's, or
/// that of the last posting under the fix's title.
std::optional<MergedFix> mergedFixOf(Database &Data, const Dossier &Known,
                                     const PatchHistory &Posted) {
  const BugRecord &Record = Known.Record;
  MergedFix Fix{Record.Fixes.empty() ? FixCommit() : Record.Fixes.front()};
  Fix.Date = Record.FixedOn;
  Fix.Diff = Record.FixDiff;
  auto Take = [&](const Commit &From) {
    for (auto [Into, Value] : {std::pair{&Fix.Hash, &From.Hash},
                               {&Fix.Title, &From.Title},
                               {&Fix.Date, &From.Date},
                               {&Fix.Diff, &From.Diff}})
      if (Into->empty())
        *Into = *Value;
    if (Fix.Introduced.empty())
      Fix.Introduced = fixesTagIn(From.Message);
  };
  auto IsTheFix = [&](const std::string &Title) {
    return comparableTitle(Title) == comparableTitle(Fix.Title);
  };
  for (const std::string &Hash : Known.Commits) {
    Cursor Row = Data.query("SELECT * FROM commits WHERE hash = ?", {Hash});
    Row.next();
    Commit Merged{{Row.text(), Row.text(), Row.text()}, Row.text(), Row.text()};
    if (Fix.Title.empty() || IsTheFix(Merged.Title))
      Take(Merged);
  }
  if (Posted.Applied)
    if (const PatchVersion &Version = Posted.Versions[*Posted.Applied];
        Fix.Title.empty() || IsTheFix(Version.Title))
      Take({{"", Version.Title, Posted.AppliedOn},
            Version.Message,
            Version.Diff});
  for (auto At = Posted.Versions.rbegin(); At != Posted.Versions.rend(); ++At)
    if (!Fix.Title.empty() && IsTheFix(At->Title))
      Take({{"", At->Title, At->Day}, At->Message, At->Diff});

  Fix.Shape = shapeOf(Fix.Diff);
  if (!Record.FixSites.empty())
    Fix.Shape.Functions = Record.FixSites;
  if (Fix.Shape.Files.empty())
    Fix.Shape.Files = Record.FixFiles;
  if (Fix.Hash.empty() && Fix.Title.empty() && Fix.Shape.Files.empty())
    return std::nullopt;
  Fix.Locality = localityOf(Record, Fix.Shape);
  return Fix;
}

class LifecycleBuilder {
public:
  explicit LifecycleBuilder(Database &Data) : Data(Data), Mail(Data) {}

  void build() {
    addRecords();
    addMail();
    addUntaggedPatches();
    addCommits();
    clearLifecycles(Data);
    for (auto &[Key, Known] : Dossiers)
      insertLifecycle(Data, lifecycleOf(std::move(Known)));
  }

private:
  Dossier &dossierOf(const std::string &Name) {
    auto Alias = Extids.find(Name);
    const std::string &Key = Alias == Extids.end() ? Name : Alias->second;
    auto [Entry, IsNew] = Dossiers.try_emplace(Key);
    if (IsNew)
      (Key.size() == 20 ? Entry->second.Record.Extid
                        : Entry->second.Record.Id) = Key;
    return Entry->second;
  }

  /// A patch may name one bug twice, by extid and by id.
  std::set<Dossier *> dossiersOf(const std::vector<std::string> &Names) {
    bool HasExtid = std::ranges::count(Names, 20U, &std::string::size);
    std::set<Dossier *> Found;
    for (const std::string &Name : Names)
      if (Name.size() == 20 || !HasExtid || Extids.contains(Name) ||
          Dossiers.contains(Name))
        Found.insert(&dossierOf(Name));
    return Found;
  }

  void addRecords() {
    forEachStoredBug(Data, [&](const BugRecord &Record) {
      if (!Record.Id.empty() && !Record.Extid.empty())
        Extids[Record.Id] = Record.Extid;
    });
    forEachStoredBug(Data, [&](const BugRecord &Record) {
      mergeRecord(dossierOf(Record.key()).Record, Record);
    });
  }

  void addReportMail(const MailHead &Head, BugRecord &Into) {
    static const Regex Subsystem(R"(\[([\w-]+)\?\])");
    BugRecord FromMail;
    FromMail.Title = Head.Line.Title;
    FromMail.Reported = dayIn(Head.Time);
    for (std::string_view Name : Subsystem.all(Head.Subject))
      FromMail.Subsystems.emplace_back(Name);
    if (Into.Report.empty())
      FromMail.setReport(Mail.bodyOf(Head));
    mergeRecord(Into, FromMail);
  }

  void addMail() {
    using enum MailHead::Kind;
    for (const MailHead &Head : Mail.all())
      if (Head.Is == Report || Head.Is == Patch || Head.Is == Backport)
        for (Dossier *Known : dossiersOf(Head.Bugs)) {
          if (Head.Is == Report)
            addReportMail(Head, Known->Record);
          else if (Head.Is == Patch)
            Known->Patches.insert(&Head);
          else
            ++Known->Backports;
        }
  }

  /// A patch without the tag belongs to a bug if it answers the report, if its
  /// source says so, or if another version of it has the tag.
  void addUntaggedPatches() {
    std::multimap<std::string, std::string> Hints;
    for (Cursor Row = Data.query("SELECT mail, bug FROM mail_bugs");
         Row.next();)
      Hints.insert(std::pair{Row.text(), Row.text()});
    for (const MailHead &Head : Mail.all()) {
      if (Head.Is != MailHead::Kind::Patch || !Head.Bugs.empty() ||
          Head.Line.Parts > 1)
        continue;
      if (const MailHead &Root = Mail.rootOf(Head);
          Root.Is == MailHead::Kind::Report)
        for (Dossier *Known : dossiersOf(Root.Bugs))
          Known->Patches.insert(&Head);
      for (auto [At, End] = Hints.equal_range(Head.Id); At != End; ++At)
        dossierOf(At->second).Patches.insert(&Head);
    }
    for (auto &[Key, Known] : Dossiers)
      for (const MailHead *Patch :
           Threads::Mails(Known.Patches.begin(), Known.Patches.end()))
        for (const MailHead *Twin :
             Mail.patchesTitled(comparableTitle(Patch->Line.Title)))
          if (Twin->Bugs.empty() && Twin->sharesAuthor(*Patch))
            Known.Patches.insert(Twin);
  }

  void addCommits() {
    for (Cursor Row = Data.query(
             "SELECT hash, message FROM commits ORDER BY date, hash");
         Row.next();) {
      std::string Hash = Row.text(), Message = Row.text();
      for (Dossier *Known : dossiersOf(bugsTaggedIn(Message))) {
        // In a stable tree the backport may be all that there is of the fix.
        Known->Backports += isBackportMessage(Message);
        Known->Commits.push_back(Hash);
      }
    }
  }

  Lifecycle lifecycleOf(Dossier Known) {
    BugRecord &Record = Known.Record;
    if (Record.Frames.empty() && !Record.Report.empty())
      Record.setReport(std::string(Record.Report));
    if (Record.Url.empty())
      identifyBug(Record, (Record.Extid.empty() ? "/bug?id=" : "/bug?extid=") +
                              Record.key());
    if (Record.Type.empty())
      Record.Type = bugTypeOf(Record.Title);
    PatchHistory Posted =
        patchHistoryOf(Mail, {Known.Patches.begin(), Known.Patches.end()});
    std::optional<MergedFix> Fix = mergedFixOf(Data, Known, Posted);
    // A bug known only from its patches was reported no later than they were.
    if (Record.Reported.empty())
      Record.Reported = !Posted.Versions.empty() ? Posted.Versions.front().Day
                        : Fix                    ? Fix->Date
                                                 : "";
    return {Record,         Record.Reported, std::move(Posted.Versions),
            std::move(Fix), Known.Backports, std::move(Record.Report)};
  }

  Database &Data;
  Threads Mail;
  std::map<std::string, Dossier> Dossiers;
  /// By id.
  std::map<std::string, std::string> Extids;
};

} // namespace

void deriveLifecycles(Database &Data) { LifecycleBuilder(Data).build(); }

} // namespace kreach
