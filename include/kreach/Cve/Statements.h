// What a person has said about a CVE, in OpenVEX or CycloneDX.
#pragma once

#include "kreach/CveRecords/CveRecord.h"
#include "kreach/Support/JsonFwd.h"
#include <memory>

namespace kreach {

constexpr size_t MaxVexSize = 256 * MiB;

enum class VexFormat : uint8_t { OpenVex, CycloneDx };

struct VexStatement {
  CveId Id;
  /// Both in OpenVEX's words. Only "not_affected" has a justification.
  std::string Status, Justification;
  std::string Notes, Action;
  /// See Dates.h.
  std::string Time;
  /// Every name of every product that it is about.
  std::vector<std::string> Products;
  /// The statement as it was written, unless kreach has just made it.
  std::shared_ptr<const Json> Original;
  VexFormat Format = VexFormat::OpenVex;
};

/// The statements of a document that are about a CVE, less those that kreach
/// wrote and nobody has changed. Throws InputError, naming \p Origin.
std::vector<VexStatement> parseStatements(std::string_view Text,
                                          std::string_view Origin);

/// The latest statement on each CVE for one of \p Products, by id. Without
/// \p Products, throws InputError if the statements are about several.
std::vector<VexStatement> readStatements(std::span<const std::string> Files,
                                         std::span<const std::string> Products);

/// Throws InputError if \p File holds a person's statement on a CVE that none
/// of
/// \p Kept is about, so that writing it would lose that.
void refuseToLoseStatements(const fs::path &File,
                            std::span<const VexStatement> Kept);

} // namespace kreach
