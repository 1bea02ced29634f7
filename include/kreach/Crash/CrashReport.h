// A kernel crash report, read from text alone: KASAN, KMSAN, KCSAN, KFENCE,
// UBSAN, lockdep, kmemleak, warnings, hung tasks, stalls, oopses and debuggers'
// backtraces. The kernel's names and wordings are in profiles/crash/rules.json.
#pragma once

#include "kreach/Support/Files.h"
#include "kreach/Support/JsonFwd.h"
#include <vector>

namespace kreach {

struct Frame {
  /// Without the compiler's suffixes, such as ".isra.0".
  std::string Function;
  /// Empty, with line 0, unless the report was symbolised.
  std::string File;
  unsigned Line = 0;
  bool Inlined = false;

  bool operator==(const Frame &) const = default;
};

/// True for code that reports or merely suffers a bug: sanitizers, allocators,
/// locks, the scheduler, list and string helpers, syscall entry.
bool isMachinery(const Frame &At);

enum class StackRole : uint8_t {
  Crash,
  Allocation,
  Free,
  /// Where an uninitialised value was copied on its way.
  Store,
  /// The other access of a data race.
  Rival,
  /// Where a lock of the report was taken.
  Lock,
  /// Where work or an RCU callback was queued for the object.
  Work,
  /// The function of the wrong type that an indirect call was about to enter.
  Target,
  /// Other tasks and CPUs.
  Other,
};

std::string_view nameOf(StackRole Role);

struct Stack {
  StackRole Role = StackRole::Other;
  /// Innermost first.
  std::vector<Frame> Frames;
  /// The unwinder marked every frame with "?", so some may be left over from
  /// earlier calls. A stack that has trusted frames holds no doubted ones.
  bool Doubted = false;
};

/// What the report says of the memory involved.
struct CrashObject {
  /// "read", "write" or empty.
  std::string Access;
  /// The slab cache.
  std::string Cache;
  std::optional<unsigned> AccessSize, Size, Offset;
};

/// One report of a log. Those with the same title and crashing stack are one.
struct LoggedReport {
  std::string Title, Type;
  /// Where it first appears, from 1.
  unsigned Line = 0;
  unsigned Count = 1;
};

struct CrashReport {
  /// In syzbot's style: "KASAN: slab-use-after-free Read in foo".
  std::string Title;
  /// See bugTypeOf.
  std::string Type;
  /// By syzbot's rule; empty if the report names no file.
  std::string GuiltyFile;
  /// The syzbot bug, if the text names one.
  std::string Extid;
  CrashObject Object;
  /// The lock classes that lockdep names.
  std::vector<std::string> Locks;
  /// In the report's order. At most one is the Crash.
  std::vector<Stack> Stacks;
  /// The report's own lines, without prefixes and the build directory.
  std::string Text;
  /// Every report of the log in order, and this one's number there, from 1.
  std::vector<LoggedReport> Log;
  unsigned Number = 1;

  /// The first stack of that role; empty if there is none.
  const std::vector<Frame> &frames(StackRole Role = StackRole::Crash) const;
};

constexpr size_t MaxReportSize = 64 * MiB;

/// Reads the first report in a console log, a mail or a quote of one, which is
/// the one that syzbot names a bug after. Empty if the text holds neither a
/// known headline nor a stack.
std::optional<CrashReport> parseCrashReport(std::string_view Text);

/// Reads the report of number \p Pick, or for 0 the one most likely wanted, and
/// undoes a mail's encoding. Throws InputError, naming \p Origin, if \p Bytes
/// holds no such report.
CrashReport crashReportIn(std::string_view Bytes, std::string_view Origin,
                          unsigned Pick = 0);
/// Likewise from a file, which may be compressed; "-" is standard input.
CrashReport readCrashReport(const fs::path &Path, unsigned Pick = 0);

/// The class of bug that a syzbot title names: "use-after-free",
/// "out-of-bounds", "null-deref", "deadlock", "warning", ... or "other".
std::string bugTypeOf(std::string_view Title);

/// "kreach.crash/1".
Json crashJson(const CrashReport &Report);
Json framesJson(const std::vector<Frame> &Frames);
/// "foo  fs/foo.c:12".
std::string describe(const Frame &At);
/// "read of 4 bytes, at offset 8, 512-byte object, in kmalloc-512", or empty.
std::string describe(const CrashObject &Object);
/// Lines that name the log's other reports; empty if there are none.
std::string describeOtherReports(const CrashReport &Report);

} // namespace kreach
