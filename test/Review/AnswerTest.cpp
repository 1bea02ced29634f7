#include "kreach/Review/Answer.h"
#include "Prose.h"
#include "Testing.h"
#include "kreach/Runner/Toolbox.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Json.h"
#include <random>

using namespace kreach;
using test::has;

namespace {

const char *const FullProse = R"(## Analysis
1. **Entry point:** the `TUNSETIFF` ioctl
2. **Attacker control**: `len`, read at drivers/net/tun.c:12: `len = req->len;`
   and never bounded (drivers/net/tun.c:20-22).

### Broken invariant
len <= 16
- Concrete impact: a stack overflow
- Why existing checks do not stop it: none looks at len
- Privilege: CAP_NET_ADMIN in a user namespace
- Call path: `tun_ioctl()` → `tun_set` (tun.c) -> memcpy

This is unrelated to CVE-2024-1111. It was fixed in commit 0123456789ab.

**Strict verdict:**
- `plausible_security_bug`.

**Single best next target:** `drivers/net/tun.c::tun_free`.
)";

} // namespace

TEST_CASE("a verdict is read as models write it") {
  std::string Text = GENERATE(
      "Strict verdict: not_cve_candidate",
      "**Strict verdict:** not_cve_candidate.",
      "**Final Verdict**: `not_cve_candidate`",
      "Strict verdict:\n- not_cve_candidate\n",
      "## 5. Strict verdict\n\n**Not a CVE candidate**, as the lock is held",
      "Strict verdict:\n```text\nnot_cve_candidate\n```",
      "```\nFINAL VERDICT — NOT\\_CVE\\_CANDIDATE\n```",
      "| Verdict | not_cve_candidate |", "__Verdict__: _not_cve_candidate_",
      "So the final verdict is not_cve_candidate (not latent_bug).",
      "Strict verdict: cve_candidate\nWait.\nFinal verdict: not_cve_candidate",
      "Verdict: not_cve_candidate\nPrevious verdict: cve_candidate",
      "<think>Strict verdict: cve_candidate</think>Verdict: not_cve_candidate",
      "\x1b[1mStrict verdict:\x1b[0m not_cve_candidate",
      "Strict\u00A0verdict\u00A0: not_cve_candidate", "not_cve_candidate.",
      R"({"verdict": "not_cve_candidate"})",
      "In f() { x; }:\n```json\n{\"verdict\": \"Not CVE candidate\"}\n```\n");
  INFO(Text);
  CHECK(parseAnswer(Text).Judged == Verdict::NotCveCandidate);
}

TEST_CASE("what gives no one verdict is refused") {
  std::string Text = GENERATE(
      "", "This might be a cve_candidate.", "Strict verdict: looks bad",
      "Strict verdict: cve_candidate | latent_bug | not_cve_candidate",
      "Strict verdict:\n- cve_candidate\n- plausible_security_bug\n",
      "Strict verdict: cve_candidates abound", R"({"verdict": "bad"})",
      R"({"verdict": "cve_candidate", "summary": "cut sho)",
      R"({"verdict": ["cve_candidate"]})");
  INFO(Text);
  CHECK_THROWS_AS(parseAnswer(Text), InputError);
}

TEST_CASE("the last word counts where it is clear") {
  std::string Text = GENERATE(
      "Strict verdict: ~~cve_candidate~~ not_cve_candidate",
      "Strict verdict: <del>cve_candidate</del> not_cve_candidate",
      "~~Final verdict: cve_candidate~~\nVerdict: not_cve_candidate",
      "~~{\"verdict\": \"cve_candidate\"}~~\nVerdict: not_cve_candidate",
      "```json\n{\"verdict\": \"cve_candidate\"}\n```\nThat is wrong. Final "
      "verdict: not_cve_candidate",
      "{\"verdict\": \"cve_candidate\"}\nFinal verdict: not_cve_candidate",
      "{\"verdict\": \"cve_candidate\"}\nWait, it is checked.\n{\"verdict\": "
      "\"not_cve_candidate\"}",
      "Verdict: cve_candidate (ruled out)\nVerdict: not_cve_candidate",
      "Verdict: not_cve_candidate (overflow ruled out)",
      "Verdict: cve_candidate\nThe check holds.\nStrict verdict: "
      "not_cve_candidate",
      "Verdict: not_cve_candidate\nRuled out: cve_candidate, latent_bug.",
      "{\"verdict\": \"not_cve_candidate\"}\nHope this helps",
      "Draft verdict: cve_candidate\nStrict verdict: not_cve_candidate",
      "If it were unchecked, the verdict is cve_candidate.\nVerdict: "
      "not_cve_candidate",
      "Verdict: not_cve_candidate\nIt would be a cve_candidate without the "
      "lock.",
      "Verdict: not_cve_candidate\nAt most this is a latent bug.",
      "Verdict: not_cve_candidate\nSummary: the lock is held throughout",
      "Verdict: not_cve_candidate\n\n### Next target\nnone",
      "Verdict: not_cve_candidate\nSingle best next target: n/a",
      "Verdict: not_cve_candidate\nThe check:\n```c\nif (a > b)\n```",
      "Verdict: cve_candidate\n</think>\nVerdict: not_cve_candidate",
      "[THINK]{\"verdict\": \"cve_candidate\"}[/THINK]Verdict: "
      "not_cve_candidate",
      "I call {\"function\": \"f\"}.\nVerdict: not_cve_candidate",
      R"({"summary": "<think> Verdict: cve_candidate", "verdict": "not_cve_candidate"})");
  INFO(Text);
  CHECK(parseAnswer(Text).Judged == Verdict::NotCveCandidate);
}

TEST_CASE("a finding may be followed by its reasons") {
  std::string After = GENERATE(
      " (the length is never rejected)", " - no check bounds len",
      ", rather than plausible_security_bug.", "\nHowever, it needs a setup.",
      "\nThe callers do not wait, so the race is real.",
      "\nSingle best next target: none\nControlled state: at");
  INFO(After);
  CHECK(parseAnswer("Strict verdict: cve_candidate" + After).Judged ==
        Verdict::CveCandidate);
}

TEST_CASE("an overruled draft takes its evidence with it") {
  std::string Draft = R"({"target": "a.c::f", "impact": "root",
                          "verdict": "cve_candidate"})";
  Answer Said = parseAnswer(Draft + "\nFinal verdict: latent_bug");
  CHECK(Said.Impact.empty());
  CHECK(Said.Target == "a.c::f");
  CHECK(parseAnswer(Draft + "\nFinal verdict: cve_candidate").Impact == "root");
}

TEST_CASE("an unfinished or undecided answer is refused, with the cause") {
  auto [Text, Cause] = GENERATE(table<std::string, std::string>(
      {{"<think>\nStrict verdict: not_cve_candidate\n", "still thinking"},
       {"<Thinking>{\"verdict\": \"latent_bug\"}", "still thinking"},
       {"<think>a</think>Verdict: latent_bug\n<think>b.", "still thinking"},
       {"<think>Verdict: latent_bug</think>", "neither"},
       {"Verdict: not_cve_candidate\nYet 16 passes, which means that",
        "breaks off"},
       {"Verdict: not_cve_candidate\nYet the check lets 16 thr", "breaks off"},
       {"Verdict: latent_bug\n- But the check lets", "breaks off"},
       {"Verdict: latent_bug\nThe check calls `f()`", "breaks off"},
       {"My first thought was\nStrict verdict: latent_bug\nIt fails.",
        "neither"},
       {"Rejected verdict: cve_candidate", "neither"},
       {"Verdict: cve_candidate - no, the check holds.", "neither"},
       {"Verdict: cve_candidate\nThis is a false positive.", "takes back"},
       {"Verdict: not_cve_candidate because", "breaks off"},
       {"Verdict: not_cve_candidate. Still, the check lets", "breaks off"},
       {"Verdict: latent_bug\n**Single best next target:**", "breaks off"},
       {"Verdict: latent_bug\nSee:\n```c\nkfree(p);", "breaks off"},
       {"Verdict: latent_bug\nFinal verdict: cve_cand", "neither"},
       {R"({"summary": "Final verdict: latent_bug)", "not valid JSON"},
       {R"({"draft": {"verdict": "latent_bug"}, "summ)", "not valid JSON"},
       {"{\"verdict\": \"latent_bug\"}\nBetter:\n{\"verd", "not valid JSON"},
       {"Verdict: not_cve_candidate\nWait, 16 passes.", "takes back"},
       {"{\"verdict\": \"cve_candidate\"}\nThat is wrong.", "takes back"},
       {"Verdict: latent_bug\nVerdict: cve_candidate", "which is final"},
       {"Final verdict: latent_bug\nVerdict: cve_candidate", "which is final"},
       {"Final verdict: latent_bug\nFinal verdict: cve_candidate",
        "which is final"},
       {"Verdict: latent_bug\n{\"verdict\": \"cve_candidate\"}",
        "which is final"},
       {R"({"verdict": "latent_bug"} {"verdict": "cve_candidate"})",
        "which is final"},
       {"Verdict: cve_candidate -> not_cve_candidate", "which is final"},
       {"Verdict: cve_candidate if n > 4, else latent_bug", "which is final"},
       {"Verdict: cve_candidate\nSo this is not a CVE candidate.",
        "which is final"},
       {"Verdict: latent_bug\n/* Final verdict: not_cve_candidate */",
        "which is final"},
       {R"({"verdict": "latent_bug", "verdict": "cve_candidate"})",
        "more than once"},
       {"Strict verdict: cve_candidate (ruled out)", "neither"},
       {"Strict verdict: **cve_candidate** is not justified.", "neither"},
       {"Strict verdict: cve_candidate? No.", "neither"},
       {"Strict verdict: not_cve_candidate (tentative)", "neither"},
       {"Strict verdict: ~~cve_candidate~~", "neither"},
       {"Strict verdict:\n- [ ] cve_candidate", "neither"},
       {R"({"verdict": "~~cve_candidate~~"})", "not one of"}}));
  INFO(Text);
  CHECK_THROWS_WITH(parseAnswer(Text), has(Cause));
}

TEST_CASE("no beginning of an answer gives the verdict that it drops") {
  std::string Whole =
      "<think>Verdict: not_cve_candidate. Yet 16 passes.</think>\n"
      "```json\n" +
      dumpJson(toJson(parseAnswer(FullProse)));
  for (size_t Size = 0; Size < Whole.size(); ++Size) {
    INFO(Size);
    REQUIRE_THROWS_AS(parseAnswer(Whole.substr(0, Size)), InputError);
  }
  CHECK(parseAnswer(Whole).Judged == Verdict::PlausibleSecurityBug);
}

TEST_CASE("a path or a citation that is given as text is kept") {
  Json Path =
      GENERATE(Json("a_in -> b_mid -> c_end"), Json("a_in, b_mid, c_end"),
               Json("a_in() calls b_mid(), which calls c_end()"),
               Json("net/a.c:a_in → `b_mid` (net/b.c:4) → net/c.c::c_end"),
               Json::array({"a_in -> b_mid", "c_end"}));
  INFO(Path);
  Answer Said = answerFrom({{"verdict", "latent_bug"},
                            {"call_path", Path},
                            {"citations", "net/a.c:7: `f(x);`"}});
  REQUIRE(Said.CallPath.size() == 3);
  CHECK(Said.CallPath[1].Function == "b_mid");
  CHECK(Said.CallPath[2].Function == "c_end");
  CHECK(Said.Citations.at(0).Quote == "f(x);");
  CHECK(answerFrom({{"verdict", "latent_bug"}, {"call_path", "N/A"}})
            .CallPath.empty());
}

TEST_CASE("a refusal names its cause") {
  CHECK_THROWS_WITH(parseAnswer(" \n"), has("empty"));
  CHECK_THROWS_WITH(parseAnswer("```json\n{\"verdict\": \"latent_bug\",}\n```"),
                    has("not valid JSON") && has("column"));
  CHECK_THROWS_WITH(parseAnswer(R"({"summary": "x"})"), has("\"verdict\""));
}

TEST_CASE("a privilege in words is still checked") {
  auto Read = [](const char *Words) {
    return answerFrom({{"verdict", "latent_bug"}, {"privilege", Words}})
        .Privilege;
  };
  CHECK(Read("Unprivileged user") == "user");
  CHECK(Read("CAP_NET_ADMIN in a user namespace") == "userns");
  CHECK(Read("CAP_SYS_ADMIN in the initial user namespace") == "root");
  CHECK(Read("unknown") == "");
}

TEST_CASE("a prompt is not an answer") {
  setenv("KREACH_PROFILES", (test::projectRoot() / "profiles").c_str(), 0);
  CHECK_THROWS_AS(parseAnswer(answerInstructions()), InputError);
}

TEST_CASE("labelled prose gives its evidence") {
  Answer Said = parseAnswer(FullProse);
  CHECK(Said.Judged == Verdict::PlausibleSecurityBug);
  CHECK(Said.EntryPoint == "the `TUNSETIFF` ioctl");
  CHECK_THAT(Said.ControlledState, has("never bounded"));
  CHECK(Said.BrokenInvariant == "len <= 16");
  CHECK(Said.Impact == "a stack overflow");
  CHECK(Said.WhyChecksFail == "none looks at len");
  CHECK(Said.Privilege == "userns");
  REQUIRE(Said.CallPath.size() == 3);
  CHECK(Said.CallPath[1].Function == "tun_set");
  REQUIRE(Said.Citations.size() == 2);
  CHECK(Said.Citations[0].Quote == "len = req->len;");
  CHECK(Said.Citations[1].Line == 20);
  CHECK(Said.Citations[1].Quote.empty());
  CHECK(Said.NextTarget == "drivers/net/tun.c::tun_free");
}

TEST_CASE("an answer is stored in the form of the schema, and reads back") {
  Json Schema = readJson(
      test::projectRoot() / "profiles/schemas/review-answer.json", MiB);
  Json Stored = toJson(parseAnswer(FullProse));
  CHECK(schemaViolation(Schema, Stored) == "");
  CHECK(toJson(parseAnswer(dumpJson(Stored))) == Stored);
  Stored.erase("impact");
  CHECK_THAT(schemaViolation(Schema, Stored), has("impact"));
}

TEST_CASE("next targets") {
  auto [Text, Expected] = GENERATE(table<std::string, std::string>(
      {{"none", ""},
       {"**None.** net/a.c is fine", ""},
       {"N/A", ""},
       {"No further target", ""},
       {"`net/a.c`", "net/a.c"},
       {"net/a.c.", "net/a.c"},
       {"net/a.c:120", "net/a.c:120"},
       {"net/a.c (the teardown)", "net/a.c"},
       {"net/a.c::rcv because it frees", "net/a.c::rcv"},
       {"net/a.c:a_rcv()", "net/a.c::a_rcv"},
       {"`a_rcv()` in `net/a.c`", "net/a.c::a_rcv"},
       {"node_put", "node_put"},
       {"\n- `__a_rcv`.", "__a_rcv"}}));
  CHECK(readProse("Single best next target: " + Text).NextTarget == Expected);
}

TEST_CASE("a reference counts only if it is said to be this bug") {
  auto Same = [](const char *Text) { return referencesIn(Text).at(0).SameBug; };
  CHECK(Same("This is CVE-2024-1234, and it is not fixed here."));
  CHECK(Same("No lock is held. It is a known issue."));
  CHECK_FALSE(Same("It is not a known issue."));
  CHECK_FALSE(Same("Known issue: no"));
  CHECK_FALSE(Same("Similar to CVE-2024-1234."));
  CHECK_FALSE(Same("CVE-2024-1234 is a different bug."));
}

TEST_CASE("a damaged answer is read or refused, and nothing worse") {
  std::mt19937 Random(7);
  std::string Samples[] = {FullProse, dumpJson(toJson(parseAnswer(FullProse)))};
  unsigned Read = 0;
  for (int Round = 0; Round < 400; ++Round) {
    std::string Text = Samples[Round % 2];
    Text.erase(Random() % Text.size(), Random() % 20);
    Text[Random() % Text.size()] = char(Random());
    try {
      Read += parseAnswer(Text).Judged == Verdict::PlausibleSecurityBug;
    } catch (const InputError &Error) {
      CHECK_THAT(Error.what(), has("verdict") || has("not valid JSON"));
    }
  }
  CHECK(Read > 200);
  CHECK_THROWS_WITH(parseAnswer(std::string(2 * MiB, '{')), has("limit"));
}
