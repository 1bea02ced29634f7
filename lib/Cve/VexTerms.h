// What the reader and the writer of VEX share.
#pragma once

#include "kreach/Support/JsonFwd.h"
#include <span>
#include <string>

namespace kreach {

/// A word of OpenVEX, and CycloneDX's for it. The first row that fits counts.
struct VexTerm {
  std::string_view OpenVex, CycloneDx;
};

inline constexpr VexTerm VexStatuses[] = {
    {"affected", "exploitable"},         {"fixed", "resolved"},
    {"fixed", "resolved_with_pedigree"}, {"not_affected", "not_affected"},
    {"not_affected", "false_positive"},  {"under_investigation", "in_triage"}};

inline constexpr VexTerm VexJustifications[] = {
    {"vulnerable_code_not_present", "code_not_present"},
    {"component_not_present", "code_not_present"},
    {"vulnerable_code_not_in_execute_path", "code_not_reachable"},
    {"vulnerable_code_cannot_be_controlled_by_adversary",
     "requires_environment"},
    {"inline_mitigations_already_exist", "protected_at_runtime"},
    {"inline_mitigations_already_exist", "protected_by_compiler"}};

/// Both are empty for a word that the table lacks.
std::string inCycloneDx(std::span<const VexTerm> Terms, std::string_view Word);
std::string inOpenVex(std::span<const VexTerm> Terms, std::string_view Word);

/// The id that kreach gives a statement of its own. It covers all but the id
/// and the times, so it no longer fits once a person has edited the statement.
std::string sealOf(const Json &Statement);

} // namespace kreach
