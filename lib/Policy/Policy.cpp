#include "kreach/Policy/Policy.h"
#include "kreach/Support/Files.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>

namespace kreach {

constexpr size_t MaxPolicySize = 16 * MiB, MaxProfileSize = 4 * MiB;

/// The directories' *.conf files by name, where an earlier directory hides a
/// later one's file of the same name; then the files that were named.
static std::vector<std::string>
configurationFiles(const std::vector<std::string> &Paths) {
  std::map<std::string, std::string> ByName;
  std::vector<std::string> Files;
  for (const std::string &Path : Paths)
    if (!isDirectory(Path))
      Files.push_back(Path);
    else
      for (const fs::path &File : fs::directory_iterator(Path))
        if (File.extension() == ".conf" && isThere(File) && !isDirectory(File))
          ByName.emplace(File.filename(), File);
  for (const auto &[Name, File] : llvm::reverse(ByName))
    Files.insert(Files.begin(), File);
  return Files;
}

Policy Policy::read(const PolicyFiles &Files) {
  Policy Made;
  if (!Files.CommandLine.empty())
    Made.readCommandLine(readText(Files.CommandLine, MaxPolicySize),
                         Files.CommandLine);
  for (const std::string &File : configurationFiles(Files.Sysctl))
    Made.Settings.read(readText(File, MaxPolicySize), File);
  for (const std::string &File : configurationFiles(Files.Modprobe))
    Made.Modules.read(readText(File, MaxPolicySize), File);
  if (!Files.Seccomp.empty())
    Made.Filters.emplace_back(readText(Files.Seccomp, MaxProfileSize),
                              Files.Seccomp);
  return Made;
}

void Policy::readCommandLine(std::string_view Text, const std::string &File) {
  for (PolicyLine From{File}; std::string_view Line : splitLines(Text)) {
    ++From.Line;
    llvm::SmallVector<llvm::StringRef> Words;
    llvm::SplitString(Line, Words);
    for (llvm::StringRef Word : Words) {
      // The rest is for init.
      if (Word == "--")
        return;
      auto [Key, Value] = Word.trim('"').split('=');
      Value = Value.trim('"');
      if (Key.consume_front("sysctl.") || Key.consume_front("sysctl/")) {
        Settings.assign(Key, Value, From);
        continue;
      }
      std::string Parameter = asModprobeReads(Key);
      for (llvm::StringRef Name : llvm::split(Value, ','))
        if (Parameter == "modprobe.blacklist")
          Modules.blacklist(Name, From);
        else if (Parameter == "module_blacklist")
          Modules.refuse(Name, From);
        else if (Parameter == "initcall_blacklist")
          SkippedInitcalls.emplace(Name, From);
    }
  }
}

} // namespace kreach
