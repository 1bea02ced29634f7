#include "Sites.h"
#include "kreach/Support/Regex.h"
#include <algorithm>
#include <cmath>
#include <utility>

namespace kreach {
namespace {

/// A frame of the report, found in the tree.
struct LocatedFrame {
  CodePlace Place;
  unsigned Line = 0;
  /// Among its stack's frames in C files; a header's inline shares its
  /// caller's.
  size_t Depth = 0;
  StackRole Role = StackRole::Crash;
};

std::string_view depthName(size_t Depth, StackRole Role) {
  constexpr std::string_view Names[] = {"0",   "1",   "2",   "3",  "4-5",
                                        "4-5", "6-8", "6-8", "6-8"};
  if (Role != StackRole::Crash && Depth > 2)
    return Depth < 6 ? "3-5" : "deep";
  return Depth < std::size(Names) ? Names[Depth] : "deep";
}

std::string stackReason(StackRole Role, size_t Depth) {
  constexpr std::string_view Innermost[] = {
      "crashes",
      "allocated the object",
      "freed the object",
      "copied the unset value",
      "makes the other access of the race",
      "takes a lock of the report",
      "queued work for the object",
      "was about to be called through a pointer of another type",
      "runs in another task"};
  static_assert(std::size(Innermost) == size_t(StackRole::Other) + 1);
  if (Depth == 0)
    return std::string(Innermost[size_t(Role)]);
  if (Role == StackRole::Crash)
    return fmt::format("is {} above the crash, and could have checked first",
                       Depth == 1 ? "one call"
                                  : fmt::format("{} calls", Depth));
  return fmt::format("is on the {} stack", nameOf(Role));
}

/// Bug types that are repaired alike: "lifetime", "bounds", "locking", ...
std::string_view familyOf(std::string_view Type) {
  static const std::pair<const char *, Regex> Families[] = {
      {"lifetime", "free|refcount|corruption"},
      {"bounds", "bounds|divide|undefined"},
      {"pointer", "null-deref|bad-access"},
      {"unset", "uninit|info-leak"},
      {"leak", "memory-leak"},
      {"race", "data-race"},
      {"locking", "lock|atomic"},
      {"hang", "hung|stall"}};
  for (const auto &[Family, Types] : Families)
    if (Types.matches(Type))
      return Family;
  return "check";
}

class SiteFinder {
public:
  SiteFinder(TreeFunctions &Tree, const BugMemory &Past,
             const CrashReport &Report, std::string_view Before)
      : Tree(Tree), Calls(Tree.graph()), Past(Past), Report(Report),
        Before(Before) {}

  std::vector<SiteCandidate> find() && {
    for (const Stack &Each : Report.Stacks)
      addStack(Each);
    addPastFixes();
    for (const LocatedFrame &At : Telling) {
      addFieldUsers(At);
      addNeighbours(At);
      addTableMates(At);
    }
    addSetupAndTeardown();
    dropFaintest();
    for (SiteCandidate &Each : Found)
      describeCode(Each), describePast(Each), crossWithFamily(Each);
    return std::move(Found);
  }

private:
  SiteCandidate &candidate(const CodePlace &Place) {
    auto [Known, IsNew] = Positions.try_emplace(Place.key(), Found.size());
    if (IsNew)
      Found.push_back({{Place}});
    return Found[Known->second];
  }

  /// A clue that is met again grows towards 1, and keeps its first reason.
  void add(const CodePlace &Place, const std::string &Clue, double Value,
           std::string Reason = "") {
    SiteCandidate &Site = candidate(Place);
    double &Sum = Site.Seen[Clue];
    if (Sum == 0 && !Reason.empty() &&
        !std::ranges::count(Site.Reasons, Reason))
      Site.Reasons.push_back(std::move(Reason));
    Sum += (1 - Sum) * std::min(Value, 1.0);
  }

  void addStack(const Stack &Each) {
    constexpr size_t Deepest = 16, DeepestOther = 3, MostTelling = 14;
    size_t Depth = 0;
    std::set<std::string> Files, Folders, Seen;
    CodePlace Inner;
    for (const Frame &At : Each.Frames) {
      if (isMachinery(At))
        continue;
      if (Depth >= (Each.Role == StackRole::Other ? DeepestOther : Deepest))
        break;
      CodePlace Place = Tree.find(At, Inner.File);
      if (!Seen.insert(Place.key()).second)
        continue;
      candidate(Place).OnStack = true;
      add(Place,
          fmt::format("{}-{}", nameOf(Each.Role), depthName(Depth, Each.Role)),
          1, stackReason(Each.Role, Depth));
      add(Place, "on-stacks", 0.4);
      if (Each.Role != StackRole::Other && Telling.size() < MostTelling &&
          Depth < (Each.Role == StackRole::Crash ? 5 : 2))
        Telling.push_back({Place, At.Line, Depth, Each.Role});
      if (Place.File.ends_with(".h"))
        continue;
      // Shared code is mostly handed its bad argument by the next file up, and
      // a subsystem's outermost frame is where input should be checked.
      if (Files.insert(Place.File).second && Depth < 8)
        add(Place, "first-in-file", 1);
      if (Folders.emplace(directoryOf(Place.File)).second && Depth < 8)
        add(Place, "first-in-folder", 1);
      if (!Inner.File.empty() && Folders.size() <= 3 &&
          directoryOf(Inner.File) != directoryOf(Place.File))
        add(Inner, "last-in-folder", 1);
      if (At.File == Report.GuiltyFile && !std::exchange(MetGuilty, true))
        add(Place, "first-in-guilty-file", 1);
      Inner = Place;
      ++Depth;
    }
  }

  void addPastFixes() {
    constexpr size_t Consulted = 25, Sweeping = 12;
    std::vector<Recalled> Like = Past.recall(bugOfReport(Report), Before);
    Like.resize(std::min(Like.size(), Consulted));
    for (auto [Life, Similarity] : Like) {
      const MergedFix *Fix = fixBefore(*Life, Before);
      if (!Fix || Fix->Shape.Functions.size() > Sweeping)
        continue;
      for (const std::string &File : Fix->Shape.Files)
        LikeFiles[File] = std::max(LikeFiles[File], Similarity);
      for (const Frame &Changed : Fix->Shape.Functions)
        if (CodePlace Place = Tree.find(Changed); Place.isInTree())
          add(Place, "past-like-fix", Similarity,
              fmt::format("was changed to fix \"{}\"", Life->Bug.Title));
    }
  }

  static double nearness(const LocatedFrame &At) {
    return (At.Role == StackRole::Crash ? 1.0 : 0.6) / (1 + At.Depth);
  }

  /// The other half of a bug is whoever else sets or frees the same field. The
  /// fewer do, the more that says.
  void addFieldUsers(const LocatedFrame &At) {
    constexpr size_t MostUses = 400, MostWriters = 20;
    if (At.Place.Id == None || At.Depth > 2)
      return;
    for (Table<FieldUse> Uses : Tree.signals().fieldsOf(At.Place.Id)) {
      if (Uses.size() > MostUses)
        continue;
      std::map<FunctionId, UseKind> Writers;
      bool IsAtLine = false;
      for (const FieldUse &Use : Uses)
        if (Use.In == At.Place.Id)
          IsAtLine |= Use.Line == At.Line;
        else if (Use.Kind != UseKind::Read &&
                 (!Writers.contains(Use.In) || Use.Kind == UseKind::Free))
          Writers[Use.In] = Use.Kind;
      if (Writers.size() > MostWriters)
        continue;
      for (auto [Id, How] : Writers)
        add(Tree.placeOf(Id), fmt::format("field-{}", nameOf(How)),
            nearness(At) * (IsAtLine ? 1 : 0.5) / std::sqrt(Writers.size()),
            fmt::format("{} {}, which {}() uses",
                        How == UseKind::Free    ? "frees"
                        : How == UseKind::Write ? "writes"
                                                : "hands on",
                        Calls.text(Uses[0].Field), At.Place.Function));
    }
  }

  void addNeighbours(const LocatedFrame &At) {
    constexpr size_t MostCallers = 12;
    for (const CodePlace &Callee : Tree.calleesOf(At.Place))
      if (size_t Callers = Tree.callerCount(Callee); Callers <= MostCallers) {
        add(Callee, "callee",
            std::sqrt(nearness(At) / std::max<size_t>(Callers, 1)),
            isOnStack(Callee)
                ? ""
                : fmt::format("is called by {}()", At.Place.Function));
      }
    std::vector<CodePlace> Callers = Tree.callersOf(At.Place, MostCallers + 1);
    if (Callers.size() <= MostCallers)
      for (const CodePlace &Caller : Callers)
        if (!isOnStack(Caller))
          add(Caller, "other-caller", nearness(At) / std::sqrt(Callers.size()),
              fmt::format("also calls {}()", At.Place.Function));
  }

  bool isOnStack(const CodePlace &Place) const {
    auto Known = Positions.find(Place.key());
    return Known != Positions.end() && Found[Known->second].OnStack;
  }

  /// Who installs a handler, and the other handlers of its table.
  void addTableMates(const LocatedFrame &At) {
    if (At.Place.Id == None)
      return;
    for (const Install &Own : Calls.installsOf(At.Place.Id)) {
      if (Own.Installer != None)
        add(Tree.placeOf(Own.Installer), "installer", std::sqrt(nearness(At)),
            fmt::format("installs {}()", At.Place.Function));
      if (Own.Holder == None)
        continue;
      Range InFile = Calls.functionsIn(At.Place.File);
      for (FunctionId Id = InFile.First; Id < InFile.end(); ++Id)
        if (Id != At.Place.Id &&
            std::ranges::count(Calls.installsOf(Id), Own.Holder,
                               &Install::Holder))
          add(Tree.placeOf(Id), "table-mate", nearness(At) / 2,
              fmt::format("is in {} with {}()",
                          Calls.text(Calls.Globals[Own.Holder].Name),
                          At.Place.Function));
    }
  }

  static const char *dutyOf(std::string_view Name) {
    static const std::pair<const char *, Regex> Duties[] = {
        {"teardown", "(?:^|_)(?:release|destroy|free|close|exit|remove|del"
                     "|delete|disconnect|cleanup|stop|unregister|detach|put"
                     "|kill|uninit|fini|unbind|shutdown|destruct)(?:_|$)"},
        {"validation", "(?:^|_)(?:check|validate|verify|parse|sanity|valid"
                       "|change|set|setsockopt|ioctl|config)(?:_|$)"},
        {"setup",
         "(?:^|_)(?:init|create|alloc|open|probe|setup|new|newlink"
         "|bind|register|attach|add|start|connect|fill_super)(?:_|$)"}};
    for (const auto &[Duty, Words] : Duties)
      if (Words.matches(Name))
        return Duty;
    return nullptr;
  }

  void addSetupAndTeardown() {
    std::set<std::string> Files;
    for (const LocatedFrame &At : Telling)
      if (At.Depth < 3 && At.Place.File.ends_with(".c") &&
          Files.insert(At.Place.File).second)
        for (const CodePlace &Other : Tree.functionsIn(At.Place.File))
          if (const char *Duty = dutyOf(Other.Function);
              Duty && !isOnStack(Other))
            add(Other, "duty-in-file",
                nearness(At) *
                    (0.1 + nameLikeness(Other.Function, At.Place.Function)),
                fmt::format("does {} in the file of {}()", Duty,
                            At.Place.Function));
  }

  void dropFaintest() {
    constexpr size_t Most = 120;
    auto Strength = [](const SiteCandidate &Site) {
      double Sum = Site.OnStack ? 100 : 0;
      for (const auto &[Name, Value] : Site.Seen)
        Sum += Value;
      return Sum;
    };
    if (Found.size() <= Most)
      return;
    std::ranges::stable_sort(Found, std::greater(), Strength);
    Found.resize(Most);
  }

  void describeCode(SiteCandidate &Site) {
    const CodePlace &Place = Site.Place;
    auto Flag = [&](const char *Clue, bool Holds) {
      if (Holds)
        Site.Seen[Clue] = 1;
    };
    Flag("off-stack", !Site.OnStack);
    Flag("in-header", Place.File.ends_with(".h"));
    Flag("in-title", Report.Title.ends_with(' ' + Place.Function));
    Flag("in-guilty-file", Place.File == Report.GuiltyFile);
    Flag("in-guilty-folder",
         directoryOf(Place.File) == directoryOf(Report.GuiltyFile));
    Flag("in-top-folder", std::ranges::count(Place.File, '/') < 2);
    Flag("not-in-tree", !Place.isInTree());
    if (const char *Duty = dutyOf(Place.Function))
      Flag(Duty, true);
    if (!Place.isInTree()) {
      Site.Reasons.emplace_back("is not in this tree");
      return;
    }
    constexpr double UsualLines = 30;
    double Size = std::log((Place.EndLine - Place.Line + 1) / UsualLines);
    Site.Seen[Site.OnStack ? "size" : "off-stack-size"] = Size;
    Flag("wrapper", Place.EndLine - Place.Line < 8);
    Site.Seen["callers"] = std::log1p(Tree.callerCount(Place)) / 2;
    if (Site.OnStack)
      return;
    double Likeness = 0;
    for (const LocatedFrame &At : Telling) {
      Likeness =
          std::max(Likeness, nameLikeness(Place.Function, At.Place.Function));
      Flag("in-file-of-frame", Place.File == At.Place.File);
    }
    Site.Seen["like-name"] = Likeness;
  }

  void describePast(SiteCandidate &Site) const {
    FunctionRecord Record = Past.recordOf(Site.Place.Function, Before);
    auto Count = [&](const char *Clue, double Times) {
      if (Times > 0)
        Site.Seen[Clue] = std::log1p(Times);
    };
    if (Site.OnStack) {
      Count("past-innocent", Record.OnStack - Record.Guilty);
      Count("past-guilty", Record.Guilty);
    }
    Count("past-fixes", Record.Fixes);
    Count("past-fixes-in-file", Past.fixesIn(Site.Place.File, Before) / 2.0);
    if (auto Like = LikeFiles.find(Site.Place.File); Like != LikeFiles.end())
      Site.Seen["past-like-file"] = Like->second;
  }

  /// Halved, so that a family needs more evidence to depart from the rest.
  void crossWithFamily(SiteCandidate &Site) const {
    std::string Family(familyOf(Report.Type));
    for (const auto &[Name, Value] : Clues(Site.Seen))
      if (!Name.starts_with("past-") && Name.find("size") == Name.npos)
        Site.Seen[Family + '/' + Name] = Value / 2;
  }

  TreeFunctions &Tree;
  const Graph &Calls;
  const BugMemory &Past;
  const CrashReport &Report;
  std::string_view Before;
  std::vector<SiteCandidate> Found;
  std::map<std::string, size_t> Positions;
  /// The frames whose surroundings are searched.
  std::vector<LocatedFrame> Telling;
  std::map<std::string, double> LikeFiles;
  bool MetGuilty = false;
};

} // namespace

SyzbotBug bugOfReport(const CrashReport &Report) {
  SyzbotBug Bug{.Title = Report.Title, .Type = Report.Type};
  Bug.takeFrom(Report);
  return Bug;
}

std::vector<SiteCandidate> siteCandidates(TreeFunctions &Tree,
                                          const BugMemory &Past,
                                          const CrashReport &Report,
                                          std::string_view Before) {
  return SiteFinder(Tree, Past, Report, Before).find();
}

} // namespace kreach
