#include "FailedLookups.h"
#include <unistd.h>

namespace kreach {

void FailedLookups::searchAs(const std::vector<std::string> &Arguments,
                             const fs::path &Directory) {
  SearchPath.clear();
  for (llvm::StringRef Flag : {"-iquote", "-I", "-isystem", "-idirafter"}) {
    for (size_t I = 0; I < Arguments.size(); ++I)
      if (llvm::StringRef Value = Arguments[I]; Value.consume_front(Flag))
        SearchPath.push_back(Names.intern(
            (Directory / (Value.empty() ? Arguments.at(++I) : Value.str()))
                .native()));
    if (Flag == "-iquote")
      QuoteOnly = SearchPath.size();
  }
}

const FailedLookups::Absence *FailedLookups::absenceOf(const fs::path &Path) {
  if (auto Known = ByPath.find(Path.native()); Known != ByPath.end())
    return Known->second;
  const Absence *Found =
      Path.has_relative_path() ? absenceOf(Path.parent_path()) : nullptr;
  if (!Found && access(Path.c_str(), F_OK) != 0) {
    SourceFile Stored{Roots.portable(Path.native()), SourceFile::Absent};
    Found = &Absences.emplace_back(Absence{Stored, keyOf(Stored)});
  }
  return ByPath[Path.native()] = Found;
}

void FailedLookups::forEach(const Lookup &Made,
                            llvm::function_ref<void(const Absence &)> Visit) {
  auto IsIn = [&](Symbol Directory) {
    auto [Known, IsNew] = ByPlace.try_emplace({Directory, Made.Name});
    if (IsNew)
      Known->second = absenceOf(
          (fs::path(Names[Directory]) / Names[Made.Name]).lexically_normal());
    if (Known->second)
      Visit(*Known->second);
    return !Known->second && !Made.IsNext;
  };
  if (Made.Beside && IsIn(Made.Beside))
    return;
  for (size_t I = Made.Beside ? 0 : QuoteOnly; I < SearchPath.size(); ++I)
    if (IsIn(SearchPath[I]))
      return;
}

} // namespace kreach
