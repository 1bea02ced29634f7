#include "Relocation.h"
#include "kreach/Kbuild/DotConfig.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

namespace kreach {
namespace {

constexpr size_t MaxResponseFileSize = MiB, MaxResponseFiles = 64;

/// \p Path first, and the root last.
std::vector<fs::path> ancestorsOf(fs::path Path) {
  std::vector<fs::path> All = {Path};
  while (Path.has_relative_path())
    All.push_back(Path = Path.parent_path());
  return All;
}

/// Without a final slash, so that the root is empty.
std::string prefixText(const fs::path &Path) {
  return llvm::StringRef(normalPath(Path).native()).rtrim('/').str();
}

bool startsPath(llvm::StringRef Path, llvm::StringRef Prefix) {
  return Path.consume_front(Prefix) &&
         (Path.empty() || Path[0] == '/' || Path[0] == '=');
}

} // namespace

Relocation::Relocation(fs::path Directory,
                       const std::vector<std::string> &Given)
    : Here(std::move(Directory)), GivenCount(Given.size()) {
  for (llvm::StringRef Pair : Given) {
    auto [Old, New] = Pair.split('=');
    if (!Old.starts_with("/") || !isDirectory(New.str()))
      throw InputError("--map-path {}: give OLD=NEW, where OLD is an absolute "
                       "path in the build's records and NEW is a directory",
                       Pair.str());
    Prefixes.push_back(
        {prefixText(Old.str()), prefixText(fs::canonical(New.str()))});
  }
  Prefixes.push_back({prefixText(Here), prefixText(Here)});
}

void Relocation::add(const fs::path &Old, const fs::path &New) {
  Prefixes.push_back({prefixText(Old), prefixText(New)});
  Moves.push_back(Old.native() + " is now " + New.native());
}

bool Relocation::isCopyOf(const fs::path &Directory) const {
  auto Shares = [&](const char *Name) {
    return isThere(Here / Name) && isThere(Directory / Name);
  };
  return !isSameFile(Directory, Here) &&
         (Shares("compile_commands.json") || Shares(".config") ||
          Shares("Module.symvers") || Shares("init"));
}

/// A tree that merely lies nearby must be of the config's own major version.
bool Relocation::hasSameSeries(const fs::path &Tree) const {
  auto Series = [](const std::string &Version) {
    return Version.substr(0, Version.find('.', Version.find('.') + 1));
  };
  std::string Wanted = Series(DotConfig::read(Here / ".config").Version),
              Found = Series(versionOf(Tree));
  return Wanted.empty() || Found.empty() || Wanted == Found ||
         isWithin(Here, Tree);
}

fs::path Relocation::follow(const fs::path &Old, const fs::path &Probe) {
  if (fs::path Known = map(Old); Known != Old)
    return Known;
  bool Remains = isFile(Old / Probe);
  std::error_code Ignored;
  fs::path Real = fs::weakly_canonical(Old, Ignored);
  auto Fits = [&](const fs::path &New) {
    return isFile(New / Probe) && !isSameFile(New, Old) &&
           (Remains || hasSameSeries(New));
  };
  // Some directory above Old became one above Here.
  std::vector<fs::path> OldTops = ancestorsOf(Old);
  for (const fs::path &Top : ancestorsOf(Here)) {
    if (Remains && isWithin(Real, Top))
      break;
    for (const fs::path &OldTop : llvm::reverse(OldTops)) {
      fs::path New = normalPath(Top / Old.lexically_relative(OldTop));
      bool IsOwn = New == Here || (Top == Here && Probe.extension() == ".c");
      if (!Fits(New) || (Remains && !IsOwn &&
                         !isCopyOf(OldTop / Here.lexically_relative(Top))))
        continue;
      add(Old, New);
      Prefixes.push_back({prefixText(OldTop), prefixText(Top), true});
      return New;
    }
  }
  // A container often mounts the tree under another name.
  std::vector<fs::path> Beside;
  if (!Remains)
    for (const fs::path &Entry : entriesOf(Here.parent_path()))
      if (Probe == ForcedHeader && isKernelSource(Entry) && Fits(Entry))
        Beside.push_back(Entry);
  if (Beside.size() != 1)
    return Old;
  add(Old, Beside[0]);
  return Beside[0];
}

fs::path Relocation::map(const fs::path &Path) const {
  std::string Best = Path;
  std::optional<size_t> Longest;
  for (size_t I = 0; I < Prefixes.size() && !(I == GivenCount && Longest);
       ++I) {
    const Prefix &Each = Prefixes[I];
    if (!startsPath(Path.native(), Each.Old) || Longest >= Each.Old.size())
      continue;
    std::string New = Each.New + Path.native().substr(Each.Old.size());
    if (Each.OnlyIfThere && !isFile(New) && !isDirectory(New))
      continue;
    Best = std::move(New);
    Longest = Each.Old.size();
  }
  return Best;
}

std::string Relocation::mapWord(const std::string &Word,
                                const fs::path &OldDirectory,
                                const fs::path &NewDirectory) const {
  constexpr std::string_view JoinedFlags[] = {
      "",         "@",       "-I",         "-include",
      "-isystem", "-iquote", "-idirafter", "-imacros"};
  size_t Start = std::min(Word.find('/'), Word.find(".."));
  if (Start == Word.npos)
    return Word;
  std::string Flag = Word.substr(0, Start);
  if (!Flag.ends_with('=') && !std::ranges::count(JoinedFlags, Flag))
    return Word;
  fs::path Path = Word.substr(Start);
  if (Path.is_absolute())
    return Flag + map(Path).native();
  // A path that leaves the directory stays as it is while it leads aright.
  fs::path New = map((OldDirectory / Path).lexically_normal());
  return New == (NewDirectory / Path).lexically_normal() || !isThere(New)
             ? Word
             : Flag + New.native();
}

void Relocation::apply(RawCommand &Command,
                       std::set<std::string> &ResponseFiles) const {
  bool Moved = Prefixes.size() > 1;
  fs::path OldDirectory = Command.Directory;
  if (Moved) {
    Command.Directory = map(normalPath(OldDirectory));
    Command.Source = map(Command.Source.lexically_normal());
  }
  std::vector<std::string> &Words = Command.Words;
  for (size_t I = 0, Expanded = 0; I < Words.size();) {
    if (Moved)
      Words[I] = mapWord(Words[I], OldDirectory, Command.Directory);
    if (I == 0 || !Words[I].starts_with('@')) {
      ++I;
      continue;
    }
    fs::path File = (Command.Directory / Words[I].substr(1)).lexically_normal();
    if (++Expanded > MaxResponseFiles)
      throw InputError("the command for {} reads more than {} response files; "
                       "check whether {} names itself",
                       Command.Source.string(), MaxResponseFiles,
                       File.string());
    ResponseFiles.insert(File);
    llvm::BumpPtrAllocator Arena;
    llvm::StringSaver Saver(Arena);
    llvm::SmallVector<const char *> More;
    if (isFile(File))
      llvm::cl::TokenizeGNUCommandLine(readText(File, MaxResponseFileSize),
                                       Saver, More);
    Words.insert(Words.erase(Words.begin() + I), More.begin(), More.end());
  }
}

fs::path linkedSource(const fs::path &Directory) {
  if (isKernelSource(Directory))
    return {};
  std::error_code Error;
  fs::path Target = fs::read_symlink(Directory / "source", Error);
  // A copy may have lost the link, but it has the two-line Makefile.
  std::string Stub = readIfThere(Directory / "Makefile", MaxConfigSize);
  for (llvm::StringRef Line : splitLines(Stub))
    if (Target.empty() && Stub.starts_with("# Automatically generated") &&
        Line.consume_front("include ") && Line.consume_back("/Makefile"))
      Target = Line.str();
  return Target.empty() ? Target : normalPath(Directory / Target);
}

void reportMovedTree(const fs::path &Record, const fs::path &Gone) {
  throw InputError(
      "{0} refers to {1}, which does not exist: the tree was moved "
      "or made elsewhere; say where it is with --map-path {1}=DIR",
      Record.string(), Gone.string());
}

} // namespace kreach
