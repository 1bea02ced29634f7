#include "Description.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Index/Queries.h"
#include "kreach/Rank/Ranking.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// These keep a report of a thousand units at a size that opens at once.
constexpr size_t MaxShownLines = 300, MaxShownEvents = 60, MaxEventText = 2000;
constexpr int64_t SignalContext = 4;

/// "net/ipv4", "fs/ext4", "mm".
std::string areaOf(std::string_view File) {
  size_t First = File.find('/'), Second = File.find('/', First + 1);
  std::string_view Top = File.substr(0, First);
  bool Split = Top == "net" || Top == "fs" || Top == "drivers" ||
               Top == "kernel" || Top == "..";
  return std::string(Split && Second != File.npos ? File.substr(0, Second)
                                                  : Top);
}

/// Each function counts once under what it takes to get there, setup included,
/// and again under each actor that is not local.
Json surfaceOf(const Index &Kernel) {
  const Graph &Calls = Kernel.graph();
  std::map<std::string, std::map<std::string_view, unsigned>> Areas;
  for (FunctionId Id = 0; Id < Calls.Functions.size(); ++Id) {
    const Access &Reached = Kernel.reach()[Id];
    if (Reached.State != Status::Reachable || !Calls.file(Id).ends_with(".c") ||
        Calls.variantsOf(Id).First != Id)
      continue;
    auto &Counts = Areas[areaOf(Calls.file(Id))];
    ++Counts[Reached.has(Actor::Local) ? nameOf(Reached.Needs) : "not_local"];
    for (Actor Who :
         {Actor::Network, Actor::Peripheral, Actor::Image, Actor::Guest})
      Counts[nameOf(Who)] += Reached.has(Who);
  }
  Json Rows = Json::array();
  for (auto &[Area, Counts] : Areas) {
    Json Row{{"area", Area}};
    for (const char *Key : {"user", "userns", "root", "not_local", "network",
                            "peripheral", "image", "guest"})
      Row[Key] = Counts[Key];
    Rows.push_back(std::move(Row));
  }
  return Rows;
}

} // namespace

Description::Description(Review &Work)
    : Home(Work.session()), Kernel(Work.subject()), Sources(Kernel.sources()),
      State(Work.snapshot()) {
  for (const SetAsideTask &Each : State.SetAside)
    if (Each.Asked.isInvestigation())
      SetAside[Each.Asked.Rank] = Each.Reason;
  for (const ReviewFinding &Found : findingsOf(State))
    Findings[Found.Id] = Found;
}

Json Description::head() const {
  const Manifest &Units = Home.manifest();
  const Index *Built = Kernel.index();
  std::vector<std::string> Caveats = Kernel.caveats();
  if (Built)
    appendRows(Caveats, Built->caveats());
  return {{"schema", "kreach.report/1"},
          {"kreach", version()},
          {"session", Home.directory().filename().string()},
          {"repo_root", Kernel.tree().root().string()},
          {"kernel_version", Built && Units.Kernel.Version.empty()
                                 ? Built->origin().Build.Version
                                 : Units.Kernel.Version},
          {"git_head", Units.GitHead},
          {"profile", Units.Profile},
          {"notice", ValidationNotice},
          {"caveats", Caveats},
          {"surface", Built ? surfaceOf(*Built) : Json::array()}};
}

std::vector<unsigned> Description::ranks(size_t Limit) const {
  std::vector<unsigned> Ranks;
  for (unsigned Rank = 1; Rank <= Home.unitCount(); ++Rank)
    if (Rank <= Limit || State.lastRulingOn(Rank) || SetAside.contains(Rank))
      Ranks.push_back(Rank);
  std::ranges::stable_partition(Ranks, [&](unsigned Rank) {
    return std::ranges::any_of(State.rulingsOn(Rank), &Ruling::isFinding);
  });
  return Ranks;
}

/// The text of the unit's latest verdict, or else of the scan.
CodeVersion Description::shownCodeOf(unsigned Rank) {
  CodeVersion Code;
  for (const Ruling *Made : State.rulingsOn(Rank))
    if (Made->Asked.isUnit())
      Code = Kernel.codeOf(*Made);
  return Sources.keptLines(Code)->empty() ? Sources.scanned(Rank) : Code;
}

Json Description::driftJson(const CodeVersion &Code) {
  Drift Now = Sources.driftOf(Code);
  return {{"state", nameOf(Now.How)}, {"line", Now.Line}};
}

/// The best path as `reach` gives it, each step with its line's text. It is the
/// index's, so its lines are those of the tree as it is.
Json Description::routeTo(const std::string &Target) {
  auto [File, Function] = splitTarget(Target);
  const Index *Built = Kernel.index();
  if (!Built || Function.empty())
    return {};
  try {
    FunctionRef Found = functionOf(*Built, File, Function);
    Json Reached = reachJson(*Built, answerReach(*Built, Found, {}));
    if (Reached["paths"].empty())
      return {};
    Json Best = Reached["paths"][0];
    Best["configs"] = Reached["configs"];
    for (Json &Step : Best["steps"]) {
      std::shared_ptr<const SourceLines> Lines =
          Sources.treeLines(Step["file"]);
      if (const std::string *Text = lineOf(*Lines, Step["line"]))
        Step["text"] = *Text;
    }
    return Best;
  } catch (const InputError &) {
    return {};
  }
}

/// Pairs of number and text: a function's start, and the lines around signals.
Json Description::sourceOf(const Candidate &Reviewed, const CodeVersion &Code,
                           const SourceLines &Lines) const {
  std::set<int64_t> Shown;
  for (int64_t Line = std::max(Code.Line, 1U);
       Line <= std::max(Code.EndLine, 1U) && Shown.size() < MaxShownLines;)
    Shown.insert(Line++);
  for (const CandidateSignal &Hit : Reviewed.Signals)
    for (int64_t Step = -SignalContext; Step <= SignalContext; ++Step)
      if (Code.contains(Hit.Line + Step))
        Shown.insert(Hit.Line + Step);
  Json Pairs = Json::array();
  for (int64_t Line : Shown)
    if (const std::string *Text = lineOf(Lines, Line))
      Pairs.push_back({Line, *Text});
  return Pairs;
}

Json Description::trajectoryOf(const Ruling &Made) const {
  fs::path File = Home.directory() / Made.TrajectoryFile;
  if (Made.TrajectoryFile.empty() || !isWithin(File, Home.directory()))
    return {};
  Json Run;
  try {
    Run = readJson(File, 64 * MiB);
  } catch (const InputError &) {
    return {};
  }
  if (!Run.contains("events") || !Run["events"].is_array())
    return {};
  Json &Events = Run["events"];
  if (Events.size() > MaxShownEvents)
    Events.erase(Events.begin() + MaxShownEvents - 1, Events.end() - 1);
  for (Json &Event : Events)
    for (Json &Value : Event)
      if (auto *Text = Value.get_ptr<std::string *>();
          Text && Text->size() > MaxEventText)
        *Text =
            fmt::format("{}\n[{} more bytes]", Text->substr(0, MaxEventText),
                        Text->size() - MaxEventText);
  return Run;
}

/// A verdict that was stored without its cited lines has them from its prompt,
/// or from the tree if the line there still has the quotation.
Json Description::placesOf(const Ruling &Made, const CodeVersion &Code) {
  Json Places = Json::array();
  for (size_t I = 0; I < Made.Said.Citations.size(); ++I) {
    const Citation &Cited = Made.Said.Citations[I];
    std::string File = Kernel.tree().relative(Cited.File);
    if (File == escapedName(Code.File))
      File = Code.File;
    std::optional<std::string> Text;
    if (I < Made.CitedLines.size()) {
      Text = Made.CitedLines[I];
    } else {
      std::shared_ptr<const SourceLines> Then = Sources.keptLines(Code),
                                         Now = Sources.treeLines(File);
      const std::string *Kept = lineOf(*Then, Cited.Line),
                        *Current = lineOf(*Now, Cited.Line);
      std::vector<std::string_view> Quoted = splitLines(trim(Cited.Quote));
      if (Kept && File == Code.File)
        Text = *Kept;
      else if (Current &&
               (Quoted.empty() ? Sources.driftOf(Code).How <= Drift::Kind::Same
                               : Current->find(Quoted[0]) != std::string::npos))
        Text = *Current;
    }
    if (Text)
      Places.push_back({{"file", File},
                        {"line", Cited.Line},
                        {"text", *Text},
                        {"shows", Cited.Shows}});
  }
  return Places;
}

Json Description::verdict(const Ruling &Made, const Candidate &Reviewed,
                          Detail Wanted) {
  CodeVersion Code = Kernel.codeOf(Made);
  Json Described = toJson(Made);
  Described.erase("cited_lines");
  auto Found = Findings.find(State.numberOf(Made));
  bool IsListed = Found != Findings.end();
  Described.update(
      standingJson(State, IsListed ? Found->second : findingOf(State, Made)));
  Described.update(
      {{"superseded", !IsListed && State.isSuperseded(Made)},
       {"lack", Made.Checked.lack()},
       {"tree", driftJson(Code)},
       {"trajectory",
        Wanted == Detail::Trajectories ? trajectoryOf(Made) : Json()},
       {"places", placesOf(Made, Code)}});
  if (Described["tree"]["state"] == "changed")
    Described["outdated"] = true;
  if (Made.Asked.Target != Reviewed.target() && Wanted >= Detail::Source)
    Described["route"] = routeTo(Made.Asked.Target);
  return Described;
}

Json Description::unit(unsigned Rank, Detail Wanted) {
  Candidate Reviewed = Home.candidate(Rank);
  Reviewed.Attachments.clear();
  CodeVersion Code = shownCodeOf(Rank);
  bool IsKept = bool(Code);
  Json Tree = driftJson(Code);
  if (!IsKept)
    Code = Kernel.locate(Reviewed.target());
  std::shared_ptr<const SourceLines> Lines =
      IsKept ? Sources.keptLines(Code) : Sources.treeLines(Code.File);
  if (Code && !Code.Function.empty() && !Reviewed.Function.empty()) {
    // A signal is shown only on the line that it was found on.
    for (CandidateSignal &Hit : Reviewed.Signals) {
      int64_t Line = int64_t(Hit.Line) + Code.Line - Reviewed.Line;
      const std::string *Text = lineOf(*Lines, Line);
      Hit.Line = Text && trim(*Text) == Hit.Text ? Line : 0;
    }
    Reviewed.Path = Code.File;
    Reviewed.Line = Code.Line;
    Reviewed.EndLine = Code.EndLine;
  }
  bool HasSource = Wanted >= Detail::Source;
  if (!HasSource)
    Reviewed.ScoreParts.clear();
  Json Described = toJson(Reviewed);
  auto Reason = SetAside.find(Rank);
  Described.update(
      {{"rank", Rank},
       {"area", areaOf(Reviewed.Path)},
       {"route", HasSource ? routeTo(Reviewed.target()) : Json()},
       {"source", HasSource ? sourceOf(Reviewed, Code, *Lines) : Json::array()},
       {"source_kept", IsKept},
       {"abridged", !HasSource},
       {"tree", Tree},
       {"verdicts", Json::array()},
       {"set_aside",
        Reason == SetAside.end() ? Json() : Json(Reason->second)}});
  for (const Ruling *Made : State.rulingsOn(Rank))
    Described["verdicts"].push_back(verdict(*Made, Reviewed, Wanted));
  return Described;
}

} // namespace kreach
