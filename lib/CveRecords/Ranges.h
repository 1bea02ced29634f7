// The two ways in which a record gives its versions. Both throw InputError.
#pragma once

#include "kreach/CveRecords/CveRecord.h"
#include "kreach/Support/JsonFwd.h"

namespace kreach {

std::vector<CveRange> rangesOfDyad(std::string_view Text,
                                   const fs::path &Origin);
/// \p Products is a CNA container's `affected`.
std::vector<CveRange> rangesOfProducts(std::span<const Json> Products,
                                       const fs::path &Origin);

} // namespace kreach
