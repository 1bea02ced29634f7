// The answers of `uses`, `siblings` and `export signals`, shared by the
// commands, the prompts and the MCP server. With an Index at hand:
//   Signals Found(Kernel.graph(), Kernel.tables());
#pragma once

#include "kreach/Detectors/Signals.h"
#include "kreach/Support/JsonFwd.h"

namespace kreach {

/// What one hit claims, in a sentence.
std::string signalSummary(const Signals &Found, const Signal &Hit);
/// `name`, `function`, `file`, `line`, `group`, `checked`, `summary`, `chain`.
Json signalJson(const Signals &Found, const Signal &Hit);
/// The summary, then a line for each step.
std::string signalText(const Signals &Found, const Signal &Hit);

/// A user's "sock.sk_state" or "struct sock->sk_state" as a field's name.
/// Throws InputError, with near names, if there is no such field.
std::string resolveField(const Signals &Found, std::string_view Spec);

/// The field's own uses, and the copies and fills that cover it.
std::vector<FieldUse> allUsesOf(const Signals &Found, std::string_view Name);

/// The locks that are held at the use.
std::vector<std::string_view> locksAt(const Graph &Calls, const FieldUse &Use);

/// "kreach.uses/1".
Json usesJson(const Signals &Found, std::string_view Field,
              Table<FieldUse> Uses);
std::string usesText(const Signals &Found, std::string_view Field,
                     Table<FieldUse> Uses);

/// One slot that a function fills, and the others that fill it.
struct SiblingGroup {
  InstallId Own = None;
  /// One for each function, the nearest first: by table, file and directory.
  std::vector<InstallId> Others;
};

std::vector<SiblingGroup> siblingsOf(const Graph &Calls, FunctionId Id);

/// "kreach.siblings/1".
Json siblingsJson(const Graph &Calls, FunctionId Id,
                  std::span<const SiblingGroup> Groups);
std::string siblingsText(const Graph &Calls, FunctionId Id,
                         std::span<const SiblingGroup> Groups);

} // namespace kreach
