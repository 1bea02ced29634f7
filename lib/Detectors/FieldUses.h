// The tables of a program that describe its code and claim nothing.
#pragma once

#include "UseFinder.h"

namespace kreach::detectors {

void findFieldUses(const ProgramFlow &Flow, const UseFinder &Finder,
                   SymbolPool &Symbols, SignalTables<Vector> &Into);

/// The tables of QueryTables.h, which only a whole kernel's index has.
void saveVariableUses(const ProgramFlow &Flow, const UseFinder &Finder);
void saveRecordUses(ProgramFacts &Program, const UseFinder &Finder);
void saveSwitchCases(const ProgramFlow &Flow, SymbolPool &Symbols);

/// Needs the field uses.
void findTraits(const ProgramFlow &Flow, SignalTables<Vector> &Into);

} // namespace kreach::detectors
