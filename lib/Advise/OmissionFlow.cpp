#include "OmissionFlow.h"
#include "ValueGuards.h"
#include "kreach/Detectors/CallOutcomes.h"
#include "kreach/Indexer/OverlayFlow.h"
#include <thread>

namespace kreach {
namespace {

using namespace flow;

/// By its name, or by that of the macro in which it is made.
bool isCallTo(const Node &At, Symbol Name) {
  return Name && At.is(NodeKind::Call) && (At.Name == Name || At.Macro == Name);
}

/// Drops all code but \p Roots and what they use, which need not be analysed.
void keepUsedBy(std::vector<CodeKey> Roots, ParsedSide &Side,
                const SymbolPool &Symbols) {
  std::multimap<std::string, CodeKey, std::less<>> ByName;
  for (const auto &[Key, Code] : Side.Bodies)
    ByName.emplace(Key.second, Key);
  std::map<CodeKey, Body> Kept;
  while (!Roots.empty()) {
    auto Next = Side.Bodies.extract(Roots.back());
    Roots.pop_back();
    if (!Next)
      continue;
    for (const Node &At : Next.mapped().Nodes)
      if (At.is(NodeKind::Function) || At.is(NodeKind::Global))
        for (auto [Used, End] = ByName.equal_range(Symbols[At.Name]);
             Used != End; ++Used)
          Roots.push_back(Used->second);
    Kept.insert(std::move(Next));
  }
  Side.Bodies = std::move(Kept);
}

/// Judges one use of an anchor in one function.
class UseJudge {
public:
  UseJudge(FlowSide &Side, FunctionId Id, unsigned FirstLine,
           const AnchorUse &Use, const Omission &Wanted)
      : Flow(Side.Flow), Id(Id), Code(Flow.body(Id)), Use(Use), Wanted(Wanted),
        Line(FirstLine + Use.Line), LastLine(FirstLine + Use.LastLine),
        Cure(Side.Linked->Symbols.find(Wanted.Cure)),
        Values(Side.Api, Code, Id, Side.Budgets), Guards(Flow, Code, Values) {}

  /// Not if this config leaves the statement out.
  bool isCompiled() const {
    return nodeWhere([](const Node &) { return true; });
  }

  std::string lack() {
    const Node *Anchor = anchorNode();
    if (!Anchor)
      return "";
    switch (Wanted.Is) {
    case Omission::Kind::Release:
      return unreleased(*Anchor);
    case Omission::Kind::Lock:
      return holdsLock(*Anchor)
                 ? ""
                 : fmt::format("does not hold {} here", Wanted.Cure);
    case Omission::Kind::Step:
      return comesAfterCure(*Anchor)
                 ? ""
                 : fmt::format("can get here without calling {}()",
                               Wanted.Cure);
    default:
      return Wanted.Cure.empty() ? untested(*Anchor) : unasked(*Anchor);
    }
  }

private:
  /// The first node of the statement that \p Fits. An assignment may start on
  /// the line before its value.
  const Node *nodeWhere(llvm::function_ref<bool(const Node &)> Fits,
                        unsigned Earlier = 0) const {
    auto Found = std::ranges::find_if(Code.Nodes, [&](const Node &At) {
      return At.Line + Earlier >= Line && At.Line <= LastLine && Fits(At);
    });
    return Found == Code.Nodes.end() ? nullptr : &*Found;
  }

  const Node *anchorNode() const {
    std::string_view Name = Use.Of.Name;
    if (Name.starts_with("->"))
      return nodeWhere([&](const Node &At) {
        return At.is(NodeKind::Member) &&
               memberOf(Flow.text(At.Name)) == Name.substr(2);
      });
    Name = Name.substr(0, Name.find('('));
    const Node *Named = nodeWhere([&](const Node &At) {
      return At.is(NodeKind::Call) && Flow.text(At.Name) == Name;
    });
    return Named ? Named : nodeWhere([&](const Node &At) {
      return Flow.text(At.Macro) == Name ||
             (At.isPlace() && spelled(At) == Name);
    });
  }

  std::string spelled(const Node &At) const {
    return spell(Code, Code.idOf(At), Flow.Linked.Symbols);
  }
  const Node *valueNode() const {
    return nodeWhere([&](const Node &At) {
      return At.isPlace() && !At.has(Node::Written) && spelled(At) == Use.Value;
    });
  }
  /// Of the value that the anchor gives.
  const Node *assignment() const {
    return nodeWhere(
        [&](const Node &At) {
          return At.is(NodeKind::Assign) && spelled(Code[At.A]) == Use.Value;
        },
        1);
  }

  bool callsCure(const Node &At) const {
    return isCallTo(At, Cure) ||
           (Cure && detectors::leadsTo(Flow, Code, At, Cure, 2));
  }

  bool comesAfterCure(const Node &Anchor) {
    return !PathWalk(Values, None).find([&](const Node &At, PathWalk::Path &) {
      return callsCure(At)    ? Visit::End
             : &At == &Anchor ? Visit::Found
                              : Visit::GoOn;
    });
  }

  bool holdsLock(const Node &Anchor) {
    LockSet Held = Flow.heldAt(Id, Code.idOf(Anchor));
    if (std::ranges::any_of(Held, [&](Symbol Lock) {
          return memberOf(Flow.text(Lock)) == Wanted.Cure;
        }))
      return true;
    // The fix names a wrapper, and any call of that shows which lock it takes.
    for (const Body &Other : Flow.Linked.Bodies)
      for (const Node &At : Other.Nodes)
        if (LockSet Takes = isCallTo(At, Cure)
                                ? lockEffectOf(Flow, Other, At).Acquires
                                : LockSet();
            !Takes.empty())
          return (Takes - Held).empty();
    return comesAfterCure(Anchor);
  }

  /// For a fix that calls a function to check.
  std::string unasked(const Node &Anchor) {
    const Node *Value = valueNode();
    AccessPath Subject = Value ? pathOf(Code, Code.idOf(*Value)) : 0;
    auto Asks = [&](const Block &From) {
      return std::ranges::any_of(Guards.testedBy(From), [&](NodeId Tested) {
        const Node &At = Code[Tested];
        AccessPath Asked = At.is(NodeKind::Call) && At.Name == Cure
                               ? pathOf(Code, Code.argument(At, 0))
                               : 0;
        return (callsCure(At) || (Cure && At.Macro == Cure)) &&
               (!Subject || !Asked || Subject == Asked);
      });
    };
    return Guards.unguardedUse(
               {.IsTest = Asks,
                .IsUse = [&](const Node &At) { return &At == &Anchor; }})
               ? fmt::format("can get here without a test of {}()", Wanted.Cure)
               : "";
  }

  std::string untested(const Node &Anchor) {
    using Role = Omission::Anchor::Role;
    // The result is dropped, or the argument is a constant.
    if (Use.Value.empty())
      return Use.Lacks;
    const Node *Value = Use.Of.How == Role::Gives ? assignment()
                        : Use.Of.How == Role::Is  ? &Anchor
                                                  : valueNode();
    if (!Value)
      return "";
    if (Use.Of.How == Role::Is && Use.IsMuchAlike && Value->has(Node::Read) &&
        !Guards.isEverTested(*Value))
      return "never tests " + Use.Value;
    const Node *Unguarded =
        Use.Of.How == Role::Gives ? Guards.untestedResult(*Value)
        : Use.Of.How == Role::Is  ? Guards.untestedField(*Value)
                                  : Guards.untestedRead(*Value, Wanted.IsBound);
    if (!Unguarded)
      return "";
    return fmt::format("can get to line {} without a test of {}",
                       Unguarded->Line, Use.Value);
  }

  std::string unreleased(const Node &Anchor) {
    bool IsResult = Use.Of.How == Omission::Anchor::Role::Gives;
    const Node *Kept = IsResult ? assignment() : nullptr,
               *Given = IsResult ? nullptr : valueNode();
    if (!Anchor.is(NodeKind::Call) && !Kept)
      return "";
    std::optional<PathWalk> Paths =
        Kept ? PathWalk(Values, Code.idOf(*Kept)).assumeValid(Kept->A)
             : detectors::pathsAfterSuccess(Code, Values, Flow.Api, Anchor);
    if (!Paths)
      return "";
    uint32_t Holder = rootLocal(Code, Kept    ? Kept->A
                                      : Given ? Code.idOf(*Given)
                                              : None);
    bool IsOwn = Kept && Code[Kept->A].is(NodeKind::Local);
    auto GivesUp = [&](const Node &At) {
      return callsCure(At) ||
             (At.is(NodeKind::Call) && Flow.Api.undoes(At.Name) &&
              !isOtherOpposite(At) && Holder != None &&
              rootLocal(Code, Code.argument(At, 0)) == Holder) ||
             (IsOwn &&
              (mayRelease(Flow, Code, At, Holder) ||
               (!At.is(NodeKind::Call) && escapesAt(Flow, Code, At, Holder))));
    };
    bool ReleasesLater = std::ranges::any_of(Code.Nodes, [&](const Node &At) {
      return &At > &Anchor && isCallTo(At, Cure);
    });
    Paths->NonZeroIsError = true;
    const Node *Exit = Paths->find([&](const Node &At, PathWalk::Path &On) {
      if (GivesUp(At))
        return Visit::End;
      constexpr uint32_t MayBeKept = 1;
      if (IsOwn && escapesAt(Flow, Code, At, Holder))
        On.Mark = MayBeKept;
      // Any exit counts if nothing else can have come to own the object.
      bool SkipsRelease =
          ReleasesLater && (IsOwn ? On.Mark != MayBeKept : At.A == None);
      return At.is(NodeKind::Return) &&
                     (SkipsRelease || Paths->returnsError(At, On))
                 ? Visit::Found
                 : Visit::GoOn;
    });
    return Exit ? fmt::format("can return at line {} without {}()", Exit->Line,
                              Wanted.Cure)
                : "";
  }

  /// An error path undoes its other steps too, and each has its own call.
  bool isOtherOpposite(const Node &Undoer) const {
    constexpr double Alike = 0.5;
    return std::ranges::any_of(Code.Nodes, [&](const Node &At) {
      return At.is(NodeKind::Call) && At.Line < Undoer.Line &&
             (At.Line < Line || At.Line > LastLine) &&
             !Flow.Api.undoes(At.Name) &&
             nameLikeness(Flow.text(At.Name), Flow.text(Undoer.Name)) >= Alike;
    });
  }

  const ProgramFlow &Flow;
  FunctionId Id;
  const Body &Code;
  const AnchorUse &Use;
  const Omission &Wanted;
  unsigned Line, LastLine;
  /// 0 if no code has that name.
  Symbol Cure;
  Ranges Values;
  ValueGuards Guards;
};

} // namespace

OmissionFlow::OmissionFlow(const Index &Kernel,
                           std::span<const CodePlace> Functions,
                           std::span<const Omission *const> Wanted) {
  constexpr size_t MostFiles = 300;
  const Graph &Calls = Kernel.graph();
  TreeOverlay Unchanged;
  ParsedSide Code;
  std::vector<ParseJob> Jobs;
  std::vector<CodeKey> Roots;
  for (const CodePlace &Place : Functions) {
    Roots.emplace_back(Place.File, Place.Function);
    if (std::string Unit(Calls.text(Calls[Place.Id].Unit));
        Jobs.size() < MostFiles &&
        !std::ranges::count(Jobs, Unit, &ParseJob::File))
      Jobs.push_back({Unit, &Unchanged, &Code});
  }
  if (Jobs.empty())
    return;
  OverlayParser Parser(Kernel, std::thread::hardware_concurrency());
  Parser.parse(Jobs);
  // What Clang recovers from an error leaves statements out.
  std::erase_if(Code.Bodies, [&](const auto &One) {
    return Code.Errors.contains(One.first.first);
  });
  auto KeepOne = [&](auto Fits) {
    if (auto Found = std::ranges::find_if(Code.Bodies, Fits);
        Found != Code.Bodies.end())
      Roots.push_back(Found->first);
  };
  // A header's code is linked only as a part of some C file.
  KeepOne([](const auto &One) { return !One.second.has(Definition::Shared); });
  for (const Omission *Each : Wanted)
    if (Each->Is == Omission::Kind::Lock)
      KeepOne([Taker = Parser.Symbols.find(Each->Cure)](const auto &One) {
        return std::ranges::any_of(One.second.Nodes, [&](const Node &At) {
          return isCallTo(At, Taker);
        });
      });
  keepUsedBy(std::move(Roots), Code, Parser.Symbols);
  Side = std::make_unique<FlowSide>(Kernel, Code, Parser.Symbols);
}

OmissionFlow::~OmissionFlow() = default;

std::optional<std::string> OmissionFlow::lackAt(const CodePlace &In,
                                                const AnchorUse &Use,
                                                const Omission &Wanted) const {
  FunctionId Id = Side ? Side->find({In.File, In.Function}) : None;
  if (Id == None)
    return std::nullopt;
  UseJudge Judge(*Side, Id, In.Line, Use, Wanted);
  return Judge.isCompiled() ? std::optional(Judge.lack()) : std::nullopt;
}

} // namespace kreach
