// Each case is a way in which one file could leak into the facts of the next.
#include "TinyKernel.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach::test {
namespace {

using Sources = std::map<std::string, std::string>;

std::map<std::string, uint64_t> hashesOfFacts(const TinyKernel &Kernel) {
  std::map<std::string, uint64_t> Hashes;
  for (const fs::path &Unit :
       fs::directory_iterator(Kernel.root() / ".kreach/facts/units"))
    Hashes[Unit.filename()] = hashBytes(readFile(Unit, MiB));
  Hashes["index"] =
      hashBytes(readFile(Kernel.root() / ".kreach/index", 16 * MiB));
  return Hashes;
}

/// Checks that sharing changes no byte. Returns how many files shared headers.
size_t filesSharing(const Sources &Files, size_t Broken = 0) {
  TinyKernel Kernel(Files);
  Json Fast = Kernel.ask({"index", "-j1"});
  INFO(dumpJson(Fast));
  CHECK(Fast["problems"].size() == Broken);
  std::map<std::string, uint64_t> Shared = hashesOfFacts(Kernel);
  Json Plain = Kernel.ask({"index", "--plain", "--rebuild"});
  CHECK(Plain["parsed_with_shared_headers"] == 0);
  for (const auto &[Name, Hash] : hashesOfFacts(Kernel)) {
    INFO(Name);
    CHECK(Shared[Name] == Hash);
  }
  return Fast["parsed_with_shared_headers"];
}

std::string guarded(const std::string &Name, const std::string &Text) {
  return "#ifndef " + Name + "\n#define " + Name + "\n" + Text + "\n#endif\n";
}

TEST_CASE("headers are shared in any order of inclusion") {
  CHECK(
      filesSharing(
          {{"include/base.h",
            guarded("BASE", "struct s { int n; };\n#define ONE 1")},
           {"include/x.h", guarded("X", "#include <base.h>\nstatic inline int "
                                        "x(struct s *p) { return p->n; }")},
           {"include/y.h", guarded("Y", "#include <base.h>\nstatic inline int "
                                        "y(void) { return ONE; }")},
           {"a.c", "#include <x.h>\n#include <y.h>\nint a(struct s *p) { "
                   "return x(p); }"},
           {"b.c", "#include <y.h>\n#include <x.h>\nint b(struct s *p) { "
                   "return x(p) + y(); }"},
           {"c.c", "#include <y.h>\nint c(void) { return y() + sizeof(struct "
                   "s); }"}}) == 2);
}

TEST_CASE("a file's own names and macros end with it") {
  CHECK(
      filesSharing(
          {{"a.c",
            "#define N 1\nstruct own { int i; };\nenum { E = 1 };\ntypedef int "
            "t;\n"
            "static int f(struct own *p) { return p->i + N + E; }\nint v = 1;"},
           {"b.c", "#ifndef N\n#define N 2\n#endif\nstruct own { long l, i; "
                   "};\nenum { E = 5 };\n"
                   "long t;\nlong f(struct own *p) { return p->i + N + E; "
                   "}\nstatic char v;"}}) == 1);
}

TEST_CASE("the names of a header that is not included are free") {
  CHECK(
      filesSharing(
          {{"include/x.h", guarded("X", "enum { LIMIT = 4 };\nstatic inline "
                                        "int get(void) { return 1; }")},
           {"a.c", "#include <x.h>\nint a(void) { return get() + LIMIT; }"},
           {"b.c",
            "static long LIMIT;\nstatic long get(int i) { return LIMIT + i; }"},
           {"c.c", "#include <x.h>\nint c(void) { return get() + LIMIT; }"}}) ==
      2);
}

TEST_CASE("a forgotten include is an error, whatever was parsed before") {
  std::string Use = GENERATE(
      "int b(void) { return LIMIT; }", "int b(struct s *p) { return p->n; }",
      "int b(void) { return sizeof(struct s); }", "number b;");
  INFO(Use);
  filesSharing(
      {{"include/x.h",
        guarded("X",
                "enum { LIMIT };\nstruct s { int n; };\ntypedef int number;")},
       {"a.c", "#include <x.h>\nint a;"},
       {"b.c", Use}},
      1);
}

TEST_CASE("a macro set before an include changes that file's header alone") {
  std::string Header = GENERATE(
      "void on(void), off(void);\n#ifdef DEBUG\nstatic inline void f(void) { "
      "on(); }\n"
      "#else\nstatic inline void f(void) { off(); }\n#endif",
      "void on(void), off(void);\nstatic inline void f(void) {\n#if "
      "DEBUG\non();\n#endif\n}",
      "#ifndef DEBUG\n#define DEBUG 0\n#endif\nstatic inline int f(void) { "
      "return DEBUG; }",
      "#ifndef DEBUG\n#define DEBUG 8\n#endif\nstruct s { char c[DEBUG]; };\n"
      "#define f() sizeof(struct s)");
  INFO(Header);
  filesSharing(
      {{"include/x.h", guarded("X", Header)},
       {"a.c", "#include <x.h>\nlong a(void) { return (long)({ f(); 0; }); }"},
       {"b.c", "#define DEBUG 1\n#include <x.h>\nvoid b(void) { f(); }"},
       {"c.c", "#include <x.h>\nvoid c(void) { f(); }"}});
}

TEST_CASE("a message prefix does not keep a file from sharing") {
  CHECK(filesSharing(
            {{"include/x.h",
              guarded("X",
                      "#ifndef pr_fmt\n#define pr_fmt(f) f\n#endif\n"
                      "void printk(const char *);\n#define pr_err(f) "
                      "printk(pr_fmt(f))\n"
                      "static inline void oops(void) { pr_err(\"oops\"); }")},
             {"a.c", "#define pr_fmt(f) \"a: \" f\n#include <x.h>\nvoid "
                     "a(void) { oops(); pr_err(\"1\"); }"},
             {"b.c",
              "#include <x.h>\nvoid b(void) { oops(); pr_err(\"2\"); }"}}) ==
        1);
}

TEST_CASE("a stand-in for a built-in macro does not replace it") {
  filesSharing(
      {{"include/x.h",
        guarded(
            "X",
            "#ifndef __has_attribute\n#define __has_attribute(x) 0\n#endif")},
       {"a.c",
        "#include <x.h>\nint a(void) { return __has_attribute(weak); }"}});
}

TEST_CASE("a guard that follows an include still guards") {
  CHECK(filesSharing(
            {{"include/base.h", guarded("BASE", "")},
             {"include/x.h",
              "#include <base.h>\n" + guarded("X", "struct s { int n; };")},
             {"a.c",
              "#include <x.h>\n#include <x.h>\n#include <x.h>\nstruct s a;"},
             {"b.c", "#include <x.h>\n#include <x.h>\nstruct s b;"}}) == 1);
}

TEST_CASE("a header's function is the same wherever __COUNTER__ stands") {
  std::string Specifiers = GENERATE("static inline", "static");
  CHECK(
      filesSharing(
          {{"include/x.h",
            guarded("X", Specifiers + " int f(void) { return __COUNTER__; }")},
           {"a.c", "#include <x.h>\nint a(void) { return f() + __COUNTER__; }"},
           {"b.c", "#if __COUNTER__\n#endif\n#include <x.h>\nint b(void) { "
                   "return f() + __COUNTER__; }"}}) == 1);
}

TEST_CASE("a header's module strings are shared, but not its numbered tables") {
  auto Sharing = [](const std::string &Variable) {
    return filesSharing(
        {{"include/x.h",
          guarded("X", "#define JOIN(a, b) a##b\n#define ID(n) JOIN(id, n)\n"
                       "struct s { int n; };\nvoid f(void);\nstatic "
                       "__attribute__((used)) " +
                           Variable)},
         {"a.c", "#include <x.h>\nvoid f(void) {}"},
         {"b.c", "#if __COUNTER__\n#endif\n#include <x.h>\nvoid b(void) {}"}});
  };
  CHECK(Sharing("char ID(__COUNTER__)[] = \"import_ns=X\";") == 1);
  CHECK(Sharing("void *ID(__COUNTER__) = f;") == 0);
}

TEST_CASE("an inline function takes its types from the file's own headers") {
  filesSharing(
      {{"include/narrow.h", guarded("NARROW", "typedef char word;")},
       {"include/wide.h", guarded("WIDE", "typedef long word;")},
       {"include/x.h",
        guarded("X", "static inline int f(void) { return sizeof(word); }")},
       {"a.c",
        "#include <narrow.h>\n#include <x.h>\nint a(void) { return f(); }"},
       {"b.c",
        "#include <wide.h>\n#include <x.h>\nint b(void) { return f(); }"}});
}

TEST_CASE("a template header is expanded for each includer") {
  filesSharing(
      {{"include/gen.h", "static inline int NAME(void) { return hook(); }\n"},
       {"a.c", "static int hook(void) { return 1; }\n#define NAME "
               "one\n#include <gen.h>\n"
               "#undef NAME\n#define NAME two\n#include <gen.h>\nint a(void) { "
               "return one() + two(); }"},
       {"b.c", "static long hook(void) { return 2; }\n#define NAME "
               "one\n#include <gen.h>\n"
               "int b(void) { return one(); }"}});
}

TEST_CASE("attributes and definitions do not pass to the next file") {
  filesSharing(
      {{"include/x.h", guarded("X", "int hook(void);\nextern int count;")},
       {"include/init.h",
        guarded("INIT", "int hook(void) __attribute__((section(\".init\")));")},
       {"a.c", "#include <x.h>\n__attribute__((weak)) int hook(void) { return "
               "0; }\nint count = 1;"},
       {"b.c", "#include <init.h>\nint b(void) { return hook(); }"},
       {"c.c",
        "#include <x.h>\nint hook(void) { return count; }\nint count;"}});
}

TEST_CASE("a promise not to return stays with the header that makes it") {
  filesSharing({{"include/x.h",
                 guarded("X", "void stop(void) __attribute__((noreturn));")},
                {"include/y.h", guarded("Y", "void stop(void), later(void);")},
                {"a.c", "#include <x.h>\nvoid a(void) { stop(); }"},
                {"b.c", "#include <y.h>\nvoid b(void) { stop(); later(); }"}});
}

TEST_CASE("two headers may give one tag different layouts") {
  filesSharing(
      {{"include/x.h", guarded("X", "struct s { int n; };")},
       {"include/y.h", guarded("Y", "struct s { long pad, n; };")},
       {"a.c", "#include <x.h>\nint a(struct s *p) { return p->n; }"},
       {"b.c", "#include <y.h>\nint b(struct s *p) { return p->n; }"},
       {"c.c", "struct s { char n; };\nint c(struct s *p) { return p->n; }"}});
}

TEST_CASE("pragmas and __COUNTER__ start afresh in each file") {
  std::string First = GENERATE("#pragma pack(1)\n", "#pragma GCC poison n\n",
                               "int a = __COUNTER__;\n");
  INFO(First);
  filesSharing(
      {{"a.c", First + "int first;"},
       {"b.c", "struct s { char c; int n; };\n"
               "int b(void) { return sizeof(struct s) + __COUNTER__; }"}});
}

TEST_CASE("#pragma pack reaches into headers and out of them") {
  std::string Pair = "{ char c; int n; };";
  auto Use = [](const std::string &Function, const std::string &Tag) {
    return "int " + Function + "(struct " + Tag +
           " *p) { return p->n + sizeof *p; }";
  };
  Sources Files = {{"include/in.h", guarded("IN", "struct in " + Pair)},
                   {"include/open.h",
                    guarded("OPEN", "#pragma pack(push, 1)\n#include <in.h>")},
                   {"a.c", "#include <open.h>\n" + Use("a", "in")},
                   {"b.c", "#include <open.h>\nstruct own " + Pair +
                               Use("b", "own") +
                               "\n#pragma pack(pop)\nstruct late " + Pair +
                               Use("b2", "late")}};
  CHECK(filesSharing(Files) == 1);
  Files["c.c"] = "#include <in.h>\n" + Use("c", "in");
  CHECK(filesSharing(Files) == 1);
}

TEST_CASE("after a clash, sharing goes on from the public headers") {
  Sources Files = {
      {"include/x.h", guarded("X", "static inline int x(void) { return 1; }")}};
  for (std::string Driver : {"a", "b", "c"}) {
    Files[Driver + "/own.h"] =
        guarded("OWN", "#include <x.h>\nstruct priv { int " + Driver + "; };");
    for (std::string File : {"1", "2"})
      Files[Driver + "/" + File + ".c"] =
          "#include \"own.h\"\nint " + Driver + File +
          "(struct priv *p) { return x() + p->" + Driver + "; }";
  }
  CHECK(filesSharing(Files) == 3);
}

TEST_CASE("a broken file leaves nothing behind") {
  filesSharing(
      {{"include/x.h", guarded("X", "static inline int f(void) { return 1; }")},
       {"a.c", "#define return oops(\n#include <x.h>\nint a(void) { f(); }"},
       {"b.c", "#include <x.h>\nint b(void) { return f(); }\nint cut(void) {"},
       {"c.c", "#include <x.h>\nint c(void) { return f(); }"}},
      2);
}

} // namespace
} // namespace kreach::test
