#include "BuildFiles.h"
#include "kreach/Index/BuildInputs.h"
#include "kreach/Kbuild/TurnedOff.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// "x86" for a file under arch/x86; empty for the rest.
std::string_view architectureOfFile(llvm::StringRef Path) {
  return Path.consume_front("arch/") && Path.contains('/')
             ? Path.split('/').first
             : "";
}

} // namespace

bool isOutsideKernel(std::string_view Path) {
  return isBelow(Path, "Documentation") || Path == "MAINTAINERS" ||
         isBelow(Path, "tools/testing");
}

BuildFiles::BuildFiles(const Index &Kernel)
    : Kernel(Kernel), TurnedOff(optionsTurnedOff(Kernel.layout().kbuild())) {
  const KernelBuild &Build = Kernel.origin().Build;
  std::string Root = Build.SourceRoot.native() + '/';
  for (const fs::path &Input : inputsOf(Kernel.layout())) {
    std::string Path = Input.native().find("/.") == std::string::npos
                           ? Input
                           : Input.lexically_normal();
    if (Path.starts_with(Root) &&
        (Path.ends_with(".c") || Path.ends_with(".h")))
      Read.insert(Path.substr(Root.size()));
  }
  for (Symbol Unit : Kernel.units())
    Read.insert(Kernel.graph().text(Unit));
  Read.insert(Build.RustFiles.begin(), Build.RustFiles.end());
  Architectures.insert(Build.Arch);
  for (llvm::StringRef Path : Read.keys())
    Architectures.insert(architectureOfFile(Path));
}

bool BuildFiles::isInTree(std::string_view Path) const {
  return isFile(Kernel.tree().root() / Path);
}

CveFile BuildFiles::leftOut(const std::string &Path,
                            const ConfigCondition &Needed) const {
  static const Regex Option(R"((\w+))");
  std::string Named = join(Needed.Missing, " ") + ' ' + Needed.Expression;
  for (std::string_view Name : Option.all(Named))
    if (TurnedOff.contains(std::string(Name)))
      return {Path, CveFile::Unclear,
              fmt::format("depends on CONFIG_{}, which your config has on and "
                          "Kconfig turned off on this machine",
                          Name)};
  return {Path, CveFile::LeftOut,
          !Needed.Missing.empty() ? "needs CONFIG_" + Needed.Missing[0]
          : !Needed.Expression.empty() && Needed.Expression != "n"
              ? "needs " + oneLine(Needed.Expression)
              : "is not part of this build"};
}

const CveFile &BuildFiles::operator[](const std::string &Path) {
  auto [Found, IsNew] = Known.try_emplace(Path);
  if (IsNew)
    Found->second = classify(Path);
  return Found->second;
}

CveFile BuildFiles::classify(const std::string &Path) const {
  const Origin &From = Kernel.origin();
  bool IsHeader = Path.ends_with(".h");
  if (isCompiled(Path) || Kernel.graph().functionsIn(Path).Count)
    return {Path, IsHeader ? CveFile::Included : CveFile::Built};
  if (isOutsideKernel(Path))
    return {Path, CveFile::NotCode};
  if (!isInTree(Path))
    return {Path, CveFile::Absent};
  if (Kernel.units().size() < From.FilesInBuild)
    return {Path, CveFile::Unclear, "is outside the part that was indexed"};

  std::string_view Arch = architectureOfFile(Path);
  if (!Arch.empty() && !From.Build.Arch.empty() &&
      !Architectures.contains(Arch))
    return {Path, CveFile::LeftOut, fmt::format("is for {}", Arch)};
  if (IsHeader)
    return {Path, CveFile::Unused};
  if (From.Build.ConfigFile.empty())
    return {Path, CveFile::Unclear, "is not indexed, and there is no .config"};

  // The index cannot confirm what the makefiles say of any other file than C,
  // so that counts only if its whole directory is left out.
  bool IsC = Path.ends_with(".c"), IsAssembly = Path.ends_with(".S");
  ConfigCondition Needed = Kernel.conditions().at(
      IsC ? Path : fs::path(Path).replace_filename("Makefile").native(), 0);
  if (!Needed.Holds && (IsC || Arch.empty() || Arch == From.Build.Arch)) {
    CveFile Made = leftOut(Path, Needed);
    if (Made.Is == CveFile::LeftOut && !IsC && !IsAssembly &&
        !Path.ends_with(".rs"))
      Made.Is = CveFile::Unused;
    return Made;
  }
  if (IsAssembly && Kernel.conditions().at(Path, 0).Holds)
    return {Path, CveFile::Built};
  return {Path, CveFile::Unclear,
          IsC ? "is not indexed, though no option is known to leave it out"
              : "is not C, so the index does not say whether it is used"};
}

} // namespace kreach
