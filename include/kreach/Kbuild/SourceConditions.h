// Which config options a line of the tree needs, read from the text of its #if
// lines, Makefiles and Kconfig files. Nothing here needs the line to be built.
#pragma once

#include "kreach/CText/Definitions.h"
#include "kreach/Kbuild/KernelBuild.h"
#include <map>
#include <memory>

namespace kreach {

struct ConfigCondition {
  /// The options that must be on, without "CONFIG_", the most specific first,
  /// closed over `depends on`.
  std::vector<std::string> Options;
  /// The whole condition, with "!" and "||"; empty if always built.
  std::string Expression;
  /// Those of Options that this config has off.
  std::vector<std::string> Missing;
  /// False if this config or architecture leaves the line out.
  bool Holds = true;
  /// False if turning Missing on is not enough: the line needs another
  /// architecture, COMPILE_TEST, or an option turned off.
  bool Attainable = true;
  /// Not Attainable because it needs COMPILE_TEST, another word size, or an
  /// option that this architecture does not have.
  bool ForOtherMachines = false;
  /// Enclosing #if tests that name no option, such as "defined(DEBUG)". Holds
  /// takes them as true.
  std::vector<std::string> OtherGuards;
};

/// Changes to a .config, by the options' names without "CONFIG_".
struct ConfigEdit {
  std::vector<std::string> Off, On;
};

/// Texts that stand in for files of the tree, by relative path.
using TreeOverlay = std::map<std::string, std::string, std::less<>>;

/// Quick to construct: it reads what a question needs, and keeps what is slow
/// to work out in \p CacheDirectory if it can write there.
class SourceConditions {
public:
  /// The Commands of \p Build are not used.
  SourceConditions(const KernelBuild &Build, const fs::path &CacheDirectory,
                   TreeOverlay Overlay = {});
  ~SourceConditions();

  /// Line 0 asks about the file as a whole.
  ConfigCondition at(std::string_view File, unsigned Line);

  std::vector<LexicalDefinition> definitionsIn(std::string_view File);
  /// Over the whole tree's kernel code, built or not. Other architectures count
  /// only if nothing else defines the name. The first call reads the whole
  /// tree.
  std::vector<LexicalDefinition> definitionsNamed(std::string_view Name);

  /// \p Option and what it depends on.
  ConfigCondition ofOption(std::string_view Option);
  /// What turns \p Option off, along with those that select it. None if nothing
  /// does, or if that takes more than a few changes.
  std::optional<ConfigEdit> turnOff(std::string_view Option);
  /// With the overlay; empty if there is no such file.
  std::string textOf(std::string_view File) const;
  /// Whether a makefile names the file's object.
  bool isListed(std::string_view File);
  /// The C files that are linked into one module with \p File, itself included.
  std::vector<std::string> filesLinkedWith(std::string_view File);
  /// Up to \p Limit C files that name \p File in an #include, the nearest
  /// first. It may read the whole tree, unless \p Among lists the files to try.
  std::vector<std::string>
  includersOf(std::string_view File, size_t Limit,
              const std::vector<std::string> &Among = {});

private:
  struct State;
  std::unique_ptr<State> Self;
};

} // namespace kreach
