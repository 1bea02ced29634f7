#include "Patterns.h"
#include <algorithm>
#include <re2/re2.h>
#include <re2/set.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include "kreach/CText/Comments.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringRef.h>
#include <pcre2.h>

namespace kreach {
namespace {

RE2::Options patternOptions() {
  RE2::Options Options(RE2::Quiet);
  Options.set_max_mem(64 * MiB);
  return Options;
}

/// For what Python's expressions have and RE2 lacks, such as look-around.
class BacktrackingPattern {
public:
  BacktrackingPattern(const LinePattern &Source, const fs::path &File)
      : Source(Source) {
    constexpr uint32_t MaxSteps = 100'000;
    int Error = 0;
    size_t Offset = 0;
    Code.reset(pcre2_compile(bytes(Source.Pattern), Source.Pattern.size(), 0,
                             &Error, &Offset, nullptr));
    if (!Code) {
      std::array<unsigned char, 200> Message{};
      pcre2_get_error_message(Error, Message.data(), Message.size());
      throw InputError("the pattern \"{}\" in {} is malformed at character {}: "
                       "{}; correct or remove it",
                       Source.Name, File.string(), Offset,
                       reinterpret_cast<const char *>(Message.data()));
    }
    pcre2_jit_compile(Code.get(), PCRE2_JIT_COMPLETE);
    pcre2_set_match_limit(Limits.get(), MaxSteps);
  }

  bool matches(std::string_view Line) const {
    int Result = pcre2_match(Code.get(), bytes(Line), Line.size(), 0, 0,
                             Match.get(), Limits.get());
    if (Result < PCRE2_ERROR_NOMATCH)
      throw InputError(
          "the pattern \"{}\" backtracks too much; remove its nested repeats",
          Source.Name);
    return Result >= 0;
  }

  const LinePattern &Source;

private:
  template <typename T> using Owned = std::unique_ptr<T, void (*)(T *)>;
  static PCRE2_SPTR bytes(std::string_view Text) {
    return reinterpret_cast<PCRE2_SPTR>(Text.data());
  }

  Owned<pcre2_code> Code{nullptr, pcre2_code_free};
  Owned<pcre2_match_data> Match{pcre2_match_data_create(1, nullptr),
                                pcre2_match_data_free};
  Owned<pcre2_match_context> Limits{pcre2_match_context_create(nullptr),
                                    pcre2_match_context_free};
};

} // namespace

struct PatternMatcher::Compiled {
  RE2::Set All{patternOptions(), RE2::UNANCHORED};
  std::vector<const LinePattern *> Patterns;
  std::vector<BacktrackingPattern> Others;
};

PatternMatcher::PatternMatcher(const Index &Kernel, const Profile &Chosen)
    : Kernel(Kernel), MaxHits(Chosen.MaxPatternHits),
      Set(std::make_unique<Compiled>()) {
  for (const LinePattern &One : Chosen.Patterns)
    if (Set->All.Add(One.Pattern, nullptr) >= 0)
      Set->Patterns.push_back(&One);
    else
      Set->Others.emplace_back(One, Chosen.File);
  if (!Set->Patterns.empty() && !Set->All.Compile())
    throw InputError("the patterns in {} are too large together; remove some",
                     Chosen.File.string());
}

PatternMatcher::~PatternMatcher() = default;

std::vector<PatternHit> PatternMatcher::hitsIn(FunctionId Id) const {
  std::vector<PatternHit> Hits;
  if (Set->Patterns.empty() && Set->Others.empty())
    return Hits;
  const Function &Own = Kernel.graph()[Id];
  const std::vector<std::string> &Lines =
      Kernel.sourceLines(Kernel.graph().file(Id));
  unsigned Last = std::min<size_t>(Own.EndLine, Lines.size()),
           Line = std::min(std::max(Own.BeginLine, 1U) - 1, Last);
  std::string Code =
      withoutComments(join(std::span(Lines).subspan(Line, Last - Line), "\n"));
  std::vector<int> Matched;
  for (std::string_view Shown : splitLines(Code)) {
    std::string Text(llvm::StringRef(Shown).rtrim());
    ++Line;
    for (const BacktrackingPattern &Other : Set->Others)
      if (Other.matches(Text))
        Hits.push_back({&Other.Source, Line});
    if (!Set->Patterns.empty() && Set->All.Match(Text, &Matched)) {
      std::ranges::sort(Matched);
      for (int Number : Matched)
        Hits.push_back({Set->Patterns[Number], Line});
    }
  }
  std::ranges::stable_sort(Hits, std::greater(), [](const PatternHit &Hit) {
    return Hit.Pattern->Weight;
  });
  Hits.resize(std::min<size_t>(Hits.size(), MaxHits));
  std::ranges::stable_sort(Hits, {}, &PatternHit::Line);
  return Hits;
}

} // namespace kreach
