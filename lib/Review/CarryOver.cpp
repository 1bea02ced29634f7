#include "kreach/Review/CarryOver.h"
#include "Fields.h"
#include "kreach/Review/NewUnits.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// Compares what an earlier review kept with the kernel as it is.
class ChangeFinder {
public:
  ChangeFinder(const Session &Home, const Index &Kernel)
      : Kernel(Kernel), Sources(Home, Kernel.tree()) {}

  /// The function in the index, if it has the same text there; else None.
  FunctionId sameFunction(const CodeVersion &Code) {
    FunctionId Id = Code ? Kernel.idOf(Code.File, Code.Function) : None;
    if (Id == None || !isUnchanged(Code))
      return None;
    // A review that kept only its prompts may have a part of the function.
    for (unsigned Line = Code.Line; Line <= Code.EndLine; ++Line)
      if (!lineOf(*Sources.keptLines(Code), Line))
        return None;
    const Function &Now = Kernel.graph()[Id];
    return Now.EndLine - Now.Line == Code.EndLine - Code.Line ? Id : None;
  }

  bool holds(const Ruling &Made) {
    const CodeVersion &Code = Made.Asked.Code;
    // A follow-up on something that the index lacks had no code to show.
    if (Code ? !isUnchanged(Code) : Made.Asked.isUnit())
      return false;
    for (size_t I = 0;
         I < std::min(Made.CitedLines.size(), Made.Said.Citations.size()); ++I)
      if (const std::optional<std::string> &Text = Made.CitedLines[I];
          Text && !std::ranges::count(*Sources.treeLines(Kernel.tree().relative(
                                          Made.Said.Citations[I].File)),
                                      *Text))
        return false;
    return true;
  }

  /// A dismissal may rest on who could reach the code.
  bool hasNewAttacker(const std::vector<std::string> &Then,
                      FunctionId Id) const {
    return std::ranges::any_of(
        attackersOf(Kernel, Id), [&](const std::string &Name) {
          std::optional<Level> Needs = parseLevel(Name);
          return std::ranges::none_of(Then, [&](const std::string &Old) {
            std::optional<Level> Needed = parseLevel(Old);
            return Old == Name || (Needs && Needed && *Needed <= *Needs);
          });
        });
  }

  const Index &Kernel;
  KeptSource Sources;

private:
  bool isUnchanged(const CodeVersion &Code) {
    Drift::Kind How = Sources.driftOf(Code).How;
    return How == Drift::Kind::Same || How == Drift::Kind::Moved;
  }
};

} // namespace

CarryOver::CarryOver(const fs::path &Earlier, const Index &Kernel)
    : Home(Earlier), State(readState(Home.directory())) {
  Home.follow(State.Added);
  ChangeFinder Tree(Home, Kernel);
  for (Ruling &Made : State.History)
    if (Made.Asked.isUnit() && Made.Asked.Code.Digest.empty() &&
        Made.Asked.Rank - 1 < Home.unitCount())
      Made.Asked.Code = Tree.Sources.scanned(Made.Asked.Rank);

  std::set<std::string> Reopened;
  for (unsigned Rank = 1; Rank <= Home.unitCount(); ++Rank) {
    const Candidate &Unit = Home.candidate(Rank);
    std::vector<const Ruling *> Current = State.rulingsOn(Rank);
    std::erase_if(Current, [&](const Ruling *Made) {
      return Made->Outdated || State.isSuperseded(*Made);
    });
    bool IsDecided = std::ranges::any_of(Current, [](const Ruling *Made) {
      return Made->Said.Judged != Verdict::NeedsMoreContext;
    });
    if (!IsDecided && Unit.Suspicion.empty())
      continue;
    auto Own = std::ranges::find_if(
        Current, [](const Ruling *Made) { return Made->Asked.isUnit(); });
    FunctionId Id = Tree.sameFunction(
        Own == Current.end() ? Tree.Sources.scanned(Rank) : (*Own)->Asked.Code);
    if (Id == None ||
        !std::ranges::all_of(
            Current, [&](const Ruling *Made) { return Tree.holds(*Made); }) ||
        (std::ranges::none_of(Current, &Ruling::isFinding) &&
         Tree.hasNewAttacker(Unit.attackers(), Id))) {
      ChangedUnits += IsDecided;
      Reopened.insert(Unit.target());
      continue;
    }
    Ranks.push_back(Rank);
    // A verdict on one line leaves the rest of its function open.
    if (!Unit.AskedLine)
      Judged.insert(Unit.target());
  }

  auto Keep = [&](const CodeVersion &Code,
                  const std::vector<std::string> &Attackers) {
    std::string Target = Code.File + "::" + Code.Function;
    if (FunctionId Id = Tree.sameFunction(Code);
        Id != None && !Reopened.contains(Target) &&
        !Tree.hasNewAttacker(Attackers, Id) &&
        SweptTargets.insert(Target).second)
      Swept.push_back({{Code.File, Code.Function, Kernel.graph()[Id].Line,
                        Kernel.graph()[Id].EndLine},
                       attackersOf(Kernel, Id)});
  };
  const Manifest &Units = Home.manifest();
  for (const auto &[Code, Attackers] : Units.SweptEarlier)
    Keep(Code, Attackers);
  for (const SweepResult &Done : State.Sweeps) {
    if (Done.Asked.Number - 1 >= Units.Sweeps.size())
      continue;
    for (const auto &[Code, Attackers] :
         Units.Sweeps[Done.Asked.Number - 1].Functions) {
      if (Done.Asked.Swept.empty())
        Keep(Code, Attackers);
      for (const CodeVersion &Shown : Done.Asked.Swept)
        if (Shown.File == Code.File && Shown.Function == Code.Function)
          Keep(Shown, Attackers);
    }
  }
}

bool CarryOver::settles(const std::string &File, const std::string &Function,
                        bool ForSweep) const {
  std::string Target = File + "::" + Function;
  return Judged.contains(Target) || (ForSweep && SweptTargets.contains(Target));
}

/// Makes \p Name that of the copy, or empty if there is nothing to copy. The
/// name is the state's, so it is not followed out of the review.
void CarryOver::copyFile(const Session &Later, std::string &Name) const {
  fs::path File = fs::weakly_canonical(Home.directory() / Name);
  std::optional<std::string> Text;
  if (!Name.empty() && isWithin(File, Home.directory()))
    Text = tryReadFile(File, 64 * MiB);
  Name = Text ? fmt::format("carried/{:016x}{}", hashBytes(*Text),
                            File.extension() == ".json" ? ".json" : ".txt")
              : "";
  if (Text)
    writeFile(Later.directory() / Name, *Text);
}

void CarryOver::writeInto(const Session &Later) const {
  KeptSource Sources(Home, VisibleTree(Home.manifest().RepoRoot));
  // Lines that only a prompt has kept become a copy of their own.
  auto CopySource = [&](const CodeVersion &Code) {
    std::shared_ptr<const SourceLines> Lines = Sources.keptLines(Code);
    return Lines->empty() ? "" : keepSource(Later.directory(), *Lines);
  };
  ReviewState Kept;
  std::map<unsigned, unsigned> NewRank, NewNumber;
  for (unsigned Rank : Ranks) {
    Candidate &Unit = Kept.Added.emplace_back(Home.candidate(Rank));
    Unit.ScoreParts.clear();
    Unit.Sweep = 0;
    CodeVersion Scanned = Sources.scanned(Rank);
    Unit.SourceDigest = CopySource(Scanned);
    if (Scanned)
      std::tie(Unit.Line, Unit.EndLine) =
          std::pair(Scanned.Line, Scanned.EndLine);
    NewRank[Rank] = Later.manifest().Candidates.size() + Kept.Added.size();
  }
  for (const Ruling &Old : State.History) {
    if (!NewRank.contains(Old.Asked.Rank))
      continue;
    Ruling Made = Old;
    Made.Asked.Rank = NewRank[Old.Asked.Rank];
    if (Made.Asked.isRefutation())
      Made.Asked.Number = NewNumber[Old.Asked.Number];
    Made.Asked.Code.Digest = CopySource(Old.Asked.Code);
    copyFile(Later, Made.AnswerFile);
    copyFile(Later, Made.TrajectoryFile);
    Made.Tokens = 0;
    if (Made.CarriedFrom.empty())
      Made.CarriedFrom = Home.directory().filename();
    Kept.remember(std::move(Made));
    NewNumber[State.numberOf(Old)] = Kept.History.size();
    if (auto Mark = State.Marks.find(State.numberOf(Old));
        Mark != State.Marks.end())
      Kept.Marks[Kept.History.size()] = Mark->second;
  }
  for (const Task &Open : State.FollowUps)
    if (NewRank.contains(Open.Rank))
      Kept.FollowUps.push_back(
          {NewRank[Open.Rank], Open.Depth, Open.Target, Open.Question});
  writeState(Later, Kept);
}

} // namespace kreach
