#include "Interpret.h"
#include "Frames.h"
#include "SourcePaths.h"
#include "Stacks.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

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

/// In a stall, the frames down to the timer interrupt may be the watchdog's.
/// This is that interrupt, or null.
const Frame *watchdogInterrupt(std::span<const Frame> Frames) {
  auto Named = [](const Pattern &Name) {
    return [&Name](const Frame &At) { return Name->matches(At.Function); };
  };
  auto Found =
      std::find_if(std::ranges::find_if(Frames, Named(crashRules().Watchdog)),
                   Frames.end(), Named(crashRules().Interrupt));
  return Found == Frames.end() ? nullptr : &*Found;
}

/// syzbot names a function that exists in the binary, so no inlined one.
std::string titleFunction(std::span<const Frame> Frames,
                          const std::string &Place, bool IsStall) {
  // Whatever was called after the headline's place only reports it.
  if (auto At = std::ranges::find(Frames, Place, &Frame::Function);
      At != Frames.end())
    Frames = {At, Frames.end()};
  else if (!Place.empty() && !isMachinery({Place}))
    return Place;
  if (const Frame *Interrupt = IsStall ? watchdogInterrupt(Frames) : nullptr)
    Frames = Frames.subspan(Interrupt - Frames.data() + 1);
  auto Found = std::ranges::find_if(Frames, [](const Frame &At) {
    return !At.Inlined && !isMachinery(At) &&
           !crashRules().Helper->matches(At.Function);
  });
  if (Found == Frames.end())
    Found = std::ranges::find_if_not(Frames, isMachinery);
  return Found == Frames.end() ? "" : Found->Function;
}

/// A stall's report may show a waiting thread before the CPU that stalled.
void promoteStalledStack(std::vector<Stack> &Stacks) {
  auto Crash = std::ranges::find(Stacks, StackRole::Crash, &Stack::Role);
  auto Stalled = std::find_if(Crash, Stacks.end(), [&](const Stack &Each) {
    return (Each.Role == StackRole::Other || &Each == &*Crash) &&
           !titleFunction(Each.Frames, "", /*IsStall=*/true).empty();
  });
  if (Stalled != Stacks.end())
    std::swap(Crash->Role, Stalled->Role);
}

void fillIn(std::string &Title, std::string_view Hole,
            const std::string &With) {
  if (size_t At = Title.find(Hole); At != std::string::npos)
    Title.replace(At, Hole.size(), With);
}

std::string blameFile(const CrashReport &Report) {
  std::vector<std::string_view> Lines = splitLines(Report.Text);
  bool HasOnlyDoubts = std::ranges::any_of(Report.Stacks, [](const Stack &S) {
    return S.Role == StackRole::Crash && S.Doubted;
  });
  std::erase_if(Lines, [&](std::string_view Line) {
    return crashRules().Aside->matches(Line) ||
           (!HasOnlyDoubts && crashRules().Doubt->matches(Line));
  });
  std::string File;
  if (const Frame *Interrupt =
          Report.Type == "stall" ? watchdogInterrupt(Report.frames()) : nullptr)
    File = guiltyFileOf(
        {std::ranges::find(Lines, *Interrupt, parseFrame), Lines.end()});
  return File.empty() ? guiltyFileOf(Lines) : File;
}

} // namespace

std::string bugTypeOf(std::string_view Title) {
  for (const auto &[Type, Words] : crashRules().Types)
    if (Words->matches(Title))
      return Type;
  return "other";
}

CrashReport outlineOf(const Passage &Source) {
  CrashReport Report;
  Report.Text = withoutBuildDirectory(Source.Text);
  Report.Object = objectOf(Report.Text);
  auto [Stacks, Place] = readStacks(splitLines(Report.Text));
  Report.Stacks = std::move(Stacks);
  // The type comes from the headline: a function's name may hold any word.
  Report.Type = bugTypeOf(Source.Title);
  if (Report.Type == "bad-access" &&
      crashRules().NullAddress->matches(Report.Text))
    Report.Type = "null-deref";
  if (Report.Type == "stall")
    promoteStalledStack(Report.Stacks);

  const std::string &Access = Report.Object.Access;
  std::string Function =
      titleFunction(Report.frames(), Place, Report.Type == "stall");
  Report.Title = Source.Title;
  fillIn(Report.Title, "{access}",
         Access.empty()     ? ""
         : Access == "read" ? " Read"
                            : " Write");
  fillIn(Report.Title, " in {function}",
         Function.empty() ? "" : " in " + Function);
  return Report;
}

CrashReport reportOf(const Passage &Source) {
  CrashReport Report = outlineOf(Source);
  if (Report.Type == "memory-leak" && !Report.frames().empty())
    Report.Stacks.push_back({StackRole::Allocation, Report.frames()});
  Report.Locks = locksOf(Report.Text);
  Report.GuiltyFile = blameFile(Report);
  return Report;
}

} // namespace kreach
