// Runs the detectors.
#pragma once

#include "kreach/Detectors/Signals.h"
#include "kreach/Graph/Program.h"

namespace kreach {

namespace flow {
class ProgramFlow;
} // namespace flow

/// Checks a whole kernel. It saves the tables that Signals and the function
/// below read along with the flow's notes, and interns text in \p Symbols,
/// which is the program's pool.
void detectInKernel(const flow::ProgramFlow &Flow, SymbolPool &Symbols);

/// Checks a part of the kernel whose index is \p Indexed, such as patched
/// files.
SignalTables<Vector> detectInPart(const flow::ProgramFlow &Flow,
                                  SymbolPool &Symbols,
                                  const TableFile &Indexed);

} // namespace kreach
