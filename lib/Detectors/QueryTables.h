// The tables that only `uses` and `siblings` read.
#pragma once

#include "kreach/Detectors/Signals.h"

namespace kreach::detectors {

/// A variable or a record. Rows are sorted by the text of Name, and index a
/// table of FieldUse.
struct NamedUses {
  /// File is where a variable is defined, if in C.
  Symbol Name = 0, File = 0;
  Range InFunctions;
  /// FieldUse::In is a GlobalId for these.
  Range InInitialisers;
};

struct UseTableNames {
  const char *Names, *Uses;
};
constexpr UseTableNames VariableTables{"variables.names", "variables.uses"},
    RecordTables{"records.names", "records.uses"};

/// The labels of a switch that lead to the same code. Rows are sorted by In and
/// Switch, then as in the source.
struct SwitchCase {
  FunctionId In = None;
  /// Tells the switches of one function apart.
  uint32_t Switch = 0;
  uint32_t SwitchLine = 0, Line = 0;
  /// "TUNSETIFF", "A, B" or "default".
  Symbol Labels = 0;
  /// The calls that may be its handler, in a table of SiteId.
  Range Handlers;
};

constexpr const char *CaseTable = "switches.cases",
                     *HandlerTable = "switches.handlers";

} // namespace kreach::detectors
