#include "HotPaths.h"
#include "kreach/CText/SourceNames.h"
#include "kreach/Kbuild/SourceConditions.h"
#include <llvm/ADT/DenseSet.h>

namespace kreach {

HotPaths::HotPaths(const Index &Kernel, const TriageRules &Rules)
    : Kernel(Kernel), Calls(Kernel.graph()) {
  for (const Function &Each : Calls.Functions)
    Syscalls += sourceNames().isSyscallBody(Calls.text(Each.Name));
  for (const model::AlwaysRunning &Entry : Rules.model().AlwaysRunning) {
    for (const std::string &Name : Entry.All)
      for (FunctionId Root : Calls.functionsNamed(Name))
        Roots.emplace_back(Root, Entry.Depth);
    appendRows(Slots, Entry.Slots);
  }
}

std::vector<FunctionId> HotPaths::callersWithin(
    FunctionId Id, unsigned Depth,
    const std::function<bool(const CallSite &)> &Follows) const {
  std::vector<FunctionId> Found = {Id};
  llvm::DenseSet<FunctionId> Seen = {Id};
  for (size_t Next = 0; Depth--;)
    for (size_t LevelEnd = Found.size(); Next < LevelEnd; ++Next)
      for (SiteId Site : Calls.callersOf(Found[Next]))
        if (const CallSite &Call = Calls.Sites[Site];
            Follows(Call) && Seen.insert(Call.Caller).second)
          Found.push_back(Call.Caller);
  return Found;
}

/// With no limit on depth, reclaim would lead from any allocation to half the
/// kernel.
bool HotPaths::servesManySyscalls(FunctionId Id) const {
  constexpr size_t Depth = 8, FewSyscalls = 8;
  size_t Reaching = std::ranges::count_if(
      callersWithin(
          Id, Depth,
          [](const CallSite &Call) { return Call.Kind == CallKind::Direct; }),
      [&](FunctionId Caller) {
        return sourceNames().isSyscallBody(Calls.name(Caller));
      });
  return Reaching > std::max(Syscalls / 10, FewSyscalls);
}

/// A file that needs more options than the root, such as mm/hugetlb.c, is a
/// feature that a program has to ask for.
bool HotPaths::liesJustBelow(FunctionId Root, unsigned Depth,
                             FunctionId Id) const {
  std::string_view Home =
      Calls.file(Root).substr(0, Calls.file(Root).rfind('/') + 1);
  auto IsAtHome = [&](FunctionId Step) {
    return Calls[Step].has(Definition::Shared) ||
           Calls.file(Step).starts_with(Home);
  };
  auto Follows = [&](const CallSite &Call) {
    return IsAtHome(Call.Caller) &&
           (Call.Kind == CallKind::Direct ||
            matchesAny(Slots, Calls.text(Call.Through)));
  };
  auto OptionsOf = [&](FunctionId Of) {
    return Kernel.conditions().at(Calls.file(Of), 0).Options;
  };
  return IsAtHome(Id) &&
         std::ranges::count(callersWithin(Id, Depth, Follows), Root) &&
         std::ranges::all_of(OptionsOf(Id), [&](const std::string &Option) {
           return std::ranges::count(OptionsOf(Root), Option) > 0;
         });
}

bool HotPaths::isHot(FunctionId Id) const {
  return servesManySyscalls(Id) ||
         std::ranges::any_of(Roots, [&](const auto &Root) {
           return liesJustBelow(Root.first, Root.second, Id);
         });
}

} // namespace kreach
