#include "kreach/Kbuild/Reconfigure.h"
#include "Make.h"
#include "RawCommand.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

/// A second run of make would write the same, and double the wait.
std::string autoconfHeader(std::string_view ConfigText) {
  std::string Header;
  for (llvm::StringRef Line : splitLines(ConfigText)) {
    auto [Name, Value] = Line.split('=');
    if (!Name.starts_with("CONFIG_"))
      continue;
    Header += "#define " + Name.str() + (Value == "m" ? "_MODULE " : " ") +
              (Value == "y" || Value == "m" ? "1" : Value.str()) + '\n';
  }
  return Header;
}

} // namespace

Reconfigured reconfigure(const KernelBuild &Build,
                         const std::vector<std::string> &Options,
                         const TreeOverlay &Overlay,
                         const fs::path &StateDirectory) {
  if (Build.ConfigFile.empty() || !isFile(Build.SourceRoot / "Makefile"))
    throw Failure("the build has no .config or no Makefile");
  std::string Wanted = readText(Build.ConfigFile, MaxConfigSize) + '\n';
  for (const std::string &Option : Options)
    Wanted += "CONFIG_" + Option + "=y\n";
  TreeOverlay Kconfigs;
  for (const auto &[File, Text] : Overlay)
    if (File.find("Kconfig") != File.npos)
      Kconfigs[File] = Text;

  // The two kinds of run see the tree at different paths, so sharing a
  // directory would have make build its tools afresh at each turn.
  fs::path State = StateDirectory / (Kconfigs.empty() ? "tree" : "patched"),
           File = RecordingMake::objectRoot(State) / ".config";
  FileLock Lock = FileLock::acquire(State / "lock");
  RecordingMake Make(Build.SourceRoot, State,
                     configuredToolchain(Build.ObjectRoot), 2, Kconfigs);
  writeFile(File, Wanted, Durability::Cache);
  writeFile(RecordingMake::inputLog(State), "", Durability::Cache);
  Make.run({"olddefconfig"}, "try the options");
  std::string Text = readFile(File, MaxConfigSize);
  return {DotConfig(Text), autoconfHeader(Text)};
}

} // namespace kreach
