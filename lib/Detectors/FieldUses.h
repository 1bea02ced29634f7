// The tables of a program that describe its code and claim nothing.
#pragma once

#include "Detector.h"

namespace kreach::detectors {

/// Returns the locks behind each FieldUse::Locks.
llvm::DenseMap<Symbol, LockSet> findFieldUses(const ProgramFlow &Flow,
                                              SymbolPool &Symbols,
                                              SignalTables<Vector> &Into);

/// The tables of QueryTables.h, which only a whole kernel's index has.
void saveVariableUses(const ProgramFlow &Flow, SymbolPool &Symbols,
                      TableWriter &Out);
void saveRecordUses(const ProgramFlow &Flow, SymbolPool &Symbols,
                    TableWriter &Out);
void saveSwitchCases(const ProgramFlow &Flow, SymbolPool &Symbols,
                     TableWriter &Out);

/// Needs the field uses.
void findTraits(const ProgramFlow &Flow, SignalTables<Vector> &Into);

} // namespace kreach::detectors
