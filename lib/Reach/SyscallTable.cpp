#include "SyscallTable.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringExtras.h>

namespace kreach {

SyscallNames parseSyscallTable(std::string_view Text,
                               const std::vector<std::string> &Abis,
                               bool Compat) {
  SyscallNames Names;
  for (std::string_view Line : splitLines(Text)) {
    llvm::SmallVector<llvm::StringRef> Columns;
    llvm::SplitString(Line, Columns);
    if (Columns.size() < 4 || Columns[0].starts_with("#") ||
        !matchesAny(Abis, Columns[1]))
      continue;
    bool HasCompat = Compat && Columns.size() > 4 && Columns[4] != "-";
    Names.try_emplace(Columns[HasCompat ? 4 : 3].str(), Columns[2]);
  }
  return Names;
}

} // namespace kreach
