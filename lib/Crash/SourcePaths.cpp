#include "SourcePaths.h"
#include "Rules.h"
#include <algorithm>
#include <fmt/core.h>

namespace kreach {
namespace {

std::vector<std::string_view> filesIn(std::string_view Text) {
  static const Pattern FileAndLine(
      fmt::format(R"(({}\.(?:[ch]|rs)): ?-?\d)", PathPattern));
  return FileAndLine->all(Text);
}

bool isTreePath(std::string_view Path) {
  return crashRules().TopDirectory->matches(Path) &&
         !crashRules().NotInTree->matches(Path);
}

} // namespace

std::string treePath(std::string_view Path) {
  constexpr size_t MaxDepth = 32;
  std::string Normal = fs::path(Path).lexically_normal();
  std::string_view Rest = Normal;
  for (size_t Depth = 0; Depth < MaxDepth && !Rest.empty(); ++Depth) {
    if (isTreePath(Rest))
      return std::string(Rest);
    Rest.remove_prefix(std::min(Rest.find('/'), Rest.size() - 1) + 1);
  }
  return Normal;
}

std::string withoutBuildDirectory(std::string Report) {
  std::vector<std::string_view> Files = filesIn(Report);
  std::erase_if(Files, [](auto File) { return !File.starts_with('/'); });
  if (Files.empty())
    return Report;
  auto [Least, Most] = std::ranges::minmax(Files);
  std::string_view Root(Least.begin(), std::ranges::mismatch(Least, Most).in1);
  Root = Root.substr(0, Root.rfind('/') + 1);
  // drivers/net and drivers/block would part as net and block do.
  static const Regex OnlyAtTop("^(?:arch|drivers|fs|include)/");
  bool IsTop = false;
  for (std::string_view File : Files) {
    std::string Below = fs::path(File.substr(Root.size())).lexically_normal();
    if (!isTreePath(Below))
      return Report;
    IsTop |= OnlyAtTop.matches(Below);
  }
  if (!IsTop)
    return Report;
  std::string Shorter;
  const char *Copied = Report.data();
  for (std::string_view File : Files) {
    Shorter.append(Copied, File.data() - Copied);
    Copied = File.data() + Root.size();
  }
  return Shorter + Report.substr(Copied - Report.data());
}

std::string guiltyFileOf(std::span<const std::string_view> Lines) {
  std::string First, Guilty;
  for (std::string_view Line : Lines)
    for (std::string_view Named : filesIn(Line)) {
      std::string File = treePath(Named);
      if (First.empty())
        First = File;
      if (crashRules().BlamelessFile->matches(File))
        continue;
      std::string Directory = Guilty.substr(0, Guilty.rfind('/') + 1);
      if (Guilty.empty() ||
          (!Directory.empty() && File.starts_with(Directory) &&
           File.find('/', Directory.size()) != File.npos))
        Guilty = File;
    }
  return Guilty.empty() ? First : Guilty;
}

} // namespace kreach
