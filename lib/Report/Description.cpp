#include "kreach/Index/Queries.h"
#include "kreach/Report/Report.h"
#include "kreach/Review/Findings.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// These keep a report of a thousand units at a size that opens at once.
constexpr size_t MaxShownLines = 300, MaxShownEvents = 60, MaxEventText = 2000;
constexpr unsigned SignalContext = 4;

/// "net/ipv4", "fs/ext4", "mm".
std::string areaOf(std::string_view File) {
  size_t First = File.find('/'), Second = File.find('/', First + 1);
  std::string_view Top = File.substr(0, First);
  bool Split =
      Top == "net" || Top == "fs" || Top == "drivers" || Top == "kernel";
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
    ++Counts[Reached.has(Actor::Local)
                 ? nameOf(std::max(Reached.Privilege, Reached.Setup))
                 : "not_local"];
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

class Describer {
public:
  explicit Describer(Review &Work)
      : Home(Work.session()), Tree(Work.subject().tree()),
        Kernel(Work.subject().index()), State(Work.state()) {}

  Json unit(unsigned Rank) {
    const Candidate &Unit = Home.candidate(Rank);
    Json Described = toJson(Unit);
    Described.update({{"rank", Rank},
                      {"area", areaOf(Unit.Path)},
                      {"route", routeTo(Unit.target())},
                      {"source", sourceOf(Unit)},
                      {"verdicts", Json::array()},
                      {"set_aside", nullptr}});
    for (const Ruling &Made : State.History)
      if (Made.Asked.Rank == Rank)
        Described["verdicts"].push_back(verdict(Made, Unit));
    for (const SetAsideTask &Each : State.SetAside)
      if (Each.Asked.Rank == Rank)
        Described["set_aside"] = Each.Reason;
    return Described;
  }

private:
  const std::vector<std::string> &linesOf(const std::string &File) {
    auto [Known, IsNew] = Files.try_emplace(File);
    try {
      if (IsNew)
        Known->second = Tree.lines(File);
    } catch (const InputError &) {
      Known->second.clear();
    }
    return Known->second;
  }

  /// Null if the tree has no such line.
  Json placeAt(const std::string &File, int64_t Line) {
    const std::vector<std::string> &Lines = linesOf(File);
    if (Line < 1 || size_t(Line) > Lines.size())
      return {};
    return {{"file", File}, {"line", Line}, {"text", Lines[Line - 1]}};
  }

  /// The best path as `reach` gives it, each step with its line's text.
  Json routeTo(const std::string &Target) {
    auto [File, Function] = splitTarget(Target);
    if (!Kernel || Function.empty())
      return {};
    try {
      FunctionRef Found =
          Kernel->resolve(File.empty() ? Function : File + ':' + Function);
      Json Reached = reachJson(*Kernel, answerReach(*Kernel, Found, {}));
      if (Reached["paths"].empty())
        return {};
      Json Best = Reached["paths"][0];
      Best["configs"] = Reached["configs"];
      for (Json &Step : Best["steps"])
        if (Json Place = placeAt(Step["file"], Step["line"]); !Place.is_null())
          Step["text"] = Place["text"];
      return Best;
    } catch (const InputError &) {
      return {};
    }
  }

  /// Pairs of number and text: a function's start, and the lines around
  /// signals.
  Json sourceOf(const Candidate &Unit) {
    std::set<size_t> Shown;
    for (size_t Line = std::max(Unit.Line, 1U);
         Line <= std::max(Unit.EndLine, 1U) && Shown.size() < MaxShownLines;)
      Shown.insert(Line++);
    for (const CandidateSignal &Hit : Unit.Signals)
      for (unsigned Step = 0; Step <= 2 * SignalContext; ++Step)
        if (size_t Line = Hit.Line + Step - SignalContext;
            Unit.Function.empty() ||
            (Unit.Line <= Line && Line <= Unit.EndLine))
          Shown.insert(Line);
    const std::vector<std::string> &Lines = linesOf(Unit.Path);
    Json Pairs = Json::array();
    for (size_t Line : Shown)
      if (Line - 1 < Lines.size())
        Pairs.push_back({Line, Lines[Line - 1]});
    return Pairs;
  }

  Json trajectoryOf(const Ruling &Made) const {
    fs::path File = Home.directory() / Made.TrajectoryFile;
    if (Made.TrajectoryFile.empty() || !isWithin(File, Home.directory()))
      return {};
    Json Run;
    try {
      Run = readJson(File, 256 * MiB);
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

  Json verdict(const Ruling &Made, const Candidate &Unit) {
    Json Described = toJson(Made);
    Described["superseded"] = State.isSuperseded(Made);
    Described["trajectory"] = trajectoryOf(Made);
    Described["places"] = Json::array();
    for (const Citation &Cited : Made.Said.Citations)
      if (Json Place = placeAt(Tree.relative(Cited.File), Cited.Line);
          !Place.is_null()) {
        Place["shows"] = Cited.Shows;
        Described["places"].push_back(std::move(Place));
      }
    if (Made.Asked.Target != Unit.target())
      Described["route"] = routeTo(Made.Asked.Target);
    return Described;
  }

  const Session &Home;
  const VisibleTree &Tree;
  const Index *Kernel;
  ReviewState State;
  std::map<std::string, std::vector<std::string>> Files;
};

} // namespace

Json describeReview(Review &Work) {
  const Manifest &Units = Work.session().manifest();
  const Index *Kernel = Work.subject().index();
  Describer Describe(Work);
  Json Described = Json::array();
  for (unsigned Rank = 1; Rank <= Units.Candidates.size(); ++Rank)
    Described.push_back(Describe.unit(Rank));
  return {{"schema", "kreach.report/1"},
          {"kreach", version()},
          {"session", Work.session().directory().filename().string()},
          {"repo_root", Work.subject().tree().root().string()},
          {"kernel_version", Kernel ? Kernel->origin().Build.Version : ""},
          {"git_head", Units.GitHead},
          {"profile", Units.Profile},
          {"notice", ValidationNotice},
          {"caveats", Work.subject().caveats()},
          {"surface", Kernel ? surfaceOf(*Kernel) : Json::array()},
          {"units", std::move(Described)}};
}

} // namespace kreach
