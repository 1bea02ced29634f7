#include "SourceTree.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/StringRef.h>
#include <sys/stat.h>

namespace kreach {

std::optional<std::string> SourceTree::read(std::string_view File) const {
  constexpr size_t MaxSourceSize = 64 * MiB;
  if (auto Found = Overlay.find(File); Found != Overlay.end())
    return Found->second;
  if (!isWithin(Root / File, Root))
    return std::nullopt;
  try {
    return tryReadFile(Root / File, MaxSourceSize);
  } catch (const InputError &) {
    return std::nullopt;
  }
}

uint64_t SourceTree::stamp(std::string_view File) const {
  struct stat Status{};
  if (stat((Root.native() + '/').append(File).c_str(), &Status) != 0)
    return 0;
  return mixHash(mixHash(Status.st_size, Status.st_mtim.tv_sec),
                 Status.st_mtim.tv_nsec);
}

std::string_view SourceTree::foreignArch(std::string_view File) const {
  llvm::StringRef Rest = File;
  if (!Rest.consume_front("arch/") || !Rest.contains('/') ||
      Rest.split('/').first == Arch)
    return {};
  return Rest.split('/').first;
}

std::vector<std::string> SourceTree::kernelSources(
    const fs::path &Directory,
    std::initializer_list<std::string_view> Extensions) const {
  constexpr std::string_view Outside[] = {"Documentation", "samples", "scripts",
                                          "tools", "usr"};
  std::vector<std::string> Files;
  std::ignore = walkTree(Root / Directory, [&](TreeWalk &Entry) {
    std::string File = Entry->path().native().substr(Root.native().size() + 1);
    if (File[File.rfind('/') + 1] == '.' || std::ranges::count(Outside, File))
      Entry.disable_recursion_pending();
    else if (std::ranges::any_of(
                 Extensions,
                 [&](std::string_view End) { return File.ends_with(End); }) &&
             File.find('\n') == File.npos)
      Files.push_back(std::move(File));
  });
  std::ranges::sort(Files);
  return Files;
}

std::vector<std::string> logicalLines(std::string_view Text) {
  std::vector<std::string> Lines;
  bool Continued = false;
  for (llvm::StringRef Line : splitLines(Text)) {
    if (!Continued)
      Lines.emplace_back();
    Line = Line.rtrim();
    Continued = Line.consume_back("\\");
    Lines.back() += Line.split('#').first;
    Lines.back() += Continued ? " " : "";
  }
  return Lines;
}

} // namespace kreach
