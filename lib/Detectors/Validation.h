// Checks that the flow of an untrusted value does not see. It loses one when a
// header is fetched again, or when a parser validates a message before its
// handler runs. So a field that nearby code tests is taken to be validated.
#pragma once

#include "Detector.h"

namespace kreach::detectors {

/// Adds the integer fields that a value is computed from.
void addFieldsBehind(const ProgramFlow &Flow, const Body &Code, NodeId Value,
                     std::set<Symbol> &Into, unsigned Depth = 8);
/// Those of \p Value, and of each assignment in its \p History.
std::set<Symbol> fieldsBehind(const ProgramFlow &Flow, const Body &Code,
                              NodeId Value, const TraceStep *History);

/// The place of known size that \p At copies to or from; else None.
NodeId fixedBufferOf(const ProgramFlow &Flow, const Body &Code, const Node &At);

/// Relative is a comparison with something other than a constant.
enum class Limit : uint8_t { Upper, NotZero, Relative };

/// True if the function has allocated memory by the same input.
bool hasOwnRoom(const FunctionCheck &In, const TaintedUse &Use);

/// True if code that may run before \p Use puts that limit on one of the
/// fields.
bool isTestedFirst(const FunctionCheck &In, const TaintedUse &Use,
                   const std::set<Symbol> &Fields, Limit Needed);

void surveyValidation(ProgramFacts &Program);

/// Marks the last report as checked if the value has come a long way, or if
/// code that may run first puts that limit on a field behind it.
void noteValidation(FunctionCheck &In, const TaintedUse &Use, Limit Needed,
                    Finding &Found);

} // namespace kreach::detectors
