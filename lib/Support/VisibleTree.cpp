#include "kreach/Support/VisibleTree.h"
#include "kreach/Support/Browse.h"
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
  static const std::vector<std::string> Patterns = {
      "*.c",     "*.h",   "*.S",    "*.rs",     "*.rst",     "*.txt",
      "*.tbl",   "*.dts", "*.dtsi", "*.yaml",   "*.asn1",    "*.lds",
      "Kbuild*", "*.inc", "*.def",  "Kconfig*", "Makefile*", "MAINTAINERS"};
  return matchesAny(Patterns, File.filename().native());
}

} // namespace

VisibleTree::VisibleTree(const fs::path &Root,
                         const std::vector<fs::path> &Others)
    : Roots{fs::weakly_canonical(Root)} {
  for (const fs::path &Other : Others)
    if (!Other.empty())
      Roots.push_back(fs::weakly_canonical(Other));
}

/// Where \p Path really is, if that is in a root and in nothing hidden.
std::optional<fs::path> VisibleTree::resolve(const fs::path &Path) const {
  std::error_code Error;
  fs::path Real = fs::weakly_canonical(Path, Error);
  // "missing/../link" resolves to a link, and so does a link to nothing.
  if (Error || Path.native().find('\0') != std::string::npos ||
      Real != fs::weakly_canonical(Real, Error) ||
      fs::is_symlink(Real, Error) ||
      std::ranges::none_of(Roots, [&](const fs::path &Root) {
        return isWithin(Real, Root) &&
               std::ranges::none_of(Real.lexically_relative(Root),
                                    isHiddenName);
      }))
    return std::nullopt;
  return Real;
}

std::string VisibleTree::relative(std::string_view Path) const {
  fs::path Given = fs::path(Path).lexically_normal();
  if (!Given.is_absolute())
    return Given;
  // A generated file is named from the object root, and a module's from the
  // source root.
  if (Roots.size() > 1 && !isWithin(Given, root()) && isWithin(Given, Roots[1]))
    return Given.lexically_relative(Roots[1]);
  return resolve(Given) ? Given.lexically_relative(root()) : Given;
}

bool VisibleTree::allows(std::string_view Path) const {
  std::optional<fs::path> Real = resolve(root() / Path);
  return Real && isSourceName(*Real);
}

std::optional<fs::path> VisibleTree::find(std::string_view Path) const {
  for (const fs::path &Root : Roots)
    if (std::optional<fs::path> Real = resolve(Root / Path);
        Real && isSourceName(*Real) && isFile(*Real))
      return Real;
  return std::nullopt;
}

std::string VisibleTree::text(std::string_view Path) const {
  if (std::optional<fs::path> Real = find(Path))
    return readFile(*Real, SourceFileLimit);
  throw InputError("{} is no source file of this tree", Path.substr(0, 200));
}

std::vector<std::string> VisibleTree::lines(std::string_view Path) const {
  std::string Text = cleanText(text(Path));
  std::vector<std::string_view> Views = splitLines(Text);
  return {Views.begin(), Views.end()};
}

std::vector<std::string> VisibleTree::filesUnder(std::string_view Path) const {
  std::vector<std::string> Files;
  std::optional<fs::path> Start = resolve(root() / Path);
  if (Start && isFile(*Start) && isSourceName(*Start))
    return {Start->lexically_relative(root())};
  std::ignore = walkTree(Start.value_or(""), [&](TreeWalk &At) {
    if (isHiddenName(At->path().filename()))
      At.disable_recursion_pending();
    else if (!At->is_symlink() && At->is_regular_file() &&
             isSourceName(At->path()))
      Files.push_back(At->path().lexically_relative(root()));
  });
  if (Files.empty())
    throw InputError("{} holds no source file of this tree",
                     Path.substr(0, 200));
  std::ranges::sort(Files);
  return Files;
}

} // namespace kreach
