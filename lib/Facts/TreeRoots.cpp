#include "kreach/Facts/TreeRoots.h"

namespace kreach {
namespace {

constexpr std::string_view SourceMark = "<source>", BuildMark = "<build>";

/// 0 unless \p Path is at or below \p Root.
size_t lengthOfRoot(std::string_view Path, const std::string &Root) {
  bool IsBelow = Path.starts_with(Root) &&
                 (Path.size() == Root.size() || Path[Root.size()] == '/');
  return IsBelow ? Root.size() : 0;
}

} // namespace

std::string TreeRoots::portable(std::string_view Absolute) const {
  size_t InSource = lengthOfRoot(Absolute, Source.native()),
         InBuild = lengthOfRoot(Absolute, Build.native());
  if (InBuild > InSource)
    return std::string(BuildMark).append(Absolute.substr(InBuild));
  return std::string(InSource ? SourceMark : "")
      .append(Absolute.substr(InSource));
}

std::string TreeRoots::absolute(std::string_view Portable) const {
  if (Portable.starts_with(SourceMark))
    return Source.string().append(Portable.substr(SourceMark.size()));
  if (Portable.starts_with(BuildMark))
    return Build.string().append(Portable.substr(BuildMark.size()));
  return std::string(Portable);
}

} // namespace kreach
