#include "InputReads.h"
#include "kreach/Graph/Scan.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// How far up the bytes are followed.
constexpr unsigned MostCallers = 6;

/// Whether a call's result or one of its arguments can bring bytes back.
bool bringsBytes(const Body &Code, const Node &Call) {
  if (Call.Form == Shape::Pointer)
    return true;
  return llvm::any_of(Code.arguments(Call), [&](NodeId Id) {
    const Node &Argument = Code[Id];
    return Argument.is(NodeKind::AddressOf)
               ? Code[Argument.A].is(NodeKind::Local)
               : !Argument.is(NodeKind::String) && !Argument.Type &&
                     !Argument.is(NodeKind::Constant) &&
                     (Argument.Form == Shape::Pointer ||
                      Argument.Form == Shape::Array);
  });
}

template <typename Test> bool readsBy(const Node &N, Test IsWanted) {
  return IsWanted(N.Macro) ||
         ((N.is(NodeKind::Call) || N.is(NodeKind::Member)) &&
          !N.has(Node::Written) && IsWanted(N.Name));
}

class ReaderFinder {
public:
  ReaderFinder(RoutePool &Pool, const Components &Parts,
               const model::InputRead &Rule)
      : Pool(Pool), Calls(Pool.Calls), Parts(Parts), Rule(Rule) {}

  /// \p Mentions are the nodes that have a name of any rule.
  std::map<FunctionId, std::vector<NodeId>>
  run(const std::vector<std::pair<FunctionId, NodeId>> &Mentions) {
    std::vector<Symbol> Names = Pool.symbols(Rule, Rule.All);
    for (auto [Id, At] : Mentions)
      if (readsBy(Pool.Linked.Bodies[Id][At],
                  [&](Symbol Name) { return llvm::is_contained(Names, Name); }))
        add(Id, At);
    for (unsigned Level = 0; Level < MostCallers; ++Level)
      for (FunctionId Reader : std::exchange(Latest, {}))
        for (SiteId Site : Calls.callersOf(Reader))
          if (getsInput(Calls.Sites[Site], Reader))
            add(Calls.Sites[Site].Caller, Calls.Sites[Site].At);
    return std::move(Found);
  }

private:
  void add(FunctionId Id, NodeId At) {
    if ((!Rule.Files.empty() && !matchesAny(Rule.Files, Calls.file(Id))) ||
        matchesAny(Rule.Except, Calls.file(Id)) ||
        Pool.Out.Components[Parts.ofFunction(Id)].IsCore)
      return;
    if (Found[Id].empty())
      Latest.push_back(Id);
    Found[Id].push_back(At);
  }

  bool getsInput(const CallSite &Site, FunctionId Reader) const {
    const Body &Code = Pool.Linked.Bodies[Site.Caller];
    if (Site.Kind == CallKind::Deferred || !Code[Site.At].is(NodeKind::Call))
      return false;
    bool IsOwn = Parts.ofFunction(Site.Caller) == Parts.ofFunction(Reader);
    // The loop that reads a stream keeps what it read in its connection.
    if (Rule.HandsOn || (Rule.IsStream && IsOwn))
      return IsOwn && (Rule.IsStream || Site.Kind == CallKind::Direct) &&
             (Calls[Reader].Callers.Count <= FewCallers ||
              bringsBytes(Code, Code[Site.At]));
    return (IsOwn || Site.Kind == CallKind::Direct) &&
           bringsBytes(Code, Code[Site.At]);
  }

  static constexpr unsigned FewCallers = 2;

  RoutePool &Pool;
  const Graph &Calls;
  const Components &Parts;
  const model::InputRead &Rule;
  std::map<FunctionId, std::vector<NodeId>> Found;
  std::vector<FunctionId> Latest;
};

} // namespace

std::vector<InputReader> findInputReaders(RoutePool &Pool,
                                          const Components &Parts) {
  std::vector<bool> IsWanted(Pool.Symbols.size());
  for (const model::InputRead &Rule : Pool.Model.InputReads)
    for (Symbol Name : Pool.symbols(Rule, Rule.All)) {
      IsWanted[Name] = true;
      Pool.Basis.Watched.insert(Name);
    }
  std::vector<std::pair<FunctionId, NodeId>> Mentions;
  forEachNodeWhere(
      Pool.Linked, functionsOf(Pool.Linked),
      [&](const Body &, const Node &N) {
        return readsBy(N, [&](Symbol Name) -> bool { return IsWanted[Name]; });
      },
      [&](const Body &Code, const Node &N, CodeId Id) {
        Mentions.emplace_back(Id, Code.idOf(N));
      });
  std::vector<InputReader> All;
  for (const model::InputRead &Rule : Pool.Model.InputReads)
    for (auto &[Id, Reads] : ReaderFinder(Pool, Parts, Rule).run(Mentions))
      All.push_back({Id, &Rule, std::move(Reads)});
  return All;
}

} // namespace kreach
