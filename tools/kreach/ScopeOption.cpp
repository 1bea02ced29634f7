#include "ScopeOption.h"

namespace kreach {

void ScopeOption::declare(Command &On) {
  On.option("--in PATH", Paths, "Only this directory or file; may be repeated");
}

} // namespace kreach
