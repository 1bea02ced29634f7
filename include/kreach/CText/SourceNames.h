// How the kernel's macros and tools spell things: profiles/source-names.json.
#pragma once

#include "kreach/Support/JsonFwd.h"
#include "kreach/Support/Regex.h"
#include <deque>
#include <map>

namespace kreach {

class SourceNames {
public:
  /// \p File must outlive it.
  explicit SourceNames(const Json &File);

  /// The function that `Macro(Argument, ...) {` defines; empty if that is no
  /// such macro.
  std::string definedBy(std::string_view Macro,
                        std::string_view Argument) const;
  /// What the AST may call a function that people or tools call \p Name, that
  /// name first.
  std::vector<std::string> spellingsOf(std::string_view Name) const;
  /// The function that holds a syscall's code.
  bool isSyscallBody(std::string_view Name) const {
    return Name.starts_with('_') && SyscallBody.matches(Name);
  }
  /// One of those that the syscall's macro puts around its body.
  bool isSyscallWrapper(std::string_view Name) const {
    return SyscallWrapper.matches(Name) && !isSyscallBody(Name);
  }
  /// What people call a syscall's body, such as "sys_read"; else \p Name.
  std::string plainName(std::string_view Name) const {
    return SyscallBody.replace(Name, R"(\1)");
  }
  /// What the syscall table holds for this body; empty for other functions.
  std::string syscallStub(std::string_view Body, const std::string &Arch) const;

  /// These take parentheses, and may follow a parameter list or a struct's
  /// name.
  const std::vector<std::string> Annotations;
  /// Module information, export records and the like, as globs.
  const std::vector<std::string> Bookkeeping;
  /// Each kind of fix, with the lines that it adds, less their white space.
  std::deque<std::pair<std::string, Regex>> FixPatterns;
  const Regex LockingLine, UnwindingLine, PermissionCheck;
  /// The first has the function's name as its group.
  const Regex AssemblyDefinition, AssemblyName;

private:
  std::vector<std::pair<std::string, std::string>> DefiningMacros;
  Regex SyscallBody, SyscallWrapper;
  /// The native and the compat prefix, by architecture.
  std::map<std::string, std::pair<std::string, std::string>> Stubs;
  std::deque<std::pair<Regex, const char *>> OtherSpellings;
};

const SourceNames &sourceNames();

} // namespace kreach
