#include "Omission.h"
#include "Testing.h"
#include "kreach/Support/Text.h"

namespace kreach::test {
namespace {

/// What \p Body lacks of the fix, which has a diff's signs.
std::string lacksOf(std::string_view Fix, const std::string &Body) {
  auto Lines = [](std::string_view Text) {
    std::vector<std::string_view> Views = splitLines(Text);
    return std::vector<std::string>(Views.begin(), Views.end());
  };
  Omission Wanted = omissionIn(Lines(Fix));
  REQUIRE(Wanted.Is != Omission::Kind::Other);
  for (const AnchorUse &Use : anchorUsesIn(
           Lines("int other(void)\n{\n" + Body + "\nreturn 0;\n}\n"), Wanted))
    if (!Use.Lacks.empty())
      return Use.Lacks;
  return "";
}

TEST_CASE("a check is looked for on the value that the same call gives") {
  const char *Fix = " p = lookup(id);\n+if (!p)\n+return -1;\n p->n = 1;\n";
  CHECK(lacksOf(Fix, "q = lookup(1);\nif (!r)\nreturn -1;\nq->n++;") ==
        "does not test q");
  CHECK(lacksOf(Fix, "q = lookup(1);\nif (q)\nq->n++;") == "");
  CHECK(lacksOf(Fix, "q = create(1);\nq->n = 1;") == "");
}

TEST_CASE("a check is looked for before the same use of a value") {
  const char *Fix = "+if (n > MAX)\n+return -1;\n fill(to, n);\n";
  CHECK(lacksOf(Fix, "fill(buf, len);\nif (len)\nreturn 1;") ==
        "does not test len first");
  CHECK(lacksOf(Fix, "if (len > 8)\nreturn 1;\nfill(buf, len);") == "");
  CHECK(lacksOf(Fix, "fill(buf, 8);") == "");
}

TEST_CASE("a predicate is looked for before the call that it is named after") {
  const char *Fix = "-if (d->len) {\n+if (d->len && pkt_head_is_set(p)) {\n"
                    " show(p);\n h = pkt_head(p);\n";
  CHECK(lacksOf(Fix, "x = pkt_head(q);") ==
        "does not call pkt_head_is_set() first");
  CHECK(lacksOf(Fix, "if (pkt_head_is_set(q))\nx = pkt_head(q);") == "");
  CHECK(lacksOf(Fix, "show(q);") == "");
}

TEST_CASE("a fix that replaces a call is about that call") {
  std::vector<std::string> Fix = {"-grab(p);", "+if (grab_safely(p))",
                                  "+return;", " grab_more(p);"};
  CHECK(omissionIn(Fix).Is == Omission::Kind::Other);
  Fix.erase(Fix.begin());
  CHECK(omissionIn(Fix).Is == Omission::Kind::Check);
}

TEST_CASE("a call on the way out prepares for nothing below it") {
  std::vector<std::string> Fix = {"+drain(p);", " return;", " send(p);"};
  CHECK(omissionIn(Fix).Is == Omission::Kind::Other);
  Fix.erase(Fix.begin() + 1);
  CHECK(omissionIn(Fix).Is == Omission::Kind::Step);
}

TEST_CASE("a lock is looked for before the same access") {
  const char *Fix = "+spin_lock(&d->busy);\n "
                    "d->count++;\n+spin_unlock(&d->busy);\n d->name = 0;\n";
  CHECK(lacksOf(Fix, "spin_lock(&e->other);\ne->count--;") ==
        "does not take busy first");
  CHECK(lacksOf(Fix, "spin_lock(&e->busy);\ne->count--;") == "");
  CHECK(lacksOf(Fix, "e->name = 0;") == "");
}

TEST_CASE("a release is looked for on the error exits after the same call") {
  const char *Fix =
      " err = port_bind(p);\n if (err)\n return err;\n if (add(p)) {\n"
      "+port_unbind(p);\n return -1;\n }\n";
  std::string Bound = "rc = port_bind(q);\nif (rc)\nreturn rc;\n";
  CHECK_THAT(lacksOf(Fix, Bound + "if (add(q))\nreturn -2;"),
             has("without port_unbind()"));
  CHECK(lacksOf(Fix, Bound) == "");
  CHECK(lacksOf(Fix, Bound + "if (add(q)) {\nport_unbind(q);\nreturn -2;\n}") ==
        "");
  CHECK(
      lacksOf(Fix,
              Bound +
                  "if (add(q))\ngoto out;\nreturn 1;\nout:\nport_unbind(q);") ==
      "");
  CHECK(lacksOf(Fix, "if (add(q))\nreturn -2;") == "");
}

} // namespace
} // namespace kreach::test
