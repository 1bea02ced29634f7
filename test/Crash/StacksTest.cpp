#include "Reading.h"

namespace kreach::test {
namespace {

TEST_CASE("each architecture's oops gives the same frames") {
  auto [Architecture, Text] = GENERATE(table<std::string, std::string>({
      {"x86", R"(BUG: kernel NULL pointer dereference, address: 0000000000000008
Oops: Oops: 0000 [#1] SMP
RIP: 0010:f+0x1/0x9
Call Trace:
 ? stale+0x1/0x9
 g+0x1/0x9
 h+0x1/0x9
---[ end trace 0000000000000000 ]---
RIP: 0010:f+0x1/0x9
Kernel panic - not syncing: Fatal exception
)"},
      {"old x86",
       R"(BUG: unable to handle kernel NULL pointer dereference at 0000000000000008
IP: [<ffffffff81000001>] f+0x1/0x9
Oops: 0000 [#1] SMP
RIP: 0010:[<ffffffff81000001>]  [<ffffffff81000001>] f+0x1/0x9
Call Trace:
 [<ffffffff81000002>] g+0x1/0x9
 [<ffffffff81000003>] h+0x1/0x9
RIP  [<ffffffff81000001>] f+0x1/0x9
)"},
      {"arm64, in a leaf",
       R"(Unable to handle kernel NULL pointer dereference at virtual address 0000000000000008
Internal error: Oops: 0000000096000005 [#1] SMP
pc : f$00112233445566778899aabbccddeeff+0x1/0x9
lr : g.llvm.123+0x1/0x9 [a 0123abcd]

Call trace:
 f$00112233445566778899aabbccddeeff+0x1/0x9 (P)
 h.cfi+0x1/0x9
)"},
      {"arm",
       R"(Unable to handle kernel NULL pointer dereference at virtual address 00000008 when read
Internal error: Oops: 5 [#1] SMP ARM
PC is at f+0x1/0x9
LR is at stale+0x1/0x9
pc : [<c0000001>]    lr : [<c0000002>]    psr: 60000013
Call trace:
 f from g+0x1/0x9
[<c0000002>] (g) from [<c0000003>] (h+0x1/0x9)
)"},
      {"mips",
       R"(CPU 0 Unable to handle kernel paging request at virtual address 00000008, epc == 80000001, ra == 80000002
Oops[#1]:
epc   : 80000001 f+0x1/0x9
ra    : 80000002 g+0x1/0x9

Call Trace:
[<80000001>] f+0x1/0x9
[<80000002>] g+0x1/0x9
[<80000003>] h+0x1/0x9
)"},
      {"loongarch",
       R"(CPU 0 Unable to handle kernel paging request at virtual address 0000000000000008, era == 9000000000000001, ra == 9000000000000002
Oops[#1]:
   ra: 9000000000000002 g+0x1/0x9
  ERA: 9000000000000001 f+0x1/0x9
Call Trace:
[<9000000000000001>] f+0x1/0x9
[<9000000000000002>] g+0x1/0x9
[<9000000000000003>] h+0x1/0x9
)"},
      {"powerpc", R"(BUG: Kernel NULL pointer dereference on write at 0x00000008
Oops: Kernel access of bad area, sig: 11 [#1]
NIP [c000000000000001] .f+0x1/0x9
LR [c000000000000002] .g+0x1/0x9
Call Trace:
[c000000001000000] [c000000000000009] .stale+0x1/0x9 (unreliable)
[c000000001000100] [c000000000000003] .h+0x1/0x9
)"},
      {"riscv",
       R"(Unable to handle kernel NULL pointer dereference at virtual address 0000000000000008
Oops [#1]
epc : f+0x1/0x9
 ra : g+0x1/0x9
[<ffffffff80000001>] f+0x1/0x9
[<ffffffff80000002>] g+0x1/0x9
[<ffffffff80000003>] h+0x1/0x9
)"},
      {"s390",
       R"(Unable to handle kernel pointer dereference in virtual kernel address space
Failing address: 0000000000000000 TEID: 0000000000000483
Oops: 0004 ilc:3 [#1] SMP
Krnl PSW : 0704e00180000000 0000000000100001 (f+0x1/0x9 [a])
Call Trace:
 [<0000000000100001>] f+0x1/0x9 [a]
([<0000000000100002>] f+0x0/0x9 [a])
 [<0000000000100003>] g+0x1/0x9
 [<0000000000100004>] h+0x1/0x9
Last Breaking-Event-Address:
 [<0000000000100009>] stale+0x1/0x9
)"},
      {"sparc", R"(Unable to handle kernel NULL pointer dereference
a(7): Oops [#1]
TPC: <f+0x1/0x9>
RPC: <f+0x0/0x9>
I7: <g+0x1/0x9>
Call Trace:
[<0000000000400002>] g+0x1/0x9
[<0000000000400003>] h+0x1/0x9
Caller[0000000000400002]: g+0x1/0x9
Caller[0000000000400003]: h+0x1/0x9
)"},
      {"parisc",
       R"(Bad Address (null pointer deref?): Code=15 (Data TLB miss fault) at addr 00000008
 IAOQ[0]: f+0x1/0x9
 IAOQ[1]: f+0x5/0x9
 RP(r2): g+0x1/0x9
Backtrace:
 [<10000003>] h+0x1/0x9
)"},
      {"m68k",
       R"(Unable to handle kernel NULL pointer dereference at virtual address 00000008
Oops: 00000000
PC: [<00001001>] f+0x1/0x9
Call Trace: [<00001002>] g+0x1/0x9
 [<00001003>] h+0x1/0x9
)"},
      {"um", R"(Pid: 7, comm: a Not tainted 6.1.0
RIP: 0033:f+0x1/0x9
Kernel panic - not syncing: Kernel mode fault at addr 0x8, ip 0x60000001
CPU: 0 PID: 7 Comm: a Not tainted 6.1.0 #1
Call Trace:
 [<60000009>] segv+0x1/0x9
 [<60000002>] g+0x1/0x9
 [<60000003>] h+0x1/0x9
)"},
  }));
  CAPTURE(Architecture);
  CrashReport Report = parsedCrash(Text);
  CHECK(functionsOf(Report.frames()) == "f g h");
  CHECK(Report.Title.ends_with(" in f"));
  CHECK(Report.Type == "null-deref");
  CHECK(Report.Log.size() == 1);

  std::string Logged;
  for (std::string_view Line : splitLines(Text))
    Logged += "10:11:12 ttyS0 | " + std::string(Line) + "\n";
  CHECK(parsedCrash(Logged).Text == Report.Text);
}

TEST_CASE("a fault far from zero is no null dereference") {
  CHECK(parsedCrash("CPU 0 Unable to handle kernel paging request at virtual "
                    "address 00100008, epc == 1")
            .Type == "bad-access");
}

TEST_CASE("debuggers' backtraces are read") {
  std::string Text = GENERATE(
      R"(PID: 7  TASK: ffff888000000000  CPU: 0  COMMAND: "a"
 #0 [ffffc90000000010] machine_kexec at ffffffff81000001
 #1 [ffffc90000000020] asm_exc_page_fault at ffffffff81000002
    [exception RIP: f+17]
    RIP: ffffffff81000003  RSP: ffffc90000000030  RFLAGS: 00010246
 #2 [ffffc90000000040] g at ffffffff81000004 [a]
    /usr/src/debug/kernel-6.1/linux-6.1/fs/a/b.c: 7
)",
      R"((gdb) bt
#0  f (p=0x0 <fixed_percpu_data>) at fs/a/b.c:3
#1  0xffffffff81000004 in g (first=<optimized out>,
    second=2)
    at fs/a/b.c:7
)",
      R"(>>> stack_trace(7)
#0  f (linux/fs/a/b.c:3:2)
#1  g+0x1/0x9 (linux/fs/a/b.c:7)
#2  0x4d49dd
)",
      R"(Call trace:
f (??:?) (P)
g (./include/linux/x.h:1 /b/6.1+git@2/fs/a/b.c:7 (discriminator 2)) a (L)
)");
  CAPTURE(Text);
  CrashReport Report = parsedCrash(Text);
  CHECK(Report.Title == "stack trace in f");
  CHECK(functionsOf(Report.frames()) == "f g");
  CHECK(Report.frames().back() == Frame{"g", "fs/a/b.c", 7});
  CHECK(Report.GuiltyFile == "fs/a/b.c");
}

TEST_CASE("the crash utility's summary gives the headline") {
  CHECK(parsedCrash("  PANIC: \"kernel BUG at fs/a.c:3!\"\ncrash> bt\n"
                    " #0 [ffffc90000000040] f at ffffffff81000004\n")
            .Title == "kernel BUG in f");
}

TEST_CASE("a trace may be trimmed to its names") {
  CHECK(functionsOf(parsedCrash("Call Trace:\n <TASK>\n f\n g+17\n\n Thanks\n")
                        .frames()) == "f g");
}

TEST_CASE("doubted frames count only if there are no others") {
  std::string Oops = "kernel BUG at lib/list_debug.c:1!\nRIP: 0010:f+0x1/0x9\n"
                     "Call Trace:\n ? __pfx_pad+0x10/0x10\n ? g (fs/g.c:1)\n";
  CrashReport Doubted = parsedCrash(Oops);
  CHECK(functionsOf(Doubted.frames()) == "f g");
  CHECK(Doubted.Stacks.at(0).Doubted);
  CHECK(Doubted.GuiltyFile == "fs/g.c");

  CrashReport Trusted = parsedCrash(Oops + " h (fs/h.c:1)\n");
  CHECK(functionsOf(Trusted.frames()) == "f h");
  CHECK_FALSE(Trusted.Stacks.at(0).Doubted);
  CHECK(Trusted.GuiltyFile == "fs/h.c");
}

TEST_CASE("any build directory is taken off a path") {
  std::string Directory =
      GENERATE("", "./", "../../", "/usr/src/kernel/", "/build/kernel/common/",
               "linux/", "/home/a/net/linux/", "/var/lib/ci/job@2/");
  std::string File =
      GENERATE("drivers/net/a.c", "kernel/sched/a.c", "net/core/a.c", "lib/a.c",
               "arch/x86/kernel/a.c", "sound/drivers/a.c", "fs/crypto/a.c",
               "include/net/a.h", "rust/kernel/net/a.c");
  CAPTURE(Directory);
  CHECK(parsedCrash("f (" + Directory + File + ":1)").frames().at(0).File ==
        File);
}

TEST_CASE("paths that share a build directory show where it ends") {
  CrashReport Report = parsedCrash("f (/a/drivers/work/net/b.c:1)\n"
                                   "g (/a/drivers/work/fs/c.c:1)\n");
  CHECK(Report.frames() ==
        std::vector<Frame>{{"f", "net/b.c", 1}, {"g", "fs/c.c", 1}});
  CHECK(parsedCrash("f (/a/drivers/net/b.c:1)\ng (/a/drivers/block/c.c:1)\n")
            .GuiltyFile == "drivers/net/b.c");
  CHECK(parsedCrash("f (/var/lib/dkms/a/1/build/b.c:1)").GuiltyFile ==
        "/var/lib/dkms/a/1/build/b.c");
}

} // namespace
} // namespace kreach::test
