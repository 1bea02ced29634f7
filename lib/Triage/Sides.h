// Both sides of a change, parsed and analysed.
#pragma once

#include "Hardware.h"
#include "TextChange.h"
#include "kreach/Indexer/OverlayCheck.h"
#include "kreach/Indexer/OverlayGuards.h"

namespace kreach {

/// A changed C file or header that has to be parsed.
struct CodeChange {
  TextChange Text;
  std::vector<std::string> Units;
  HardwareVerdict Device;
  /// If not, a rule has settled its verdict, and it is parsed for its security.
  bool MayBeFuzzed = true;
};

/// Both sides of the change, and what is needed to judge them.
struct ParsedChange {
  const Index &Kernel;
  const TriageRules &Rules;
  const SymbolPool &Symbols;
  const ParsedSide &Before, &After;
  SourceConditions &OldTree, &NewTree;
  /// By path.
  std::map<std::string, const CodeChange *> Changes;

  /// Null if the file is unchanged, or was not parsed.
  const CodeChange *changeOf(const std::string &File) const {
    auto Found = Changes.find(File);
    return Found == Changes.end() ? nullptr : Found->second;
  }
};

/// The detectors' and the gate analysis's results for one side.
struct AnalysedSide {
  AnalysedSide(const Index &Kernel, const ParsedSide &Code,
               const SymbolPool &Symbols)
      : Code(Code), Checked(Kernel, Code, Symbols),
        Gates(Kernel, Code, Symbols), Guards(Gates.guards()) {}

  const ParsedSide &Code;
  CheckedSide Checked;
  GuardedSide Gates;
  std::vector<Guard> Guards;
};

struct AnalysedChange {
  std::unique_ptr<AnalysedSide> Before, After;
};

} // namespace kreach
