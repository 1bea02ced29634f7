#include "kreach/Kbuild/SourceConditions.h"
#include "Condition.h"
#include "Testing.h"
#include "kreach/Support/Text.h"
#include <random>

using namespace kreach;

namespace {

using Names = std::vector<std::string>;

const TreeOverlay ToyTree = {
    {".config",
     "CONFIG_NET=y\nCONFIG_HAS_IO=y\nCONFIG_FOO=m\nCONFIG_64BIT=y\n"},
    {"Kconfig", "config HAS_IO\n\tdef_bool y\nconfig NET\n\tbool \"Net\"\n"
                "config COMPILE_TEST\n\tbool \"Test\"\n"
                "if NET\nsource \"net/Kconfig\"\nendif\n"},
    {"net/Kconfig",
     "menu \"Protocols\"\n\tdepends on HAS_IO\n"
     "config FOO\n\ttristate \"Foo\"\n\thelp\n\t  This\n\t  depends on "
     "prose.\n\n"
     "config FOO_STATS\n\tbool \"Stats\"\n\tdepends on FOO && \\\n\t\tBAR\n"
     "config BAR\n\tbool \"Bar\"\n\tselect HELPER\nendmenu\n"
     "config HELPER\n\tbool\n"
     "config SOC\n\tbool \"Soc\"\n\tdepends on ARCH_OTHER || COMPILE_TEST\n"},
    {"Kbuild", "obj-$(CONFIG_NET) += net/\n"},
    {"net/Makefile",
     "obj-y := core.o word_$(BITS).o\n"
     "obj-$(subst m,y,$(CONFIG_FOO)) += foo/\n"
     "obj-$(CONFIG_HELPER) += helper.o\nobj-$(CONFIG_SOC) += soc.o\n"
     "ifeq ($(CONFIG_BAR),y)\nobj-y += bar.o\nelse\n"
     "obj-y += nobar.o\nendif\n"},
    {"net/foo/Makefile",
     "obj-$(CONFIG_FOO) += foo.o\nfoo-y := main.o $(more-y)\n"
     "more-$(CONFIG_FOO_STATS) += \\\n\tsub/stats.o\n"},
    {"net/core.c",
     "#ifdef CONFIG_BAR\n#include \"part.c\"\n"
     "#elif IS_ENABLED(CONFIG_FOO) || defined(CONFIG_SOC)\n"
     "int four;\n#else\nint six;\n#endif\n"
     "#ifdef DEBUG\nint nine;\n#endif\n#ifdef CONFIG_FOO\nint twelve;\n"
     "#endif\nvoid shared(void) {}\n"},
    {"arch/other/fault.c", "void shared(void) {}\nvoid foreign(void) {}\n"},
    {"tools/test.c", "void outside(void) {}\n"}};

struct ToyConditions {
  ScratchDirectory Root;
  KernelBuild Build{Root.path(), Root.path(), Root / ".config", "x86"};

  ToyConditions() {
    for (const auto &[Path, Text] : ToyTree)
      writeFile(Root / Path, Text, Durability::Cache);
  }
  ConfigCondition at(std::string_view File, unsigned Line = 0,
                     TreeOverlay Overlay = {}) const {
    return SourceConditions(Build, Root / ".cache", std::move(Overlay))
        .at(File, Line);
  }
  size_t count(std::string_view Name) const {
    return SourceConditions(Build, Root / ".cache")
        .definitionsNamed(Name)
        .size();
  }
};

} // namespace

TEST_CASE_METHOD(ToyConditions, "makefiles and Kconfig give a file's options") {
  CHECK(at("net/foo/main.c").Options == Names{"FOO", "NET"});
  CHECK(at("net/foo/main.c").Holds);

  ConfigCondition Stats = at("net/foo/sub/stats.c");
  CHECK(Stats.Expression == "FOO_STATS && FOO && NET && BAR");
  CHECK(Stats.Missing == Names{"FOO_STATS", "BAR"});
  CHECK((!Stats.Holds && Stats.Attainable));

  CHECK(at("net/helper.c").Missing == Names{"HELPER", "BAR"});
  CHECK(at("net/nobar.c").Expression == "!BAR && NET");
  CHECK((at("net/nobar.c").Holds && !at("net/bar.c").Holds));
  CHECK((at("net/word_64.c").Holds && !at("net/word_32.c").Holds));
  CHECK(at("net/part.c").Missing == Names{"BAR"});
  CHECK(!at("net/soc.c").Attainable);
  CHECK(!at("arch/other/fault.c").Holds);
}

TEST_CASE_METHOD(ToyConditions, "#if lines add to them") {
  CHECK(at("net/core.c", 4).Expression == "(FOO || SOC) && !BAR && NET");
  CHECK((at("net/core.c", 4).Holds && !at("net/core.c", 6).Holds));
  CHECK(at("net/core.c", 9).OtherGuards == Names{"defined DEBUG"});
  // #ifdef does not see a module.
  CHECK(!at("net/core.c", 12).Holds);
  CHECK(at("net/core.c", 14).Expression == "NET");
}

TEST_CASE_METHOD(ToyConditions, "edits, overlays and a damaged cache") {
  CHECK(at("net/bar.c").Missing == Names{"BAR"});
  std::string Edited = "config BAR\n\tbool \"Bar\"\n\tdepends on NEW\n"
                       "config NEW\n\tbool \"New\"\n";
  CHECK(at("net/bar.c", 0, {{"net/Kconfig", Edited}}).Missing ==
        Names{"BAR", "NEW"});
  CHECK(at("net/bar.c").Missing == Names{"BAR"});
  writeFile(Root / "net/Kconfig", Edited);
  CHECK(at("net/bar.c").Missing == Names{"BAR", "NEW"});
  writeFile(Root / ".cache/kconfig.table", "rubbish");
  CHECK(at("net/bar.c").Missing == Names{"BAR", "NEW"});
}

TEST_CASE_METHOD(ToyConditions, "names are found over the whole tree") {
  CHECK(count("shared") == 1);
  CHECK(count("foreign") == 1);
  CHECK(count("outside") == 0);
  CHECK(count("later") == 0);
  writeFile(Root / "net/later.c", "int later(void) { return 0; }\n");
  CHECK(count("later") == 1);
}

TEST_CASE("definitions are told from their look-alikes") {
  Names Found;
  for (const LexicalDefinition &One : findDefinitions(R"(int declared(void);
struct __aligned(8) record { int (*field)(void); };
static struct ops table[N(2)] = { .f = f };
NO_SEMICOLON(x)
static void *start(int a)
	__acquires(lock)
{
#ifdef A
	if (a) {
#else
	if ('}') { /* } */
#endif
	}
}
#define HIDDEN(x) void x(void) { \
}
SYSCALL_DEFINE1(close, unsigned int, fd) { }
COMPAT_SYSCALL_DEFINE0(wait) { }
)",
                                                      "f.c"))
    Found.push_back(One.Name + ' ' + std::to_string(One.Line) + '-' +
                    std::to_string(One.EndLine));
  CHECK(Found == Names{"start 5-14", "__do_sys_close 17-17",
                       "__do_compat_sys_wait 18-18"});
}

TEST_CASE("a condition means the same once printed, and the opposite negated") {
  std::mt19937 Random(5);
  DotConfig Config("CONFIG_A=y\nCONFIG_B=m\n");
  std::function<std::string(unsigned)> Make =
      [&](unsigned Depth) -> std::string {
    unsigned Pick = Random() % (Depth ? 7 : 4);
    if (Pick < 4)
      return Names{"A", "B=y", "C", "C!=n"}[Pick];
    return Pick == 4 ? "!(" + Make(Depth - 1) + ')'
                     : '(' + Make(Depth - 1) + (Pick == 5 ? "&&" : "||") +
                           Make(Depth - 1) + ')';
  };
  for (unsigned Round = 0; Round < 500; ++Round) {
    Condition Parsed = Condition::fromKconfig(Make(4));
    bool Value = Parsed.evaluate(Config).value();
    REQUIRE(Condition::fromKconfig(Parsed.text()).evaluate(Config) == Value);
    REQUIRE((!Parsed).evaluate(Config) == !Value);
  }
  CHECK(
      !Condition::fromKconfig(std::string(100000, '(') + "A").evaluate(Config));
}

TEST_CASE("any bytes give definitions that lie within the text") {
  std::mt19937 Random(9);
  const Names Pieces = {"f(",        ")",         "{",        "}",  "\n",
                        "\n#if A\n", "\n#else\n", "\n#endif", "\"", "'",
                        "/*",        "*/",        "\\",       "//", "f(){"};
  for (unsigned Round = 0; Round < 1000; ++Round) {
    std::string Text;
    for (unsigned I = 0; I < 20; ++I)
      Text += Pieces[Random() % Pieces.size()];
    size_t Lines = splitLines(Text).size();
    for (const LexicalDefinition &One : findDefinitions(Text, ""))
      REQUIRE((One.Line <= One.EndLine && One.EndLine <= Lines));
    REQUIRE(preprocessorCondition(Text, 1).isAlways());
  }
}

TEST_CASE_METHOD(ToyConditions, "a dependency may hold under a condition") {
  auto Missing = [&](const std::string &While) {
    return at("net/bar.c", 0,
              {{"net/Kconfig",
                "config BAR\n\tbool \"Bar\"\n\tdepends on NEW if " + While +
                    "\nconfig NEW\n\tbool \"New\"\n"}})
        .Missing;
  };
  CHECK(Missing("NET") == Names{"BAR", "NEW"});
  CHECK(Missing("COMPILE_TEST") == Names{"BAR"});
}
