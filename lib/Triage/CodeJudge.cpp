#include "CodeJudge.h"
#include "Focus.h"
#include "kreach/CText/SourceNames.h"

namespace kreach {
namespace {

using Rule = TriageFinding::Rule;

/// Each costs a search for paths, and the reader a line.
constexpr size_t MaxIndirectFindings = 12;
/// Each may cost several searches. Later ones get the function's own path.
constexpr size_t MaxAimedFindings = 16;

bool anyBetween(const std::vector<unsigned> &Lines, unsigned First,
                unsigned Last) {
  auto Found = std::ranges::lower_bound(Lines, First);
  return Found != Lines.end() && *Found <= Last;
}

bool isBookkeeping(const CodeKey &Key) {
  return matchesAny(sourceNames().Bookkeeping, Key.second);
}

bool sameField(const Field &One, const Field &Other) {
  return std::tie(One.Name, One.Type, One.BitOffset, One.BitSize, One.Form) ==
         std::tie(Other.Name, Other.Type, Other.BitOffset, Other.BitSize,
                  Other.Form);
}

} // namespace

CodeJudge::CodeJudge(const ParsedChange &Parsed, const AnalysedChange &Sides,
                     std::span<const std::string> Messages,
                     NeededOptions &Options, TriageVerdict &Verdict)
    : Parsed(Parsed), Sides(Sides), Traces(tracesIn(Messages)),
      Options(Options), Verdict(Verdict),
      Users(Parsed.Kernel, Parsed.After, Parsed.Symbols),
      OldEffects(Parsed.Before, Parsed.Symbols, Parsed.Rules),
      NewEffects(Parsed.After, Parsed.Symbols, Parsed.Rules) {}

bool CodeJudge::onlyLoggingDiffers(const CodeKey &Key) {
  const Body *Old = Parsed.Before.find(Key), *New = Parsed.After.find(Key);
  // What Clang recovers from an error leaves statements out.
  if (!Old || !New || !Parsed.Before.Errors.empty() ||
      !Parsed.After.Errors.empty())
    return false;
  auto [Names, IsNew] = LoggingNames.try_emplace(Key.first);
  for (SourceConditions *Tree : {&Parsed.OldTree, &Parsed.NewTree})
    if (IsNew) {
      std::string Text = Tree->textOf(Key.first);
      Names->second.merge(LogSplit(tokensOf(Text), Parsed.Rules).Names);
    }
  return Old->Type == New->Type && Old->Section == New->Section &&
         OldEffects.hashEffects(*Old, Names->second) ==
             NewEffects.hashEffects(*New, Names->second);
}

/// An option that one path needs and another does not is an accident.
void CodeJudge::noteOptionsOnPaths(const Exposure &Way) {
  const Graph &Calls = Parsed.Kernel.graph();
  std::vector<std::string> InOrder;
  std::map<std::string, std::set<size_t>> NeededBy;
  for (size_t I = 0; I < Way.Paths.size(); ++I)
    for (const PathStep &Step : Way.Paths[I].Steps) {
      if (Calls[Step.In].has(Definition::Shared))
        continue;
      ConfigCondition Needed = Parsed.NewTree.at(Calls.file(Step.In), 0);
      for (const std::string &Option : Needed.Options)
        if (Needed.Missing.empty() && NeededBy[Option].insert(I).second && !I)
          InOrder.push_back(Option);
    }
  for (const std::string &Option : InOrder)
    if (NeededBy[Option].size() == Way.Paths.size())
      Options.add(Option);
}

/// A macro may give a function another name than its text shows.
CodeKey CodeJudge::keyOf(const std::string &File,
                         const FunctionChange &Changed) const {
  CodeKey Key(File, Changed.Name);
  if (Parsed.After.find(Key) || Changed.How == FunctionChange::Extent::Removed)
    return Key;
  for (auto Body = Parsed.After.Bodies.lower_bound({File, ""});
       Body != Parsed.After.Bodies.end() && Body->first.first == File; ++Body)
    if (Body->second.Line == Changed.Line &&
        Body->second.EndLine == Changed.EndLine)
      return Body->first;
  return Key;
}

/// Adds the options of a function that makes the condition hold, and says so.
std::string CodeJudge::meetCondition(const LineAim &Aim, const Exposure &Way) {
  if (Aim.Condition.empty())
    return "";
  std::string Text = "; the line runs only if " + Aim.Condition;
  if (Aim.Setters.empty())
    return Text;
  const Graph &Calls = Parsed.Kernel.graph();
  auto Setter = std::ranges::find_if(Aim.Setters, [&](const CodeKey &Key) {
    return !Way.Paths.empty() &&
           std::ranges::any_of(Way.Paths[0].Steps, [&](const PathStep &Step) {
             return CodeKey(Calls.file(Step.In), Calls.name(Step.In)) == Key;
           });
  });
  bool IsOnPath = Setter != Aim.Setters.end();
  const CodeKey &Chosen = IsOnPath ? *Setter : Aim.Setters[0];
  Options.add(Parsed.NewTree.at(Chosen.first, 0));
  if (!IsOnPath)
    noteWayTo(exposureOf(Chosen, Users, {}));
  return fmt::format("{}, as {} sets it{}", Text, Chosen.second,
                     IsOnPath ? "" : ", which is not on this path");
}

void CodeJudge::noteWayTo(const Exposure &Way) {
  if (Way.Paths.empty())
    Verdict.Target.LacksPath = true;
  else
    Verdict.Target.addWay(Parsed.Kernel.graph(), Way.Paths[0]);
}

void CodeJudge::addCode(const CodeKey &Key, unsigned Line, std::string How) {
  if (std::string Slot = teardownSlotOf(Key, Users, Parsed.Rules);
      !Slot.empty()) {
    Verdict.Findings.push_back({Rule::Teardown, Key.first, Key.second, Line,
                                fmt::format("runs only from {}", Slot)});
    return;
  }
  LineAim Aim = Worthy.size() < MaxAimedFindings
                    ? aimAt(Key, Parsed, Sides, Traces)
                    : LineAim();
  Exposure Way = exposureOf(Key, Users, Aim);
  How += "; " + Way.Why + meetCondition(Aim, Way);
  noteOptionsOnPaths(Way);
  noteWayTo(Way);
  Verdict.Target.addFile(Parsed.Kernel.graph(), Key.first);
  if (auto Change = ByFile.find(Key.first);
      Change != ByFile.end() && !Change->second->Device.Why.empty()) {
    How += "; " + Change->second->Device.Why;
    Way.Uncertain |=
        Change->second->Device.What == HardwareVerdict::Kind::Unknown;
  }
  Verdict.Findings.push_back(
      {Rule::Code, Key.first, Key.second, Line, How, Way.Uncertain});
  Worthy.push_back(Key);
}

void CodeJudge::judgeFunction(const CodeChange &Change,
                              const FunctionChange &Changed) {
  using Extent = FunctionChange::Extent;
  CodeKey Key = keyOf(Change.Text.File->Path, Changed);
  const Body *New = Parsed.After.find(Key);
  // Another branch of an #if may define the name, and be the one compiled.
  bool Compiled =
      New && New->Line <= Changed.EndLine && New->EndLine >= Changed.Line;
  bool UnderDeadOption =
      New && std::ranges::any_of(New->Options, [&](const OptionRange &Range) {
        return anyBetween(Change.Text.Lines.Added, Range.Line, Range.EndLine);
      });
  bool SeemsLogging =
      Changed.How == Extent::Logging ||
      (Changed.How == Extent::MaybeLogging && Compiled && !UnderDeadOption);
  // A changed macro can alter the same function behind a change to its logging.
  if (SeemsLogging &&
      (Changed.How == Extent::Logging || onlyLoggingDiffers(Key))) {
    if (onlyLoggingDiffers(Key))
      Judged.insert(Key);
    Verdict.Findings.push_back(
        {Rule::Logging, Key.first, Key.second, Changed.Line,
         "only logging or tracing changes, with no side effect"});
  } else if (Changed.How == Extent::Removed) {
    Verdict.Findings.push_back({Rule::Code, Key.first, Key.second, Changed.Line,
                                "removed, renamed or moved", true});
  } else if (Judged.insert(Key).second) {
    addCode(Key, Changed.Line,
            Changed.How == Extent::Added ? "new" : "changed");
    // A parse keeps only the inlines that its file uses.
    if (!Compiled && (New || Users.idOf(Key) == None)) {
      Verdict.Findings.back().Why +=
          "; judged from its text, as no file that was parsed compiles it";
      Verdict.Findings.back().Uncertain = true;
    }
  }
}

/// A change to a table's row is a change to how that row's handler is entered.
void CodeJudge::judgeChangedRows() {
  // A handler of many tables, such as proc_dointvec, shows nothing of this one.
  constexpr size_t MostInstalls = 2;
  if (!Sides.After)
    return;
  std::map<std::tuple<std::string, std::string, std::string>, Level> Before;
  for (const Guard &One : Sides.Before->Guards)
    if (One.Is == Guard::Kind::Handler)
      Before.emplace(std::tuple(One.Function, One.What, One.Detail), One.Asks);
  const Graph &Calls = Parsed.Kernel.graph();
  for (const Guard &One : Sides.After->Guards) {
    auto Old = Before.find({One.Function, One.What, One.Detail});
    if (One.Is != Guard::Kind::Handler || Old == Before.end())
      continue;
    bool Differs = Old->second != One.Asks && ByFile.contains(One.File);
    Before.erase(Old);
    for (FunctionId Id : Calls.functionsNamed(One.Function))
      if (CodeKey Key(Calls.file(Id), One.Function);
          Differs && Calls[Id].Installs.Count <= MostInstalls &&
          (Key.first == One.File || !Calls[Id].has(Definition::Static)) &&
          Judged.insert(Key).second)
        addCode(Key, Calls[Id].Line, "its table asks for another privilege");
  }
}

/// Bodies whose own text is the same, or that are no functions.
size_t CodeJudge::judgeIndirectChanges() {
  std::vector<CodeKey> Changed;
  size_t Logging = 0;
  NameSet TraceHeaders;
  for (const TriageFinding &Found : Verdict.Findings)
    if (Found.Kind == Rule::Logging && Found.Name.empty())
      TraceHeaders.insert(Found.File);
  for (const auto &[Key, New] : Parsed.After.Bodies) {
    const Body *Old = Parsed.Before.find(Key);
    bool InFunction = Key.second.find('.') != std::string::npos;
    // An inline that is merely used for the first time has not changed.
    bool Differs =
        Old ? !compileAlike(*Old, New, Parsed.Symbols)
            : ByFile.contains(Key.first) && !InFunction &&
                  anyBetween(ByFile[Key.first]->Text.OtherLines.Added,
                             New.BeginLine, New.EndLine);
    // Such as the wrappers that SYSCALL_DEFINE puts around a changed function.
    bool SharesText =
        Differs && std::ranges::any_of(Worthy, [&](const CodeKey &Other) {
          return Other.first == Key.first && Parsed.After.find(Other) &&
                 Parsed.After.find(Other)->Line == New.Line;
        });
    if (!Differs || SharesText || Judged.contains(Key) || isBookkeeping(Key) ||
        TraceHeaders.contains(Key.first) || Unfuzzed.contains(Key.first) ||
        (InFunction &&
         Judged.contains(
             {Key.first, Key.second.substr(0, Key.second.find('.'))})))
      continue;
    if (onlyLoggingDiffers(Key))
      ++Logging;
    else
      Changed.push_back(Key);
  }
  std::ranges::stable_partition(
      Changed, [&](const CodeKey &Key) { return ByFile.contains(Key.first); });
  for (size_t I = 0; I < std::min(Changed.size(), MaxIndirectFindings); ++I) {
    const Body &Code = *Parsed.After.find(Changed[I]);
    Judged.insert(Changed[I]);
    addCode(Changed[I], Code.Line,
            Code.has(Definition::Variable)
                ? "its initial value is new or changed"
            : Parsed.Before.find(Changed[I])
                ? "changed through a macro, a constant or a type"
                : "new, made by a macro");
  }
  if (Changed.size() > MaxIndirectFindings)
    Verdict.Notes.push_back(
        fmt::format("{} more changed through a macro, a constant or a type",
                    Changed.size() - MaxIndirectFindings));
  return Changed.size() + Logging;
}

/// A new layout changes each function that uses a field which moved.
bool CodeJudge::judgeRecords(const CodeChange &Change) {
  bool Any = false;
  for (const auto &[Name, New] : Parsed.After.Records) {
    auto Old = Parsed.Before.Records.find(Name);
    if (Parsed.Symbols[New.File] != Change.Text.File->Path ||
        Old == Parsed.Before.Records.end() ||
        std::ranges::equal(Old->second.Fields, New.Fields, sameField))
      continue;
    std::set<Symbol> Moved;
    for (const Field &Member : New.Fields)
      if (std::ranges::none_of(Old->second.Fields, [&](const Field &Was) {
            return sameField(Was, Member);
          }))
        Moved.insert(Member.Name);
    size_t Touching = 0;
    for (const auto &[Key, Code] : Parsed.After.Bodies)
      if (!Unfuzzed.contains(Key.first) &&
          std::ranges::any_of(Code.Nodes,
                              [&](const Node &N) {
                                return N.is(NodeKind::Member) &&
                                       Moved.contains(N.Name);
                              }) &&
          ++Touching <= 2 && Worthy.size() < 2 && Judged.insert(Key).second)
        addCode(Key, Code.Line,
                fmt::format("uses a field of struct {} that moved or changed",
                            Name));
    Verdict.Findings.push_back({Rule::Code, Change.Text.File->Path,
                                "struct " + Name, New.Line,
                                "its layout changes", true});
    Any = true;
  }
  return Any;
}

void CodeJudge::judgeRemainder(const CodeChange &Change, bool Explained) {
  const TextChange &Text = Change.Text;
  if (judgeRecords(Change) || Explained)
    return;
  unsigned Line = Text.OtherLines.Added.empty() ? 0 : Text.OtherLines.Added[0];
  if (Text.OnlyDeclarations)
    Verdict.Findings.push_back(
        {Rule::NoCompiledChange, Text.File->Path, "", Line,
         "only declarations and includes change, and no "
         "compiled code with them",
         std::ranges::any_of(Change.Units, [&](const std::string &Unit) {
           return Parsed.After.Errors.contains(Unit);
         })});
  else
    Verdict.Findings.push_back(
        {Rule::Code, Text.File->Path, "", Line,
         fmt::format("a macro, type or table changes, to no visible effect in "
                     "{}; other files or configs may use it",
                     counted(Change.Units.size(), "parsed file")),
         true});
}

/// `if (IS_ENABLED(CONFIG_X))` around a changed line is a condition like #if.
void CodeJudge::noteOptionRanges(const CodeChange &Change) {
  for (const FunctionChange &Changed : Change.Text.Functions)
    if (const Body *Code =
            Parsed.After.find({Change.Text.File->Path, Changed.Name}))
      for (const OptionRange &Range : Code->Options)
        if (anyBetween(Change.Text.Lines.Added, Range.Line, Range.EndLine))
          Options.add(Parsed.NewTree.ofOption(Parsed.Symbols[Range.Option]));
}

/// Automatic initialisation by the compiler or the allocator is not counted on:
/// KMSAN builds turn it off.
void CodeJudge::findUnsetMemory() {
  constexpr size_t MaxReasons = 5;
  static const NameSet Kinds = {"uninitialised-copy", "unset-read",
                                "unzeroed-allocation", "unzeroed-length"};
  if (!Sides.After)
    return;
  const CheckedSide &Before = Sides.Before->Checked,
                    &After = Sides.After->Checked;
  std::vector<std::string> Reasons;
  for (const CodeKey &Key : Worthy)
    for (const Signal &Hit : After.signalsIn(Key)) {
      if (!Kinds.contains(Hit.kind().Name) || Reasons.size() == MaxReasons)
        continue;
      std::string_view Summary = After.graph().text(Hit.Summary);
      auto Change = ByFile.find(Key.first);
      auto IsAdded = [&](unsigned Line) {
        return Change != ByFile.end() &&
               anyBetween(Change->second->Text.Lines.Added, Line, Line);
      };
      auto IsSame = [&](const Signal &Old) {
        return Before.graph().text(Old.Summary) == Summary;
      };
      if (std::ranges::none_of(After.linesOf(Hit), IsAdded) &&
          std::ranges::any_of(Before.signalsIn(Key), IsSame))
        continue;
      Reasons.push_back(fmt::format("{}:{} {}: {}", Key.first, Hit.Line,
                                    Key.second, Summary));
    }
  Verdict.NeedsKMSAN = !Reasons.empty();
  Verdict.KMSANReasoning = join(Reasons, "\n");
}

void CodeJudge::judge(const std::vector<CodeChange> &Changes) {
  for (const CodeChange &Change : Changes)
    ByFile[Change.Text.File->Path] = &Change;
  for (const auto &[File, Change] : Parsed.Changes)
    if (!Change->MayBeFuzzed &&
        Change->Device.What == HardwareVerdict::Kind::Physical) {
      Unfuzzed.insert(File);
      Unfuzzed.insert(Change->Units.begin(), Change->Units.end());
    }
  for (const CodeChange &Change : Changes) {
    for (const FunctionChange &Changed : Change.Text.Functions)
      judgeFunction(Change, Changed);
    noteOptionRanges(Change);
  }
  judgeChangedRows();
  if (std::ranges::any_of(Changes, [](const CodeChange &Change) {
        return Change.Text.OutsideFunctions;
      })) {
    size_t Known = Verdict.Findings.size(), Indirect = judgeIndirectChanges();
    for (const CodeChange &Change : Changes) {
      if (!Change.Text.OutsideFunctions)
        continue;
      if (Indirect && Verdict.Findings.size() == Known &&
          Change.Text.Macros.size() == 1)
        Verdict.Findings.push_back({Rule::Logging, Change.Text.File->Path,
                                    *Change.Text.Macros.begin(), 0,
                                    "the macro changes only what is logged"});
      judgeRemainder(Change, Verdict.Findings.size() > Known);
    }
  }
  for (const auto &[File, Name] : chooseFocus(Worthy, Users, Parsed.Rules)) {
    Verdict.FocusSymbols.push_back(Name);
    Options.add(Parsed.NewTree.at(File, 0));
  }
  findUnsetMemory();
}

} // namespace kreach
