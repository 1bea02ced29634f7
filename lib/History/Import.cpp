// Tells the kinds of input apart by their contents, and reads each.
#include "Postings.h"
#include "Records.h"
#include "Store.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Git.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <fstream>
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

const Regex CommitLine(R"(^commit ([0-9a-f]{40,64})\b)");

/// One commit in the default, "fuller" or "-p" form of `git log`.
Commit parseCommit(std::string_view Text) {
  static const Regex GitDate(R"(\w{3} (\w{3}) +(\d+) ([\d:]+) (\d{4}))");
  Commit Read{{std::string(CommitLine.group(Text))}};
  for (std::string_view Line : splitLines(Text))
    if (!Read.Diff.empty() || Line.starts_with("diff --git "))
      (Read.Diff += Line) += '\n';
    else if (Line.starts_with("    ") && Read.Title.empty())
      Read.Title = trim(Line);
    else if (Line.starts_with("    "))
      (Read.Message += Line.substr(4)) += '\n';
    else if (Line.starts_with("Date:") || Line.starts_with("CommitDate:"))
      Read.Date = dayIn(parseTime(GitDate.replace(Line, R"(\2 \1 \4 \3)")));
  return Read;
}

enum class ImportKind : uint8_t { Unknown, Mail, GitLog, Json, JsonLines };

ImportKind importKindOf(const fs::path &File, std::string_view Start) {
  static const Regex JsonStart(R"(^(?:\{|\[\s*\{))");
  if (looksLikeMail(Start))
    return ImportKind::Mail;
  if (CommitLine.matches(Start))
    return ImportKind::GitLog;
  if (plainExtension(File) == ".jsonl")
    return ImportKind::JsonLines;
  return plainExtension(File) == ".json" || JsonStart.matches(Start)
             ? ImportKind::Json
             : ImportKind::Unknown;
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
        static const Regex Companion(R"((?:report\.txt|fix\.diff)(?:\.\w+)?$)");
        if (!Companion.matches(File.native()))
          importFile(File);
      } catch (const InputError &Error) {
        Out.skip(Error.what());
      }
      Shown.advance();
    }
  }

  void importRepository(const fs::path &Path) {
    note("searching the log of {}", Path.string());
    ProcessResult Log =
        runGit(Path,
               {"log", "--format=fuller", "--date=iso-strict", "--no-merges",
                "--no-color", "--no-decorate", "--no-abbrev-commit",
                "--no-notes", "--src-prefix=a/", "--dst-prefix=b/", "-p",
                "--fixed-strings", "--grep=syzkaller.appspot"},
               {.OutputLimit = MaxMailboxSize});
    if (Log.How == ProcessResult::End::Flooded)
      throw InputError("the fixes in {} are larger than the limit of {} MiB; "
                       "import parts of `git log -p` instead",
                       Path.string(), MaxMailboxSize / MiB);
    if (!Log.succeeded())
      throw InputError("cannot read the log of {}: {}", Path.string(),
                       gitComplaint(Log));
    importLog(Log.Out, Path.string());
  }

  void importLog(std::string_view Log, const std::string &Origin) {
    static const Regex NextCommit(R"(\n(commit [0-9a-f]{40,64})\b)");
    ++Understood;
    for (size_t Tagged = 0; !Log.empty();) {
      std::string_view Next = NextCommit.group(Log);
      size_t Size = Next.empty() ? Log.size() : Next.data() - Log.data();
      Commit Merged =
          parseCommit(cleanText(Log.substr(0, std::min(Size, MaxMailSize))));
      Log.remove_prefix(Size);
      if (bugsTaggedIn(Merged.Message).empty())
        continue;
      checkRecordCount(++Tagged, Origin);
      if (Size > MaxMailSize) {
        Out.skip(fmt::format("the diff of commit {} is longer than {} MiB",
                             Merged.Hash, MaxMailSize / MiB));
        Merged.Diff.clear();
      }
      Out.add(Merged);
    }
  }

  void importFile(const fs::path &File) {
    if (std::error_code Error; File.extension() == ".jsonl" &&
                               fs::file_size(File, Error) > MaxMailboxSize &&
                               !Error)
      return streamJsonLines(File);
    std::string Bytes = readInput(File, MaxMailboxSize), Name = File.string();
    std::string Start = cleanText(std::string_view(Bytes).substr(0, 64 * KiB));
    ImportKind Kind = importKindOf(File, trim(Start));
    if (Kind == ImportKind::Unknown)
      return;
    // Each mail and commit has a charset of its own, so these stay as they are,
    // unless the file as a whole was converted.
    if (Kind >= ImportKind::Json || Start[0] != Bytes[0] ||
        Bytes.find('\n') == Bytes.npos)
      Bytes = cleanText(Bytes);
    if (Kind == ImportKind::Mail)
      Understood += Out.addMailbox(Bytes, Name);
    else if (Kind == ImportKind::GitLog)
      importLog(Bytes, Name);
    else if (Kind == ImportKind::JsonLines || hasRecordPerLine(Bytes))
      importJsonLines(File, Bytes);
    else
      importJson(File, Bytes);
  }

  /// For JSON Lines from a pipe, or under another name.
  static bool hasRecordPerLine(llvm::StringRef Text) {
    auto [First, Rest] = Text.trim().split('\n');
    return First.starts_with('{') && First.rtrim().ends_with('}') &&
           Rest.ltrim().starts_with('{');
  }

  void importJsonLines(const fs::path &File, llvm::StringRef Text) {
    checkRecordCount(Text.count('\n'), File.string());
    for (size_t Number = 0; std::string_view Line : llvm::split(Text, '\n'))
      importJsonLine(File, ++Number, Line);
  }

  /// A whole data set is too large to hold, so the limit is on each record.
  void streamJsonLines(const fs::path &File) {
    std::ifstream In(File, std::ios::binary);
    std::string Line(MaxRecordSize, 0);
    size_t Number = 0;
    while (In.getline(Line.data(), MaxRecordSize)) {
      checkRecordCount(++Number, File.string());
      importJsonLine(File, Number, cleanText(Line.c_str()));
    }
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
        importRecord(parseRecords(Line, Origin, [](const Json &) {}), Origin);
    } catch (const InputError &Error) {
      Out.skip(Error.what());
    }
  }

  void importJson(const fs::path &File, std::string_view Text) {
    bool IsList = trim(Text).starts_with('[');
    size_t At = 0;
    Json Rest = parseRecords(Text, File.string(), [&](const Json &Record) {
      try {
        if (IsList)
          importRecord(Record, fmt::format("{}[{}]", File.string(), At++));
      } catch (const InputError &Error) {
        Out.skip(Error.what());
      }
    });
    if (Rest.contains("bug_id")) {
      importRecord(Rest, File.string());
    } else if (!IsList) {
      Out.add(readBugFile(File, Rest), "syzbot");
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
                 .Subject = lineIn(From, "subject"),
                 .Body = cleanText(loose::text(From, "body"))};
    Message.setAuthor(lineIn(From, "from_addr"));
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
    if (Path != "-" && !isThere(Path))
      throw InputError("{} does not exist; nothing was imported", Path);
  HistoryWriter Out(File);
  Out.begin();
  Importer Reader(Out);
  for (const std::string &Path : Paths)
    Reader.importPath(Path);
  return Out.finish();
}

} // namespace kreach
