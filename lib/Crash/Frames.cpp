#include "Frames.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <fmt/core.h>

namespace kreach {
namespace {

constexpr size_t MaxReportLine = 1000;

const Regex LogPrefix(
    R"(^(?:\s*(?:>|\|\s))*\s?)" // a mail's quotes
    R"((?:(?:\w{3} +\d+ [\d:.]+|\d{4}-\d\d-\d\dT\S+) \S+ kernel: )?)" // syslog
    R"((?:<\d+>)?(?:\[ *\d+\.\d+\]|\[\w{3} \w{3} [\d :]+\])?)" // dmesg, -T
    R"((?:\[ *[CT]\d+\])?)");                                  // PRINTK_CALLER

const Regex FileAndLine(R"(([\w./-]*\w\.(?:[ch]|rs)):-?\d)");

/// Files that hold the victim of a bug far more often than its cause.
const Regex BlamelessFile(
    R"(\.h$|^(?:virt/)?lib/|^fs/proc/generic\.c|^drivers/usb/core/urb\.c)"
    R"(|^net/core/(?:dev|sock|skbuff)\.c)"
    R"(|^mm/(?:k[am]san/|kfence/|percpu|(?:sl.b|slab_common|memory|vmalloc)"
    R"(|page_alloc|mempool|util|filemap|folio-compat|truncate)\.c))"
    R"(|^kernel/(?:rcu/|locking/|sched/|printk/|entry/|(?:kcov|panic|softirq|kthread)"
    R"(|stacktrace|workqueue|time/timer)\.c))"
    R"(|^arch/[^/]+/(?:mm/(?:fault|physaddr)|lib/crc)"
    R"(|kernel/(?:traps|unwind|stacktrace|apic/apic|entry|dumpstack)))");

std::string treePath(std::string_view Path) {
  static const Regex BelowRoot(
      "/((?:arch|block|crypto|drivers|fs|include|init|io_uring|ipc|kernel|lib|"
      "mm|net|rust|security|sound|virt)/.*)");
  std::string Normal = fs::path(Path).lexically_normal();
  if (!Normal.starts_with('/') && !Normal.starts_with("../"))
    return Normal;
  std::string_view Inside = BelowRoot.group(Normal);
  return Inside.empty() ? Normal : std::string(Inside);
}

std::string withoutSuffixes(std::string_view Symbol) {
  return std::string(Symbol.substr(0, Symbol.find('.')));
}

bool continuesFrame(std::string_view Before, std::string_view Line) {
  static const Regex Tail(
      R"(^\s*(?:[\w./-]+\.[chS]:\d+(?: \[inline\])?|\[inline\])\s*$)");
  static const Regex Head(R"((?:/0x[0-9a-f]+|^\s*\w+|\.[chS]:\d+)\s*$)");
  return Tail.matches(Line) && Head.matches(Before);
}

} // namespace

std::vector<std::string> reportLines(std::string_view Text) {
  std::vector<std::string> Lines;
  for (std::string_view Raw : splitLines(Text)) {
    if (Raw.empty() && !Lines.empty() && Lines.back().empty())
      continue;
    Raw = Raw.substr(0, MaxReportLine);
    size_t Prefix = LogPrefix.find(Raw)->front().size();
    // A lone space is the indentation of a frame, not a prefix.
    if (!trim(Raw.substr(0, Prefix)).empty()) {
      bool EndsInBracket = Raw[Prefix - 1] == ']';
      Raw.remove_prefix(Prefix +
                        (EndsInBracket && Raw.substr(Prefix, 1) == " "));
    }
    Raw = Raw.substr(0, Raw.find_last_not_of(" \t\r") + 1);
    if (!Lines.empty() && Lines.back().size() < MaxReportLine &&
        continuesFrame(Lines.back(), Raw))
      (Lines.back() += ' ') += trim(Raw);
    else
      Lines.emplace_back(Raw);
  }
  return Lines;
}

std::optional<Frame> parseFrame(std::string_view Line) {
  static const Regex Doubted(R"(^\s*(?:\[<\w+>\] )?\? |\(unreliable\))");
  static const Regex WithOffset(
      R"(([A-Za-z_][\w.]*)\+0x[0-9a-f]+/0x[0-9a-f]+(?: \[[\w ]+\])?)"
      R"((?: ([\w./-]+\.\w+)(?::(-?\d+))?)?)");
  static const Regex Inlined(
      R"(([A-Za-z_][\w.]*) ([\w./-]+\.\w+):(-?\d+) \[inline\])");
  // scripts/decode_stacktrace.sh lists inlined callees first.
  static const Regex Decoded(
      R"(([A-Za-z_][\w.]*) \((?:[\w./-]+:\d+ (?:\(discriminator \d+\) )?)*)"
      R"(([\w./-]+\.[chS]):(\d+)(?: \(discriminator \d+\))?\)(?: \w+)?$)");
  if (Line.find_first_of("+[(") == std::string_view::npos)
    return std::nullopt;
  for (const Regex *Form : {&WithOffset, &Inlined, &Decoded})
    if (auto Parts = Form->find(Line); Parts && !Doubted.matches(Line))
      return Frame{withoutSuffixes((*Parts)[1]), treePath((*Parts)[2]),
                   toUnsigned((*Parts)[3]), Form == &Inlined};
  return std::nullopt;
}

std::string guiltyFileOf(std::span<const std::string> Lines) {
  static const Regex IrqHistory(R"(irqs\s+last\s+(?:en|dis)abled)");
  std::string First, Guilty;
  for (const std::string &Line : Lines) {
    std::string File = treePath(FileAndLine.group(Line));
    if (File.empty() || IrqHistory.matches(Line))
      continue;
    if (First.empty())
      First = File;
    if (BlamelessFile.matches(File))
      continue;
    std::string Directory = Guilty.substr(0, Guilty.rfind('/') + 1);
    if (Guilty.empty() || (File.starts_with(Directory) &&
                           File.find('/', Directory.size()) != File.npos))
      Guilty = File;
  }
  return Guilty.empty() ? First : Guilty;
}

bool isMachinery(const Frame &At) {
  static const Regex File(
      R"(\.S$|^lib/(?:dump_stack|ubsan|list_debug|debugobjects|refcount|string)"
      R"(|vsprintf|usercopy|iov_iter|nmi_backtrace|bug|fault-inject|kobject\.)"
      R"(|stackdepot|ref_tracker|smp_processor_id|rbtree|crc|radix-tree))"
      R"(|^arch/[^/]+/(?:include|entry|lib|mm/(?:fault|physaddr)|kernel/(?:traps)"
      R"(|unwind|stacktrace|dumpstack|apic/|entry|syscall|process|irq)))"
      R"(|^include/(?:asm-generic|trace|linux/(?:atomic|instrumented|refcount)"
      R"(|kref|list|rculist|spinlock|rwlock|slab|gfp|k[am]san|kmemleak|uaccess)"
      R"(|fortify|rcupdate|lockdep|string|bitops|workqueue|entry-|irq-entry)))"
      R"(|^mm/(?:k[am]san/|kfence/|kmemleak|percpu|sl[aou]b|page_alloc|mempool)"
      R"(|util|usercopy|failslab|page_owner))"
      R"(|^kernel/(?:rcu/|locking/|kcsan/|printk/|entry/|sched/(?:core|wait|swait)"
      R"(|completion|idle)|kcov|panic|softirq|kthread|stacktrace|workqueue)"
      R"(|hung_task|watchdog\.|task_work|smpboot|time/(?:timer|hrtimer|sleep)))");
  static const Regex Name(
      R"(^_*(?:k[amc]san|[amt]san_|ubsan|kfence|kmemleak|sanitizer_|dump_|lockdep))"
      R"(|^_*(?:(?:x64|ia32|arm64|se)_(?:compat_)?sys_|do_syscall_|entry_SYS|el0))"
      R"(|^_*(?:asm_|exc_|sysvec_|ret_from_|raw_(?:spin|read|write)_|lock_acq))"
      R"(|^_*(?:print_(?:report|address|circular|deadlock|bad)|show_stack|warn$))"
      R"(|^_*(?:(?:kmalloc|kzalloc|kmem_cache|kvmalloc|kmemdup|kstrdup|slab_).*)"
      R"(|kv?free|mem(?:cpy|set|move|cmp)|str(?:n?len|n?cmp|[ls]?cpy)|panic)"
      R"(|(?:io_)?schedule(?:_timeout.*|_preempt_disabled)?|context_switch)"
      R"(|mutex_(?:un)?lock.*|(?:down|up)_(?:read|write).*|wait_for_compl.*)"
      R"(|lock_sock(?:_nested)?|usb_(?:submit|kill|alloc)_urb|alloc_skb.*|skb_panic)"
      R"(|sk_prot_alloc|kv?asprintf.*|(?:folio_)?alloc_pages.*|folio_wait_bit.*)"
      R"(|percpu_down_.*|local_lock_acquire|cpus_read_lock|mark_(?:lock|usage).*)"
      R"(|check_(?:noncircular|prevs?_add|deadlock)|validate_chain|\w*assertfail)"
      R"(|vmalloc.*|\w+_panic|brk_handler)"
      R"(|list_(?:add|del).*|refcount_.*|might_(?:sleep|resched|fault|alloc))"
      R"(|sb_start_\w+|report_bug)"
      R"(|handle_bug|process_(?:one_work|scheduled_works)|worker_thread|kthread)$)");
  return File.matches(At.File) || Name.matches(At.Function);
}

std::string describe(const Frame &At) {
  if (At.File.empty())
    return At.Function;
  return At.Line ? fmt::format("{}  {}:{}", At.Function, At.File, At.Line)
                 : fmt::format("{}  {}", At.Function, At.File);
}

} // namespace kreach
