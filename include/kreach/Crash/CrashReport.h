// A kernel crash report, read from text alone: KASAN, KMSAN, KCSAN, KFENCE,
// UBSAN, lockdep, kmemleak, warnings, hung tasks, stalls and oopses.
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
  /// Other tasks and CPUs, and later reports.
  Other,
};

std::string_view nameOf(StackRole Role);

struct Stack {
  StackRole Role = StackRole::Other;
  /// Innermost first.
  std::vector<Frame> Frames;
};

/// What the report says of the memory involved.
struct CrashObject {
  /// "read", "write" or empty.
  std::string Access;
  /// The slab cache.
  std::string Cache;
  std::optional<unsigned> AccessSize, Size, Offset;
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
  /// From the first line of the report on, without log and quote prefixes.
  std::string Text;

  /// The first stack of that role; empty if there is none.
  const std::vector<Frame> &frames(StackRole Role = StackRole::Crash) const;
};

constexpr size_t MaxReportSize = 16 * MiB;

/// Reads the first report in a console log, a mail or a quote of one. Empty if
/// the text holds neither a known headline nor a stack.
std::optional<CrashReport> parseCrashReport(std::string_view Text);

/// Also undoes a mail's encoding. Throws InputError, naming \p Origin, if
/// \p Bytes holds no report.
CrashReport crashReportIn(std::string_view Bytes, std::string_view Origin);
/// Likewise from a file; "-" is standard input.
CrashReport readCrashReport(const fs::path &Path);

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

} // namespace kreach
