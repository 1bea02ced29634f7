#include "kreach/Review/VisibleTree.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

constexpr size_t SourceFileLimit = 64 * MiB;

bool isHiddenName(const fs::path &Name) {
  return Name.native().starts_with('.') && Name != ".";
}

bool isSourceName(const fs::path &File) {
  constexpr const char *Patterns[] = {
      "*.c",     "*.h",   "*.S",    "*.rs",     "*.rst",     "*.txt",
      "*.tbl",   "*.dts", "*.dtsi", "*.yaml",   "*.asn1",    "*.lds",
      "Kbuild*", "*.inc", "*.def",  "Kconfig*", "Makefile*", "MAINTAINERS"};
  std::string Name = File.filename();
  return std::ranges::any_of(Patterns, [&](const char *Pattern) {
    return matchesGlob(Pattern, Name);
  });
}

/// Where \p Path really is, if that is in \p Root and in nothing hidden.
std::optional<fs::path> visibleIn(const fs::path &Root,
                                  const std::string &Path) {
  std::error_code Error;
  fs::path Real = fs::canonical(Root / Path, Error);
  if (Error || Path.find('\0') != Path.npos || !isWithin(Real, Root) ||
      std::ranges::any_of(Real.lexically_relative(Root), isHiddenName))
    return std::nullopt;
  return Real;
}

} // namespace

VisibleTree::VisibleTree(const fs::path &Root, const fs::path &Generated)
    : Roots{fs::weakly_canonical(Root)} {
  if (!Generated.empty())
    Roots.push_back(fs::weakly_canonical(Generated));
}

std::string VisibleTree::relative(std::string_view Path) const {
  fs::path Given = fs::path(Path).lexically_normal();
  for (const fs::path &Root : Roots)
    if (Given.is_absolute() && isWithin(Given, Root))
      return Given.lexically_relative(Root);
  return Given;
}

std::string VisibleTree::text(std::string_view Path) const {
  for (const fs::path &Root : Roots)
    if (std::optional<fs::path> Real = visibleIn(Root, relative(Path));
        Real && isSourceName(*Real))
      if (std::optional<std::string> Text = tryReadFile(*Real, SourceFileLimit))
        return std::move(*Text);
  throw InputError("{} is no source file of this tree", Path.substr(0, 200));
}

std::vector<std::string> VisibleTree::lines(std::string_view Path) const {
  std::string Text = cleanText(text(Path));
  std::vector<std::string_view> Views = splitLines(Text);
  return {Views.begin(), Views.end()};
}

std::vector<std::string> VisibleTree::filesUnder(std::string_view Path) const {
  std::vector<std::string> Files;
  size_t Prefix = (root() / "").native().size();
  std::error_code Ignored;
  std::optional<fs::path> Start = visibleIn(root(), relative(Path));
  if (Start && fs::is_regular_file(*Start, Ignored) && isSourceName(*Start))
    return {Start->native().substr(Prefix)};
  using Walk = fs::recursive_directory_iterator;
  for (Walk At(Start.value_or(""),
               fs::directory_options::skip_permission_denied, Ignored);
       At != Walk(); At.increment(Ignored)) {
    if (isHiddenName(At->path().filename()))
      At.disable_recursion_pending();
    else if (!At->is_symlink() && At->is_regular_file() &&
             isSourceName(At->path()))
      Files.push_back(At->path().native().substr(Prefix));
  }
  if (Files.empty())
    throw InputError("{} holds no source file of this tree",
                     Path.substr(0, 200));
  std::ranges::sort(Files);
  return Files;
}

} // namespace kreach
