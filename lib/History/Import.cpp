// Tells the kinds of input apart by their contents, and reads each.
#include "Postings.h"
#include "Store.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/Process.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <fstream>

namespace kreach {
namespace {

const Regex CommitLine(R"(^commit ([0-9a-f]{40,64})\b)");

/// The default, "fuller" and "-p" forms of `git log`.
std::vector<Commit> parseGitLog(std::string_view Log) {
  static const Regex GitDate(R"(\w{3} (\w{3}) +(\d+) ([\d:]+) (\d{4}))");
  std::vector<Commit> Commits;
  for (std::string_view Line : splitLines(Log)) {
    if (Line.starts_with("commit ") && CommitLine.matches(Line)) {
      Commits.push_back({{std::string(CommitLine.group(Line))}});
    } else if (Commits.empty()) {
      continue;
    } else if (Commit &Last = Commits.back();
               !Last.Diff.empty() || Line.starts_with("diff --git ")) {
      (Last.Diff += Line) += '\n';
    } else if (Line.starts_with("    ") && Last.Title.empty()) {
      Last.Title = trim(Line);
    } else if (Line.starts_with("    ")) {
      (Last.Message += Line.substr(4)) += '\n';
    } else if (Line.starts_with("Date:") || Line.starts_with("CommitDate:")) {
      Last.Date = dayIn(parseTime(GitDate.replace(Line, R"(\2 \1 \4 \3)")));
    }
  }
  return Commits;
}

class Importer {
public:
  explicit Importer(HistoryWriter &Out) : Out(Out) {}

  void importPath(const fs::path &Path) {
    size_t Before = Understood;
    if (!fs::is_directory(Path))
      importFile(filesBelow(Path).front());
    else
      importDirectory(Path);
    if (Understood == Before)
      throw InputError(
          "{} holds nothing to import: expected syzbot's bug JSON, "
          "an mbox, SyzFix records, the output of `git log` or a "
          "kernel's git tree; nothing was changed",
          Path.string());
  }

private:
  void importDirectory(const fs::path &Path) {
    bool IsBare = fs::exists(Path / "HEAD") && fs::exists(Path / "objects");
    if (IsBare || fs::exists(Path / ".git"))
      importRepository(Path);
    if (IsBare || fs::exists(Path / "Kconfig"))
      return;
    std::vector<fs::path> Files = filesBelow(Path);
    Progress Shown("files", Files.size());
    for (const fs::path &File : Files) {
      try {
        if (!File.string().ends_with("report.txt") &&
            !File.string().ends_with("fix.diff"))
          importFile(File);
      } catch (const InputError &Error) {
        Out.skip(Error.what());
      }
      Shown.advance();
    }
  }

  void importRepository(const fs::path &Path) {
    note("searching the log of {}", Path.string());
    ProcessResult Log = runProcess(
        {"git", "-C", Path, "log", "--format=fuller", "--date=iso-strict",
         "--no-merges", "--no-color", "--no-decorate", "--no-abbrev-commit",
         "--no-notes", "--no-show-signature", "--no-ext-diff", "--no-textconv",
         "--src-prefix=a/", "--dst-prefix=b/", "-p",
         "--grep=syzkaller.appspot"},
        {.OutputLimit = MaxMailboxSize});
    if (!Log.succeeded())
      throw InputError("git log in {} {}: {}", Path.string(), Log.describe(),
                       trim(Log.Err));
    importLog(cleanText(Log.Out));
  }

  void importLog(std::string_view Log) {
    ++Understood;
    for (const Commit &Merged : parseGitLog(Log))
      if (!bugsTaggedIn(Merged.Message).empty())
        Out.add(Merged);
  }

  void importFile(const fs::path &File) {
    if (std::error_code Error; File.extension() == ".jsonl" &&
                               fs::file_size(File, Error) > MaxMailboxSize &&
                               !Error)
      return streamJsonLines(File);
    std::string Bytes = readInput(File, MaxMailboxSize);
    // Each mail has a charset of its own, so a mailbox stays as it is, unless
    // its lines end in CR alone.
    if (!looksLikeMail(Bytes) || Bytes.find('\n') == Bytes.npos)
      Bytes = cleanText(Bytes);
    std::string_view Text = trim(Bytes);
    if (looksLikeMail(Text))
      Understood += Out.addMailbox(Bytes, File.string());
    else if (CommitLine.matches(Text))
      importLog(Text);
    else if (File.extension() == ".jsonl" ||
             File.stem().extension() == ".jsonl")
      importJsonLines(File, Text);
    else if (File.extension() == ".json" || Text.starts_with('{'))
      importJson(File, parseJson(Text, File.string()));
  }

  void importJsonLines(const fs::path &File, std::string_view Text) {
    for (size_t Number = 0; std::string_view Line : splitLines(Text))
      importJsonLine(File, ++Number, Line);
  }

  /// A whole data set is too large to hold, so the limit is on each record.
  void streamJsonLines(const fs::path &File) {
    constexpr size_t MaxRecordSize = 64 * MiB;
    std::ifstream In(File, std::ios::binary);
    std::string Line(MaxRecordSize, 0);
    size_t Number = 0;
    while (In.getline(Line.data(), MaxRecordSize))
      importJsonLine(File, ++Number, cleanText(Line.c_str()));
    if (!In.eof())
      throw InputError("{}:{} cannot be read, or is longer than the limit of "
                       "{} MiB; write one record a line",
                       File.string(), Number + 1, MaxRecordSize / MiB);
  }

  void importJsonLine(const fs::path &File, size_t Number,
                      std::string_view Line) {
    std::string Origin = fmt::format("{}:{}", File.string(), Number);
    try {
      if (!trim(Line).empty())
        importRecord(parseJson(Line, Origin), Origin);
    } catch (const InputError &Error) {
      Out.skip(Error.what());
    }
  }

  void importJson(const fs::path &File, const Json &Value) {
    if (Value.is_array()) {
      for (size_t At = 0; At < Value.size(); ++At)
        try {
          importRecord(Value[At], fmt::format("{}[{}]", File.string(), At));
        } catch (const InputError &Error) {
          Out.skip(Error.what());
        }
    } else if (Value.contains("bug_id")) {
      importRecord(Value, File.string());
    } else {
      Out.add(readBugFile(File, Value), "syzbot");
      ++Understood;
    }
  }

  void importRecord(const Json &Record, const std::string &Origin) {
    BugRecord Bug = bugFromJson(Record, Origin);
    if (Bug.key().empty())
      throw InputError("{} has no \"id\" or \"bug_id\"", Origin);
    Out.add(Bug, Record.contains("bug_id") ? "syzfix" : "syzbot");
    ++Understood;
    // SyzFix's own version numbers come from thread subjects and can be wrong,
    // so only its mails are taken.
    for (const Json &Thread : loose::list(Record, "discussions"))
      for (const Json &Message : loose::list(Thread, "messages"))
        importSyzFixMail(Message, Bug.key(), Origin);
    for (const Json &Version : loose::list(Record, "patch_versions"))
      for (const Json &Message : loose::list(Version, "discussion"))
        importSyzFixMail(Message, Bug.key(), Origin);
  }

  void importSyzFixMail(const Json &From, const std::string &Bug,
                        const std::string &Origin) {
    std::vector<std::string> Ids =
        messageIdsIn(loose::text(From, "message_id"));
    Mail Message{.Id = Ids.empty() ? "" : Ids.front(),
                 .Parents = messageIdsIn(loose::text(From, "in_reply_to")),
                 .Time = parseTime(loose::text(From, "date")),
                 .Subject = loose::text(From, "subject"),
                 .Body = cleanText(loose::text(From, "body"))};
    std::ranges::replace(Message.Subject, '\n', ' ');
    Message.setAuthor(loose::text(From, "from_addr"));
    if (Message.Id.empty() || Message.Time.empty())
      Out.skip(fmt::format("a mail in {} has no message_id or date", Origin));
    else
      Out.add(Message, Bug);
  }

  HistoryWriter &Out;
  size_t Understood = 0;
};

} // namespace

ImportResult importHistory(const fs::path &File,
                           const std::vector<std::string> &Paths) {
  for (const std::string &Path : Paths)
    if (std::error_code Ignored; !fs::exists(Path, Ignored))
      throw InputError("{} does not exist; nothing was imported", Path);
  HistoryWriter Out(File);
  Out.begin();
  Importer Reader(Out);
  for (const std::string &Path : Paths)
    Reader.importPath(Path);
  ImportResult Result = Out.finish();
  Out.commit();
  return Result;
}

} // namespace kreach
