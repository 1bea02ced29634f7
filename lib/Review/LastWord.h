// Which verdict an answer ends on. Models think aloud, write drafts, change
// their minds and run out of tokens, and none of that is a verdict.
#pragma once

#include "kreach/Review/Answer.h"

namespace kreach {

/// \p Given as UTF-8, without what a terminal or a web page adds to text that
/// is copied from it. Throws InputError past MaxAnswerSize.
std::string answerText(std::string_view Given);

/// The answer that \p Text settles on, from JSON or from prose. Throws
/// InputError if it is unfinished, or gives no verdict, or gives several and no
/// clear last word. A doubtful answer is refused, since that costs one request
/// and a false verdict can hide a bug.
Answer readLastWord(std::string Text);

/// Likewise, the last JSON object whose \p Key is a list.
Json readLastList(std::string Text, std::string_view Key);

} // namespace kreach
