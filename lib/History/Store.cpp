#include "Store.h"
#include "Derive.h"
#include "Records.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Output.h"
#include "kreach/Support/Text.h"
#include <fcntl.h>
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

constexpr std::string_view HistoryApplicationId = "1802659176"; // "kreh"
constexpr std::string_view HistorySchemaVersion = "1";

// Lists are text with one item a line. Long texts come last in their rows,
// where SQLite need not read them to get at the rest.
constexpr const char *HistorySchema = R"(
PRAGMA application_id = 1802659176;
PRAGMA user_version = 1;
CREATE TABLE meta(key TEXT PRIMARY KEY, value TEXT);

CREATE TABLE bugs(bug TEXT, source TEXT, record TEXT, report TEXT,
  fix_diff TEXT, PRIMARY KEY(bug, source));
CREATE TABLE mails(id TEXT PRIMARY KEY, parents TEXT, author TEXT,
  author_name TEXT, time TEXT, subject TEXT, body TEXT);
CREATE TABLE mail_bugs(mail TEXT, bug TEXT, PRIMARY KEY(mail, bug));
CREATE TABLE commits(hash TEXT PRIMARY KEY, title TEXT, date TEXT, message TEXT,
  diff TEXT);
CREATE TABLE fetched(bug TEXT, what TEXT, PRIMARY KEY(bug, what));

CREATE TABLE lifecycles(bug TEXT PRIMARY KEY, extid TEXT, id TEXT, url TEXT,
  title TEXT, status TEXT, type TEXT, reported TEXT, subsystems TEXT,
  guilty_file TEXT, frames TEXT, related_frames TEXT, backports INTEGER);
CREATE TABLE reports(bug TEXT PRIMARY KEY, report TEXT);
CREATE TABLE fixes(bug TEXT PRIMARY KEY, hash TEXT, title TEXT, date TEXT,
  introduced_by TEXT, locality TEXT, files TEXT, functions TEXT, patterns TEXT,
  added INTEGER, removed INTEGER, diff TEXT);
CREATE TABLE versions(bug TEXT, position INTEGER, attempt INTEGER,
  version INTEGER, is_revision INTEGER, author TEXT, date TEXT, title TEXT,
  mail TEXT, has_fixes_tag INTEGER, replies INTEGER, reviewer_replies INTEGER,
  files TEXT, functions TEXT, patterns TEXT, added INTEGER, removed INTEGER,
  message TEXT, diff TEXT, PRIMARY KEY(bug, position));
CREATE TABLE remarks(bug TEXT, position INTEGER, kind TEXT, reason TEXT,
  source TEXT, sentence TEXT, mail TEXT, date TEXT);
CREATE INDEX remarks_by_bug ON remarks(bug);
)";

bool isEmptyDatabase(Database &Data) {
  return Data.value("SELECT count(*) FROM sqlite_master") == "0";
}

} // namespace

std::unique_ptr<Database> openHistoryDatabase(const fs::path &File,
                                              bool MayCreate) {
  if (!isThere(File)) {
    if (!MayCreate)
      throw InputError("there is no history at {}; make one with `kreach "
                       "history import` or `kreach history fetch`",
                       File.string());
    checkOutput(File);
    makePrivateDirectories(File.parent_path());
    // SQLite would let everyone read it. The journal takes this file's mode.
    Descriptor Made(open(File.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  }
  auto Data = std::make_unique<Database>(File, MayCreate);
  if (MayCreate && isEmptyDatabase(*Data)) {
    Data->script("BEGIN IMMEDIATE");
    if (isEmptyDatabase(*Data))
      Data->script(HistorySchema);
    Data->script("COMMIT");
  }
  if (Data->value("PRAGMA application_id") != HistoryApplicationId)
    throw InputError("{} is not a history of kreach; name another file with "
                     "--history",
                     File.string());
  if (std::string Version = Data->value("PRAGMA user_version");
      Version != HistorySchemaVersion)
    throw InputError(
        "{} has schema version {}, and this kreach reads {}; use a "
        "newer kreach",
        File.string(), Version, HistorySchemaVersion);
  return Data;
}

size_t HistoryWriter::noteChange(size_t Rows) {
  if (Rows)
    Data->run("INSERT OR IGNORE INTO meta VALUES('stale', '1')");
  return Rows;
}

bool HistoryWriter::add(const BugRecord &Bug, std::string_view Source) {
  Json Record = Bug.toJson();
  Record.update({{"reported", Bug.Reported},
                 {"fixed_on", Bug.FixedOn},
                 {"fix_files", Bug.FixFiles}});
  // The dashboard's bulk export has no reports, and must not erase them.
  size_t Changed = noteChange(Data->run(
      R"(INSERT INTO bugs VALUES(?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
         SET record = ?3, report = iif(?4 = '', report, ?4),
             fix_diff = iif(?5 = '', fix_diff, ?5)
         WHERE record != ?3 OR ?4 NOT IN ('', report) OR ?5 NOT IN ('', fix_diff))",
      {Bug.key(), Source, dumpJson(Record, -1), Bug.Report, Bug.FixDiff}));
  Result.Bugs += Changed;
  return Changed;
}

void HistoryWriter::add(const Mail &Message, std::string_view Bug) {
  Result.Mails += noteChange(Data->run(
      "INSERT OR IGNORE INTO mails VALUES(?, ?, ?, ?, ?, ?, ?)",
      {Message.Id, join(Message.Parents, "\n"), Message.Author,
       Message.AuthorName, Message.Time, Message.Subject, Message.Body}));
  if (!Bug.empty())
    noteChange(Data->run("INSERT OR IGNORE INTO mail_bugs VALUES(?, ?)",
                         {Message.Id, Bug}));
}

void HistoryWriter::add(const Commit &Merged) {
  Result.Commits += noteChange(Data->run(
      R"(INSERT INTO commits VALUES(?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
         SET diff = ?5 WHERE diff = '' AND ?5 != '')",
      {Merged.Hash, Merged.Title, Merged.Date, Merged.Message, Merged.Diff}));
}

size_t HistoryWriter::addMailbox(std::string_view Bytes,
                                 const std::string &Origin) {
  checkRecordCount(llvm::StringRef(Bytes).count("\nFrom "), Origin);
  size_t Seen = 0, Read = 0;
  forEachMail(Bytes, [&](std::string_view Raw) {
    ++Seen;
    std::optional<Mail> Message;
    try {
      Message = parseMail(Raw);
    } catch (const InputError &Error) {
      return skip(fmt::format("mail {} of {}: {}", Seen, Origin, Error.what()));
    }
    add(*Message);
    ++Read;
  });
  return Read;
}

void HistoryWriter::skip(std::string_view Why) {
  warn("skipped: {}", singleLine(std::string(Why)));
  ++Result.Skipped;
}

bool HistoryWriter::wasFetched(const std::string &Bug, std::string_view What) {
  return !Data->value("SELECT 1 FROM fetched WHERE bug = ? AND what = ?",
                      {Bug, What})
              .empty();
}

void HistoryWriter::markFetched(const std::string &Bug, std::string_view What) {
  Data->run("INSERT OR IGNORE INTO fetched VALUES(?, ?)", {Bug, What});
}

void HistoryWriter::unmarkFetched(const std::string &Bug,
                                  std::string_view What) {
  Data->run("DELETE FROM fetched WHERE bug = ? AND what = ?", {Bug, What});
}

std::optional<SyzbotBug> HistoryWriter::storedBug(const std::string &Key) {
  std::string Record = Data->value(
      "SELECT record FROM bugs WHERE bug = ? AND source = 'syzbot'", {Key});
  if (Record.empty())
    return std::nullopt;
  return SyzbotBug::fromJson(parseJson(Record, Data->path().string()));
}

ImportResult HistoryWriter::finish() {
  if (Data->run("DELETE FROM meta WHERE key = 'stale'"))
    deriveLifecycles(*Data);
  Result.Lifecycles =
      std::stoul(Data->value("SELECT count(*) FROM lifecycles"));
  commit();
  return Result;
}

void forEachStoredBug(Database &Data,
                      const std::function<void(const BugRecord &)> &Visit) {
  // Sorting only the keys keeps the texts out of SQLite's memory.
  for (Cursor Key = Data.query("SELECT rowid FROM bugs ORDER BY source, bug");
       Key.next();) {
    Cursor Row =
        Data.query("SELECT record, report, fix_diff FROM bugs WHERE rowid = ?",
                   {Key.number()});
    Row.next();
    Json Record = parseJson(Row.text(), Data.path().string());
    Visit({SyzbotBug::fromJson(Record), lineIn(Record, "reported"),
           lineIn(Record, "fixed_on"), Row.text(), Row.text(),
           linesIn(Record, "fix_files")});
  }
}

} // namespace kreach
