#include "Description.h"
#include "Overview.h"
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
constexpr int64_t SignalContext = 4, CitationContext = 2;

/// Pairs of number and text: a function's start, and lines around \p Marked.
Json excerptOf(const CodeVersion &Code, const SourceLines &Lines,
               const std::vector<int64_t> &Marked) {
  std::set<int64_t> Shown;
  for (int64_t Line = std::max(Code.Line, 1U);
       Line <= std::max(Code.EndLine, 1U) && Shown.size() < MaxShownLines;)
    Shown.insert(Line++);
  for (int64_t Line : Marked)
    for (int64_t Step = -SignalContext; Step <= SignalContext; ++Step)
      if (Code.contains(Line + Step))
        Shown.insert(Line + Step);
  Json Pairs = Json::array();
  for (int64_t Line : Shown)
    if (const std::string *Text = lineOf(Lines, Line))
      Pairs.push_back({Line, *Text});
  return Pairs;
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
          {"caveats", Caveats}};
}

Json Description::overview() const {
  const Index *Built = Kernel.index();
  return {
      {"surface", Built ? surfaceOf(*Built) : Json::array()},
      {"warnings", Built ? warningsIn(*Built, Home.manifest(), State) : Json()},
      {"progress", progressOf(Home.manifest(), State)}};
}

unsigned Description::rankOfFinding(unsigned Id) const {
  auto Found = Findings.find(Id);
  if (Found == Findings.end())
    throw InputError("this review has no finding {}; `kreach status` lists "
                     "the ids of those that it has",
                     Id);
  return Found->second.Made->Asked.Rank;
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

/// What `reach` answers; null if the index cannot.
Json Description::reachOf(const std::string &Target) {
  auto [File, Function] = splitTarget(Target);
  const Index *Built = Kernel.index();
  if (!Built || Function.empty())
    return {};
  try {
    FunctionRef Found = functionOf(*Built, File, Function);
    return reachJson(*Built, answerReach(*Built, Found, {}));
  } catch (const InputError &) {
    return {};
  }
}

/// The best path, each step with its line's text. It is the index's, so its
/// lines are those of the tree as it is.
Json Description::routeOf(const Json &Reached) {
  if (Reached.is_null() || Reached["paths"].empty())
    return {};
  Json Best = Reached["paths"][0];
  Best["configs"] = Reached["configs"];
  Best["inner_gates"] = Reached.value("inner_gates", Json::array());
  for (Json &Step : Best["steps"]) {
    std::shared_ptr<const SourceLines> Lines = Sources.treeLines(Step["file"]);
    if (const std::string *Text = lineOf(*Lines, Step["line"]))
      Step["text"] = *Text;
  }
  return Best;
}

/// The fields that a unit has for its own code, for the code of one verdict.
Json Description::codeJson(const Ruling &Made, Detail Wanted) {
  CodeVersion Code = Kernel.codeOf(Made);
  std::shared_ptr<const SourceLines> Lines = Sources.keptLines(Code);
  bool IsKept = !Lines->empty(), HasSource = Wanted >= Detail::Source;
  Json Tree = driftJson(Code);
  if (!IsKept) {
    Code = Kernel.locate(Made.Asked.Target);
    Lines = Sources.treeLines(Code.File);
  }
  TargetParts Name = Code ? TargetParts{Code.File, Code.Function}
                          : splitTarget(Made.Asked.Target);
  Json Reached =
      reachOf(Code && !Code.Function.empty() ? Code.File + "::" + Code.Function
                                             : Made.Asked.Target);
  Json Described{
      {"function", Name.Function.empty() ? Json() : Json(Name.Function)},
      {"path", Name.File},
      {"area", areaOf(Name.File)},
      {"line", Code.Line},
      {"end_line", Code.EndLine},
      {"actors", Reached.is_null() ? Json::array() : Reached["actors"]},
      {"signals", Json::array()},
      {"route", HasSource ? routeOf(Reached) : Json()},
      {"source", HasSource ? excerptOf(Code, *Lines, {}) : Json::array()},
      {"source_kept", IsKept},
      {"abridged", !HasSource},
      {"tree", Tree}};
  for (const char *Key : {"privilege", "setup", "needs"})
    Described[Key] = Reached.is_null() ? Json() : Reached[Key];
  return Described;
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
  size_t LeftOut = Events.size() - std::min(Events.size(), MaxShownEvents);
  if (LeftOut)
    Events.erase(Events.begin() + MaxShownEvents - 1, Events.end() - 1);
  for (Json &Event : Events)
    for (Json &Value : Event)
      if (auto *Text = Value.get_ptr<std::string *>();
          Text && Text->size() > MaxEventText)
        *Text =
            fmt::format("{}\n[{} more bytes]", Text->substr(0, MaxEventText),
                        Text->size() - MaxEventText);
  Run["events_left_out"] = LeftOut;
  return Run;
}

/// The lines around a cited one, from a version of its file that has \p Text
/// there. If none has, it stands alone.
Json Description::contextOf(const std::string &File, int64_t Line,
                            const std::string &Text, const CodeVersion &Code) {
  auto Has = [&](const SourceLines &Lines) {
    const std::string *There = lineOf(Lines, Line);
    return There && *There == Text;
  };
  std::shared_ptr<const SourceLines> Lines = Sources.keptLines(Code);
  if (File != Code.File || !Has(*Lines))
    Lines = Sources.treeLines(File);
  if (!Has(*Lines))
    return Json::array({{Line, Text}});
  Json Pairs = Json::array();
  for (int64_t At = Line - CitationContext; At <= Line + CitationContext; ++At)
    if (const std::string *Near = lineOf(*Lines, At))
      Pairs.push_back({At, *Near});
  return Pairs;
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
                        {"shows", Cited.Shows},
                        {"context", contextOf(File, Cited.Line, *Text, Code)}});
  }
  return Places;
}

Json Description::verdict(const Ruling &Made, bool SharesCode, Detail Wanted) {
  CodeVersion Code = Kernel.codeOf(Made);
  Json Described = toJson(Made);
  Described.erase("cited_lines");
  auto Found = Findings.find(State.numberOf(Made));
  bool IsListed = Found != Findings.end();
  Described.update(
      standingJson(State, IsListed ? Found->second : findingOf(State, Made)));
  Described.update(
      {{"is_finding", IsListed},
       {"superseded", !IsListed && State.isSuperseded(Made)},
       {"lack", Made.Checked.lack()},
       {"tree", driftJson(Code)},
       {"trajectory",
        Wanted == Detail::Trajectories ? trajectoryOf(Made) : Json()},
       {"places", placesOf(Made, Code)}});
  if (Described["tree"]["state"] == "changed")
    Described["outdated"] = true;
  if (!SharesCode)
    Described["own_code"] = codeJson(Made, Wanted);
  return Described;
}

Json Description::unit(unsigned Rank, Detail Wanted) {
  Candidate Reviewed = Home.candidate(Rank);
  Reviewed.Attachments.clear();
  std::string Target = Reviewed.target();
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
  std::vector<int64_t> Marked{Reviewed.AskedLine};
  std::set<std::string> SignalNames;
  for (const CandidateSignal &Hit : Reviewed.Signals) {
    Marked.push_back(Hit.Line);
    SignalNames.insert(Hit.Name);
  }
  Json Described = toJson(Reviewed);
  auto Reason = SetAside.find(Rank);
  Described.update(
      {{"rank", Rank},
       {"area", areaOf(Reviewed.Path)},
       {"route", HasSource ? routeOf(reachOf(Reviewed.target())) : Json()},
       {"source", HasSource ? excerptOf(Code, *Lines, Marked) : Json::array()},
       {"signal_names", SignalNames},
       {"source_kept", IsKept},
       {"abridged", !HasSource},
       {"tree", Tree},
       {"verdicts", Json::array()},
       {"set_aside",
        Reason == SetAside.end() ? Json() : Json(Reason->second)}});
  for (const Ruling *Made : State.rulingsOn(Rank)) {
    CodeVersion Judged = Kernel.codeOf(*Made);
    bool SharesCode = Judged ? Judged == Code : Made->Asked.Target == Target;
    Described["verdicts"].push_back(verdict(*Made, SharesCode, Wanted));
  }
  return Described;
}

const Json &reviewedCodeOf(const Json &Unit, const Json &Made) {
  return Made.contains("own_code") ? Made["own_code"] : Unit;
}

} // namespace kreach
