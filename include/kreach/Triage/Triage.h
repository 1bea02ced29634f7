// What does a change break, and is it worth fuzzing, where, and with which
// config? Answered from both sides of the change, the index and the kernel
// model, with no language model.
#pragma once

#include "kreach/Index/Index.h"
#include "kreach/Patch/Apply.h"
#include "kreach/Patch/Series.h"
#include "kreach/Triage/Security.h"
#include "kreach/Triage/Syzkaller.h"

namespace kreach {

/// One changed function, table, struct or file, and the rule that it falls
/// under.
struct TriageFinding {
  enum class Rule : uint8_t {
    // No reason to fuzz.
    OutsideImage,
    Comment,
    NoCompiledChange,
    Logging,
    OtherArchitecture,
    Hardware,
    Teardown,
    // Worth fuzzing.
    Code,
    Assembly,
    Build,
  };

  Rule Kind = Rule::Code;
  std::string File;
  /// Empty if it is about the file as a whole.
  std::string Name;
  unsigned Line = 0;
  /// The path that reaches it, or how the rule applies.
  std::string Why;
  bool Uncertain = false;

  /// About the file as a whole.
  static TriageFinding ofFile(Rule Kind, std::string File, std::string Why,
                              bool Uncertain = false) {
    return {Kind, std::move(File), "", 0, std::move(Why), Uncertain};
  }

  bool worthFuzzing() const { return Kind >= Rule::Code; }
};

struct TriageVerdict {
  bool WorthFuzzing = false;
  /// Settling the uncertain findings could turn WorthFuzzing round.
  bool Uncertain = false;
  std::vector<std::string> FocusSymbols, EnableConfigs;
  bool NeedsKMSAN = false;
  std::string KMSANReasoning;
  std::vector<TriageFinding> Findings;
  SecurityReport Security;
  FuzzTarget Target;
  /// Whether the tree has the change; set by the caller.
  PatchFit Fit;
  /// What kept the analysis from being complete, and what a model added.
  std::vector<std::string> Notes;
  /// How the patches were read; set by the caller.
  SeriesReport Series;
  /// The record of the model's run; empty if none was asked.
  fs::path Trajectory;

  /// What was not read could be worth fuzzing.
  bool isUncertain() const {
    return Uncertain || (Series.IsPartial && !WorthFuzzing);
  }
};

/// A model's answer, before its symbols and options are checked.
struct TriageOpinion {
  bool WorthFuzzing = false, NeedsKMSAN = false;
  std::vector<std::string> FocusSymbols, EnableConfigs;
  std::string Reasoning, KMSANReasoning;
};

struct TriageOptions {
  /// As syzkaller ("amd64") or the kernel ("x86") names it; empty for the
  /// index's own.
  std::string Arch;
  unsigned Jobs = 1;
  /// Of the commits. A stack in one chooses among paths, and nothing else.
  std::vector<std::string> Messages;
  /// Called only for an uncertain verdict, which stands if it gives nothing.
  std::function<std::optional<TriageOpinion>(TriageVerdict &)> Consult;
};

TriageVerdict triage(const Index &Kernel,
                     const std::vector<FileVersions> &Change,
                     const TriageOptions &Options);

/// For diffs that do not fit the tree: their functions are found by name, and
/// security is not judged. Empty if the tree has none of their code.
std::optional<TriageVerdict> triageByName(const Index &Kernel,
                                          std::span<const FileDiff> Diffs,
                                          const TriageOptions &Options);

/// "kreach.triage/1".
Json triageJson(const TriageVerdict &Verdict);
/// \p Subjects is as for SeriesReport::lines.
std::string triageText(const TriageVerdict &Verdict, bool Subjects = true);

} // namespace kreach
