#include "AcceptedFlags.h"
#include "ErrorLog.h"
#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/Utils.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <map>
#if LLVM_VERSION_MAJOR >= 22
#include <clang/Driver/CreateInvocationFromArgs.h>
#endif

namespace kreach {
namespace {

using FlagList = std::vector<std::string>;

/// The target, or a flag whose fate depends on it.
bool isTargetFlag(llvm::StringRef Word) {
  return Word.starts_with("--target=") || Word.starts_with("-m") ||
         Word.starts_with("-std=") || Word == "-EL" || Word == "-EB" ||
         (Word.starts_with("-f") && !Word.contains("prefix-map="));
}

bool clangAccepts(const FlagList &Flags, const FlagList &Without) {
  std::vector<const char *> Arguments = {"clang", "-fsyntax-only", "-w", "a.c"};
  for (const std::string &Flag : Flags)
    if (!llvm::is_contained(Without, Flag))
      Arguments.push_back(Flag.c_str());
  // With no files to see, the driver spends no time looking for GCC.
  auto NoFiles = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  ErrorLog Errors;
  clang::CompilerInstance Compiler;
#if LLVM_VERSION_MAJOR >= 22
  Compiler.setVirtualFileSystem(NoFiles);
#endif
  Compiler.createDiagnostics(&Errors, false);
  std::unique_ptr<clang::CompilerInvocation> Invocation =
      clang::createInvocation(Arguments, {&Compiler.getDiagnostics(), NoFiles});
  if (!Invocation || !Errors.Text.empty())
    return false;
  Compiler.getInvocation() = *Invocation;
  return Compiler.createTarget() && Errors.Text.empty();
}

FlagList refusedAmong(const FlagList &Flags) {
  if (clangAccepts(Flags, {}))
    return {};
  FlagList Refused = Flags;
  llvm::erase_if(Refused, [](const std::string &Flag) {
    return Flag.starts_with("--target=");
  });
  // A flag may be good only with a later one, as a processor is with its ABI.
  for (size_t Before = 0;
       std::exchange(Before, Refused.size()) != Refused.size();)
    for (const std::string &Flag : Flags) {
      FlagList Fewer = Refused;
      if (std::erase(Fewer, Flag) && clangAccepts(Flags, Fewer))
        Refused = std::move(Fewer);
    }
  return Refused;
}

} // namespace

FlagList withoutRefusedFlags(FlagList Arguments) {
  // A build has only a few distinct sets of these flags.
  static std::map<FlagList, FlagList> Known;
  FlagList Flags;
  llvm::copy_if(Arguments, std::back_inserter(Flags), isTargetFlag);
  auto [Entry, IsNew] = Known.try_emplace(Flags);
  if (IsNew)
    Entry->second = refusedAmong(Flags);
  for (const std::string &Flag : Entry->second)
    std::erase(Arguments, Flag);
  return Arguments;
}

} // namespace kreach
