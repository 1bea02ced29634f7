#include "SiteSearch.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Regex.h"
#include <algorithm>
#include <cmath>
#include <utility>

namespace kreach {
namespace {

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

double valueOrZero(const std::map<std::string, double> &Values,
                   std::string_view Name) {
  auto Known = Values.find(std::string(Name));
  return Known == Values.end() ? 0 : Known->second;
}

std::vector<SiteCandidate> strongestSites(SiteSearch &Search) {
  constexpr size_t Most = 160;
  std::vector<std::pair<double, SiteCandidate *>> Ranked;
  for (auto &[Key, Site] : Search.Found) {
    const CodePlace &Place = Site.Place;
    double Strength = (Site.OnStack ? 100 : 0) +
                      valueOrZero(Search.FileShares, Place.File) +
                      0.3 * std::log1p(Search.Code.of(Place).Lines);
    for (const auto &[Name, Value] : Site.Seen)
      Strength += Value;
    Ranked.emplace_back(Strength, &Site);
  }
  std::ranges::stable_sort(Ranked, std::greater(),
                           [](const auto &Row) { return Row.first; });
  Ranked.resize(std::min(Ranked.size(), Most));
  return mapped(Ranked, [](auto &Row) { return std::move(*Row.second); });
}

void describePlace(SiteSearch &Search, SiteCandidate &Site) {
  const CodePlace &Place = Site.Place;
  const CrashReport &Report = Search.Report;
  auto Flag = [&](const std::string &Clue, bool Holds) {
    if (Holds)
      Site.Seen[Clue] = 1;
  };
  std::string Where = Site.OnStack ? "" : "off-stack-";
  double FolderShare =
      valueOrZero(Search.FolderShares, directoryOf(Place.File));
  Site.Seen[Where + "folder-share"] = std::sqrt(FolderShare);
  Site.Seen[Where + "file-share"] =
      std::sqrt(valueOrZero(Search.FileShares, Place.File));
  Flag("off-stack", !Site.OnStack);
  Flag("in-header", Place.File.ends_with(".h"));
  Flag("in-title", Report.Title.ends_with(' ' + Place.Function));
  Flag("in-guilty-file", Place.File == Report.GuiltyFile);
  Flag("in-guilty-folder",
       directoryOf(Place.File) == directoryOf(Report.GuiltyFile));
  Flag("in-top-folder", std::ranges::count(Place.File, '/') < 2);
  Flag("not-in-tree", !Place.isInTree());
  if (!Place.isInTree())
    Site.Reasons.emplace_back("is not in this tree");
  if (const char *Duty = dutyOf(Place.Function))
    Flag(Duty, true), Flag(Where + Duty, true);
  if (Site.OnStack)
    return;
  Flag("in-other-folder", FolderShare == 0);
  double Likeness = 0;
  for (const LocatedFrame &At : Search.Telling) {
    Likeness =
        std::max(Likeness, nameLikeness(Place.Function, At.Place.Function));
    Flag("in-file-of-frame", Place.File == At.Place.File);
  }
  Site.Seen["like-name"] = Likeness;
  // The more functions a file has, the less it says to be one of them.
  if (Search.FileShares.contains(Place.File)) {
    constexpr double UsualFunctions = 50;
    double Functions = Search.Tree.functionsIn(Place.File).size();
    Site.Seen["file-size"] = std::log((Functions + 1) / UsualFunctions) / 2;
  }
}

void describeCode(SiteSearch &Search, SiteCandidate &Site) {
  constexpr double UsualLines = 30;
  static const std::pair<const char *, Regex> Deeds[] = {
      {"locks", R"((?:\b|_|un)lock|\bdown_|\bup_(?:read|write))"},
      {"allocates", R"(alloc|dup\b)"},
      {"frees", "free|destroy|release"},
      {"puts", R"(_put\b|\bput_|_dec_and|[id]put)"},
      {"reads-input", R"(copy_from_|get_user|dup_user|nla_|_to_cpu|\bntoh)"},
      {"changes-list", "list_(?:add|del|move)"},
      {"defers", "_work|timer"}};
  const SiteCode &Code = Search.Code.of(Site.Place);
  if (!Code.Lines)
    return;
  Site.Seen[Site.OnStack ? "size" : "off-stack-size"] =
      std::log(Code.Lines / UsualLines);
  if (Code.Lines <= 8)
    Site.Seen["wrapper"] = 1;
  Site.Seen["callers"] = std::log1p(Search.Tree.callerCount(Site.Place)) / 2;
  Site.Seen["tests"] = std::log1p(Code.Tests) / 2;
  Site.Seen["writes"] = std::log1p(Code.Written.size()) / 2;
  for (const auto &[Deed, Names] : Deeds)
    if (Names.matches(Code.Called))
      Site.Seen[Deed] = 1;
}

/// Halved, so that a family needs more evidence to depart from the rest.
void crossWithFamily(std::string_view Family, Clues &Seen) {
  std::erase_if(Seen, [](const auto &Clue) { return Clue.second == 0; });
  for (const auto &[Name, Value] : Clues(Seen))
    if (!Name.starts_with("past-") && Name.find("size") == Name.npos)
      Seen[std::string(Family) + '/' + Name] = Value / 2;
}

} // namespace

SiteCandidate &SiteSearch::candidate(const CodePlace &Place) {
  return Found.try_emplace(Place.key(), SiteCandidate{{Place}}).first->second;
}

void SiteSearch::add(const CodePlace &Place, const std::string &Clue,
                     double Value, std::string Reason) {
  SiteCandidate &Site = candidate(Place);
  double &Sum = Site.Seen[Clue];
  if (Sum == 0 && !Reason.empty() && !std::ranges::count(Site.Reasons, Reason))
    Site.Reasons.push_back(std::move(Reason));
  Sum += (1 - Sum) * std::min(Value, 1.0);
}

bool SiteSearch::isOnStack(const CodePlace &Place) const {
  auto Known = Found.find(Place.key());
  return Known != Found.end() && Known->second.OnStack;
}

const char *dutyOf(std::string_view Name) {
  static const std::pair<const char *, Regex> Duties[] = {
      {"teardown", "(?:^|_)(?:release|destroy|free|close|exit|remove|del"
                   "|delete|disconnect|cleanup|stop|unregister|detach|put"
                   "|kill|uninit|fini|unbind|shutdown|destruct)(?:_|$)"},
      {"validation", "(?:^|_)(?:check|validate|verify|parse|sanity|valid"
                     "|change|set|setsockopt|ioctl|config)(?:_|$)"},
      {"setup", "(?:^|_)(?:init|create|alloc|open|probe|setup|new|newlink"
                "|bind|register|attach|add|start|connect|fill_super)(?:_|$)"}};
  for (const auto &[Duty, Words] : Duties)
    if (Words.matches(Name))
      return Duty;
  return nullptr;
}

SyzbotBug bugOfReport(const CrashReport &Report) {
  SyzbotBug Bug{.Title = Report.Title, .Type = Report.Type};
  Bug.takeFrom(Report);
  return Bug;
}

std::vector<SiteCandidate> siteCandidates(TreeFunctions &Tree,
                                          const BugMemory &Past,
                                          const CrashReport &Report,
                                          std::string_view Before,
                                          const MergedFix *Undone) {
  SiteSearch Search{Tree, Past, Report, Before, {Tree, Undone}};
  addStackSites(Search);
  addPastSites(Search);
  addNeighbourSites(Search);
  addLikeSites(Search);
  std::vector<SiteCandidate> Sites = strongestSites(Search);
  for (SiteCandidate &Site : Sites) {
    describePlace(Search, Site);
    describeCode(Search, Site);
    describePast(Search, Site);
    crossWithFamily(familyOf(Report.Type), Site.Seen);
  }
  return Sites;
}

} // namespace kreach
