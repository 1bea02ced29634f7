// What a report shows besides its units.
#pragma once

#include "kreach/Review/State.h"

namespace kreach {

/// The subsystem of a file: "net/ipv4", "fs/ext4", "mm".
std::string areaOf(std::string_view File);

/// A row for each subsystem, with its reachable functions by attacker.
Json surfaceOf(const Index &Kernel);

/// The best warnings in the files of the review's units and sweeps, less those
/// that are dismissed in the working directory, and how many there are in all.
Json warningsIn(const Index &Kernel, const Manifest &Units,
                const ReviewState &State);

/// How much each attacker's code has been read, and each sweep's result.
Json progressOf(const Manifest &Units, const ReviewState &State);

} // namespace kreach
