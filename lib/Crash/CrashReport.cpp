#include "kreach/Crash/CrashReport.h"
#include "CrashTitles.h"
#include "Frames.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Mail.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

constexpr size_t MaxReportLines = 3000;

/// Sorts a report's frames into stacks by the headings between them.
class StackReader {
public:
  explicit StackReader(bool IsLeak) : IsLeak(IsLeak) {}

  void read(std::string_view Line) {
    if (Line.empty())
      return close();
    InSlab |= Line.find("belongs to the cache") != Line.npos;
    if (readHeading(Line)) {
      // Whoever had a slab's page before has nothing to do with its objects.
      Skipping = InSlab && trim(Line).starts_with("page last");
      return;
    }
    if (std::optional<Frame> Found = parseFrame(Line); Found && !Skipping)
      readFrame(Line, std::move(*Found));
  }

  std::vector<Stack> finish() && {
    std::erase_if(Stacks, [](const Stack &S) { return S.Frames.empty(); });
    // A report that was cut short still names the place near its top.
    if (Headline.empty() && !Stacks.empty())
      Headline = Stacks.front().Frames;
    if (!HasCrash && !Headline.empty())
      Stacks.insert(Stacks.begin(), {StackRole::Crash, Headline});
    if (auto Crash = std::ranges::find(Stacks, StackRole::Crash, &Stack::Role);
        IsLeak && Crash != Stacks.end())
      Stacks.push_back({StackRole::Allocation, Crash->Frames});
    return std::move(Stacks);
  }

private:
  bool isOpen() const { return Open && !Stacks.back().Frames.empty(); }
  void close() { Open = Open && Stacks.back().Frames.empty(); }

  void open(StackRole Role) {
    if (Role == StackRole::Crash && HasCrash)
      Role = StackRole::Other;
    Stacks.push_back({Role});
    Open = true;
  }

  bool readHeading(std::string_view Line) {
    using enum StackRole;
    static const std::pair<Regex, StackRole> Headings[] = {
        {R"(^\s*(?:[Aa]llocated(?: by task|:)|Uninit was created|Local variable )"
         R"(|page last allocated))",
         Allocation},
        {R"(^\s*(?:[Ff]reed(?: by task|:)|page last free))", Free},
        {R"(^\s*Uninit was stored)", Store},
        {R"(^\s*(?:Last|Second to last) (?:potentially related|call_rcu))",
         Work},
        {R"(^\s*(?:-> (?:#\d+ )?\(|\.\.\. (?:which became|acquired at))"
         R"(|\{[\w-]+\} state was registered|(?:[\w-]+|INITIAL [A-Z ]+) at:$))",
         Lock},
        {R"(^\s*(?:stack backtrace|backtrace|CPU: \d|NMI backtrace|task:\S))",
         Crash},
    };
    static const Regex RaceAccess(
        R"(^\s*(?:read|write|read-write|assert no \w+))"
        R"(.* to 0x\w+ of \d+ bytes by )");
    static const Regex CallTrace(R"(^\s*Call [Tt]race:)");
    if (RaceAccess.matches(Line)) {
      open(HasCrash ? Rival : Crash);
      return true;
    }
    if (CallTrace.matches(Line)) {
      // The faulting instruction is printed before the trace that it belongs
      // to.
      if (!Open || (isOpen() && !OnlyInstruction))
        open(Crash);
      return true;
    }
    for (const auto &[Heading, Role] : Headings)
      if (Heading.matches(Line)) {
        open(Role);
        return true;
      }
    return false;
  }

  void readFrame(std::string_view Line, Frame Found) {
    static const Regex InHeadline(R"(^\s*(?:BUG|WARNING|IP):)");
    static const Regex Instruction(R"(^\s*(?:RIP: |pc : |PC is at |epc : ))");
    static const Regex HeldLock(R"(\}, at: )");
    static const Regex Aside(R"(irqs last |^\s*(?:lr :|LR is|ra :|caller is))"
                             R"(|hint: |^\s*Workqueue:|\.\.\. key )");
    if (Aside.matches(Line))
      return;
    if (InHeadline.matches(Line)) {
      if (!HasCrash)
        Headline.push_back(std::move(Found));
    } else if (HeldLock.matches(Line)) {
      // One lock's inlined frames come a line each, the real function last.
      if (!isOpen() || Stacks.back().Role != StackRole::Lock)
        open(StackRole::Lock);
      Open = Found.Inlined;
      Stacks.back().Frames.push_back(std::move(Found));
    } else {
      if (!Open)
        open(StackRole::Crash);
      Stack &Into = Stacks.back();
      OnlyInstruction =
          Instruction.matches(Line) && (Into.Frames.empty() || OnlyInstruction);
      HasCrash |= Into.Role == StackRole::Crash;
      // arm64 repeats the faulting frames at the top of the trace.
      if (!OnlyInstruction && Repeated < Into.Frames.size() &&
          Into.Frames[Repeated] == Found) {
        ++Repeated;
        return;
      }
      Repeated = OnlyInstruction ? 0 : SIZE_MAX;
      Into.Frames.push_back(std::move(Found));
    }
  }

  bool IsLeak;
  std::vector<Stack> Stacks;
  std::vector<Frame> Headline;
  bool Open = false, HasCrash = false, OnlyInstruction = false;
  bool InSlab = false, Skipping = false;
  size_t Repeated = SIZE_MAX;
};

CrashObject objectOf(std::string_view Text) {
  static const Regex Access(
      R"((?m)^\s*([Rr]ead|[Ww]rite)(?: of size|.* to 0x\w+ of) (\d+) )");
  static const Regex Cache(R"(belongs to the cache (\S+) of size (\d+))");
  static const Regex Offset(R"(located (\d+) bytes inside of)");
  static const Regex Leaked(R"(unreferenced object 0x\w+ \(size (\d+)\))");
  CrashObject Object;
  if (auto Found = Access.find(Text)) {
    Object.Access = std::tolower((*Found)[1][0]) == 'r' ? "read" : "write";
    Object.AccessSize = toUnsigned((*Found)[2]);
  }
  if (auto Found = Cache.find(Text)) {
    Object.Cache = (*Found)[1];
    Object.Size = toUnsigned((*Found)[2]);
  } else if (std::string_view Size = Leaked.group(Text); !Size.empty()) {
    Object.Size = toUnsigned(Size);
  }
  if (std::string_view Bytes = Offset.group(Text); !Bytes.empty())
    Object.Offset = toUnsigned(Bytes);
  return Object;
}

std::vector<std::string> locksOf(std::string_view Text) {
  static const Regex Class(
      R"((?m)^\s*(?:\w{8,16}|-> #\d+) \((.+)\)\{[-+.?]{4}\})");
  std::vector<std::string> Locks;
  for (std::string_view Name : Class.all(Text))
    if (std::ranges::find(Locks, Name) == Locks.end())
      Locks.emplace_back(Name);
  return Locks;
}

std::string blameFile(std::span<const std::string> Lines,
                      const CrashReport &Report) {
  // A stall is reported from the timer interrupt, which is not to blame.
  if (Report.Type == "stall") {
    static const Regex Interrupt(R"((?:asm_sysvec_| )apic_timer_interrupt\+)");
    auto Found = std::ranges::find_if(
        Lines, [](const std::string &Line) { return Interrupt.matches(Line); });
    if (Found != Lines.end())
      if (std::string File = guiltyFileOf({Found + 1, Lines.end()});
          !File.empty())
        return File;
  }
  return guiltyFileOf(Lines);
}

} // namespace

std::string_view nameOf(StackRole Role) {
  constexpr std::string_view Names[] = {"crash", "allocation", "free", "store",
                                        "rival", "lock",       "work", "other"};
  return Names[size_t(Role)];
}

std::string describe(const CrashObject &Object) {
  std::vector<std::string> Parts;
  if (Object.AccessSize)
    Parts.push_back(Object.Access + " of " +
                    counted(*Object.AccessSize, "byte"));
  if (Object.Offset)
    Parts.push_back(fmt::format("at offset {}", *Object.Offset));
  if (Object.Size)
    Parts.push_back(fmt::format("{}-byte object", *Object.Size));
  if (!Object.Cache.empty())
    Parts.push_back("in " + Object.Cache);
  return join(Parts, ", ");
}

const std::vector<Frame> &CrashReport::frames(StackRole Role) const {
  static const std::vector<Frame> Empty;
  auto Found = std::ranges::find(Stacks, Role, &Stack::Role);
  return Found == Stacks.end() ? Empty : Found->Frames;
}

std::optional<CrashReport> parseCrashReport(std::string_view Text) {
  static const Regex Extid(R"((?:syzbot\+|bug\?extid=)([0-9a-f]{20}))");
  std::vector<std::string> All = reportLines(Text);
  std::optional<std::string> Pattern;
  auto Start = std::ranges::find_if(All, [&](const std::string &Line) {
    return (Pattern = titlePatternOf(Line)).has_value();
  });
  if (!Pattern)
    Start = std::ranges::find_if(All, [](const std::string &Line) {
      return parseFrame(Line).has_value();
    });
  if (Start == All.end())
    return std::nullopt;
  // What follows syzbot's own "---" is its boilerplate; a patch, anyone's.
  auto End = std::find(Start, All.end(), "---");
  std::span<const std::string> Lines(
      Start, std::min<size_t>(End - Start, MaxReportLines));

  CrashReport Report;
  StackReader Reader(Pattern && Pattern->starts_with("memory leak"));
  for (const std::string &Line : Lines)
    Reader.read(Line);
  Report.Stacks = std::move(Reader).finish();
  Report.Text = join(Lines, "\n") + '\n';
  Report.Extid = Extid.group(Text);
  Report.Object = objectOf(Report.Text);
  Report.Locks = locksOf(Report.Text);
  Report.Title =
      completeTitle(Pattern.value_or("stack trace in {function}"), Report);
  Report.Type = bugTypeOf(Report.Title);
  // With KASAN a null pointer faults on its shadow address.
  if (Report.Type == "bad-access" &&
      Report.Text.find("null-ptr-deref in range") != std::string::npos)
    Report.Type = "null-deref";
  Report.GuiltyFile = blameFile(Lines, Report);
  return Report;
}

CrashReport crashReportIn(std::string_view Bytes, std::string_view Origin) {
  static const Regex Encoded(
      "(?im)^Content-Transfer-Encoding: *(?:quoted-printable|base64)");
  std::string Text = cleanText(Bytes);
  if (Encoded.matches(Text) && looksLikeMail(Text))
    Text = decodeMailbox(Text);
  std::optional<CrashReport> Report = parseCrashReport(Text);
  if (!Report)
    throw InputError(
        "{} holds no kernel crash report: expected a line such as "
        "\"BUG: KASAN: ...\" or \"WARNING: CPU: ...\", or stack "
        "frames such as \"foo+0x1a/0x30\"; save the console log or "
        "syzbot's mail as plain text",
        Origin);
  return std::move(*Report);
}

CrashReport readCrashReport(const fs::path &Path) {
  return crashReportIn(readFile(Path, MaxReportSize),
                       Path == "-" ? "standard input" : Path.string());
}

} // namespace kreach
