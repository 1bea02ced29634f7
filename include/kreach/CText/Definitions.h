#pragma once

#include <string>
#include <vector>

namespace kreach {

/// A function definition found by reading text alone.
struct LexicalDefinition {
  std::string Name, File;
  unsigned Line = 0, EndLine = 0;
};

/// The function definitions in C text, in order, from every branch of each #if.
/// SYSCALL_DEFINEn(x) defines __do_sys_x, as in the AST.
std::vector<LexicalDefinition> findDefinitions(std::string_view Text,
                                               std::string_view File);

} // namespace kreach
