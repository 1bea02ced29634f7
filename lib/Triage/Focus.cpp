#include "Focus.h"
#include "HotPaths.h"
#include "kreach/CText/SourceNames.h"
#include "kreach/Support/Process.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

constexpr size_t MaxForOneChange = 4, MaxCallersTried = 64;

/// The functions in System.map or vmlinux; empty if the kernel is not built.
NameSet imageSymbols(const Index &Kernel) {
  constexpr size_t MaxMapSize = 256 * MiB;
  // A built directory is the object root, unless another config was asked for.
  const fs::path &Root = Kernel.origin().Build.ObjectRoot;
  std::string Map = tryReadFile(Root / "System.map", MaxMapSize).value_or("");
  if (Map.empty() && isThere(Root / "vmlinux") && findProgram("nm"))
    Map = runProcess({"nm", Root / "vmlinux"}).Out;
  NameSet Names;
  for (llvm::StringRef Line : splitLines(Map))
    if (auto [Type, Name] = Line.split(' ').second.split(' ');
        Type.equals_insensitive("t") || Type.equals_insensitive("w"))
      Names.emplace(Name);
  return Names;
}

class FocusChooser {
public:
  FocusChooser(const UserGraph &Users, const TriageRules &Rules)
      : Users(Users), Kernel(Users.Kernel), Calls(Kernel.graph()),
        Image(imageSymbols(Kernel)), Hot(Kernel, Rules) {}

  /// The function itself, or else its nearest callers that will do.
  std::vector<CodeKey> symbolsFor(const CodeKey &Changed) {
    std::vector<CodeKey> Found, Level = {Changed};
    std::set<CodeKey> Seen = {Changed};
    for (size_t Tried = 0; !Level.empty() && Found.empty();) {
      std::vector<CodeKey> Callers;
      for (const CodeKey &Key : Level) {
        if (Found.size() == MaxForOneChange || ++Tried > MaxCallersTried ||
            (!Found.empty() && !isReachable(Key)))
          return Found;
        std::string Stub =
            sourceNames().syscallStub(Key.second, Kernel.origin().Build.Arch);
        if (Stub.empty() && !hasAddress(Key))
          addCallers(Key, Seen, Callers);
        else if (FunctionId Id = Users.idOf(Key); Id == None || !Hot.isHot(Id))
          Found.emplace_back(Key.first, Stub.empty() ? Key.second : Stub);
      }
      std::ranges::stable_sort(
          Callers, std::greater(),
          [&](const CodeKey &Caller) { return fitness(Caller, Changed); });
      Level = std::move(Callers);
    }
    return Found;
  }

private:
  void addCallers(const CodeKey &Key, std::set<CodeKey> &Seen,
                  std::vector<CodeKey> &To) const {
    const Definition *Defined = Users.definitionOf(Key);
    bool IsTable = Defined && Defined->has(Definition::Variable);
    for (const Use &Used : Users.usesOf(Key))
      if ((Used.IsCall || IsTable) && Seen.insert(Used.User).second)
        To.push_back(Used.User);
  }

  bool isReachable(const CodeKey &Key) const {
    FunctionId Id = Users.idOf(Key);
    return Id == None || Kernel.reach()[Id].State == Status::Reachable;
  }

  /// Reachable callers come first, then those of the same feature by name and
  /// directory, then those that input gets to most directly.
  std::tuple<bool, bool, ptrdiff_t, int> fitness(const CodeKey &Caller,
                                                 const CodeKey &Changed) const {
    FunctionId Id = Users.idOf(Caller);
    std::string_view Directory = Changed.first;
    if (Directory.starts_with("include/"))
      Directory.remove_prefix(Directory.find('/') + 1);
    auto Shared = std::ranges::mismatch(Directory, Caller.first).in1;
    return {isReachable(Caller),
            Caller.first.find(fs::path(Changed.first).stem()) !=
                std::string::npos,
            std::count(Directory.begin(), Shared, '/'),
            Id == None ? 0 : -int(Kernel.reach()[Id].Detours)};
  }

  bool hasAddress(const CodeKey &Key) const {
    // Below this many lines compilers inline a static function at every call.
    constexpr unsigned SmallFunction = 40;
    const Definition *Defined = Users.definitionOf(Key);
    if (!Defined)
      return Key.first.ends_with(".c");
    if (Defined->has(Definition::Variable) || Defined->has(Definition::Shared))
      return false;
    FunctionId Id = Users.idOf(Key);
    if (!Image.empty() && Id != None && !Calls[Id].Module)
      return Image.contains(Key.second);
    if (!Defined->has(Definition::Static) || Defined->has(Definition::NoInline))
      return true;
    std::vector<Use> Uses = Users.usesOf(Key);
    if (std::ranges::count(Uses, false, &Use::IsCall))
      return true;
    return !Defined->has(Definition::Inline) && Uses.size() > 1 &&
           Defined->EndLine - Defined->Line >= SmallFunction;
  }

  const UserGraph &Users;
  const Index &Kernel;
  const Graph &Calls;
  NameSet Image;
  HotPaths Hot;
};

} // namespace

std::vector<CodeKey> chooseFocus(const std::vector<CodeKey> &Changed,
                                 const UserGraph &Users,
                                 const TriageRules &Rules, size_t Most) {
  size_t MaxChangesTried = std::max<size_t>(Most, 64);
  FocusChooser Chooser(Users, Rules);
  std::vector<std::vector<CodeKey>> Candidates;
  for (size_t I = 0; I < std::min(Changed.size(), MaxChangesTried); ++I)
    Candidates.push_back(Chooser.symbolsFor(Changed[I]));
  // Each change gets one symbol before any gets a second.
  std::vector<CodeKey> Focus;
  for (size_t Turn = 0; Turn < MaxForOneChange; ++Turn)
    for (const std::vector<CodeKey> &Own : Candidates)
      if (Turn < Own.size() && Focus.size() < Most &&
          !std::ranges::count(Focus, Own[Turn].second, &CodeKey::second))
        Focus.push_back(Own[Turn]);
  return Focus;
}

} // namespace kreach
