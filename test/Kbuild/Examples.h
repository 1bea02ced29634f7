// A copy of compile_commands_examples/ that a test may change.
#pragma once

#include "Testing.h"
#include "kreach/Kbuild/KernelBuild.h"
#include <algorithm>

namespace kreach::test {

using Strings = std::vector<std::string>;

struct Examples {
  ScratchDirectory Scratch;
  fs::path Root = fs::canonical(Scratch.path()) / "examples";

  Examples() { copy(projectRoot() / "compile_commands_examples", Root); }

  /// Keeps links and times.
  static void copy(const fs::path &From, const fs::path &To) {
    REQUIRE(runProcess({"cp", "-a", From, To}).succeeded());
  }
  void write(const fs::path &File, const std::string &Text) const {
    writeFile(Root / File, Text, Durability::Cache);
  }
  /// Replaces each \p Old, of which there must be one.
  void edit(const fs::path &File, const std::string &Old,
            const std::string &New) const {
    std::string Text = readFile(Root / File, MiB);
    REQUIRE(Text.find(Old) != Text.npos);
    for (size_t At = 0; (At = Text.find(Old, At)) != Text.npos;
         At += New.size())
      Text.replace(At, Old.size(), New);
    write(File, Text);
  }

  KernelBuild load(const fs::path &Path, const std::string &Kconfig = "",
                   const Strings &PathMaps = {}) const {
    return loadKernelBuild(
        {Root / Path, Scratch / "state", Kconfig, 1, PathMaps});
  }
  /// Whether loading runs make.
  bool rederives(const fs::path &Path) const {
    fs::remove(Scratch / "state/make.log");
    load(Path);
    return fs::exists(Scratch / "state/make.log");
  }
  bool isInput(const KernelBuild &Build, const fs::path &File) const {
    return std::ranges::binary_search(Build.Inputs, (Root / File).native());
  }
  std::map<fs::path, fs::file_time_type> snapshot() const {
    std::map<fs::path, fs::file_time_type> Times;
    for (const auto &Entry : fs::recursive_directory_iterator(Root))
      Times[Entry.path()] = Entry.last_write_time();
    return Times;
  }
};

inline Strings filesOf(const KernelBuild &Build) {
  Strings Files;
  for (const CompileCommand &Command : Build.Commands)
    Files.push_back(Command.File);
  return Files;
}

inline const Strings BothFiles = {"init/main.c", "net/toy.c"};

} // namespace kreach::test
