#include "Subject.h"

using namespace kreach;
using namespace kreach::test;

namespace {

const std::string Queue = "net/queue.c", Header = "include/linux/queue.h",
                  Assertion = "WARN_ON(1);";

std::string inPush(const std::string &Statement) {
  return inserting(Queue, "queue_push", Statement);
}

void expectSkipped(const std::string &Diff, const std::string &Rule,
                   const Words &Options = {}) {
  Json Verdict = triaged(Diff, Options);
  INFO(Diff << Verdict.dump(1));
  CHECK(rulesOf(Verdict) == Rule);
  CHECK(Verdict["WorthFuzzing"] == false);
  CHECK(Verdict["FocusSymbols"].empty());
  CHECK(Verdict["EnableConfigs"].empty());
  CHECK(Verdict["NeedsKMSAN"] == false);
}

Json expectFuzzed(const std::string &Diff, const Words &Focus,
                  const Words &Options = {}) {
  Json Verdict = triaged(Diff, Options);
  INFO(Diff << Verdict.dump(1));
  CHECK(Verdict["WorthFuzzing"] == true);
  CHECK(Verdict["FocusSymbols"].get<Words>() == Focus);
  return Verdict;
}

} // namespace

TEST_CASE("what is not kernel code is skipped") {
  expectSkipped(replacing("Documentation/queue.rst", "Queues", "Lists"),
                "outside_image");
  expectSkipped(inserting("tools/selftest.c", "main", Assertion),
                "outside_image");
  expectSkipped(inPush("/* WARN_ON(1); */"), "comment");
  expectSkipped(replacing(Queue, "return -1;", "return\n\t\t\t-1;"), "comment");
  expectSkipped("diff --git a/net/logo.bin b/net/logo.bin\nBinary files "
                "a/net/logo.bin and b/net/logo.bin differ\n",
                "no_compiled_change");
  expectSkipped("diff --git a/net/extra.c b/net/spare.c\nsimilarity index "
                "100%\nrename from net/extra.c\n"
                "rename to net/spare.c\n",
                "comment");
  expectFuzzed(inPush(Assertion) +
                   replacing("Documentation/queue.rst", "Queues", "Lists"),
               {"queue_push"});
}

TEST_CASE("logging is skipped unless it has an effect") {
  expectSkipped(inPush(R"(pr_info("%d", q->head);)"), "logging");
  expectSkipped(inPush(R"(if (q->head > 3) pr_info("%d", queue_full(q));)"),
                "logging");
  expectFuzzed(inPush(R"(pr_info("%d", q->head++);)"), {"queue_push"});
  expectFuzzed(inPush(R"(pr_info("%ld", copy_to_user(user, q, 1));)"),
               {"queue_push"});
  expectFuzzed(inPush(R"(if (q->head > 3) { pr_info("far"); return 1; })"),
               {"queue_push"});
  expectSkipped(inPush(R"(queue_info(q, "at %d", 1);)"), "logging");
  expectFuzzed(inPush(R"(queue_info(q, "name");)"), {"queue_push"});
  expectSkipped(replacing("include/trace/queue.h", "= head", "= head + 1"),
                "logging");
  // The log statement takes the place of the one that the `if` governed.
  expectFuzzed(replacing(Queue, "(q))\n", "(q))\n\t\tpr_info(\"full\");\n"),
               {"queue_push"});
}

TEST_CASE("build files count only if they can change the code") {
  expectSkipped(replacing("Kconfig", "\"Extra\"", "\"More\""),
                "no_compiled_change");
  expectSkipped(replacing("net/Makefile", "obj-y", "ccflags-y += -Wall\nobj-y"),
                "no_compiled_change");
  CHECK(expectFuzzed(
            replacing("net/Makefile", "obj-y", "ccflags-y += -DFAST\nobj-y"),
            {})["uncertain"] == true);
  CHECK(expectFuzzed(
            replacing("Kconfig", "\"Net\"\n", "\"Net\"\n\tselect STATS\n"),
            {})["uncertain"] == true);
}

TEST_CASE("another architecture is skipped unless --arch names it") {
  std::string Diff = inserting("arch/arm64/fault.c", "fault", Assertion);
  expectSkipped(Diff, "other_architecture");
  CHECK(triaged(replacing(Queue, "-= 32", "-= 31"))["WorthFuzzing"] == false);
  CHECK(triaged(replacing(Queue, "-= 32", "-= 31"),
                {"--arch", "386"})["WorthFuzzing"] == true);
  CHECK(triaged(Diff, {"--arch", "arm64"})["WorthFuzzing"] == true);
  expectSkipped(replacing("arch/x86/entry.S", "ret", "nop"),
                "other_architecture", {"--arch", "arm64"});
}

TEST_CASE("assembly and boot code are worth fuzzing, but uncertain") {
  CHECK(expectFuzzed(replacing("arch/x86/entry.S", "ret", "nop"),
                     {})["uncertain"] == true);
  CHECK(expectFuzzed(inserting(Queue, "queue_init", Assertion),
                     {"queue_init"})["uncertain"] == true);
}

TEST_CASE("a driver counts if its device is emulated") {
  expectFuzzed(inserting("drivers/e1000.c", "e1000_probe", Assertion),
               {"e1000_probe"});
  expectFuzzed(inserting("drivers/usb.c", "usb_probe", Assertion),
               {"usb_probe"});
  expectSkipped(inserting("drivers/rare.c", "rare_probe", Assertion),
                "hardware");
  expectSkipped(inserting("drivers/i2c.c", "i2c_probe", Assertion), "hardware");
  expectFuzzed(inserting("drivers/i2c-core.c", "i2c_probe", Assertion),
               {"i2c_probe"});
}

TEST_CASE(
    "a vendor's library goes with its drivers, and a simulator does not") {
  Json Library =
      triaged(inserting("drivers/net/wan/acme/lib.c", "acme_send", Assertion));
  CHECK(rulesOf(Library) == "hardware");
  CHECK(Library["uncertain"] == true);
  expectFuzzed(inserting("drivers/net/wan/acme/sim.c", "sim_start", Assertion),
               {"sim_start"});
}

TEST_CASE("PCI removal is skipped, with what only it calls") {
  expectSkipped(inserting("drivers/e1000.c", "e1000_remove", Assertion),
                "teardown");
  expectSkipped(inserting("drivers/e1000.c", "e1000_quiesce", Assertion),
                "teardown");
  Json Shared = triaged(replacing("drivers/e1000.c",
                                  "{\n}\nstatic int e1000_probe(int dev)\n{\n",
                                  "{\n\tlock();\n}\nstatic int e1000_probe(int "
                                  "dev)\n{\n\te1000_quiesce(dev);\n"));
  CHECK(rulesOf(Shared) == "code");
}

TEST_CASE("the focus has an address and is not hot") {
  expectFuzzed(inserting(Queue, "queue_next", Assertion), {"queue_push"});
  expectFuzzed(inserting(Header, "queue_full", "q->head++;"), {"queue_push"});
  expectFuzzed(inserting(Queue, "__do_sys_push", Assertion),
               {"__x64_sys_push"});
  expectFuzzed(inserting("kernel/sys.c", "lock", Assertion), {});
  expectFuzzed(inserting("mm/memory.c", "map_page", Assertion), {});
  expectFuzzed(inserting("mm/huge.c", "map_huge", Assertion), {"map_huge"});

  triageKernel().write("System.map",
                       "ffff0 t queue_next\nffff8 T queue_push\n");
  expectFuzzed(inserting(Queue, "queue_next", Assertion), {"queue_next"});
  fs::remove(triageKernel().root() / "System.map");
}

TEST_CASE("a macro, a struct or a table changes the functions that use it") {
  expectFuzzed(replacing(Header, "16", "32"), {"queue_push"});
  expectFuzzed(replacing(Header, "\tint head;", "\tlong spare;\n\tint head;"),
               {"queue_push"});
  expectFuzzed(replacing(Queue, "{ 1, 2 }", "{ 1, 3 }"), {"queue_push"});
  CHECK(triaged(replacing(Queue, "return 7;",
                          "return 8;"))["changes"][0]["name"] == "queue_size");
  // Every WARN_ON below moves to another line.
  expectSkipped(
      replacing(Queue, "static struct", "int declared(void);\nstatic struct"),
      "no_compiled_change");
}

TEST_CASE("options are closed over #if, makefiles and depends on") {
  auto Options = [](const Json &Verdict) {
    return Verdict["EnableConfigs"].get<Words>();
  };
  CHECK(Options(triaged(inPush(Assertion))) == Words{"NET"});
  CHECK_THAT(
      Options(triaged(replacing(Queue, "+= 2", "+= 3"))),
      Catch::Matchers::UnorderedEquals(Words{"QUEUE_STATS", "STATS", "NET"}));
  CHECK(Options(expectFuzzed(inserting("net/extra.c", "extra_send", Assertion),
                             {"extra_send"})) == Words{"EXTRA", "NET"});

  CHECK(Options(triaged(inserting("mm/huge.c", "map_huge", Assertion))) ==
        Words{"HUGE", "HUGEFS"});

  Json Refused = triaged(inPush("\n#ifdef CONFIG_REFUSED\n\tlock();\n#endif"));
  CHECK(Options(Refused) == Words{"NET"});
  CHECK_THAT(Refused["Reasoning"], has("would not turn on REFUSED"));
}

TEST_CASE("KMSAN is asked for when memory can be left unset") {
  auto Why = [](const std::string &Statement) {
    Json Verdict = triaged(inPush(Statement));
    return Verdict["NeedsKMSAN"] == true
               ? Verdict["KMSANReasoning"].get<std::string>()
               : "no";
  };
  const std::string Padded = "struct { char a; long b; } s; ",
                    Out = " copy_to_user(user, &s, sizeof(s));";
  CHECK_THAT(Why(Padded + "s.a = s.b = 1;" + Out),
             has("s, a struct with 7 bytes of padding"));
  CHECK_THAT(Why("struct queue s; s.head = 1;" + Out), has("length never set"));
  CHECK_THAT(Why("int n; if (user) n = 1; if (n) lock();"),
             has("n may be read"));
  CHECK_THAT(Why("user = kmalloc(8, 0);"), has("not zeroed"));
  CHECK(Why(Padded + "memset(&s, 0, sizeof(s)); s.a = 1;" + Out) == "no");
  CHECK(Why("struct queue s; s.head = s.length = 1;" + Out) == "no");
  CHECK(Why("user = kzalloc(8, 0);") == "no");
  CHECK(Why(Assertion) == "no");
}
