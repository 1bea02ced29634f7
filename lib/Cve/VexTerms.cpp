#include "VexTerms.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"
#include <fmt/core.h>

namespace kreach {
namespace {

/// Tools that rewrite a document change the order of keys, and add times.
uint64_t hashOfContents(const Json &Value, bool IsStatement) {
  if (!Value.is_structured())
    return hashBytes(dumpJson(Value, -1));
  uint64_t Sum = 0;
  for (const auto &[Key, Part] : Value.items())
    if (!IsStatement || (Key != "@id" && Key != "bom-ref" &&
                         Key != "timestamp" && Key != "last_updated"))
      Sum += mixHash(hashBytes(Key), hashOfContents(Part, false));
  return Sum;
}

} // namespace

std::string inCycloneDx(std::span<const VexTerm> Terms, std::string_view Word) {
  auto Found = std::ranges::find(Terms, Word, &VexTerm::OpenVex);
  return std::string(Found == Terms.end() ? "" : Found->CycloneDx);
}

std::string inOpenVex(std::span<const VexTerm> Terms, std::string_view Word) {
  auto Found = std::ranges::find(Terms, Word, &VexTerm::CycloneDx);
  return std::string(Found == Terms.end() ? "" : Found->OpenVex);
}

std::string sealOf(const Json &Statement) {
  return fmt::format("urn:kreach:statement:{:016x}",
                     hashOfContents(Statement, true));
}

} // namespace kreach
