#include "TableSources.h"
#include "kreach/Graph/Scan.h"
#include "kreach/Support/Text.h"

namespace kreach {

TableSources::TableSources(RoutePool &Pool, const TableReader &Tables)
    : Pool(Pool), Tables(Tables) {
  for (const model::Lifetimes &Rule : Pool.Model.Lifetimes)
    for (Symbol Record : Pool.symbols(Rule, Rule.FileTables))
      Records.insert(Record);
  auto Passes = [&](const Body &Code, const Node &N) {
    if (N.is(NodeKind::Call) && N.Name)
      return llvm::any_of(Code.arguments(N),
                          [&](NodeId Id) { return isTraced(Code[Id]); });
    return N.is(NodeKind::Assign) && isTraced(Code[N.B]);
  };
  auto Note = [&](const Body &Code, const Node &N, CodeId Id) {
    NodeId At = Code.idOf(N);
    GlobalId Holder = Pool.Linked.globalOfCode(Id);
    if (N.is(NodeKind::Call)) {
      for (NodeId Argument : Code.arguments(N))
        if (isTraced(Code[Argument]))
          Uses[N.Name].push_back({{&Code, At, Holder}, At, Argument});
    } else if (const Node &Place = Code[N.A]; Place.is(NodeKind::Member)) {
      Uses[Place.Name].push_back({{&Code, Place.A, Holder}, At, N.B});
    } else if (Place.is(NodeKind::Index) && Code[Place.A].Name) {
      Uses[Code[Place.A].Name].push_back({{&Code, N.A, Holder}, At, N.B});
    }
  };
  forEachNodeWhere(Pool.Linked, allCode(Pool.Linked), Passes, Note);
}

class TableSources::Tracer {
public:
  const TableSources &Sources;
  Depth How;
  Visitor Visit;
  Trail By;
  llvm::DenseSet<std::pair<const Body *, NodeId>> Seen = decltype(Seen)();

  void follow(const Use &One) {
    constexpr size_t Deepest = 6;
    By.push_back(One.In);
    if (By.size() <= Deepest)
      trace(*One.In.Code, One.At, One.Value);
    By.pop_back();
  }

private:
  void trace(const Body &Code, NodeId At, NodeId Value) {
    const Node &N = Code[Code.origin(Value)];
    if (!Seen.insert({&Code, Value}).second)
      return;
    if (GlobalId Table = globalAddressed(Code, Value); Table != None)
      return Visit(Table, None, By);
    if (N.is(NodeKind::Function) && N.A != None) {
      const Graph &Calls = Sources.Pool.Calls;
      for (const Install &Where : Calls.installsOf(N.A))
        if (&Sources.Pool.Linked.bodyOf(Where) == &Code && Where.At == At)
          Visit(None, Calls.Installs.indexOf(Where), By);
    } else if (How == Directly) {
      return;
    } else if (N.is(NodeKind::Local)) {
      traceLocal(Code, N.A);
    } else if (N.is(NodeKind::Call) && Code.argument(N, 0) != None &&
               Code[Code.argument(N, 0)].Type == N.Type) {
      trace(Code, At, Code.argument(N, 0));
    } else if (N.isPlace() && How == ThroughFields) {
      Symbol Holder = N.is(NodeKind::Index) ? Code[N.A].Name : N.Name;
      if (auto Stores = Sources.Uses.find(Holder); Stores != Sources.Uses.end())
        for (const Use &One : Stores->second)
          follow(One);
    }
  }

  void traceLocal(const Body &Code, uint32_t Variable) {
    for (const Node &N : Code.Nodes)
      if (N.is(NodeKind::Assign) && Code[N.A].is(NodeKind::Local) &&
          Code[N.A].A == Variable)
        trace(Code, Code.idOf(N), N.B);
    auto Calls = Sources.Uses.find(Code.Name);
    if (Variable < Code.Parameters && Calls != Sources.Uses.end())
      for (const Use &One : Calls->second)
        if (const Body &Caller = *One.In.Code;
            Caller[One.At].is(NodeKind::Call) &&
            Caller.argument(Caller[One.At], Variable) == One.Value &&
            Caller[Caller[One.At].A].A ==
                &Code - Sources.Pool.Linked.Bodies.data())
          follow(One);
  }
};

void TableSources::forEachGivenTo(Symbol Slot, Depth How, Visitor Visit) const {
  if (auto Found = Uses.find(Slot); Found != Uses.end())
    for (const Use &One : Found->second)
      Tracer{*this, How, Visit}.follow(One);
}

std::vector<Symbol> TableSources::slotsMatching(std::string_view Glob) const {
  if (Symbol Exact = Pool.Symbols.find(Glob))
    return {Exact};
  std::vector<Symbol> Found;
  for (const auto &[Slot, Given] : Uses)
    if (matchesGlob(Glob, Pool.text(Slot)))
      Found.push_back(Slot);
  llvm::sort(Found);
  return Found;
}

std::pair<TableRow, std::string> TableSources::locate(const Trail &By,
                                                      std::string Path) const {
  size_t Step = 0;
  for (; Step + 1 < By.size(); ++Step) {
    const Body &Code = *By[Step].Code;
    NodeId Value = Code.origin(Tables.find(By[Step], Path));
    bool IsCall = (*By[Step + 1].Code)[By[Step + 1].At].is(NodeKind::Call);
    if (Value != None && IsCall && Code.parameterOf(Value) != None)
      Path = fmt::format("#{}", Code.parameterOf(Value));
    else if (Value != None && !IsCall && Code[Value].is(NodeKind::Member))
      Path = memberOf(Pool.text(Code[Value].Name));
    else
      break;
  }
  return {By[Step], Path};
}

} // namespace kreach
