// The forms in which the queries answer.
#include "Schemas.h"
#include "Sketch.h"
#include "kreach/Support/Text.h"

using namespace kreach;
using namespace kreach::test;

namespace {

constexpr const char *AnsweredSource = R"(
  LEAF(handler) LEAF(unused)
  struct hook { int (*run)(void); } hook = { handler };
  long sys_admin(void) {
    if (!capable(CAP_SYS_ADMIN)) return -EPERM;
    return hook.run();
  })";

} // namespace

TEST_CASE("each JSON answer follows its schema") {
  Sketch Kernel(AnsweredSource);
  for (const char *Command : {"reach", "show", "callers", "callees"})
    for (const char *Function : {"handler", "unused", "sys_admin"})
      validated(Command, Kernel.run({Command, Function, "--json"}).Out);
  validated("entries", Kernel.run({"entries", "--json"}).Out);
  validated("surface", Kernel.run({"entries", "--summary", "--json"}).Out);
  for (std::string What : {"functions", "calls", "entries", "commands"}) {
    std::string Lines = Kernel.run({"export", What}).Out;
    CHECK_FALSE(Lines.empty());
    for (std::string_view Line : splitLines(Lines))
      validated("export-" + What, std::string(Line));
  }
}

TEST_CASE("text and drawings name the entry, the install and the gate") {
  Sketch Kernel(AnsweredSource);
  CHECK_THAT(Kernel.run({"reach", "handler"}).Out,
             has("syscall admin: root") &&
                 has("hook.run, installed at main.c:3") &&
                 has("CAP_SYS_ADMIN in the initial user namespace  main.c:5"));
  CHECK_THAT(Kernel.run({"reach", "unused"}).Out,
             has("no path found") && has("nothing in this build calls it"));
  CHECK_THAT(
      Kernel.run({"reach", "handler", "--dot"}).Out,
      has("digraph reach {") &&
          has(R"("sys_admin\nmain.c" -> "handler\nmain.c" [style=dashed)"));
  CHECK_THAT(Kernel.run({"callers", "handler", "--dot"}).Out,
             has(R"("sys_admin\nmain.c" -> "handler\nmain.c")"));
  CHECK_THAT(Kernel.run({"show", "main.c:5"}).Out,
             has("6\t    return hook.run();") && !has("LEAF"));
  CHECK(Kernel.run({"reach", "handler", "--dot", "--json"}).Code == 2);
}

TEST_CASE("a slip on the command line is named, with the way out") {
  Sketch Kernel(AnsweredSource);
  CHECK(Kernel.reach("handler+0x12/0x40")["status"] == "reachable");
  CHECK_THAT(Kernel.run({"reach", "main.c"}).Err, has("main.c:NAME"));
  CHECK_THAT(Kernel.run({"reach", "handler", "--paths", "0"}).Err,
             has("from 1 to 1000"));
  CHECK_THAT(runKreach({"raech", "handler"}).Err, has("did you mean reach?"));
  CHECK_THAT(runKreach({"help", "reach"}).Out, has("--paths"));
}
