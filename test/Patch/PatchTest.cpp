#include "Testing.h"
#include "kreach/Patch/Apply.h"
#include "kreach/Patch/LineDiff.h"
#include "kreach/Support/Error.h"
#include <random>

using namespace kreach;
using test::has;

namespace {

using Tree = std::map<std::string, std::string>;

AppliedSeries applyText(const std::string &Text, const Tree &Files) {
  return applySeries(readPatches(Text, "test"), [&](const std::string &Path) {
    auto Found = Files.find(Path);
    return Found == Files.end() ? std::nullopt : std::optional(Found->second);
  });
}

std::string mailOf(const std::string &Subject, const std::string &Body,
                   const std::string &Headers = "") {
  return "From 1234 Mon Sep 17 00:00:00 2001\nSubject: " + Subject + '\n' +
         Headers + "\nWhy.\n---\n" + Body + "-- \n2.39\n\n";
}

std::string edit(const std::string &Old, const std::string &New) {
  return "--- a/f.c\n+++ b/f.c\n@@ -1,3 +1,3 @@\n one\n-" + Old + "\n+" + New +
         "\n three\n";
}

const Tree Original = {{"f.c", "one\ntwo\nthree\n"}};

} // namespace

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

TEST_CASE("a thread gives its latest series, in order, even if half applied") {
  std::string Thread = mailOf("[PATCH] old", edit("two", "old")) +
                       mailOf("[PATCH v2 0/2] cover", "") +
                       mailOf("[PATCH v2 2/2] second", edit("2", "II")) +
                       mailOf("[PATCH v2 1/2]\n first", edit("two", "2")) +
                       mailOf("Re: [PATCH v2 1/2] first", edit("two", "no"));
  CHECK(readPatches(Thread, "")[0].Subject == "[PATCH v2 1/2] first");
  AppliedSeries Result = applyText(Thread, {{"f.c", "one\n2\nthree\n"}});
  CHECK(Result.AlreadyApplied == 1);
  CHECK(Result.Files.at(0).Before == "one\ntwo\nthree\n");
  CHECK(Result.Files.at(0).After == "one\nII\nthree\n");
}

TEST_CASE("encoded mail and CRLF read like plain text") {
  std::string Crlf = "\xEF\xBB\xBF";
  for (char C : edit("two", "x=1"))
    Crlf += C == '\n' ? "\r\n" : std::string(1, C);
  std::string Quoted = mailOf("q", edit("tw=\no", "x=3D1"),
                              "Content-Transfer-Encoding: quoted-printable\n");
  std::string Attached =
      "Subject: b\nContent-Type: multipart/mixed;\n "
      "boundary=\"B\"\n\n--B\n\nSee."
      "\n--B\nContent-Transfer-Encoding: base64\n\nLS0tIGEvZi5jCisrKyBiL2YuYwpA"
      "QCAtMiArMiBA\nQAotdHdvCit4PTEK\n--B--\n";
  for (const std::string &Text : {Crlf, Quoted, Attached})
    CHECK(applyText(Text, Original).Files.at(0).After == "one\nx=1\nthree\n");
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
  std::mt19937 Random(5);
  for (unsigned Round = 0; Round < 300; ++Round) {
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
