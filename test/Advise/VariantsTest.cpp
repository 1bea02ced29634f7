#include "FooKernel.h"
#include "kreach/Support/Text.h"

namespace kreach::test {
namespace {

const std::string Declarations = R"(
typedef struct { int word; } spinlock_t;
struct dev { spinlock_t busy; int count, up; };
void spin_lock(spinlock_t *), spin_unlock(spinlock_t *), log_it(void);
void kfree(void *);
void fill(char *, int), port_unbind(struct dev *), wipe(struct dev *);
int port_bind(struct dev *), add(struct dev *), pkt_head(struct dev *);
int pkt_head_is_set(struct dev *), send_it(struct dev *);
struct dev *lookup(int);
#define hold_lock(d) spin_lock(&(d)->busy)
)";

using Functions = std::map<std::string, std::string>;

/// The variants among \p Others, as "NAME/BASIS" in order of name. \p Fix is
/// the fixed function's body, with a diff's signs.
std::string variantsOf(std::string_view Fix, const Functions &Others) {
  auto Heading = [](const std::string &Name) {
    return fmt::format("int {}(struct dev *d, char *to, int n)\n{{\n", Name);
  };
  std::string Source = "#include \"all.h\"\n" + Heading("fixed");
  size_t Old = 2, New = 2;
  for (std::string_view Line : splitLines(Fix)) {
    if (Line[0] != '+')
      Source += fmt::format("{}\n", Line.substr(1));
    Old += Line[0] != '+';
    New += Line[0] != '-';
  }
  Source += "return 0;\n}\n";
  for (const auto &[Name, Text] : Others)
    Source += Heading(Name) + Text + "\nreturn 0;\n}\n";
  TinyKernel Kernel({{"main.c", Source}, {"include/all.h", Declarations}});
  Kernel.index();
  std::string Patch = savedInput(
      "variant",
      fmt::format("--- a/main.c\n+++ b/main.c\n@@ -2,{} +2,{} @@\n {}\n {{\n{}",
                  Old, New, splitLines(Source)[1], Fix));
  Json Answer = Kernel.ask({"variants", "--patch", Patch, "--all"});
  std::vector<std::string> Found;
  for (const Json &One : Answer["variants"])
    Found.push_back(One["function"].get<std::string>() + '/' +
                    One["basis"].get<std::string>());
  std::ranges::sort(Found);
  return join(Found, " ");
}

TEST_CASE("a check counts if it guards every path to the use") {
  CHECK(
      variantsOf(
          "+if (n > 8)\n+return -1;\n fill(to, n);\n",
          {{"bare", "fill(to, n);"},
           {"branch", "if (d->up) {\nif (n > 8)\nreturn -1;\n}\nfill(to, n);"},
           {"logs", "if (n > 8)\nlog_it();\nfill(to, n);"},
           {"renewed", "if (n > 8)\nreturn -1;\nn = add(d);\nfill(to, n);"},
           {"zero", "if (!n)\nreturn -1;\nfill(to, n);"},
           {"ok_above", "if (n > 8)\nreturn -1;\nfill(to, n);"},
           {"ok_below", "goto test;\nuse:\nfill(to, n);\nreturn 1;\ntest:\n"
                        "if (n < 8)\ngoto use;"},
           {"ok_clamped", "if (n > 8)\nn = 8;\nfill(to, n);"},
           {"ok_kept", "int big = n > 8;\nif (big)\nreturn -1;\nfill(to, n);"},
           {"unbuilt", "#ifdef OTHER\nfill(to, n);\n#endif"}}) ==
      "bare/flow branch/flow logs/flow renewed/flow unbuilt/text zero/flow");
}

TEST_CASE("a result must be tested before it is followed") {
  CHECK(variantsOf(
            " d = lookup(n);\n+if (!d)\n+return -1;\n d->count = 1;\n",
            {{"late", "d = lookup(n);\nd->count = 1;\nif (!d)\nreturn -1;"},
             {"ok_tested", "d = lookup(n);\nif (d)\nd->count = 1;"},
             {"ok_unused", "d = lookup(n);\nn = 1;"}}) == "late/flow");
}

TEST_CASE("a predicate must guard the call, for the same object") {
  CHECK(variantsOf(
            "+if (!pkt_head_is_set(d))\n+return 0;\n n = pkt_head(d);\n",
            {{"branch", "if (d->up && !pkt_head_is_set(d))\nreturn 0;\n"
                        "n = pkt_head(d);"},
             {"other",
              "struct dev *e = d + 1;\nif (!pkt_head_is_set(e))\nreturn 0;\n"
              "n = pkt_head(d);"},
             {"ok", "if (pkt_head_is_set(d))\nn = pkt_head(d);"}}) ==
        "branch/flow other/flow");
}

TEST_CASE("a lock counts while it is held, whoever takes it") {
  std::string Take = GENERATE("spin_lock(&d->busy)", "hold_lock(d)");
  CHECK(
      variantsOf("+" + Take + ";\n d->count++;\n+spin_unlock(&d->busy);\n",
                 {{"dropped", Take + ";\nspin_unlock(&d->busy);\nd->count++;"},
                  {"ok_inner", "d->count++;"},
                  {"ok_outer", "spin_lock(&d->busy);\nok_inner(d, to, n);\n"
                               "d->count++;\nspin_unlock(&d->busy);"}}) ==
      "dropped/flow");
}

TEST_CASE("a release is wanted on every path to an error") {
  std::string Bound = "n = port_bind(d);\nif (n)\nreturn n;\n";
  CHECK(
      variantsOf(
          " n = port_bind(d);\n if (n)\n return n;\n if (add(d)) {\n"
          "+port_unbind(d);\n return -1;\n }\n",
          {{"second", Bound + "if (add(d)) {\nport_unbind(d);\nreturn -1;\n}\n"
                              "if (send_it(d))\nreturn -2;"},
           {"skips", Bound + "if (add(d))\ngoto out;\nreturn 0;\n"
                             "port_unbind(d);\nout:\nreturn -1;"},
           {"ok_label", Bound + "if (add(d))\ngoto out;\nreturn 0;\nout:\n"
                                "port_unbind(d);\nreturn -1;"}}) ==
      "second/flow skips/flow");
}

TEST_CASE("an object that nothing can have kept is released at every exit") {
  std::string Made = "d = lookup(n);\nif (!d)\nreturn 0;\n";
  CHECK(
      variantsOf(" d = lookup(n);\n if (n) {\n+kfree(d);\n return 0;\n }\n",
                 {{"early", Made + "if (n)\nreturn 0;\nkfree(d);"},
                  {"ok_kept", Made + "if (!add(d))\nreturn 0;\nkfree(d);"}}) ==
      "early/flow");
}

TEST_CASE("a field needs its test where code relies on it, or is much alike") {
  CHECK(
      variantsOf("+if (d->count > 8)\n+return -1;\n fill(to, 8);\n"
                 " n = d->count;\n",
                 {{"indexes", "if (n)\nto[d->count] = 0;\nif (d->count)\nn++;"},
                  {"twin", "fill(to, 8);\nn = d->count;"},
                  {"ok_tested", "n = d->count;\nif (n < 4)\nto[n] = 0;"}}) ==
      "indexes/flow twin/flow");
}

TEST_CASE("a call that a fix adds is wanted on every path to the next") {
  CHECK(variantsOf("+wipe(d);\n send_it(d);\n",
                   {{"branch", "if (n)\nwipe(d);\nsend_it(d);"},
                    {"ok", "wipe(d);\nsend_it(d);"},
                    {"unlike", "add(d);"}}) == "branch/flow");
}

} // namespace
} // namespace kreach::test
