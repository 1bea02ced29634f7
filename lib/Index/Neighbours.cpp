// Grows the tree of callers or callees.
#include "kreach/Index/Neighbours.h"
#include <llvm/ADT/STLExtras.h>
#include <set>

namespace kreach {
namespace {

using flow::LockSet;

class CallTreeBuilder {
public:
  CallTreeBuilder(const Index &Kernel, Direction Way)
      : Calls(Kernel.graph()), Locks(Kernel.tables()), Way(Way) {}

  /// \p Above is what is held at the call of the function, among callees.
  std::vector<Neighbour> around(FunctionId Id, const LockSet &Above) {
    std::vector<Neighbour> Found = callsOf(Id, Above);
    if (Way == Direction::Callers)
      noteMissingLocks(Found);
    return Found;
  }

private:
  bool isDeferred(const Neighbour &One) const {
    return Calls.Sites[One.Site].Kind == CallKind::Deferred;
  }

  std::vector<Neighbour> callsOf(FunctionId Id, const LockSet &Above) const {
    std::vector<Neighbour> Found;
    // Variants and macros repeat a call on one line.
    std::map<std::tuple<Symbol, Symbol, uint32_t, CallKind>, size_t> Seen;
    auto Add = [&](Neighbour One) {
      const CallSite &Site = Calls.Sites[One.Site];
      if (!isDeferred(One))
        One.Held = Locks.heldAt(One.Site) | (Above - Locks.droppedAt(One.Site));
      auto [Row, IsNew] = Seen.try_emplace(
          {One.Other == None ? Site.Through : Calls[One.Other].Name,
           One.Other == None ? 0 : Calls[One.Other].File, Site.Line, Site.Kind},
          Found.size());
      if (IsNew)
        Found.push_back(std::move(One));
      else
        Found[Row->second].Held = Found[Row->second].Held & One.Held;
    };
    Range Variants = Calls.variantsOf(Id);
    for (FunctionId Variant = Variants.First; Variant < Variants.end();
         ++Variant) {
      if (Way == Direction::Callers) {
        for (SiteId Site : Calls.callersOf(Variant))
          for (const CallTarget &Target : Calls.targetsOf(Calls.Sites[Site]))
            if (Target.Callee == Variant)
              Add({Calls.Sites[Site].Caller, Site, Target.Installed});
        continue;
      }
      for (const CallSite &Site : Calls.sitesIn(Variant)) {
        for (const CallTarget &Target : Calls.targetsOf(Site))
          Add({Target.Callee, Calls.Sites.indexOf(Site), Target.Installed});
        if (!Site.Targets.Count &&
            !Calls.text(Site.Through).starts_with("__builtin_"))
          Add({None, Calls.Sites.indexOf(Site)});
      }
    }
    return Found;
  }

  /// A lock is expected if two thirds of the calls hold it.
  void noteMissingLocks(std::vector<Neighbour> &Callers) const {
    std::map<Symbol, unsigned> Holding;
    unsigned Count = 0;
    for (const Neighbour &One : Callers) {
      Count += !isDeferred(One);
      for (Symbol Lock : One.Held)
        ++Holding[Lock];
    }
    std::erase_if(Holding,
                  [&](const auto &Row) { return 3 * Row.second < 2 * Count; });
    for (Neighbour &One : Callers)
      for (auto [Lock, Holders] : Holding) {
        if (isDeferred(One) || One.Held.contains(Lock))
          continue;
        MissingLock &Missing = One.Missing.emplace_back();
        Missing = {Lock, Holders, Count};
        bool IsLetGo = Locks.droppedAt(One.Site).contains(Lock);
        for (const Neighbour &Above : callsOf(One.Other, {})) {
          ++Missing.CallsAbove;
          Missing.HoldingAbove += !IsLetGo && Above.Held.contains(Lock);
        }
      }
  }

  const Graph &Calls;
  flow::CallLocks Locks;
  Direction Way;
};

} // namespace

CallTree neighboursOf(const Index &Kernel, FunctionId Id, Direction Way,
                      unsigned Depth) {
  constexpr size_t MostFurtherCalls = 20'000;
  const Graph &Calls = Kernel.graph();
  CallTreeBuilder Builder(Kernel, Way);
  CallTree Tree{Id, Way, Builder.around(Id, {})};
  // Each function is opened once for each set of locks, where it is nearest the
  // root. The value says whether it has any neighbour.
  std::map<std::pair<FunctionId, LockSet>, bool> Opened{
      {{Calls.variantsOf(Id).First, {}}, true}};
  std::vector<std::vector<Neighbour> *> Level{&Tree.Nearest};
  for (size_t Reached = 1, Size = 0; Reached < Depth; ++Reached)
    for (std::vector<Neighbour> *Group : std::exchange(Level, {}))
      for (Neighbour &One : *Group) {
        if (One.Other == None)
          continue;
        LockSet Above = Way == Direction::Callees ? One.Held : LockSet();
        auto [Known, IsNew] =
            Opened.try_emplace({Calls.variantsOf(One.Other).First, Above});
        One.Repeats = Known->second;
        if (!IsNew)
          continue;
        One.Further = Builder.around(One.Other, Above);
        Known->second = !One.Further.empty();
        Level.push_back(&One.Further);
        Size += One.Further.size();
        if (Size > MostFurtherCalls)
          throw InputError("the tree has more than {} calls at a depth of {}; "
                           "ask for a depth of {}, then about the branch that "
                           "matters",
                           MostFurtherCalls, Reached + 1, Reached);
      }
  return Tree;
}

} // namespace kreach
