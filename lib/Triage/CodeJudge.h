// Findings for the C files that had to be parsed.
#pragma once

#include "Configs.h"
#include "Exposure.h"
#include "SameCode.h"
#include "kreach/Triage/Triage.h"

namespace kreach {

class CodeJudge {
public:
  /// \p Sides is empty if the change was placed by name.
  CodeJudge(const ParsedChange &Parsed, const AnalysedChange &Sides,
            std::span<const std::string> Messages, NeededOptions &Options,
            TriageVerdict &Verdict);

  /// Adds the findings, the focus, the target and the KMSAN answer to the
  /// verdict.
  void judge(const std::vector<CodeChange> &Changes);

private:
  void judgeFunction(const CodeChange &Change, const FunctionChange &Changed);
  void judgeChangedRows();
  size_t judgeIndirectChanges();
  bool judgeRecords(const CodeChange &Change);
  void judgeRemainder(const CodeChange &Change, bool Explained);
  bool onlyLoggingDiffers(const CodeKey &Key);
  CodeKey keyOf(const std::string &File, const FunctionChange &Changed) const;
  void noteOptionsOnPaths(const Exposure &Way);
  std::string meetCondition(const LineAim &Aim, const Exposure &Way);
  void noteWayTo(const Exposure &Way);
  void addCode(const CodeKey &Key, unsigned Line, std::string How);
  void noteOptionRanges(const CodeChange &Change);
  void findUnsetMemory();

  const ParsedChange &Parsed;
  const AnalysedChange &Sides;
  std::vector<CallTrace> Traces;
  NeededOptions &Options;
  TriageVerdict &Verdict;
  UserGraph Users;
  EffectComparer OldEffects, NewEffects;
  std::map<std::string, const CodeChange *> ByFile;
  /// The files of hardware, which are parsed for their security alone.
  NameSet Unfuzzed;
  std::map<std::string, NameSet> LoggingNames;
  std::set<CodeKey> Judged;
  /// What is worth fuzzing, the most direct first.
  std::vector<CodeKey> Worthy;
};

} // namespace kreach
