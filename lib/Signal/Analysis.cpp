#include "Analysis.h"
#include "kreach/Reach/Reachability.h"
#include <algorithm>

namespace kreach::detect {

Analysis::Analysis(Program &Linked, const Reachability *Reach,
                   KernelModel &Model)
    : Linked(Linked), Calls(Linked.graph()), Roles(Linked, Model),
      Reach(Reach) {
  for (FunctionId Id = 0; Id < Calls.Functions.size(); ++Id)
    First.push_back(Calls.variantsOf(Id).First);
  orderCalleesFirst();
}

void Analysis::orderCalleesFirst() {
  std::vector<bool> Seen(First.size());
  std::vector<std::pair<FunctionId, uint32_t>> Stack;
  auto Enter = [&](FunctionId Id) {
    if (!Seen[Id])
      Stack.emplace_back(Id, 0);
    Seen[Id] = true;
  };
  for (FunctionId Root : First)
    for (Enter(Root); !Stack.empty();) {
      auto [Id, Next] = Stack.back();
      Table<CallSite> Sites = Calls.sitesIn(Id);
      ++Stack.back().second;
      if (Next == Sites.size()) {
        Order.push_back(Id);
        Stack.pop_back();
      } else if (Sites[Next].Kind == CallKind::Direct) {
        for (const CallTarget &Target : Calls.targetsOf(Sites[Next]))
          Enter(First[Target.Callee]);
      }
    }
}

FunctionId Analysis::calleeOf(const Body &Code, const Node &Call) const {
  // A call site can also be inline assembly.
  if (!Call.is(NodeKind::Call))
    return None;
  const Node &Callee = Code[Call.A];
  return Callee.is(NodeKind::Function) && Callee.A != None ? First[Callee.A]
                                                           : None;
}

bool Analysis::runsAfterBoot(FunctionId Id) const {
  return !text(Calls[Id].Section).starts_with(".init") &&
         (!Reach || (*Reach)[Id].State != Status::BootOnly);
}

std::vector<FunctionId> Analysis::callersWithin(FunctionId Id, unsigned Depth,
                                                Following Edges) const {
  constexpr uint32_t MuchUsed = 40;
  std::vector<FunctionId> Found{Id};
  for (size_t Done = 0; Depth > 0; --Depth)
    for (size_t End = Found.size(); Done < End; ++Done) {
      Table<SiteId> Sites = Calls.callersOf(Found[Done]);
      if (Sites.size() > MuchUsed)
        continue;
      for (SiteId Site : Sites) {
        FunctionId Caller = First[Calls.Sites[Site].Caller];
        if ((Edges == AnyCall || Calls.Sites[Site].Kind == CallKind::Direct) &&
            std::ranges::find(Found, Caller) == Found.end())
          Found.push_back(Caller);
      }
    }
  std::ranges::sort(Found);
  return Found;
}

std::string Analysis::spelled(const Body &Code, NodeId Id) const {
  constexpr size_t Longest = 70;
  std::string Text = spell(Code, Id, Linked.Symbols);
  if (Text.size() > Longest)
    Text.replace(Longest - 3, std::string::npos, "...");
  return Text;
}

void Analysis::report(const Finding &Found) {
  Range Chain{uint32_t(Steps.size()), uint32_t(Found.Chain.size())};
  for (const Step &One : Found.Chain)
    Steps.push_back({One.In, One.Line, Linked.Symbols.intern(One.Note)});
  Hits.push_back({Found.In, Found.Line, uint16_t(Found.What), Found.Checked,
                  Linked.Symbols.intern(Found.Summary), Chain});
}

void Analysis::mark(Kind What, FunctionId In, uint32_t Line, Symbol Summary) {
  Hits.push_back({First[In], Line, uint16_t(What), 0, Summary, {}});
}

void Analysis::storeSignals(SignalTables<Vector> &Into) {
  std::ranges::stable_sort(Hits, {}, [](const Signal &Hit) {
    return std::tuple(Hit.In, Hit.Line, Hit.Kind, Hit.Checked);
  });
  for (Signal Hit : Hits) {
    Range &Own = Into.Functions[Hit.In].Signals;
    if (Own.Count == 0)
      Own.First = Into.Hits.size();
    else if (Into.Hits.back().Line == Hit.Line &&
             Into.Hits.back().Kind == Hit.Kind)
      continue;
    ++Own.Count;
    Hit.Steps = appendRows(Into.Steps, Table(Steps)[Hit.Steps]);
    Into.Hits.push_back(Hit);
  }
}

} // namespace kreach::detect
