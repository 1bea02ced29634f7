#include "Patterns.h"
#include "kreach/Support/Console.h"
#include <algorithm>
#include <re2/re2.h>
#include <re2/set.h>

namespace kreach {
namespace {

/// \p InComment carries a block comment from one line to the next.
std::string withoutComments(std::string Line, bool &InComment) {
  char Quote = 0;
  for (size_t At = 0; At < Line.size(); ++At) {
    std::string_view Pair = std::string_view(Line).substr(At, 2);
    if (Quote) {
      if (Line[At] == '\\')
        ++At;
      else if (Line[At] == Quote)
        Quote = 0;
    } else if (Pair == (InComment ? "*/" : "/*")) {
      InComment = !InComment;
      Line.replace(At++, 2, "  ");
    } else if (InComment) {
      Line[At] = ' ';
    } else if (Pair == "//") {
      Line.resize(At);
    } else if (Line[At] == '"' || Line[At] == '\'') {
      Quote = Line[At];
    }
  }
  return Line;
}

RE2::Options patternOptions() {
  RE2::Options Options(RE2::Quiet);
  Options.set_max_mem(64 * MiB);
  return Options;
}

bool needsBacktracking(const RE2 &Pattern) {
  static const RE2 PythonOnly(R"(\(\?(?:[=!>(#]|<[=!]|P=)|\\[1-9Z]|[*+?}]\+)");
  return RE2::PartialMatch(Pattern.pattern(), PythonOnly);
}

} // namespace

struct PatternMatcher::Compiled {
  RE2::Set All{patternOptions(), RE2::UNANCHORED};
  std::vector<const LinePattern *> Patterns;
};

PatternMatcher::PatternMatcher(const Index &Kernel, const Profile &Chosen)
    : Kernel(Kernel), MaxHits(Chosen.MaxPatternHits),
      Set(std::make_unique<Compiled>()) {
  for (const LinePattern &One : Chosen.Patterns) {
    RE2 Alone(One.Pattern, patternOptions());
    if (Alone.ok() && Set->All.Add(One.Pattern, nullptr) >= 0)
      Set->Patterns.push_back(&One);
    else if (needsBacktracking(Alone))
      warn("the pattern \"{}\" is left out: RE2 has no look-around or "
           "back-references ({})",
           One.Name, Alone.error());
    else
      throw InputError(
          "the pattern \"{}\" in {} is malformed: {}; correct or remove it",
          One.Name, Chosen.File.string(), Alone.error());
  }
  if (!Set->Patterns.empty() && !Set->All.Compile())
    throw InputError("the patterns in {} are too large together; remove some",
                     Chosen.File.string());
}

PatternMatcher::~PatternMatcher() = default;

std::vector<PatternHit> PatternMatcher::hitsIn(FunctionId Id) const {
  std::vector<PatternHit> Hits;
  if (Set->Patterns.empty())
    return Hits;
  const Function &Own = Kernel.graph()[Id];
  const std::vector<std::string> &Lines =
      Kernel.sourceLines(Kernel.graph().file(Id));
  bool InComment = false;
  std::vector<int> Matched;
  for (unsigned Line = std::max(Own.BeginLine, 1U);
       Line <= std::min<size_t>(Own.EndLine, Lines.size()); ++Line)
    if (Set->All.Match(withoutComments(Lines[Line - 1], InComment), &Matched)) {
      std::ranges::sort(Matched);
      for (int Number : Matched)
        Hits.push_back({Set->Patterns[Number], Line});
    }
  std::ranges::stable_sort(Hits, std::greater(), [](const PatternHit &Hit) {
    return Hit.Pattern->Weight;
  });
  Hits.resize(std::min<size_t>(Hits.size(), MaxHits));
  std::ranges::stable_sort(Hits, {}, &PatternHit::Line);
  return Hits;
}

} // namespace kreach
