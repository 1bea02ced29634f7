#include "kreach/Support/Styled.h"
#include "Testing.h"

using namespace kreach;

TEST_CASE("styles become escape codes, and the text's own do not pass") {
  Styled Text = Styled("a\nb", Style::Bad) + " \033[2Jc";
  CHECK(Text.plain() == "a\nb \uFFFD[2Jc");
  CHECK(Text.coloured() == "\033[1;31ma\033[m\n\033[1;31mb\033[m \uFFFD[2Jc");
}

TEST_CASE("wrapping breaks at spaces, and keeps styles and long words") {
  CHECK(wrapped("  one two three\n\nfour\n", 10).plain() ==
        "  one two\n    three\n\nfour\n");
  CHECK(wrapped("one two three", 0).plain() == "one two three");
  CHECK(wrapped("see a/long/path.c", 8).plain() == "see\na/long/path.c");
  CHECK(wrapped("\u00E4\u00E4 \u00F6\u00F6 x", 5).plain() ==
        "\u00E4\u00E4 \u00F6\u00F6\n  x");
  CHECK(wrapped({"one two", Style::Good}, 6).coloured() ==
        "\033[32mone\033[m\n  \033[32mtwo\033[m");
  std::string Word(30, 'w');
  CHECK(wrapped("label  " + Word + ' ' + Word, 50).plain() ==
        "label  " + Word + "\n       " + Word);
}

TEST_CASE("a table lines up, and moves what does not fit to a further line") {
  TextTable Rows;
  Rows.alignRight(1);
  Rows.add({"first", "1", "", "some words"});
  Rows.add({"second", "200", "", ""});
  CHECK(Rows.fit(0).plain() == "first     1  some words\nsecond  200\n");
  CHECK(Rows.fit(23).plain() == Rows.fit(0).plain());
  CHECK(Rows.fit(22).plain() == "first     1\n    some words\nsecond  200\n");
  CHECK(TextTable().fit(80).empty());
}
