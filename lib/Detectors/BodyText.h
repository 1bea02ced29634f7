// The words in which detectors speak of a function's code.
#pragma once

#include "kreach/Flow/ProgramFlow.h"

namespace kreach::detectors {

struct Finding;

struct BodyText {
  const flow::ProgramFlow &Flow;
  const Body &Code;

  std::string_view text(Symbol Id) const { return Flow.text(Id); }
  /// Source-like text of bounded length.
  std::string spelled(NodeId Id) const;
  /// A call as the function spells it: the macro if there is one.
  std::string_view calledName(const Node &Call) const {
    return text(Call.Macro ? Call.Macro : Call.Name);
  }
  /// "kfree frees p".
  std::string describe(const flow::Release &Gone) const;
  /// "the length of memcpy", "an index into table".
  std::string describe(const flow::TaintedUse &Use) const;
};

/// "check: len > 8".
std::string describeStep(const flow::ProgramFlow &Flow,
                         const flow::TraceStep &One);
/// Adds an untrusted value's history to a finding's chain, from the source on.
void addHistory(const flow::ProgramFlow &Flow, const flow::Taint &What,
                Finding &To);

} // namespace kreach::detectors
