// From facts to the index: by linking and analysing all of the kernel, or by
// updating the last index after an edit.
#pragma once

#include "kreach/Index/Index.h"
#include "kreach/Link/Linker.h"
#include "kreach/Link/StoredProgram.h"

namespace kreach {

struct IndexedFiles {
  std::vector<std::string> Units;
  /// The first error of each file that has one.
  std::map<std::string, std::string> Problems;
};

void writeIndex(const IndexLayout &Layout, LinkInput Input, KernelModel &Model,
                const KernelBuild &Build, const IndexedFiles &Files);

/// \p Before holds the edited units as they were indexed. Throws NeedsLink or
/// DamagedFile, and the index is then as it was.
void updateIndex(const IndexLayout &Layout,
                 std::map<uint32_t, FactsFile> Before, FactsPlaces Places,
                 KernelModel &Model);

} // namespace kreach
