#include "CrashTitles.h"
#include "kreach/Support/Regex.h"
#include <algorithm>

namespace kreach {
namespace {

struct Headline {
  Regex Line;
  /// \1 is the first group of the line.
  const char *Title;
};

/// The first that matches counts, so the general forms come last.
const Headline Headlines[] = {
    {R"(^BUG: KASAN: (?:double|invalid)-free.*)",
     "KASAN: invalid-free in {function}"},
    {R"(^BUG: KASAN: ([\w-]+).*)", R"(KASAN: \1{access} in {function})"},
    {R"(^BUG: (KMSAN: [\w-]+) in .*)", R"(\1 in {function})"},
    {R"(^BUG: (KCSAN: .*))", R"(\1)"},
    {R"(^BUG: (KFENCE: .*?) in .*)", R"(\1 in {function})"},
    {R"(^UBSAN: Undefined behaviour in \S+:\d.*)",
     "UBSAN: undefined-behaviour in {function}"},
    {R"(^(UBSAN: [\w-]+) in \S+:\d.*)", R"(\1 in {function})"},
    {R"(^(?:WARNING|\[ INFO): (?:possible (?:circular|recursive|irq lock))"
     R"(|\w+-(?:READ-)?safe -> ).*)",
     "possible deadlock in {function}"},
    {R"(^(?:WARNING|\[ INFO): (inconsistent lock state).*)",
     R"(\1 in {function})"},
    {R"(^WARNING: (suspicious RCU usage|bad unlock balance|held lock freed)"
     R"(|lock held when returning to user space|nested lock was not taken).*)",
     R"(WARNING: \1 in {function})"},
    {R"(^WARNING: .* still has locks held.*)",
     "WARNING: still has locks held in {function}"},
    {R"(^\[ BUG: Invalid wait context.*)",
     "WARNING: locking bug in {function}"},
    {R"(^WARNING: .*\b(?:at )?lib/debugobjects\.c:\d.*)",
     "WARNING: ODEBUG bug in {function}"},
    {R"(^WARNING: .*\b(?:at )?lib/refcount\.c:\d.*)",
     "WARNING: refcount bug in {function}"},
    {R"(^WARNING: .*\bkernel/locking/lockdep\.c:\d.*)",
     "WARNING: locking bug in {function}"},
    {R"(^WARNING: (?:CPU: \d+ PID: \d+ )?(?:at \S+|\S+:\d+ at ).*)",
     "WARNING in {function}"},
    {R"(^INFO: task .* blocked for more than \d+ seconds.*)",
     "INFO: task hung in {function}"},
    {R"(^INFO: task .* can't die for more than .*)",
     "INFO: task can't die in {function}"},
    {R"(^(?:rcu: )?INFO: rcu_\w+ (?:self-)?detected (?:expedited )?stall.*)",
     "INFO: rcu detected stall in {function}"},
    {R"(^(INFO: trying to register non-static key).*)", R"(\1 in {function})"},
    {R"(^(?:\w+ )?(?:watchdog: )?(BUG: (?:soft|hard|workqueue) lockup).*)",
     R"(\1 in {function})"},
    {R"(^(?:BUG: memory leak$|unreferenced object 0x).*)",
     "memory leak in {function}"},
    {R"(^(?:Oops: )?(general protection fault|divide error|stack segment)"
     R"(|invalid opcode)(?:,|: \d| for ).*)",
     R"(\1 in {function})"},
    {R"(^(?:BUG: (?:unable to handle )?|Unable to handle ))"
     R"(kernel NULL pointer dereference.*)",
     "BUG: unable to handle kernel NULL pointer dereference in {function}"},
    {R"(^(?:BUG: u|U)nable to handle (?:page fault|kernel ).*)",
     "BUG: unable to handle kernel paging request in {function}"},
    {R"(^(?:\S+ )?list_(?:add|del) (?:corruption|double add).*)",
     "BUG: corrupted list in {function}"},
    {R"(^usercopy: Kernel memory .*)", "BUG: bad usercopy in {function}"},
    {R"(^[Kk]ernel BUG at \S+:\d+!.*)", "kernel BUG in {function}"},
    {R"(^BUG: (sleeping function called from invalid context)"
     R"(|scheduling while atomic|spinlock [a-z ]*[a-z]) ?(?:at |on |:).*)",
     R"(BUG: \1 in {function})"},
    {R"(^BUG: using (\w+\(\)) in preemptible.*)",
     R"(BUG: using \1 in preemptible code in {function})"},
    {R"(^BUG: (?:\w+ )?stack guard page was hit.*)",
     "BUG: stack guard page was hit in {function}"},
    {R"(^Kernel panic - not syncing: corrupted stack end.*)",
     "kernel panic: corrupted stack end in {function}"},
    {R"(^Kernel panic - not syncing: stack-protector.*)",
     "kernel panic: stack is corrupted in {function}"},
    {R"(^Kernel panic - not syncing: (.{1,80}).*)", R"(kernel panic: \1)"},
    {R"(^unregister_netdevice: waiting for \S+ to become free\. Usage.*)",
     "unregister_netdevice: waiting for DEV to become free"},
    {R"(^(?:Internal error: Oops|Oops: [0-9a-f]{4}).*)", "Oops in {function}"},
    {R"(^BUG: Dentry .* still in use.*)", "BUG: Dentry still in use"},
    {R"(^BUG: ([A-Za-z][A-Za-z_ -]*[a-zA-Z]).*)", R"(BUG: \1 in {function})"},
};

void fillIn(std::string &Pattern, std::string_view Hole,
            const std::string &With) {
  if (size_t At = Pattern.find(Hole); At != std::string::npos)
    Pattern.replace(At, Hole.size(), With);
}

/// syzbot names a function that exists in the binary, so no inlined one. In a
/// stall the frames down to the timer interrupt belong to the watchdog.
std::string titleFunction(const CrashReport &Report, bool IsStall) {
  const std::vector<Frame> &Frames = Report.frames();
  auto First = Frames.begin();
  if (IsStall) {
    auto Interrupt = std::ranges::find_if(Frames, [](const Frame &At) {
      return At.Function.ends_with("apic_timer_interrupt");
    });
    First = Interrupt == Frames.end() ? First : Interrupt;
  }
  auto Found = std::find_if(First, Frames.end(), [](const Frame &At) {
    return !At.Inlined && !isMachinery(At);
  });
  if (Found == Frames.end())
    Found = std::ranges::find_if_not(Frames, isMachinery);
  return Found == Frames.end() ? "" : Found->Function;
}

} // namespace

std::optional<std::string> titlePatternOf(std::string_view Line) {
  static const Regex MayStart(
      R"(^\s*(?:\S+ ){0,2}(?:BUG|WARNING|INFO|UBSAN|Oops|[Kk]ernel |Unable|list_)"
      R"(|general p|divide e|stack s|invalid o|unre|usercopy|Internal e))");
  if (!MayStart.matches(Line))
    return std::nullopt;
  Line.remove_prefix(Line.find_first_not_of(" \t"));
  for (const Headline &Known : Headlines)
    if (Known.Line.matches(Line))
      return Known.Line.replace(Line, Known.Title);
  return std::nullopt;
}

std::string completeTitle(std::string Pattern, const CrashReport &Report) {
  static const Regex Stall("stall|lockup");
  const std::string &Access = Report.Object.Access;
  std::string Function = titleFunction(Report, Stall.matches(Pattern));
  fillIn(Pattern, "{access}",
         Access.empty()     ? ""
         : Access == "read" ? " Read"
                            : " Write");
  fillIn(Pattern, " in {function}", Function.empty() ? "" : " in " + Function);
  return Pattern;
}

std::string bugTypeOf(std::string_view Title) {
  static const std::pair<Regex, const char *> Types[] = {
      {"use-after-free|held lock freed", "use-after-free"},
      {"double-free|invalid.free", "invalid-free"},
      {"shift-out-of-bounds", "shift-out-of-bounds"},
      {"out-of-bounds|bad usercopy|buffer overflow", "out-of-bounds"},
      {"infoleak", "info-leak"},
      {"uninit-value", "uninit-value"},
      {"KCSAN", "data-race"},
      {"null-ptr-deref|NULL pointer", "null-deref"},
      {"general protection|paging "
       "request|wild-memory|user-memory|invalid-access"
       "|stack segment|Oops",
       "bad-access"},
      {"memory leak|waiting for DEV", "memory-leak"},
      {"deadlock|inconsistent lock", "deadlock"},
      {"task hung|can't die", "hung-task"},
      {"detected stall|lockup", "stall"},
      {"sleeping function|while atomic|in preemptible", "atomic-context"},
      {"suspicious RCU|locking bug|unlock balance|locks? held|non-static key"
       "|spinlock|nested lock|LOCKDEP",
       "lock-misuse"},
      {"refcount bug", "refcount"},
      {"corrupted list|ODEBUG|corrupted stack|is corrupted|memory corruption",
       "corruption"},
      {"divide error|division", "divide-error"},
      {"UBSAN", "undefined-behaviour"},
      {"stack guard page", "stack-overflow"},
      {"WARNING", "warning"},
      {"BUG|panic|invalid opcode", "assertion"},
  };
  for (const auto &[Words, Type] : Types)
    if (Words.matches(Title))
      return Type;
  return "other";
}

} // namespace kreach
