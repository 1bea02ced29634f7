// Text, patches, and the files of a kernel tree and its build.
#include "Advise/CodeTokens.h"
#include "Kbuild/Assemble.h"
#include "Kbuild/Condition.h"
#include "Reach/SyscallTable.h"
#include "Target.h"
#include "kreach/Kbuild/SourceConditions.h"
#include "kreach/Patch/Apply.h"
#include "kreach/Patch/LineDiff.h"
#include "kreach/Patch/Series.h"
#include "kreach/Policy/Policy.h"
#include "kreach/Support/Text.h"

namespace kreach::fuzz {
namespace {

const Target SavedText("text", [](std::string_view Bytes) {
  std::string Shown = printable(cleanText(Bytes));
  expect(Shown.find('\033') == Shown.npos, "no escape reaches the terminal");
  matchesGlob(Bytes.substr(0, Bytes.find('\n')), Bytes);
  return !printable(Bytes).empty();
});

const Target PatchFile("patch", [](std::string_view Bytes) {
  static const VisibleTree Tree(
      saveInput("patched/net/a.c", "").parent_path().parent_path());
  AppliedSeries Change =
      applySeries(readPatches(Bytes, "the input").Patches, Tree,
                  [](const std::string &Path) {
                    expect(!Path.starts_with('/') && !Path.starts_with("../"),
                           "a patch reads nothing outside the tree");
                    return Path == "net/a.c"
                               ? std::optional<std::string>("one\ntwo\n\n3\n")
                               : std::nullopt;
                  });
  return !Change.Files.empty();
});

const Target ConfigFile("config", [](std::string_view Bytes) {
  return !DotConfig(cleanText(Bytes)).Values.empty();
});

const Target SysctlFile("sysctl", [](std::string_view Bytes) {
  Sysctls Settings;
  Settings.read(cleanText(Bytes), "the input");
  return Settings.find("kernel.example").has_value();
});

const Target ModprobeFile("modprobe", [](std::string_view Bytes) {
  ModprobeRules Rules;
  Rules.read(cleanText(Bytes), "the input");
  return Rules.blocks("example", false) != nullptr;
});

const Target SeccompProfile("seccomp", [](std::string_view Bytes) {
  return SeccompFilter(cleanText(Bytes), "the input")
      .refuses({"x86", "6.1"}, "ia32:example", {{0, 7}})
      .has_value();
});

const Target BootParameters("cmdline", [](std::string_view Bytes) {
  Policy Rules;
  Rules.readCommandLine(cleanText(Bytes), "the input");
  return Rules.Modules.blocks("example", false) != nullptr;
});

const Target SyscallTable("syscall-table", [](std::string_view Bytes) {
  return !parseSyscallTable(Bytes, {"common", "i386"}, true).empty();
});

const Target CSource("c-source", [](std::string_view Bytes) {
  std::vector<LexicalDefinition> Found = findDefinitions(Bytes, "a.c");
  if (Found.empty())
    return false;
  Condition Guard = preprocessorCondition(Bytes, Found.back().Line);
  Guard.evaluate(DotConfig("CONFIG_A=y\nCONFIG_N=3\n"));
  return !Guard.text().empty();
});

const Target HunkOfCode("c-tokens", [](std::string_view Bytes) {
  std::string Text = cleanText(Bytes);
  std::vector<std::string_view> Lines = splitLines(Text);
  CodeTokens Code(std::vector<std::string>(Lines.begin(), Lines.end()));
  bool HasCall = false;
  for (size_t At = 0; At < Code.size(); ++At) {
    expect(Code.lineOf(At) < Lines.size(), "a token lies on a line");
    Code.nameAt(At);
    Code.valueAt(At);
    Code.assignedFrom(At);
    if (auto Around = Code.enclosing(At))
      Code.argumentOf(Around->first, Around->second);
    HasCall |= Code.isCall(At) && Code.endOfCall(At) < Code.size();
  }
  return HasCall;
});

/// Whether net/a.c needs an option in a tree of those two files.
bool needsOption(std::string_view Kconfig, std::string_view Makefile) {
  static const fs::path Config = saveInput("tree/.config", "CONFIG_B=y\n"),
                        Root = Config.parent_path();
  SourceConditions Tree({Root, Root, Config, "x86"}, Root / "cache",
                        {{"Kconfig", std::string(Kconfig)},
                         {"Kbuild", "obj-y += net/\n"},
                         {"net/Makefile", std::string(Makefile)}});
  Tree.filesLinkedWith("net/a.c");
  return Tree.at("net/a.c", 0).Options.size() > 1;
}

const Target KconfigFile("kconfig", [](std::string_view Bytes) {
  return needsOption(Bytes, "obj-$(CONFIG_A) += a.o\n");
});

const Target MakeFile("makefile", [](std::string_view Bytes) {
  return needsOption("config A\n\tbool \"A\"\n", Bytes);
});

bool assembles(std::vector<RawCommand> Commands, const fs::path &Root) {
  return !assembleBuild(std::move(Commands), Root, Root, Root).Commands.empty();
}

const Target CommandDatabase("compile-commands", [](std::string_view Bytes) {
  fs::path File = saveInput("database/compile_commands.json", Bytes);
  return assembles(readDatabase(File), File.parent_path());
});

const Target CmdFile("cmd-file", [](std::string_view Bytes) {
  fs::path File = saveInput("built/.a.o.cmd", Bytes);
  saveInput("built/vmlinux.a", Bytes);
  readCmdDependencies(File);
  return assembles(readCmdFiles(File.parent_path()), File.parent_path());
});

} // namespace
} // namespace kreach::fuzz
