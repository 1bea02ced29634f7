#include "kreach/Support/Output.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Regex.h"
#include <fstream>

namespace kreach {
namespace {

/// Reports may lie in a review's directory, but under none of its own names.
bool isPartOfReview(const fs::path &File) {
  static const Regex Reserved(
      R"(^(?:(?:bundles|responses|autopilot|sources)/|targets\.|review_state\.|\.|)"
      R"((?:SESSION\.md|finding_template\.json|codex_response\.txt)$))");
  for (fs::path Up = File; Up.has_relative_path();) {
    Up = Up.parent_path();
    if (isThere(Up / "targets.json") && isThere(Up / "SESSION.md"))
      return Reserved.matches(File.lexically_relative(Up).native());
  }
  return false;
}

/// What \p File is, if it must be kept.
const char *preciousKind(const fs::path &File) {
  static const Regex KernelFile(
      R"(^(?:.*\.[chS]|Makefile|Kbuild|Kconfig|\.config|)"
      R"(compile_commands\.json)$)"),
      Stored(R"(^\s*\{\s*"schema":\s*"kreach\.)"
             R"((?:targets|review-state|syzbot-cache|profile|dismissals)/)");
  if (isPartOfReview(File))
    return "part of a review";
  if (!isFile(File))
    return nullptr;
  if (wasRead(File))
    return "an input of this command";
  if (KernelFile.matches(File.filename().native()))
    return "a kernel's source or configuration";
  std::string Start(256, 0);
  std::ifstream(File).read(Start.data(), Start.size());
  if (Start.starts_with("SQLite format 3"))
    return "a database";
  return Stored.matches(Start) ? "data that kreach keeps for you" : nullptr;
}

} // namespace

void checkOutput(const fs::path &Path) {
  if (Path == "-")
    return;
  std::error_code Ignored;
  fs::path Real = fs::weakly_canonical(fs::absolute(Path, Ignored), Ignored);
  if (const char *Kind = isDirectory(Real) ? "a directory" : preciousKind(Real))
    throw InputError("will not overwrite {}: it is {}; name another file",
                     Path.string(), Kind);
}

void writeOutput(const fs::path &Path, std::string_view Bytes) {
  checkOutput(Path);
  if (Path == "-")
    writeOut(Bytes);
  else
    writeFile(Path, Bytes);
}

} // namespace kreach
