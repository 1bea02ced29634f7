// The detectors. Each has a file in Detectors/ and a row in docs/signals.md.
#pragma once

#include "Locks.h"
#include "Ownership.h"
#include "Taint.h"

namespace kreach::detect {

void findApiUses(Analysis &Whole);
void findSurfaces(Analysis &Whole);

void findUntrustedUses(Analysis &Whole, const TaintAnalysis &Flow);
void findUntrustedArithmetic(Analysis &Whole, const TaintAnalysis &Flow);
void findDoubleFetches(Analysis &Whole);
void findUncheckedAttributes(Analysis &Whole);
void findAttributesWithoutPolicy(Analysis &Whole, const Policies &Rules);

void findUsesAfterRelease(Analysis &Whole, const Ownership &Owners);
void findUsesAfterUnlock(Analysis &Whole, const Ownership &Owners, Locks &Held);
void findDanglingFields(Analysis &Whole, const Ownership &Owners);
void findErrorLeaks(Analysis &Whole);
void findDoubleDrops(Analysis &Whole, const Ownership &Owners);
void findFreesWhileArmed(Analysis &Whole, const Ownership &Owners);

/// \p Sets has the locks of each row of the table of uses.
void findUnguardedFields(Analysis &Whole, const Ownership &Owners, Locks &Held,
                         const SignalTables<Vector> &Tables,
                         std::span<const LockSetId> Sets);
std::vector<Finding> uninitialisedCopiesIn(const Analysis &Whole,
                                           FunctionId Id);
void findNamespaceMismatches(Analysis &Whole);
void findMissingSiblingChecks(Analysis &Whole);

/// "the length of memcpy", "an index into table".
std::string describeSink(const Analysis &Whole, const Body &Code,
                         const TaintedUse &Use);

/// True if \p Object has its address or value given to a call that zeroes or
/// fills it, anywhere in the function.
bool isFilledByCall(const Analysis &Whole, const Body &Code, uint32_t Local);

} // namespace kreach::detect
