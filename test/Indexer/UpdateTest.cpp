// After any edit, the index answers as one that is made from nothing.
#include "TinyKernel.h"
#include "kreach/Index/Index.h"
#include "kreach/Support/Browse.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"
#include <random>

namespace kreach::test {
namespace {

const char *const Prelude = R"(#include <generated/autoconf.h>
#define CAP_SYS_ADMIN 21
#define EPERM 1
#define EINVAL 22
struct mutex { int held; };
struct box { struct mutex lock; struct box *next; int size, used; char bytes[16]; };
struct box_ops { int (*run)(struct box *, int); };
_Bool capable(int);
void mutex_lock(struct mutex *), mutex_unlock(struct mutex *), kfree(const void *);
void warn_at(int line);
unsigned long copy_from_user(void *, const void *, unsigned long);
void *memcpy(void *, const void *, unsigned long);
#define WARN() warn_at(__LINE__)
)";

Json indexAfter(const TinyKernel &Kernel, const std::string &File,
                const std::string &Text) {
  Kernel.write(File, Text);
  return Kernel.ask({"index"});
}

std::string storeWith(const std::string &Line) {
  return fmt::format(
      R"({}static int put(struct box *box, int size, char *from) {{
  if (size < 0)
    return -EINVAL;
  box->used = size;
  {}
  WARN();
  memcpy(box->bytes, from, size);
  return 0;
}}
static const struct {{ int limit; }} limits[] = {{{{1}}, {{2}}}};
long __x64_sys_store(struct box *box, char *from) {{
  int size;
  if (!capable(CAP_SYS_ADMIN))
    return -EPERM;
  copy_from_user(&size, from, sizeof(size));
  box->size = limits[box->used].limit;
  put(box, size, from);
  return 0;
}}
)",
      Prelude, Line);
}

TEST_CASE("only an edit that can change a path links the kernel again") {
  TinyKernel Kernel({{"include/generated/autoconf.h", ""},
                     {"store.c", storeWith("box->size = size;")}});
  Kernel.index();
  auto Warnings = [&] { return Kernel.run({"warnings"}).Out; };
  auto GateLine = [&] {
    return Kernel.ask({"reach", "put"})["paths"][0]["gates"][0]["line"];
  };
  REQUIRE_THAT(Warnings(), has("memcpy"));
  int Line = GateLine();

  SECTION("a check ends a warning, and moves the lines below it") {
    Json Report = indexAfter(Kernel, "store.c", storeWith(R"(box->size = size;
  if (size > 16)
    return -EINVAL;)"));
    CHECK(Report["updated"] == true);
    CHECK_THAT(Warnings(), !has("memcpy"));
    CHECK(GateLine() == Line + 2);
  }
  SECTION("a call") {
    CHECK(indexAfter(Kernel, "store.c",
                     storeWith("box->size = size; kfree(box);"))["updated"] ==
          false);
    CHECK_THAT(Kernel.run({"callees", "put"}).Out, has("kfree"));
  }
  SECTION("a test that keeps a call from running") {
    Json Report = indexAfter(
        Kernel, "store.c",
        storeWith("box->size = size; { int off = 1; if (off) return 0; }"));
    CHECK(Report["updated"] == false);
  }
}

TEST_CASE("a new link summarises only what an edit can change") {
  auto Chain = [](const std::string &Before, const std::string &Inside) {
    return fmt::format(R"({}{}
int drop(struct box *box) {{ {} return 0; }}
int middle(struct box *box) {{ drop(box); return box->used; }}
int idle(int n) {{ return n + 1; }}
long __x64_sys_idle(int n) {{ return idle(n); }}
)",
                       Prelude, Before, Inside);
  };
  TinyKernel Kernel({{"include/generated/autoconf.h", ""},
                     {"chain.c", Chain("", "")},
                     {"store.c", storeWith("box->size = size;")}});
  REQUIRE(Kernel.ask({"index"})["summarised"] == 6);
  auto Warnings = [&] { return Kernel.run({"warnings"}).Out; };
  std::string Earlier = Warnings();
  REQUIRE_THAT(Earlier, has("memcpy"));

  SECTION("a function that renumbers all the others") {
    Json Report =
        indexAfter(Kernel, "chain.c",
                   Chain("int aardvark(int abc) { return abc; }\n", ""));
    CHECK(Report["updated"] == false);
    CHECK(Report["summarised"] == 1);
    CHECK(Warnings() == Earlier);
  }
  SECTION("a call that changes a summary") {
    CHECK(indexAfter(Kernel, "chain.c",
                     Chain("", "kfree(box);"))["summarised"] == 2);
    CHECK_THAT(Kernel.run({"export", "signals"}).Out, has("use-after-free"));
  }
  SECTION("nothing is taken from a damaged index") {
    fs::path Index = Kernel.root() / ".kreach/index";
    std::string Bytes = readFile(Index, 16 * MiB);
    Bytes.at(Bytes.find("middle")) = 'M';
    writeFile(Index, Bytes, Durability::Cache);
    CHECK(indexAfter(Kernel, "chain.c", Chain("int more;", ""))["summarised"] ==
          6);
    CHECK(Warnings() == Earlier);
  }
  SECTION("an edit that an update took is not mistaken for the first text") {
    std::string Checked =
        storeWith("box->size = size;\n  if (size > 16)\n    return -EINVAL;");
    REQUIRE(indexAfter(Kernel, "store.c", Checked)["updated"] == true);
    REQUIRE_THAT(Warnings(), !has("memcpy"));
    Kernel.write("store.c", storeWith("box->size = size;"));
    CHECK(indexAfter(Kernel, "chain.c", Chain("int more;", ""))["updated"] ==
          false);
    CHECK(Warnings() == Earlier);
  }
}

TEST_CASE("two definitions that become variants lose the second's signals") {
  auto User = [](const char *Option, const char *Name, const char *More) {
    return fmt::format("{}\n#include <both.h>\n"
                       "int {}(struct box *box) {{ return drop(box){}; }}\n",
                       Option, Name, More);
  };
  TinyKernel Kernel({{"include/generated/autoconf.h", ""},
                     {"include/both.h", std::string(Prelude) + R"(#ifdef SAFE
static inline int drop(struct box *box) { return box->size; }
#endif
static inline int between(void) { return 1; }
#ifndef SAFE
static inline int drop(struct box *box) { kfree(box); return box->used; }
#endif
)"},
                     {"a.c", User("#define SAFE", "first", " + between()")},
                     {"b.c", User("", "second", "")}});
  Kernel.index();
  auto Signals = [&] { return Kernel.run({"export", "signals"}).Out; };
  REQUIRE_THAT(Signals(), has("use-after-free"));
  indexAfter(Kernel, "a.c", User("#define SAFE", "first", ""));
  std::string TakenOver = Signals();
  Kernel.ask({"index", "--rebuild"});
  CHECK(TakenOver == Signals());
}

/// Functions that call each other, as lists of statements to edit.
class RandomKernel {
public:
  explicit RandomKernel(unsigned Seed) : Random(Seed) {
    for (std::vector<std::string> &Body : Bodies)
      for (int Count = 0; Count < 9; ++Count)
        Body.push_back(Count % 3 == 1 ? call()
                       : pick(2)      ? plain()
                                      : withCall());
    Kernel.emplace(files());
    AllCommands = readJson(Kernel->root() / "compile_commands.json", MiB);
  }

  void edit() {
    std::map<std::string, std::string> Before = files();
    std::vector<std::string> &Body = Bodies[pick(Bodies.size())];
    auto Place = Body.begin() + pick(Body.size());
    switch (pick(17)) {
    case 0:
      Body.insert(Place, pick(2) ? call() : withCall());
      break;
    case 1:
      Body.insert(Place, "if (!capable(CAP_SYS_ADMIN))\n    return -EPERM;");
      break;
    case 2:
      Rows = 1 + pick(3);
      break;
    case 3:
      HasOption = !HasOption;
      break;
    case 4:
      toggleLastFile();
      break;
    case 5:
      Helper = pick(2) ? fmt::format("helper{}", pick(100)) : "";
      break;
    case 6:
      IsReversed = !IsReversed;
      break;
    case 7:
      Room = 8 << pick(3);
      break;
    case 8:
    case 9:
    case 10:
      Body.erase(Place);
      break;
    default:
      Body.insert(Place, plain());
    }
    for (const auto &[File, Text] : files())
      if (Text != Before.at(File))
        Kernel->write(File, Text);
  }

  /// \p Index is a directory in the kernel.
  std::string answersFrom(const std::string &Index) const {
    std::string All;
    auto Ask = [&](std::vector<std::string> Words) {
      Words.insert(Words.end(), {"--index", Kernel->root() / Index});
      All += join(std::vector(Words.begin(), Words.end() - 2), " ") + '\n' +
             Kernel->run(Words).Out;
    };
    for (const char *What : {"functions", "calls", "entries", "signals"})
      Ask({"export", What});
    Ask({"warnings", "--json"});
    for (const char *Field : {"box.used", "box.size", "box.next"})
      Ask({"uses", Field});
    for (int Line = 24; Line < 80; Line += 13)
      Ask({"reach", fmt::format("part{}.c:{}", Line % Files, Line)});
    return All;
  }

  std::optional<TinyKernel> Kernel;

private:
  static constexpr size_t Files = 3, PerFile = 4;

  size_t pick(size_t Count) { return Random() % Count; }
  std::string oneOf(const std::vector<std::string> &Forms) {
    return fmt::format(fmt::runtime(Forms[pick(Forms.size())]), pick(20));
  }
  std::string plain() {
    return oneOf({"if (n > {})\n    return -EINVAL;",
                  "if (n == {})\n    goto out;",
                  "if (box->used >= box->size + {})\n    return -EINVAL;",
                  "if (!box->next)\n    return {};", "box->used = n + {};",
                  "n &= {};", "n = box->used * {};", "box->bytes[n] = {};",
                  "box->next->size = {};", "box->next = 0;", "/* {} */\n"});
  }
  std::string withCall() {
    return oneOf({("mutex_lock(&box->lock);\n  box->size = {};\n  "
                   "mutex_unlock(&box->lock);"),
                  "mutex_lock(&box->lock);", "mutex_unlock(&box->lock);",
                  "kfree(box->next);", "WARN();",
                  "memcpy(box->bytes, box->next, n);",
                  "#ifdef CONFIG_EXTRA\n  kfree(box);\n#endif"});
  }
  std::string call() {
    return fmt::format(
        fmt::runtime(oneOf({"step{{}}(box, n);", "step{{}}(box, {});",
                            "n = step{{}}(box, n);",
                            "if (step{{}}(box, n))\n    goto out;"})),
        pick(Bodies.size()));
  }

  void toggleLastFile() {
    HasLastFile = !HasLastFile;
    Json Commands = AllCommands;
    if (!HasLastFile)
      Commands.erase(Commands.size() - 1);
    Kernel->write("compile_commands.json", dumpJson(Commands));
  }

  std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> All{
        {"include/generated/autoconf.h",
         HasOption ? "#define CONFIG_EXTRA 1\n" : ""},
        {"include/box.h", Prelude}};
    std::string &Header = All["include/box.h"];
    Header.replace(Header.find("[16]"), 4, fmt::format("[{}]", Room));
    if (!Helper.empty())
      All["part0.c"] = fmt::format(R"(#include <box.h>
struct mutex {0}_lock;
int step2(struct box *, int);
int {0}(struct box *box) {{ mutex_lock(&{0}_lock); return step2(box, 1); }}
)",
                                   Helper);
    for (size_t Place = 0; Place < Bodies.size(); ++Place) {
      size_t Id = IsReversed ? Bodies.size() - 1 - Place : Place;
      All["include/box.h"] +=
          fmt::format("int step{}(struct box *, int);\n", Id);
      std::string &Text = All[fmt::format("part{}.c", Id / PerFile)];
      Text +=
          fmt::format("{}int step{}(struct box *box, int n) {{\n  {}\nout:\n"
                      "  return n;\n}}\n",
                      Text.empty() ? "#include <box.h>\n" : "", Id,
                      join(Bodies[Id], "\n  "));
    }
    std::string &Text = All["part0.c"] +=
        "static const struct box_ops table[] = {\n";
    for (size_t Row = 0; Row < Rows; ++Row)
      Text += fmt::format("  {{step{}}},\n", 3 * Row + 1);
    Text += R"(};
long __x64_sys_box(struct box *box, void *from) {
  int n;
  copy_from_user(&n, from, sizeof(n));
  return table[box->size].run(box, n) + step0(box, n);
}
)";
    return All;
  }

  std::mt19937 Random;
  std::vector<std::vector<std::string>> Bodies{Files * PerFile};
  size_t Rows = 2, Room = 16;
  /// A function that comes before all the others, if it has a name.
  std::string Helper;
  bool IsReversed = false, HasOption = false, HasLastFile = true;
  Json AllCommands;
};

TEST_CASE("random edits leave the index as a cold one would be") {
  constexpr int Seeds = 5, Edits = 12;
  int Updates = 0;
  for (int Seed = 0; Seed < Seeds; ++Seed) {
    RandomKernel Random(Seed);
    const TinyKernel &Kernel = *Random.Kernel;
    Kernel.index();
    for (int Edit = 0; Edit < Edits; ++Edit) {
      CAPTURE(Seed, Edit);
      Random.edit();
      Updates += Kernel.ask({"index"})["updated"] == true;
      Kernel.ask({"index", "--rebuild", "--index", Kernel.root() / "cold"});
      REQUIRE(Random.answersFrom(".kreach") == Random.answersFrom("cold"));
    }
  }
  CHECK(Updates >= Seeds * Edits / 5);
}

TEST_CASE("a kill during an update leaves the last good index") {
  RandomKernel Random(7);
  const TinyKernel &Kernel = *Random.Kernel;
  fs::path Directory = Kernel.root() / ".kreach";
  auto IsWriting = [&] {
    return std::ranges::any_of(entriesOf(Directory), [](const fs::path &File) {
      return File.extension() == ".partial";
    });
  };
  Kernel.index();
  int CutShort = 0;
  for (int Edit = 0; Edit < 200 && CutShort < 4; ++Edit) {
    CAPTURE(Edit);
    Random.edit();
    Child Updating({siblingProgram("kreach"), "index", Kernel.root()});
    while (!IsWriting() && !Updating.hasEnded())
      continue;
    Updating.stop();
    CutShort += IsWriting();
    CHECK_NOTHROW(TableFile(Directory / "index", IndexFormat).verifyAll());
    Kernel.ask({"index", "--rebuild", "--index", Kernel.root() / "cold"});
    REQUIRE(Random.answersFrom(".kreach") == Random.answersFrom("cold"));
    Kernel.index();
    REQUIRE_FALSE(IsWriting());
  }
  CHECK(CutShort > 0);
}

} // namespace
} // namespace kreach::test
