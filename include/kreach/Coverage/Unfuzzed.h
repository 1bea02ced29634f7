// A fuzzer's coverage, laid on an index.
#pragma once

#include "kreach/Coverage/FuzzerCoverage.h"
#include "kreach/Index/Index.h"
#include "kreach/Index/Scope.h"
#include "kreach/Support/JsonFwd.h"

namespace kreach {

/// The union of the files. Throws InputError if one cannot be read, or if they
/// name no file of this build.
FuzzerCoverage readCoverage(std::span<const std::string> Files,
                            const Index &Kernel);

/// By FunctionId.
std::vector<bool> neverFuzzed(const FuzzerCoverage &Covered,
                              const Graph &Calls);

struct UnfuzzedQuery {
  /// A credible path must serve one of them; the first that has one counts.
  std::vector<Attacker> Attackers;
  PathScope In;
  /// Also list the functions whose state is Fuzzed::Absent.
  bool WithAbsent = false;
};

struct UnfuzzedCode {
  struct Group {
    EntryId Through = None;
    Attacker By;
    /// The longest first.
    std::vector<std::pair<FunctionId, Fuzzed>> Functions;
    size_t Lines = 0;
  };
  /// By the entry of the attacker's best path, those with most lines first.
  std::vector<Group> Groups;
  /// All the functions that the attackers reach, by Fuzzed.
  std::array<size_t, 4> Counts{};
};

UnfuzzedCode findUnfuzzed(const Index &Kernel, const FuzzerCoverage &Covered,
                          const UnfuzzedQuery &Query);

/// "kreach.unfuzzed/1".
Json unfuzzedJson(const Index &Kernel, const UnfuzzedCode &Found);
/// Shows the first \p Limit groups.
std::string unfuzzedText(const Index &Kernel, const UnfuzzedCode &Found,
                         size_t Limit);

} // namespace kreach
