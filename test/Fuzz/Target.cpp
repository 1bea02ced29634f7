#include "Target.h"

namespace kreach::fuzz {

std::map<std::string, Reader> &targets() {
  static std::map<std::string, Reader> All;
  return All;
}

fs::path &seedDirectory() {
  static fs::path Filled;
  return Filled;
}

bool accepts(Reader Read, std::string_view Bytes) {
  try {
    return Read(Bytes);
  } catch (const Failure &) {
    return false;
  }
}

fs::path saveInput(const fs::path &Name, std::string_view Bytes) {
  static const ScratchDirectory Inputs;
  writeFile(Inputs / Name, Bytes, Durability::Cache);
  return Inputs / Name;
}

void expect(bool Holds, const char *Property) {
  if (!Holds)
    throw std::logic_error(Property);
}

} // namespace kreach::fuzz
