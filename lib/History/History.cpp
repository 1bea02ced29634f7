// Lifecycles to and from their tables.
#include "Store.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/DataDirectory.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

std::vector<std::string> listColumn(std::string_view Text) {
  std::vector<std::string_view> Lines = splitLines(Text);
  return {Lines.begin(), Lines.end()};
}

std::string framesColumn(const std::vector<Frame> &Frames) {
  std::string Text;
  for (const Frame &At : Frames)
    Text += fmt::format("{}\t{}\t{}\n", At.Function, At.File, At.Line);
  return Text;
}

std::vector<Frame> framesOfColumn(std::string_view Text) {
  std::vector<Frame> Frames;
  for (llvm::StringRef Line : splitLines(Text)) {
    auto [Function, Place] = Line.split('\t');
    auto [File, Number] = Place.split('\t');
    Frames.push_back({Function.str(), File.str(), toUnsigned(Number)});
  }
  return Frames;
}

PatchShape shapeColumns(Cursor &Row) {
  return {listColumn(Row.text()), framesOfColumn(Row.text()),
          listColumn(Row.text()), unsigned(Row.number()),
          unsigned(Row.number())};
}

void insertVersion(Database &Data, const std::string &Bug, int64_t Position,
                   const PatchVersion &Version) {
  const PatchShape &Shape = Version.Shape;
  Data.run("INSERT INTO versions VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
           {Bug, Position, Version.Attempt, Version.Number, Version.IsRevision,
            Version.Author, Version.Day, Version.Title, Version.MailId,
            Version.HasFixesTag, Version.Replies, Version.ReviewerReplies,
            join(Shape.Files, "\n"), framesColumn(Shape.Functions),
            join(Shape.Patterns, "\n"), Shape.Added, Shape.Removed,
            Version.Message, Version.Diff});
  for (auto [Kind, Remarks] : {std::pair{"objection", &Version.Objections},
                               {"reason", &Version.Reasons}})
    for (const Remark &Said : *Remarks)
      Data.run("INSERT INTO remarks VALUES(?,?,?,?,?,?,?,?)",
               {Bug, Position, Kind, Said.Reason, Said.Source, Said.Sentence,
                Said.MailId, Said.Day});
}

/// Reads the lifecycles whose keys lie between two bounds.
class LifecycleReader {
public:
  LifecycleReader(Database &Data, std::string First, std::string Last,
                  HistoryDetail Detail)
      : Data(Data), First(std::move(First)), Last(std::move(Last)),
        WithTexts(Detail == HistoryDetail::Texts) {}

  std::vector<Lifecycle> read() && {
    readBugs(), readFixes(), readVersions(), readRemarks();
    if (WithTexts)
      for (Cursor Row = rows("SELECT * FROM reports WHERE bug BETWEEN ? AND ?");
           Row.next();) {
        Lifecycle &Life = ownerOf(Row);
        Life.Report = Row.text();
      }
    return std::move(All);
  }

private:
  Cursor rows(const char *Sql) { return Data.query(Sql, {First, Last}); }
  Lifecycle &ownerOf(Cursor &Row) { return All[Positions.at(Row.text())]; }

  void readBugs() {
    for (Cursor Row = rows("SELECT * FROM lifecycles WHERE bug BETWEEN ? AND ? "
                           "ORDER BY reported = '', reported, bug");
         Row.next();) {
      Positions[Row.text()] = All.size();
      Lifecycle &Life = All.emplace_back();
      SyzbotBug &Bug = Life.Bug;
      for (std::string *Into : {&Bug.Extid, &Bug.Id, &Bug.Url, &Bug.Title,
                                &Bug.Status, &Bug.Type, &Life.Reported})
        *Into = Row.line();
      Bug.Subsystems = listColumn(Row.text());
      Bug.GuiltyFile = Row.line();
      Bug.Frames = framesOfColumn(Row.text());
      Bug.RelatedFrames = framesOfColumn(Row.text());
      Life.Backports = Row.number();
    }
  }

  void readFixes() {
    for (Cursor Row = rows("SELECT * FROM fixes WHERE bug BETWEEN ? AND ?");
         Row.next();) {
      MergedFix &Fix = ownerOf(Row).Fix.emplace(MergedFix{});
      for (std::string *Into :
           {&Fix.Hash, &Fix.Title, &Fix.Date, &Fix.Introduced, &Fix.Locality})
        *Into = Row.line();
      Fix.Shape = shapeColumns(Row);
      if (WithTexts)
        Fix.Diff = Row.text();
    }
  }

  void readVersions() {
    for (Cursor Row = rows("SELECT * FROM versions WHERE bug BETWEEN ? AND ? "
                           "ORDER BY bug, position");
         Row.next();) {
      PatchVersion &Version = ownerOf(Row).Versions.emplace_back();
      Row.number();
      Version.Attempt = Row.number();
      Version.Number = Row.number();
      Version.IsRevision = Row.number();
      for (std::string *Into :
           {&Version.Author, &Version.Day, &Version.Title, &Version.MailId})
        *Into = Row.line();
      Version.HasFixesTag = Row.number();
      Version.Replies = Row.number();
      Version.ReviewerReplies = Row.number();
      Version.Shape = shapeColumns(Row);
      if (WithTexts) {
        Version.Message = Row.text();
        Version.Diff = Row.text();
      }
    }
  }

  void readRemarks() {
    for (Cursor Row = rows(
             "SELECT * FROM remarks WHERE bug BETWEEN ? AND ? ORDER BY rowid");
         Row.next();) {
      Lifecycle &Life = ownerOf(Row);
      PatchVersion &Version = Life.Versions.at(Row.number());
      auto &Into =
          Row.text() == "reason" ? Version.Reasons : Version.Objections;
      Into.push_back(
          {Row.line(), Row.line(), Row.line(), Row.line(), Row.line()});
    }
  }

  Database &Data;
  std::string First, Last;
  bool WithTexts;
  std::vector<Lifecycle> All;
  std::map<std::string, size_t> Positions;
};

} // namespace

void clearLifecycles(Database &Data) {
  Data.script("DELETE FROM lifecycles; DELETE FROM reports; DELETE FROM fixes;"
              "DELETE FROM versions; DELETE FROM remarks");
}

void insertLifecycle(Database &Data, const Lifecycle &Life) {
  const SyzbotBug &Bug = Life.Bug;
  Data.run("INSERT INTO lifecycles VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?)",
           {Bug.key(), Bug.Extid, Bug.Id, Bug.Url, Bug.Title, Bug.Status,
            Bug.Type, Life.Reported, join(Bug.Subsystems, "\n"), Bug.GuiltyFile,
            framesColumn(Bug.Frames), framesColumn(Bug.RelatedFrames),
            Life.Backports});
  Data.run("INSERT INTO reports VALUES(?,?)", {Bug.key(), Life.Report});
  if (const std::optional<MergedFix> &Fix = Life.Fix)
    Data.run("INSERT INTO fixes VALUES(?,?,?,?,?,?,?,?,?,?,?,?)",
             {Bug.key(), Fix->Hash, Fix->Title, Fix->Date, Fix->Introduced,
              Fix->Locality, join(Fix->Shape.Files, "\n"),
              framesColumn(Fix->Shape.Functions),
              join(Fix->Shape.Patterns, "\n"), Fix->Shape.Added,
              Fix->Shape.Removed, Fix->Diff});
  for (size_t Position = 0; Position < Life.Versions.size(); ++Position)
    insertVersion(Data, Bug.key(), int64_t(Position), Life.Versions[Position]);
}

fs::path defaultHistoryFile() {
  if (const char *Chosen = std::getenv("KREACH_HISTORY"); Chosen && *Chosen)
    return Chosen;
  return dataDirectory() / "history.db";
}

History::History(const fs::path &File)
    : Data(openHistoryDatabase(File, false)) {
  // One transaction, so that an import cannot land between two of our queries.
  Data->script("BEGIN");
  if (!Data->value("SELECT 1 FROM meta WHERE key = 'stale'").empty())
    warn("a fetch into {} has not ended, so its bugs are missing; run `kreach "
         "history fetch` again if it was interrupted",
         File.string());
}

History::~History() = default;

std::vector<Lifecycle> History::lifecycles(HistoryDetail Detail) const {
  return LifecycleReader(*Data, "", "\xff", Detail).read();
}

std::optional<Lifecycle> History::find(std::string_view Bug) const {
  if (SyzbotBug Linked; identifyBug(Linked, Bug))
    return find(Linked.key());
  if (Bug.empty())
    return std::nullopt;
  std::string Key =
      Data->value("SELECT bug FROM lifecycles WHERE bug = ?", {Bug});
  if (Key.empty())
    Key = Data->value("SELECT bug FROM lifecycles WHERE id = ?", {Bug});
  if (Key.empty())
    return std::nullopt;
  return LifecycleReader(*Data, Key, Key, HistoryDetail::Texts).read().at(0);
}

} // namespace kreach
