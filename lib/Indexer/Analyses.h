// From facts to the index: by linking and analysing all of the kernel, or by
// updating the last index after an edit. Each returns how many functions it has
// summarised.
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

/// \p Maker is a hash of kreach and its model. If the same made \p Last, its
/// summaries and signals stand wherever they still hold. Throws DamagedFile if
/// that index is damaged.
size_t writeIndex(const IndexLayout &Layout, LinkInput Input,
                  KernelModel &Model, const KernelBuild &Build,
                  const IndexedFiles &Files, uint64_t Maker,
                  const TableFile *Last);

/// \p Before holds the edited units as they were indexed. Throws NeedsLink or
/// DamagedFile, and the index is then as it was.
size_t updateIndex(const IndexLayout &Layout,
                   std::map<uint32_t, FactsFile> Before, FactsPlaces Places,
                   KernelModel &Model);

} // namespace kreach
