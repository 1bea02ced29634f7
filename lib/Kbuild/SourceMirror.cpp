#include "SourceMirror.h"
#include "RawCommand.h"
#include "kreach/Support/Error.h"
#include <set>

namespace kreach {
namespace {

bool isBuildOutput(const fs::path &Path,
                   const std::set<std::string> &Siblings) {
  std::string Name = Path.filename();
  bool InInclude = Path.parent_path().filename() == "include";
  return Name.starts_with(".config") || Name.ends_with(".cmd") ||
         Name.ends_with(".o") || Siblings.contains('.' + Name + ".cmd") ||
         (InInclude && (Name == "config" || Name == "generated"));
}

/// Returns false, and makes nothing, if one link to \p From would do.
bool mirrorIfDirty(const fs::path &From, const fs::path &To,
                   const std::set<fs::path> &Real) {
  bool Dirty = Real.contains(To);
  std::set<std::string> Names, Directories;
  for (const fs::directory_entry &Entry : fs::directory_iterator(
           From, fs::directory_options::skip_permission_denied)) {
    Names.insert(Entry.path().filename());
    if (!Entry.is_symlink() && Entry.is_directory())
      Directories.insert(Entry.path().filename());
  }
  std::vector<std::string> Linked;
  for (const std::string &Name : Names) {
    // Hidden directories hold git's data and kreach's own, the mirror included.
    bool Descend = Directories.contains(Name) && !Name.starts_with('.') &&
                   !isWithin(To, From / Name);
    if (isBuildOutput(From / Name, Names) ||
        (Descend && mirrorIfDirty(From / Name, To / Name, Real)))
      Dirty = true;
    else if (Descend || !Directories.contains(Name))
      Linked.push_back(Name);
  }
  if (!Dirty)
    return false;
  fs::create_directories(To);
  for (const std::string &Name : Linked)
    fs::create_symlink(From / Name, To / Name);
  return true;
}

} // namespace

bool isConfiguredInPlace(const fs::path &Source) {
  for (const fs::path &Arch : entriesOf(Source / "arch"))
    if (isDirectory(Arch / "include/generated"))
      return true;
  return isFile(Source / ".config") || isDirectory(Source / "include/config");
}

void mirrorCleanTree(const fs::path &Source, const fs::path &Mirror,
                     const TreeOverlay &Overlay) {
  std::set<fs::path> Real = {Mirror};
  for (const auto &[File, Text] : Overlay)
    for (fs::path Above = fs::path(File).parent_path();
         Above.has_relative_path(); Above = Above.parent_path())
      Real.insert(Mirror / Above);
  try {
    fs::remove_all(Mirror);
    mirrorIfDirty(Source, Mirror, Real);
    // A directory that is a link in the tree itself would lead back into it.
    for (const auto &[File, Text] : Overlay)
      if (isWithin(fs::weakly_canonical((Mirror / File).parent_path()), Mirror))
        writeFile(Mirror / File, Text, Durability::Cache);
  } catch (const fs::filesystem_error &Error) {
    throw Failure("cannot link the source tree into {}: {}; free some space or "
                  "choose another place with --index",
                  Mirror.string(), Error.code().message());
  }
}

} // namespace kreach
