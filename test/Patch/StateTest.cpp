#include "kreach/Patch/State.h"
#include "Patches.h"

using namespace kreach;
using namespace kreach::test;

static std::string stateIn(const Tree &Files, const std::string &Text) {
  ScratchDirectory Root;
  for (const auto &[Path, Bytes] : Files)
    writeFile(Root / Path, Bytes, Durability::Cache);
  PatchFit Fit =
      fitOf(readPatches(Text, "test").Patches, VisibleTree(Root.path()));
  return std::string(nameOf(Fit.State)) + (Fit.IsCertain ? "" : "?");
}

TEST_CASE("a patch is missing from a tree, applied in it, or differs") {
  std::string Change = edit("two", "2");
  CHECK(stateIn(Original, Change) == "missing");
  CHECK(stateIn({{"f.c", "zero\r\none\r\n2\r\nthree\r\n"}}, Change) ==
        "applied");
  CHECK(stateIn({{"f.c", "one\nII\nthree\n"}}, Change) == "differs?");
  CHECK(stateIn({{"g.c", "one\n2\nthree\n"}}, Change) == "differs?");
  CHECK(stateIn({{"f.c", "one\n2\nthree\n"}, {"g.c", "one\ntwo\nthree\n"}},
                Change + edit("two", "2", "g.c")) == "differs?");
}

TEST_CASE("a sibling that has the patched text does not make a patch applied") {
  std::string Change =
      "--- a/f.c\n+++ b/f.c\n@@ -53,2 +53,3 @@ int put(int n)\n"
      " \tlock();\n+\tcheck(n);\n \tuse(n);\n";
  auto Function = [](const std::string &Name, const std::string &Line) {
    return "int " + Name + "(int n)\n{\n\tlock();\n" + Line + "\tuse(n);\n}\n";
  };
  std::string Check = "\tcheck(n);\n";
  auto State = [&](const std::string &Text) {
    return stateIn({{"f.c", Text}}, Change);
  };
  CHECK(State(Function("put", "") + Function("get", Check)) == "missing");
  CHECK(State(Function("put", Check) + Function("get", "")) == "applied");
  CHECK(State(Function("put", "\tother();\n") + Function("get", Check)) ==
        "applied?");
  CHECK_THAT(
      stateIn(
          {{"f.c", "one\ntwo\nthree\none\n2\nthree\n"}},
          "--- a/f.c\n+++ b/f.c\n@@ -9,3 +9,3 @@\n one\n-two\n+2\n three\n"),
      has("?"));
}

TEST_CASE("a file that is not there is no proof that a patch removed it") {
  CHECK(stateIn(Original, "diff --git a/g.c b/g.c\ndeleted file mode 100644\n"
                          "--- a/g.c\n+++ /dev/null\n@@ -1 +0,0 @@\n-one\n") ==
        "applied?");
}
