// Runs the detectors over a linked program.
#pragma once

#include "kreach/Graph/Program.h"
#include "kreach/Signal/Signals.h"

namespace kreach {

class KernelModel;
class Reachability;

/// Code that runs only at boot is left out of the locking statistics; without
/// \p Reach, none is known to.
SignalTables<Vector> detectSignals(Program &Linked, const Reachability *Reach,
                                   KernelModel &Model);

/// Adds the tables that Signals reads. It interns text, so it runs before the
/// program's symbols are saved.
void findSignals(Program &Linked, const Reachability &Reach, KernelModel &Model,
                 TableWriter &Out);

struct UninitialisedMemory {
  enum class Cause : uint8_t {
    /// Padding or unset fields are copied to userspace.
    CopiedOut,
    /// An allocation that is not zeroed, there or by a memset after it.
    Allocation,
    /// A record or array on the stack with no initialiser and no memset.
    StackObject,
  };
  Cause Why = Cause::CopiedOut;
  uint32_t Line = 0;
  std::string Summary;
};

/// Where one function makes or exposes uninitialised memory, by line. The
/// program may be as small as one file.
std::vector<UninitialisedMemory>
findUninitialisedMemory(Program &Linked, KernelModel &Model, FunctionId In);

} // namespace kreach
