// Findings for the C files that had to be parsed.
#pragma once

#include "Configs.h"
#include "Exposure.h"
#include "Hardware.h"
#include "SameCode.h"
#include "kreach/Triage/Triage.h"

namespace kreach {

/// A changed C file or header that no quick rule settled.
struct CodeChange {
  TextChange Text;
  std::vector<std::string> Units;
  HardwareVerdict Device;
};

/// Both sides of the change, and what is needed to judge them.
struct ParsedChange {
  const Index &Kernel;
  const TriageRules &Rules;
  const SymbolPool &Symbols;
  const ParsedSide &Before, &After;
  SourceConditions &OldTree, &NewTree;
};

class CodeJudge {
public:
  CodeJudge(const ParsedChange &Parsed, NeededOptions &Options,
            TriageVerdict &Verdict);

  /// Adds the findings, the focus and the KMSAN answer to the verdict.
  void judge(const std::vector<CodeChange> &Changes);

private:
  void judgeFunction(const CodeChange &Change, const FunctionChange &Changed);
  size_t judgeIndirectChanges();
  bool judgeRecords(const CodeChange &Change);
  void judgeRemainder(const CodeChange &Change, bool Explained);
  bool onlyLoggingDiffers(const CodeKey &Key);
  CodeKey keyOf(const std::string &File, const FunctionChange &Changed) const;
  void noteOptionsOnPaths(const Exposure &Way);
  void addCode(const CodeKey &Key, unsigned Line, std::string How);
  void noteOptionRanges(const CodeChange &Change);
  void findUnsetMemory();

  ParsedChange Parsed;
  NeededOptions &Options;
  TriageVerdict &Verdict;
  UserGraph Users;
  EffectComparer OldEffects, NewEffects;
  std::map<std::string, const CodeChange *> ByFile;
  std::map<std::string, NameSet> LoggingNames;
  std::set<CodeKey> Judged;
  /// What is worth fuzzing, the most direct first.
  std::vector<CodeKey> Worthy;
};

} // namespace kreach
