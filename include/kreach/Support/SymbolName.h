// Function names as stack traces and kallsyms spell them.
#pragma once

#include <string_view>

namespace kreach {

/// The name in the source: "f" of "f.isra.0", "f.llvm.123+0x1a/0x30 [module]",
/// "f$9d3c", "f()" and powerpc's ".f".
inline std::string_view sourceName(std::string_view Symbol) {
  Symbol.remove_prefix(Symbol.starts_with('.'));
  return Symbol.substr(0, Symbol.find_first_of(".$+( "));
}

} // namespace kreach
