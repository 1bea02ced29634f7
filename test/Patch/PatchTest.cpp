#include "Patches.h"
#include "kreach/Patch/LineDiff.h"
#include "kreach/Support/Error.h"
#include <random>

using namespace kreach;
using namespace kreach::test;

TEST_CASE("a patch is applied or reverted, whichever the tree needs") {
  for (size_t Held : {0, 1}) {
    AppliedSeries Result = applyText(
        edit("two", "2"),
        {{"f.c", Held ? "0\none\n2\nthree\n" : "0\none\ntwo\nthree\n"}});
    CHECK(Result.AlreadyApplied == Held);
    REQUIRE(Result.Files.size() == 1);
    CHECK(Result.Files[0].Before == "0\none\ntwo\nthree\n");
    CHECK(Result.Files[0].After == "0\none\n2\nthree\n");
  }
}

TEST_CASE("lines added at the end are seen to be there already") {
  std::string Text = "--- a/f.c\n+++ b/f.c\n@@ -1,1 +1,2 @@\n one\n+two\n";
  CHECK(applyText(Text, {{"f.c", "one\ntwo\n"}}).AlreadyApplied == 1);
  CHECK(applyText(Text, {{"f.c", "one\n"}}).AlreadyApplied == 0);
}

TEST_CASE("bad patches are refused with the reason") {
  CHECK_THROWS_WITH(applyText(edit("zwei", "2"), Original),
                    has("hunk 1 of f.c (@@ -1,3 +1,3 @@)"));
  CHECK_THROWS_WITH(applyText(edit("two", "2"), {}), has("no file f.c"));
  CHECK_THROWS_WITH(applyText("hello\n", Original), has("no unified diff"));
  std::string Whole = edit("two", "2");
  CHECK_THROWS_WITH(applyText(Whole.substr(0, Whole.size() - 7), Original),
                    has("cut short"));
  CHECK_THROWS_WITH(
      applyText("--- a/../x\n+++ b/../x\n@@ -1 +1 @@\n-a\n+b\n", Original),
      has("leaves the tree"));
}

TEST_CASE("renames, new, deleted and binary files") {
  AppliedSeries Result = applyText(
      "diff --git a/f.c b/dir/g.c\nsimilarity index 90%\nrename from f.c\n"
      "rename to dir/g.c\n--- a/f.c\n+++ b/dir/g.c\n@@ -2 +2 @@\n-two\n+2\n"
      "diff --git a/gone.c b/gone.c\ndeleted file mode 100644\n--- a/gone.c\n"
      "+++ /dev/null\n@@ -1 +0,0 @@\n-old\n\\ No newline at end of file\n"
      "diff --git a/logo.gif b/logo.gif\nindex 1..2\nGIT binary patch\nliteral "
      "1\n"
      "diff --git \"a/n\\303\\251.c\" \"b/n\\303\\251.c\"\nnew file mode "
      "100644\n"
      "--- /dev/null\n+++ \"b/n\\303\\251.c\"\n@@ -0,0 +1 @@\n+new\n",
      {{"f.c", "one\ntwo\nthree\n"}, {"gone.c", "old"}});
  REQUIRE(Result.Files.size() == 4);
  CHECK(Result.Files[0].Path == "dir/g.c");
  CHECK(Result.Files[0].Before == "one\ntwo\nthree\n");
  CHECK(Result.Files[0].After == "one\n2\nthree\n");
  CHECK((Result.Files[1].Before && !Result.Files[1].After));
  CHECK(Result.Files[2].Binary);
  CHECK(Result.Files[3].Path == "né.c");
  CHECK((!Result.Files[3].Before && Result.Files[3].After == "new\n"));
}

TEST_CASE("the names that diff gives a file all lead to it") {
  Tree Files = {{"net/f.c", "one\ntwo\n"}};
  for (const auto &[Old, New] :
       std::vector<std::pair<std::string, std::string>>{
           {"net/f.c", "net/f.c.new"},
           {"./net/f.c~", "./net/f.c"},
           {"/tmp/old.c", "net/f.c"},
           {"linux.orig/net/f.c", "net/f.c"},
           {"linux/net/f.c.orig", "linux/net/f.c"},
           {"i/net/f.c", "w/net/f.c"},
           {"a/net/f.c  2024-01-02 10:00:00", "b/net/f.c\t2024-01-02"}}) {
    CAPTURE(Old, New);
    CHECK(afterOf("--- " + Old + "\n+++ " + New + "\n@@ -2 +2 @@\n-two\n+2\n",
                  Files) == "one\n2\n");
  }
  CHECK(
      applyText("--- /dev/null\n+++ linux/net/g.c\n@@ -0,0 +1 @@\n+g\n", Files)
          .Files.at(0)
          .Path == "net/g.c");
  CHECK(applyText("Binary files a/net/f.c and b/net/f.c differ\n", Files)
            .Files.at(0)
            .Binary);
}

TEST_CASE(
    "a hunk with no context at line 1 neither makes nor deletes its file") {
  std::string Head = "--- a/f.c\n+++ b/f.c\n";
  CHECK(afterOf(Head + "@@ -1 +0,0 @@\n-one\n") == "two\nthree\n");
  CHECK(afterOf(Head + "@@ -0,0 +1 @@\n+zero\n") == "zero\none\ntwo\nthree\n");
  CHECK(!applyText(Head + "@@ -0,0 +1 @@\n+zero\n", {}).Files.at(0).Before);
}

TEST_CASE("a patch that a mail program or a terminal changed is still read") {
  const Tree Code = {
      {"f.c", "int f(int a)\n{\n\tif (a > 1)\n\t\treturn g(a, 2);\n\n}\n"}};
  const std::string Clean =
      "diff --git a/f.c b/f.c\n--- a/f.c\n+++ b/f.c\n@@ -2,5 +2,5 @@ int f(int "
      "a)\n"
      " {\n-\tif (a > 1)\n+\tif (a >= 1)\n \t\treturn g(a, 2);\n \n }\n";
  auto Changed = [&](const std::string &From, const std::string &To) {
    std::string Text = Clean;
    for (size_t At = 0; (At = Text.find(From, At)) != Text.npos;
         At += To.size())
      Text.replace(At, From.size(), To);
    return Text;
  };
  for (const std::string &Text :
       {Clean, Changed("\t", "        "), Changed("\t", "\u00A0 \u00A0 "),
        Changed("\n", "  \n"), Changed("\n ", "\n"),
        Changed("return", "\033[01;31mreturn\033[m\033[K"),
        Changed("\n ", "\n\u00A0"), Changed("(a, ", "(a,\n"),
        Changed("a >= ", "a >=\n"), Changed("@@ int ", "@@ int\n"),
        Changed("f.c b/", "f.c\nb/"),
        "\033[1m" + Changed("\n", "\033[m\n\033[32m"),
        "    " + Changed("\n", "\n    "), "> " + Changed("\n", "\n> "),
        "\xEF\xBB\xBF" + Changed("\n", "\r\n")}) {
    CAPTURE(Text);
    std::string After = afterOf(Text, Code);
    CHECK_THAT(After, has("if (a >= 1)\n\t\treturn g(a, 2);\n\n}\n") &&
                          !has("\u00A0"));
  }
  CHECK_THROWS_WITH(applyText(Changed("(a, 2", "(a, 3"), Code),
                    has("matches nowhere"));
  CHECK_THROWS_WITH(applyText(Changed("a >= ", "a\n+ "), Code),
                    has("wrapping"));
}

TEST_CASE("no hunk or line of a diff is dropped in silence") {
  CHECK_THROWS_WITH(afterOf(edit("two", "2") + "+four\n"),
                    has("more lines than its header"));
  CHECK_THROWS_WITH(
      afterOf(edit("two", "2") + "\nHm.\n\n@@ -9 +9 @@\n-a\n+b\n"),
      has("cut off from its file"));
  CHECK_THROWS_WITH(afterOf("diff --git a/f.c b/f.c\nindex 1..2 100644\n"),
                    has("no hunk"));
  CHECK_THROWS_WITH(afterOf("2c2\n< two\n---\n> 2\n"), has("diff -u"));
  CHECK_THROWS_WITH(afterOf(std::string(MaxPatchLines + 1, '\n')),
                    has("limit of 2000000 lines"));
}

TEST_CASE("a merge's combined diff is read against the first parent") {
  std::string Text =
      "diff --cc f.c\nindex 1,2..3\n--- a/f.c\n+++ b/f.c\n"
      "@@@ -1,3 -1,3 +1,3 @@@\n  one\n- two\n -zwei\n++2\n  three\n";
  CHECK(afterOf(Text) == "one\n2\nthree\n");
  CHECK(readPatches(Text, "").Report.IsPartial);
}

TEST_CASE("a file that no model may see is not read, under any name") {
  ScratchDirectory Top;
  writeFile(Top / "outside.c", "secret\n");
  for (const char *File : {".env", "certs/k.pem", "open.c"})
    writeFile(Top / "tree" / File, "secret\n");
  fs::create_symlink("../outside.c", Top / "tree/link.c");
  fs::create_symlink(".env", Top / "tree/env.c");
  VisibleTree Files(Top / "tree");
  auto Appending = [](const std::string &File) {
    return "--- a/" + File + "\n+++ b/" + File + "\n@@ -1,0 +2 @@\n+z\n";
  };
  auto Moving = [](const std::string &Verb) {
    return "diff --git a/.env b/x.c\n" + Verb + " from .env\n" + Verb +
           " to x.c\n";
  };
  for (const std::string &Text :
       {Appending(".env"), Appending("certs/k.pem"), Appending("link.c"),
        Appending("env.c"), Moving("rename"), Moving("copy"),
        Moving("copy") +
            "diff --git a/x.c b/y.c\nrename from x.c\nrename to y.c\n",
        std::string("--- a/.env\n+++ /dev/null\n@@ -1 +0,0 @@\n-secret\n")}) {
    CAPTURE(Text);
    std::vector<Patch> Series = readPatches(Text, "").Patches;
    FileVersions File = applySeries(Series, Files).Files.at(0);
    CHECK((File.Withheld && !File.Before && !File.After));
    CHECK(visibleDiffs(Series, Files).back().Hunks.empty());
  }
  CHECK(applySeries(readPatches(Appending("open.c"), "").Patches, Files)
            .Files.at(0)
            .After == "secret\nz\n");
}

TEST_CASE("a mangled patch is applied or refused, and nothing else") {
  std::mt19937 Random(7);
  std::string Seed =
      mailOf("[PATCH 1/1] x", "diff --git a/f.c b/f.c\n" + edit("two", "2"));
  unsigned Applied = 0, Refused = 0;
  for (unsigned Round = 0; Round < 2000; ++Round) {
    std::string Text = Seed;
    Text[Random() % Text.size()] = "@-+ \n\"\\09,"[Random() % 10];
    Text.erase(Random() % Text.size(), Random() % 4);
    try {
      Applied += !applyText(Text, Original).Files.empty();
    } catch (const InputError &) {
      ++Refused;
    }
  }
  CHECK(Applied + Refused == 2000);
  CHECK((Applied > 100 && Refused > 100));
}

TEST_CASE("the hunks made from two texts turn the one into the other") {
  CHECK(unifiedHunks("a\nb\n", "a\nc\n") == "@@ -1,2 +1,2 @@\n a\n-b\n+c\n");
  ChangedLines Edit = changedLines("a\nb\nc\nd\n", "x\na\nc\ny\nz\n");
  CHECK(Edit.Removed == std::vector<unsigned>{2, 4});
  CHECK(Edit.Added == std::vector<unsigned>{1, 4, 5});
  CHECK(Edit.toNew(1) == 2);
  CHECK(Edit.toNew(3) == 3);
  CHECK(Edit.toNew(4) == 4);
  CHECK(Edit.toOld(2) == 1);
  CHECK(Edit.toOld(3) == 3);
  std::mt19937 Random(5);
  for (unsigned Round = 0; Round < 100; ++Round) {
    std::string Before, After;
    for (unsigned I = Random() % 40; I > 0; --I) {
      std::string Line = {char('a' + Random() % 4), '\n'};
      Before += Random() % 12 ? Line : "";
      After += Random() % 12 ? Line : "";
    }
    if (Before == After)
      continue;
    CAPTURE(Before, After);
    AppliedSeries Result =
        applyText("--- a/f.c\n+++ b/f.c\n" + unifiedHunks(Before, After),
                  {{"f.c", Before}});
    // Few kinds of line, so a patch may fit in reverse as well.
    REQUIRE((Result.AlreadyApplied ||
             Result.Files.at(0).After.value_or("") == After));
  }
}
