#include "TinyKernel.h"
#include "kreach/Support/Json.h"

using namespace kreach;
using namespace kreach::test;

namespace {

const char *const ToolsSource = R"(struct box { char tag; long size; };
struct box_ops { void (*open)(struct box *); };
static void red_open(struct box *b) { b->size = 1; }
static void blue_open(struct box *b) { b->size = 2; }
struct box_ops red = { .open = red_open }, blue = { .open = blue_open };
void box_open(struct box_ops *ops, struct box *b) { ops->open(b); }
void box_start(struct box *b) { box_open(&red, b); box_open(&blue, b); }
)";

/// The text of one call through the real server, after "error: " if it failed.
std::string callTool(const TinyKernel &Kernel, const std::string &Name,
                     const Json &Arguments) {
  Json Call{{"jsonrpc", "2.0"},
            {"id", 1},
            {"method", "tools/call"},
            {"params", {{"name", Name}, {"arguments", Arguments}}}};
  ProcessResult Run = Kernel.run({"mcp"}, {.Input = dumpJson(Call, -1)});
  REQUIRE(Run.succeeded());
  Json Result = parseJson(Run.Out, "the reply")["result"];
  return (Result["isError"] == true ? "error: " : "") +
         Result["content"][0]["text"].get<std::string>();
}

} // namespace

TEST_CASE("each tool answers from the index") {
  TinyKernel Kernel(ToolsSource);
  Json Red{{"function", "main.c::red_open"}};
  CHECK_THAT(callTool(Kernel, "reach", Red), has("error: ") && has("index"));
  Kernel.index();
  CHECK_THAT(callTool(Kernel, "reach", Red), has("no path found"));
  CHECK_THAT(callTool(Kernel, "callers", Red), has("box_open"));
  CHECK_THAT(callTool(Kernel, "callees", {{"function", "box_open"}}),
             has("red_open") && has("blue_open"));
  CHECK_THAT(callTool(Kernel, "siblings", Red), has("blue_open"));
  CHECK_THAT(callTool(Kernel, "uses", {{"field", "box.size"}}),
             has("blue_open"));
  CHECK_THAT(
      callTool(Kernel, "uses", {{"field", "box.size"}, {"kind", "read"}}),
      has("0 uses"));
  CHECK_THAT(
      callTool(Kernel, "callers", {{"function", "red_open"}, {"depth", 2}}),
      has("ops->open(b);") && has("<- box_start  main.c:7"));
  CHECK_THAT(callTool(Kernel, "struct", {{"name", "struct box"}}),
             has("16 bytes, 56 bits of padding") && has("8  box.size"));
  CHECK(callTool(Kernel, "entries", Json::object()) == "none found\n");
  CHECK_THAT(callTool(Kernel, "prompt", Red), has("b->size = 1;"));
  CHECK(callTool(Kernel, "source", Red) ==
        "main.c\n3 static void red_open(struct box *b) { b->size = 1; }\n");
  CHECK_THAT(callTool(Kernel, "grep", {{"pattern", "^void \\w+"}}),
             has("main.c:6: void box_open") && !has("red_open"));
  CHECK_THAT(callTool(Kernel, "grep", {{"pattern", "("}}),
             has("not valid RE2"));
  CHECK_THAT(callTool(Kernel, "callers", {{"function", "red_opem"}}),
             has("error: ") && has("red_open"));
}

TEST_CASE("a slip in the arguments is named, and never answered with nothing") {
  TinyKernel Kernel(ToolsSource +
                    std::string("int two(void)\n{ return 2; }\n"));
  Kernel.index();
  CHECK_THAT(callTool(Kernel, "entries", {{"kind", "ioctls"}}),
             has("error: ") && has("kind ioctls"));
  CHECK_THAT(
      callTool(Kernel, "callers", {{"function", "red_open"}, {"offset", 9}}),
      has("error: offset 9 is past the end"));
  CHECK_THAT(callTool(Kernel, "callers", {{"name", "red_open"}}),
             has("callers(function, depth, offset)"));
  CHECK_THAT(callTool(Kernel, "struct", {{"name", "const struct box *"}}),
             has("16 bytes"));
  CHECK(callTool(Kernel, "source", {{"function", "two"}, {"first_line", 9}}) ==
        "main.c\n9 { return 2; }\n");
  CHECK_THAT(
      callTool(Kernel, "source", {{"function", "two"}, {"last_line", 2}}),
      has("two is lines 8 to 9"));
  CHECK_THAT(Kernel.run({"mcp", "--without", "grap"}).Err,
             has("no tool grap") && has("grep"));
}

TEST_CASE("answers are bounded, and only source in the tree is shown") {
  ScratchDirectory Outside;
  writeFile(Outside / "private.h", "secret\n");
  TinyKernel Kernel(ToolsSource);
  Kernel.index();
  for (const char *File : {"AGENTS.md", ".claude/hooks.h", "certs/key.pem"})
    Kernel.write(File, "secret\n");
  fs::create_symlink(Outside / "private.h", Kernel.root() / "link.h");
  fs::create_symlink(Outside.path(), Kernel.root() / "linked");
  for (const std::string &File : std::vector<std::string>{
           "AGENTS.md", ".claude/hooks.h", "certs/key.pem", "link.h",
           "linked/private.h", Outside / "private.h",
           ".." / Outside.path().filename() / "private.h", "-"}) {
    CHECK_THAT(callTool(Kernel, "source", {{"file", File}}), has("error: "));
    CHECK_THAT(callTool(Kernel, "grep", {{"pattern", "s"}, {"path", File}}),
               has("error: "));
  }
  CHECK(callTool(Kernel, "grep", {{"pattern", "secret"}}) == "no match\n");

  Kernel.write("long.h", std::string(5000, '\n'));
  CHECK_THAT(callTool(Kernel, "source", {{"file", "long.h"}}),
             has("first_line 401"));
  CHECK_THAT(callTool(Kernel, "grep", {{"pattern", "^$"}, {"path", "long.h"}}),
             has("long.h:100:") && !has("long.h:101:") && has("narrow"));
}
