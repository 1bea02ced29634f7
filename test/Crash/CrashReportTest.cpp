#include "Reading.h"
#include <random>

namespace kreach::test {
namespace {

TEST_CASE("a KASAN report gives its title, object and three stacks") {
  CrashReport Report = parsedCrash(SampleReport);
  CHECK(Report.Title == "KASAN: slab-use-after-free Read in foo_send");
  CHECK(Report.Type == "use-after-free");
  CHECK(Report.GuiltyFile == "net/foo/out.c");
  CHECK(functionsOf(Report.frames()) == "foo_len foo_send foo_ioctl");
  CHECK(functionsOf(Report.frames(StackRole::Allocation)) == "foo_open");
  CHECK(functionsOf(Report.frames(StackRole::Free)) == "foo_close");
  CHECK(describe(Report.Object) ==
        "read of 4 bytes, at offset 8, 64-byte object, in kmalloc-64");
}

TEST_CASE("a page's last owners count, unless the object is in a slab") {
  std::string Owner = "page last free pid 1 tgid 1 stack trace:\n "
                      "bar_drop+0x1/0x2 fs/bar.c:3\n";
  CHECK(parseCrashReport(SampleReport + Owner)->Stacks.size() == 3);
  CHECK(parseCrashReport(
            SampleReport.substr(0, SampleReport.find("Allocated by")) + Owner)
            ->frames(StackRole::Free)
            .at(0)
            .Function == "bar_drop");
}

TEST_CASE("each kind of report is titled and typed") {
  const std::string Trace = "Call Trace:\n schedule+0x1/0x2 "
                            "kernel/sched/core.c:9\n f+0x1/0x2 fs/a/b.c:3\n";
  auto [Head, Title,
        Type] = GENERATE(table<std::string, std::string, std::string>({
      {"BUG: KMSAN: uninit-value in f+0x1/0x2 fs/a/b.c:3",
       "KMSAN: uninit-value in f", "uninit-value"},
      {"UBSAN: shift-out-of-bounds in fs/a/b.c:3:9",
       "UBSAN: shift-out-of-bounds in f", "shift-out-of-bounds"},
      {"WARNING: possible circular locking dependency detected",
       "possible deadlock in f", "deadlock"},
      {"WARNING: CPU: 0 PID: 7 at fs/a/b.c:3 f+0x1/0x2", "WARNING in f",
       "warning"},
      {"WARNING: fs/a/b.c:3 at f+0x1/0x2, CPU#0: a/1", "WARNING in f",
       "warning"},
      {"INFO: task a:1 blocked for more than 143 seconds.",
       "INFO: task hung in f", "hung-task"},
      {"kernel BUG at fs/a/b.c:3!", "kernel BUG in f", "assertion"},
      {"Oops: general protection fault, probably for address 0x1: 0000\n"
       "KASAN: null-ptr-deref in range [0x0-0x7]",
       "general protection fault in f", "null-deref"},
      {"BUG: memory leak", "memory leak in f", "memory-leak"},
      {"WARNING: [a > b[1] && c] fs/a/b.c:3 at f+0x1/0x2, CPU#0: a/1",
       "WARNING in f", "warning"},
      {"WARNING: at f+0x1/0x2, CPU#0: a/1", "WARNING in f", "warning"},
      {"WARNING: Nested lock was not taken",
       "WARNING: nested lock was not taken in f", "lock-misuse"},
      {"INFO: task a:1 blocked in I/O wait for more than 9 seconds.",
       "INFO: task hung in f", "hung-task"},
      {"watchdog: CPU1: Watchdog detected hard LOCKUP on cpu 2",
       "BUG: hard lockup in f", "stall"},
      {"VFS: Busy inodes after unmount of loop0 (a)\n------------[ cut "
       "here ]------------\nkernel BUG at fs/super.c:1!",
       "VFS: Busy inodes after unmount (use-after-free)", "use-after-free"},
      {"memcpy: detected buffer overflow: 9 byte write of buffer size "
       "8\nWARNING: CPU: 0 PID: 7 at lib/string_helpers.c:1 "
       "__fortify_report+0x1/0x2",
       "detected buffer overflow in f", "out-of-bounds"},
      {"BUG kmalloc-64 (Not tainted): Poison overwritten",
       "BUG: slab corruption (Poison overwritten) in f", "corruption"},
      {"Oops: int3: 0000 [#1] SMP\nRIP: 0010:f+0x1/0x2", "Oops: int3 in f",
       "assertion"},
      {"WARNING: CPU: 0 PID: 7 at lib/a.c:1 __fortify_report+0x1/0x2\nstrnlen: "
       "detected buffer overflow: 9 byte read",
       "detected buffer overflow in f", "out-of-bounds"},
      {"no headline at all", "stack trace in f", "other"},
  }));
  CrashReport Report = parsedCrash(Head + "\n" + Trace);
  CHECK(Report.Title == Title);
  CHECK(Report.Type == Type);
  CHECK(Report.GuiltyFile == "fs/a/b.c");
  CHECK(Report.Log.size() == 1);
}

TEST_CASE("a data race has two sides, and a deadlock its locks") {
  CrashReport Race = parsedCrash(R"(BUG: KCSAN: data-race in get / set

write to 0xffff1 of 8 bytes by task 1 on cpu 0:
 set+0x1/0x2 block/a.c:2

read to 0xffff1 of 8 bytes by task 2 on cpu 1:
 get+0x1/0x2 block/b.c:5
)");
  CHECK(functionsOf(Race.frames()) == "set");
  CHECK(functionsOf(Race.frames(StackRole::Rival)) == "get");

  CrashReport Lock = parsedCrash(R"(WARNING: possible recursive locking detected
ffff888000000001 (&a->lock){+.+.}-{3:3}, at: inner+0x1/0x2 fs/a/b.c:3

but task is already holding lock:
ffff888000000002 (&b->lock#2){+.+.}-{3:3}, at: outer+0x1/0x2 fs/a/b.c:9

stack backtrace:
Call Trace:
 inner+0x1/0x2 fs/a/b.c:3
 outer+0x1/0x2 fs/a/b.c:10
)");
  CHECK(Lock.Locks == std::vector<std::string>{"&a->lock", "&b->lock#2"});
  CHECK(functionsOf(Lock.frames()) == "inner outer");
  CHECK(functionsOf(Lock.frames(StackRole::Lock)) == "inner");
}

TEST_CASE("frames are read wrapped, decoded, bare, and from the registers") {
  CrashReport Report = parsedCrash(R"(Oops: divide error: 0000
RIP: 0010:top+0x1/0x2 fs/buffer.c:1
Call Trace:
 wrapped+0x1/0x2
fs/a/b.c:7
 decoded (./include/linux/x.h:3 /home/me/linux/fs/a/c.c:8 (discriminator 1)) mod
 bare+0x1/0x2 [mod]
)");
  CHECK(Report.frames() == std::vector<Frame>{{"top", "fs/buffer.c", 1},
                                              {"wrapped", "fs/a/b.c", 7},
                                              {"decoded", "fs/a/c.c", 8},
                                              {"bare"}});
  CHECK(Report.GuiltyFile == "fs/a/b.c");
}

TEST_CASE("without file names, the title passes over the machinery") {
  std::string Machinery = GENERATE(
      "do_error_trap", "__fortify_report", "__fortify_panic", "usercopy_abort",
      "__check_object_size", "asm_exc_invalid_op", "do_raw_spin_lock",
      "__list_del_entry_valid_or_report", "debug_print_object", "el1h_64_sync",
      "_copy_to_user", "dump_stack_lvl", "__pi_memcpy", "__flush_work");
  CHECK(parsedCrash("kernel BUG at a.c:1!\nCall Trace:\n " + Machinery +
                    "+0x1/0x2\n f+0x1/0x2\n")
            .Title == "kernel BUG in f");
}

TEST_CASE("a name that resembles the machinery's can be guilty") {
  std::string Name =
      GENERATE("dump_mac_header", "dump_one_state", "die_id_show",
               "string_to_uuid", "down_link", "complete_io");
  CHECK(parsedCrash("kernel BUG at a.c:1!\nCall Trace:\n " + Name +
                    "+0x1/0x2\n f+0x1/0x2\n")
            .Title == "kernel BUG in " + Name);
}

TEST_CASE("frames above the headline's function only report it") {
  CHECK(parsedCrash("WARNING: CPU: 0 PID: 7 at a.c:1 f+0x1/0x2\nCall Trace:\n"
                    " vendor_hook+0x1/0x2\n f+0x1/0x2\n")
            .Title == "WARNING in f");
}

TEST_CASE("a function's name does not decide the type") {
  CHECK(parsedCrash("WARNING: CPU: 0 PID: 7 at a.c:1 check_deadlock_of+0x1/0x2")
            .Type == "warning");
}

TEST_CASE("a stall blames neither the watchdog nor an idle task") {
  std::string Interrupted = " asm_sysvec_apic_timer_interrupt+0x1/0x2\n"
                            "RIP: 0010:task+0x1/0x2 fs/task.c:1\n";
  CrashReport Spinning = parsedCrash(
      "rcu: INFO: rcu_sched self-detected stall on CPU\nCall Trace:\n"
      " schedule+0x1/0x2\n rcu_gp_kthread+0x1/0x2\nCall Trace:\n"
      " rcu_sched_clock_irq+0x1/0x2\n"
      " tick_sched_timer+0x1/0x2 kernel/time/tick-sched.c:1\n" +
      Interrupted);
  CHECK(Spinning.Title == "INFO: rcu detected stall in task");
  CHECK(Spinning.GuiltyFile == "fs/task.c");
  CHECK(parsedCrash("watchdog: BUG: soft lockup - CPU#0 stuck for 22s!\n"
                    "RIP: 0010:poll+0x1/0x2\nCall Trace:\n"
                    " handle_softirqs+0x1/0x2\n" +
                    Interrupted)
            .Title == "BUG: soft lockup in poll");
}

TEST_CASE("a Rust panic blames the code that panicked") {
  CrashReport Report =
      parsedCrash(R"(rust_kernel: panicked at drivers/a/b.rs:9:5:
attempt to add with overflow
------------[ cut here ]------------
kernel BUG at rust/helpers/bug.c:7!
Oops: invalid opcode: 0000 [#1] SMP
RIP: 0010:rust_helper_BUG+0x8/0x10
Call Trace:
 _RNvCs1_7___rustc17rust_begin_unwind+0x1/0x2
 _RNvNtCs2_4core9panicking9panic_fmt+0x1/0x2
 _RNvNtCs3_3foo4ring4push+0x1/0x2 [foo]
)");
  CHECK(Report.Title == "Rust panic in foo::ring::push");
  CHECK(Report.GuiltyFile == "drivers/a/b.rs");
  CHECK(Report.Log.size() == 1);
}

TEST_CASE("a CFI failure names the caller and the target") {
  CrashReport Report =
      parsedCrash("CFI failure at call+0x1/0x2 (target: show+0x0/0x9 [a]; "
                  "expected type: 0x1)\n"
                  "Oops: invalid opcode: 0000 [#1]\nRIP: 0010:call+0x1/0x2\n");
  CHECK(Report.Title == "CFI failure in call");
  CHECK(Report.Type == "control-flow");
  CHECK(functionsOf(Report.frames(StackRole::Target)) == "show");
}

TEST_CASE("a damaged report still gives whole frames") {
  std::mt19937 Random(1);
  for (int Round = 0; Round < 200; ++Round) {
    std::string Text = SampleReport;
    for (int Edit = 0; Edit < 8; ++Edit)
      Text[Random() % Text.size()] = char(Random());
    Text.erase(Random() % Text.size(), Random() % 100);
    CrashReport Report = parsedCrash(Text);
    CHECK(std::ranges::count(Report.Stacks, StackRole::Crash, &Stack::Role) ==
          1);
    CHECK(std::ranges::count(Report.frames(), "", &Frame::Function) == 0);
  }
}

TEST_CASE("kreach crash reads a report and refuses prose") {
  ProcessResult Good =
      runKreach({"crash", "-", "--json"}, {.Input = SampleReport});
  Json Answer = parseJson(Good.Out, "stdout");
  CHECK(Answer["guilty_file"] == "net/foo/out.c");
  CHECK(Answer["free"][1]["function"] == "foo_close");
  CHECK_THAT(runKreach({"crash", "-"}, {.Input = SampleReport}).Out,
             has("foo_send  net/foo/out.c:41"));

  std::string Encoded =
      "From: a@x\nDate: 2 Jan 2024 10:00\nContent-Transfer-"
      "Encoding: quoted-printable\n\nkernel BUG at fs/a=\n/b.c:3!\n";
  CHECK_THAT(runKreach({"crash", "-"}, {.Input = Encoded}).Out,
             has("fs/a/b.c"));

  ProcessResult Bad =
      runKreach({"crash", "-"}, {.Input = "WARNING: wet paint in fs/a.c:3\n"});
  CHECK(Bad.Code == 2);
  CHECK_THAT(Bad.Err, has("holds no kernel crash report"));
}

} // namespace
} // namespace kreach::test
