#pragma once

#include "kreach/Review/Answer.h"
#include <re2/re2.h>

namespace kreach {

/// What may stand between a label and its value, as a pattern.
constexpr const char *AfterLabel =
    R"([*_` \t]*(?:\([^)\n]*\))?[*_` \t]*(?::|：|=|—|–|-|\||\bis\b|\n))";

inline std::string_view viewOf(re2::StringPiece Piece) {
  return {Piece.data(), Piece.size()};
}

inline re2::StringPiece pieceOf(std::string_view Text) {
  return {Text.data(), Text.size()};
}

/// Takes the next line that has a word on it, a code fence aside.
std::string_view takeValueLine(std::string_view &Text);

/// The first run of names with arrows or "calls" between them, or the names of
/// a text that is nothing but a list.
std::vector<ClaimedStep> stepsIn(std::string Text);

/// Each FILE:LINE, with the code in backticks right after it if that is a
/// statement and not a name.
std::vector<Citation> citationsIn(std::string_view Text);

/// True for "", "N/A", "unknown" and the like.
bool saysNothing(std::string_view Text);

inline std::string unlessNothing(std::string Text) {
  return saysNothing(Text) ? "" : std::move(Text);
}

/// The CVEs, commits, syzbot reports and phrases such as "known issue" in
/// \p Text, each with whether it is said to be this very bug.
std::vector<Reference> referencesIn(std::string_view Text);

/// "user", "userns" or "root" if \p Text says so first and plainly, else empty:
/// a wrong guess would be held against the answer.
std::string privilegeIn(const std::string &Text);

/// Lower-case words with single spaces, and no punctuation.
std::string plainWords(std::string_view Text);

} // namespace kreach
