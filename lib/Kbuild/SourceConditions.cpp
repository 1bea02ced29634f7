#include "kreach/Kbuild/SourceConditions.h"
#include "Makefiles.h"
#include "NameTable.h"
#include "Requirements.h"
#include "kreach/Support/Lists.h"
#include <algorithm>
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

std::string optionOfArch(std::string_view Arch) {
  constexpr std::pair<std::string_view, std::string_view> Irregular[] = {
      {"powerpc", "PPC"}, {"sh", "SUPERH"}, {"um", "UML"}};
  for (auto [Directory, Option] : Irregular)
    if (Arch == Directory)
      return std::string(Option);
  return llvm::StringRef(Arch).upper();
}

} // namespace

struct SourceConditions::State {
  SourceTree Tree;
  fs::path ConfigFile, Cache;
  Makefiles Lists{Tree};
  std::optional<Kconfig> Options;
  DotConfig Config;
  std::map<std::string, Condition> OfFile;

  ConfigCondition close(const Condition &Direct);
  Condition ofFile(const fs::path &File);
  std::optional<Condition> throughIncluder(const fs::path &File);
};

ConfigCondition SourceConditions::State::close(const Condition &Direct) {
  if (Direct.isAlways())
    return {};
  if (!Options) {
    Options.emplace(Tree, Cache / "kconfig.table");
    Config = DotConfig::read(ConfigFile);
  }
  return closeOverKconfig(Direct, *Options, Config);
}

/// For a .c file that is built by being included in a neighbour.
std::optional<Condition>
SourceConditions::State::throughIncluder(const fs::path &File) {
  std::string Wanted = "include \"" + File.filename().string() + '"';
  std::vector<fs::path> Neighbours;
  for (const fs::path &Entry : entriesOf(Tree.Root / File.parent_path()))
    if (Entry.extension() == ".c")
      Neighbours.push_back(File.parent_path() / Entry.filename());
  std::ranges::sort(Neighbours);

  std::optional<Condition> Any;
  for (const fs::path &Neighbour : Neighbours) {
    std::string Text = Tree.read(Neighbour.native()).value_or("");
    size_t At = llvm::StringRef(Text).find(Wanted);
    if (At == Text.npos)
      continue;
    unsigned Line = 1 + std::count(Text.begin(), Text.begin() + At, '\n');
    if (std::optional<Condition> Built = Lists.ofSource(Neighbour))
      Any = Any.value_or(Condition::never()) ||
            (preprocessorCondition(Text, Line) && *Built);
  }
  return Any;
}

Condition SourceConditions::State::ofFile(const fs::path &File) {
  if (File.is_absolute() || !isWithin(Tree.Root / File, Tree.Root))
    return {};
  if (std::string_view Arch = Tree.foreignArch(File.native()); !Arch.empty())
    return Condition::option(optionOfArch(Arch));
  std::optional<Condition> Found;
  if (File.extension() != ".h")
    Found = Lists.ofSource(File);
  if (!Found && File.extension() == ".c")
    Found = throughIncluder(File);
  return Found ? *Found : Lists.ofDirectory(File.parent_path());
}

SourceConditions::SourceConditions(const KernelBuild &Build,
                                   const fs::path &CacheDirectory,
                                   TreeOverlay Overlay)
    : Self(new State{{Build.SourceRoot, Build.Arch, std::move(Overlay)},
                     Build.ConfigFile,
                     CacheDirectory}) {}

SourceConditions::~SourceConditions() = default;

ConfigCondition SourceConditions::at(std::string_view File, unsigned Line) {
  auto [Known, New] = Self->OfFile.try_emplace(std::string(File));
  if (New)
    Known->second = Self->ofFile(File);
  Condition Direct = Known->second;
  if (Line)
    Direct = preprocessorCondition(Self->Tree.read(File).value_or(""), Line) &&
             std::move(Direct);
  ConfigCondition Result = Self->close(Direct);
  if (!Self->Tree.foreignArch(File).empty()) {
    Result.Holds = Result.Attainable = false;
    Result.ForOtherMachines = true;
  }
  return Result;
}

std::vector<LexicalDefinition>
SourceConditions::definitionsIn(std::string_view File) {
  return findDefinitions(Self->Tree.read(File).value_or(""), File);
}

std::vector<LexicalDefinition>
SourceConditions::definitionsNamed(std::string_view Name) {
  std::vector<LexicalDefinition> Found =
      findInTree(Self->Tree, Name, Self->Cache / "names.table");
  auto IsForeign = [&](const LexicalDefinition &Definition) {
    return !Self->Tree.foreignArch(Definition.File).empty();
  };
  if (!std::ranges::all_of(Found, IsForeign))
    std::erase_if(Found, IsForeign);
  return Found;
}

ConfigCondition SourceConditions::ofOption(std::string_view Option) {
  Condition Named = Condition::option(std::string(Option));
  ConfigCondition Own = Self->close(Named);
  // Nobody can set a hidden option, so what selects it belongs to it.
  std::optional<KconfigOption> Declared = Self->Options->find(Option);
  return Own.Holds && Declared && !Declared->HasPrompt &&
                 Declared->TurnedOnBy.evaluate(Self->Config) == true
             ? Self->close(std::move(Named) && Declared->TurnedOnBy)
             : Own;
}

std::optional<ConfigEdit> SourceConditions::turnOff(std::string_view Option) {
  constexpr size_t MostOptions = 12;
  Self->close({});
  auto Holds = [&](const Condition &Test) {
    return Test.evaluate(Self->Config) != false;
  };
  ConfigEdit Edit;
  std::vector<std::string> Names = {std::string(Option)};
  for (size_t Next = 0; Next < Names.size(); ++Next) {
    std::optional<KconfigOption> Declared =
        Self->Options->find(Names[Next], /*WithCauses=*/true);
    if (!Declared || Names.size() > MostOptions)
      return std::nullopt;
    if (Declared->HasPrompt && Holds(Declared->ShownIf)) {
      Edit.Off.push_back(Names[Next]);
    } else if (Holds(Declared->OnByDefault)) {
      // A prompt for experts must be shown before it can be answered.
      if (!Declared->HasPrompt ||
          Declared->ShownIf.What != Condition::Kind::Option)
        return std::nullopt;
      Edit.Off.push_back(Names[Next]);
      Edit.On.push_back(Declared->ShownIf.Name);
    }
    for (const auto &[By, When] : Declared->SelectedBy)
      if (Holds(When) && !std::ranges::count(Names, By))
        Names.push_back(By);
  }
  sortDistinct(Edit.On);
  return Edit.Off.empty() ? std::nullopt : std::optional(Edit);
}

std::string SourceConditions::textOf(std::string_view File) const {
  return Self->Tree.read(File).value_or("");
}

bool SourceConditions::isListed(std::string_view File) {
  return Self->Lists.ofSource(File).has_value();
}

std::vector<std::string>
SourceConditions::filesLinkedWith(std::string_view File) {
  return Self->Lists.sourcesLinkedWith(File);
}

std::vector<std::string>
SourceConditions::includersOf(std::string_view File, size_t Limit,
                              const std::vector<std::string> &Among) {
  // <linux/x.h> by its path below include/, and a private file by its name.
  llvm::StringRef Public = llvm::StringRef(File).rsplit("include/").second;
  Public.consume_front("uapi/");
  bool IsPublic = File.starts_with("include/") || Public.starts_with("asm/");
  std::string Wanted = IsPublic ? '<' + Public.str() + '>'
                                : fs::path(File).filename().string() + '"';
  std::vector<std::string> Found;
  for (fs::path Directory = IsPublic ? fs::path()
                                     : fs::path(File).parent_path();
       ; Directory = Directory.parent_path()) {
    for (const std::string &User :
         Among.empty() ? Self->Tree.kernelSources(Directory) : Among) {
      if (!User.ends_with(".c") || !isWithin("/" + User, "/" / Directory) ||
          !Self->Tree.foreignArch(User).empty())
        continue;
      std::string Text = Self->Tree.read(User).value_or("");
      size_t At = llvm::StringRef(Text).find(Wanted);
      if (At != Text.npos && At && (IsPublic || strchr("\"/", Text[At - 1])))
        Found.push_back(User);
      if (Found.size() == Limit)
        return Found;
    }
    // No further up than drivers/net, or fs.
    if (!Found.empty() || std::distance(Directory.begin(), Directory.end()) < 3)
      return Found;
  }
}

} // namespace kreach
