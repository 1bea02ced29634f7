// The answers of `uses`, `siblings` and `export signals`, shared by the
// commands, the prompts and the MCP server. With an Index at hand:
//   Signals Found(Kernel.graph(), Kernel.tables());
#pragma once

#include "kreach/Detectors/Signals.h"
#include "kreach/Support/JsonFwd.h"
#include "kreach/Support/Styled.h"

namespace kreach {

/// What one hit claims, in a sentence.
std::string signalSummary(const Signals &Found, const Signal &Hit);
/// `name`, `function`, `file`, `line`, `group`, `checked`, `summary`, `chain`.
Json signalJson(const Signals &Found, const Signal &Hit);
/// The summary, then a line for each step.
std::string signalText(const Signals &Found, const Signal &Hit);

/// The field's own uses, and the copies and fills that cover it.
std::vector<FieldUse> allUsesOf(const Signals &Found, std::string_view Name);

/// The locks that are held at the use.
std::vector<std::string_view> locksAt(const Graph &Calls, const FieldUse &Use);

/// One line of the answer of `uses`.
struct LineOfUse {
  /// The function, or the variable whose initialiser it is.
  std::string_view In, File;
  FieldUse Use;
  bool InInitialiser = false;
  /// The line's text, for the caller to fill in.
  std::string Text;
};

struct UsesAnswer {
  enum Subject : uint8_t { Field, Variable, Record };
  Subject Of = Field;
  std::string Name;
  std::vector<LineOfUse> Lines;
  /// For a struct that no line allocates or none frees, the struct that is its
  /// first member, if any: a `unix_sock` is made and freed as a `sock`.
  std::string_view StartsWith;
};

/// \p Spec is "sock.sk_state", "struct sock->sk_state", "struct sock", a
/// variable or FILE:VARIABLE. Throws InputError, with candidates, if it is
/// unknown or ambiguous. A \p Kind keeps only the uses of that kind or
/// operation.
UsesAnswer answerUses(const Graph &Calls, const TableFile &Indexed,
                      std::string_view Spec, std::string_view Kind);
/// "kreach.uses/1".
Json usesJson(const Graph &Calls, const UsesAnswer &Answer);
/// A \p Width of 0 is no limit.
Styled usesText(const Graph &Calls, const UsesAnswer &Answer, size_t Width);

/// One slot that a function fills, and the others that fill it.
struct SiblingGroup {
  InstallId Own = None;
  /// One for each function, the nearest first: by table, file and directory.
  std::vector<InstallId> Others;
};

std::vector<SiblingGroup> siblingsOf(const Graph &Calls, FunctionId Id);

/// "kreach.siblings/1": the slots that the function fills, and the switches
/// that dispatch to it.
Json siblingsJson(const Graph &Calls, const TableFile &Indexed, FunctionId Id);
Styled siblingsText(const Graph &Calls, const TableFile &Indexed, FunctionId Id,
                    size_t Width);

} // namespace kreach
