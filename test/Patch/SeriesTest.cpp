#include "Patches.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Mail.h"
#include "kreach/Support/Text.h"
#include <random>

using namespace kreach;
using namespace kreach::test;

namespace {

/// A mail for each subject. Its last letter names the file that it changes.
std::vector<std::string> mailsWith(const std::vector<std::string> &Subjects) {
  std::vector<std::string> Mails;
  Mails.reserve(Subjects.size());
  for (const std::string &Subject : Subjects)
    Mails.push_back(
        mailOf(Subject, edit("two", "2", Subject.back() + std::string(".c"))));
  return Mails;
}

/// The subjects that count, then how many are left out, then what is missing.
std::string outline(const PatchSeries &Series) {
  std::string Text;
  for (const Patch &Each : Series.Patches)
    Text += Each.Subject + "; ";
  return Text + '-' + std::to_string(Series.Report.LeftOut.size()) + ' ' +
         join(Series.Report.Missing, ",");
}

std::string chosen(const std::vector<std::string> &Subjects) {
  return outline(readPatches(join(mailsWith(Subjects), ""), "test"));
}

} // namespace

TEST_CASE("each patch's newest version counts") {
  CHECK(chosen({"[PATCH 1/2] a", "[PATCH 2/2] b", "[PATCH v2 1/2] a"}) ==
        "[PATCH v2 1/2] a; [PATCH 2/2] b; -1 ");
  CHECK(chosen({"[PATCH 1/2] a", "[PATCH 2/2] b", "[PATCHv2] new title, a"}) ==
        "[PATCHv2] new title, a; [PATCH 2/2] b; -1 ");
  CHECK(chosen({"[v3,2/2] b", "[PATCH V2 1/2] a"}) ==
        "[PATCH V2 1/2] a; [v3,2/2] b; -0 ");
  CHECK(chosen({"[PATCH RESEND] a", "[PATCH] a"}) == "[PATCH RESEND] a; -1 ");
  CHECK(chosen({"[PATCH] a", "[RFC PATCH v3] a"}) == "[PATCH] a; -1 ");
  CHECK(chosen({"[PATCH 1/2] a", "[PATCH 2/2] b", "[PATCH 2/2] b"}) ==
        "[PATCH 1/2] a; [PATCH 2/2] b; -1 ");
}

TEST_CASE("a whole new version replaces its series, and no other") {
  CHECK(chosen({"[PATCH 1/3] a", "[PATCH 2/3] b", "[PATCH 3/3] c",
                "[PATCH v2 1/2] a", "[PATCH v2 2/2] c"}) ==
        "[PATCH v2 1/2] a; [PATCH v2 2/2] c; -3 ");
  CHECK(chosen({"[PATCH 1/2] a", "[PATCH 2/2] b", "[PATCH v2 1/2] c",
                "[PATCH v2 2/2] d", "[PATCH v3] e"}) ==
        "[PATCH 1/2] a; [PATCH 2/2] b; [PATCH v2 1/2] c; [PATCH v2 2/2] d; "
        "[PATCH v3] e; -0 ");
  CHECK(afterOf(mailOf("[PATCH] wip", edit("two", "2")) +
                mailOf("[PATCH] wip", edit("2", "II"))) == "one\nII\nthree\n");
}

TEST_CASE("cover letters and replies to a patch are no patches") {
  CHECK(chosen({"[PATCH 6.1/6.6 0/3] z", "[PATCH 6.1/6.6 2/3] b",
                "Re: [PATCH 6.1/6.6 2/3] b"}) ==
        "[PATCH 6.1/6.6 2/3] b; -2 1/3,3/3");
  CHECK(chosen({"[PATCH] a", "Re: [syzbot] crash in b"}) ==
        "[PATCH] a; Re: [syzbot] crash in b; -0 ");
  CHECK(chosen({"[PATCH] a", "Re: [syzbot] crash in a"}) == "[PATCH] a; -1 ");
  CHECK_THROWS_WITH(chosen({"[PATCH 0/1] z"}), has("cover letter"));
  CHECK(outline(readPatches(mailOf("[PATCH v2 1/2] a", edit("two", "2")) +
                                mailOf("[PATCH v2 2/2] b", ""),
                            "")) == "[PATCH v2 1/2] a; -1 v2 2/2");
}

TEST_CASE("of rival fixes in one thread the last counts") {
  auto Rivals = [](const std::string &Headers) {
    return mailOf("[PATCH] mine", edit("two", "2"), "From: a@x\n" + Headers) +
           mailOf("[PATCH] better", edit("two", "II"), "From: b@x\n" + Headers);
  };
  CHECK(afterOf(Rivals("References: <bug@x>\n")) == "one\nII\nthree\n");
  CHECK_THROWS_WITH(afterOf(Rivals("")), has("\"[PATCH] better\", hunk 1"));
}

TEST_CASE("damage matters only in a patch that counts") {
  std::string Cut = mailOf(
      "[PATCH] a", "--- a/f.c\n+++ b/f.c\n@@ -1,9 +1,9 @@\n one\n-two\n");
  CHECK(afterOf(Cut + mailOf("[PATCH v2] a", edit("two", "2"))) ==
        "one\n2\nthree\n");
  CHECK_THROWS_WITH(
      afterOf(Cut + mailOf("[PATCH v2] b", edit("two", "2", "g.c"))),
      has("\"[PATCH] a\"") && has("cut short"));
}

TEST_CASE("the order of a mailbox does not change what counts") {
  std::vector<std::string> Mails = mailsWith(
      {"[PATCH 0/3] z", "[PATCH 1/3] a", "[PATCH 2/3] b", "[PATCH 3/3] c",
       "[PATCH v2 2/3] b", "[PATCH v3 2/3] b", "Re: [PATCH 1/3] a"});
  std::mt19937 Random(3);
  for (unsigned Round = 0; Round < 100; ++Round) {
    std::ranges::shuffle(Mails, Random);
    REQUIRE(outline(readPatches(join(Mails, ""), "")) ==
            "[PATCH 1/3] a; [PATCH v3 2/3] b; [PATCH 3/3] c; -4 ");
  }
}

TEST_CASE("the tree may hold any of the patches") {
  std::string Thread = mailOf("[PATCH 2/3] second", edit("2", "II")) +
                       mailOf("[PATCH 1/3]\n first", edit("two", "2")) +
                       mailOf("[PATCH 3/3] third", edit("two", "2", "g.c"));
  AppliedSeries Result = applyText(
      Thread, {{"f.c", "one\n2\nthree\n"}, {"g.c", "one\n2\nthree\n"}});
  CHECK(Result.AlreadyApplied == 2);
  CHECK(Result.Files.at(0).Before == "one\ntwo\nthree\n");
  CHECK(Result.Files.at(0).After == "one\nII\nthree\n");
}

TEST_CASE("mail reads as the plain patch, however it is encoded") {
  const std::string Multipart =
                        "Subject: Re: b\nContent-Type: multipart/mixed;\n "
                        "boundary=\"B\"\n\n--B\n\nSee.\n--B\n",
                    Printable = "Content-Transfer-Encoding: quoted-printable\n",
                    Plain = edit("two", "x = é");
  for (const std::string &Text :
       {mailOf("q", edit("tw=\no", "x =3D =E9"),
               Printable + "Content-Type: text/plain; charset=latin1\n"),
        mailOf("mislabelled", Plain,
               "Content-Type: text/plain; charset=latin1\n"),
        Multipart +
            "Content-Type: "
            "application/octet-stream\nContent-Transfer-Encoding: base64\n\n"
            "LS0tIGEvZi5jCisrKyBiL2YuYwpAQCAtMiArMiBAQAotdHdvCit4ID0gw6kK\n--B-"
            "-\n",
        Multipart + Printable + '\n' +
            mailOf("[PATCH] a", edit("two", "x =3D é")) + "--B--\n",
        Multipart + "Content-Type: message/rfc822\n\nSubject: [PATCH] a\n\n" +
            Plain + "\n--B--\n",
        Multipart + '\n' + Plain + "\n--B\nContent-Type: text/x-patch\n\n" +
            Plain + "\n--B\nContent-Type: text/html\n\n" + edit("&lt;", "2") +
            "\n--B--\n",
        mailOf("flowed",
               "--- a/f.c\n+++ b/f.c\n@@ -1,3 +1,3 @@\n  one\n-two\n+x = \né\n "
               " three\n",
               "Content-Type: text/plain; format=flowed\n"),
        mailOf("Re: idea",
               edit("two", "no") + "-- >8 --\nSubject: [PATCH] a\n\n" + Plain),
        "Subject: no empty line\n" + Plain}) {
    CAPTURE(Text);
    CHECK(afterOf(Text) == "one\nx = é\nthree\n");
  }
}

TEST_CASE("a Maildir, a directory of patches and a quilt series are read") {
  ScratchDirectory Top;
  std::vector<std::string> Mails = mailsWith({"[PATCH] a", "[PATCH] b"});
  for (const char *File : {"maildir/new/9", "plain/9-a.patch", "quilt/z.diff"})
    writeFile(Top / File, Mails[0].substr(Mails[0].find("Subject")));
  for (const char *File : {"maildir/cur/10:2,S", "maildir/tmp/1",
                           "plain/10-b.patch", "quilt/y.diff"})
    writeFile(Top / File, Mails[1]);
  writeFile(Top / "quilt/series", "# In this order.\nz.diff -p1\ny.diff\n");
  REQUIRE(runProcess({"gzip", Top / "plain/10-b.patch"}).succeeded());
  for (const char *Path : {"maildir", "plain", "quilt", "quilt/series"})
    CHECK(outline(readPatchFiles({Top / Path})) == "[PATCH] a; [PATCH] b; -0 ");
}

TEST_CASE("a mailbox is decoded though its mails have no date or sender") {
  CHECK(decodeMailbox(
            "Subject: a\nContent-Transfer-Encoding: base64\n\naGk=\n") ==
        "hi\n");
}

TEST_CASE("times are read as mail, git and syzbot write them") {
  for (const char *Text :
       {"Tue, 2 Jan 2024 05:00:00 EST", "Tue Jan 2 11:00:00 2024 +0100",
        "2024-01-02T12:00:00.5+02:00", "2024/01/02 10:00"})
    CHECK(parseTime(Text) == "2024-01-02T10:00:00Z");
  CHECK(parseTime("1 2 3").empty());
  CHECK(dayIn("2023-02-29").empty());
}
