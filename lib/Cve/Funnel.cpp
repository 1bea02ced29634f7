#include "Funnel.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

struct CveTerm {
  std::string_view Name, Label;
};

constexpr CveTerm ExposureTerms[] = {{"network", "the network"},
                                     {"nearby", "a device or a guest"},
                                     {"user", "any user"},
                                     {"userns", "a user namespace"},
                                     {"image", "a filesystem image"},
                                     {"root", "root"},
                                     {"doubtful", "doubtful paths only"},
                                     {"kernel", "the kernel itself"},
                                     {"no_path_found", "no path found"},
                                     {"not_located", "no function known"}},
                  ClueTerms[] = {{"diff", "the fix's diff"},
                                 {"title", "the record's title"},
                                 {"description", "the record's description"},
                                 {"files", "the record's files"},
                                 {"nothing", "nothing"}};

} // namespace

std::string_view nameOf(CveStatus Status) {
  constexpr std::string_view Names[] = {"affected",     "unknown",
                                        "not_affected", "not_built",
                                        "fixed",        "not_introduced"};
  return Names[size_t(Status)];
}

std::string_view nameOf(CveFile::Kind Kind) {
  constexpr std::string_view Names[] = {"built",   "included", "left_out",
                                        "unused",  "absent",   "unclear",
                                        "not_code"};
  return Names[Kind];
}

std::string_view nameOf(CveExposure Exposure) {
  return ExposureTerms[size_t(Exposure)].Name;
}
std::string_view labelOf(CveExposure Exposure) {
  return ExposureTerms[size_t(Exposure)].Label;
}
std::string_view nameOf(CveClue Clue) { return ClueTerms[size_t(Clue)].Name; }
std::string_view labelOf(CveClue Clue) { return ClueTerms[size_t(Clue)].Label; }

std::vector<std::string> functionNamesOf(const Graph &Calls,
                                         const CveVerdict &Verdict) {
  return mapped(Verdict.Functions,
                [&](FunctionId Id) { return std::string(Calls.name(Id)); });
}

bool isListed(const CveAssessment &Found, const CveVerdict &Verdict, bool All) {
  return All || Found.IsSelection || Verdict.Status < CveStatus::Fixed;
}

std::string exposureText(const Graph &Calls, const CveVerdict &Verdict) {
  if (Verdict.Lead == None)
    return "No function is known to hold the bug, so nor is who can reach it.";
  bool IsAided = Verdict.Exposure == CveExposure::Root &&
                 Verdict.Summary.Privilege < Level::Root;
  return fmt::format(
      "Reached by: {}{}. That is for {}, going by {}.",
      labelOf(Verdict.Exposure),
      IsAided ? ", and by an unprivileged user once root has set it up" : "",
      Verdict.Clue == CveClue::Files
          ? fmt::format("the most exposed function in {}",
                        Calls.file(Verdict.Lead))
          : std::string(Calls.name(Verdict.Lead)),
      labelOf(Verdict.Clue));
}

CveFunnel::CveFunnel(const CveAssessment &Found) {
  using enum CveStatus;
  size_t Exposed = 0;
  for (const CveVerdict &One : Found.Verdicts) {
    ++ByStatus[size_t(One.Status)];
    ByExposure[size_t(One.Exposure)] += One.Status == Affected;
    Exposed += One.isExposed();
  }
  const CveFunnel &Count = *this;
  size_t Open = Count[Affected] + Count[Unknown];
  std::string Gone = fmt::format("{} fixed, {} not introduced", Count[Fixed],
                                 Count[NotIntroduced]);
  if (Count[NotAffected])
    Gone += fmt::format(", {} ruled out by you", Count[NotAffected]);
  Stages = {{"records", Found.Verdicts.size(), "records"},
            {"in_source", Open + Count[NotBuilt], "in this source", Gone},
            {"open", Open, "built, or may be",
             fmt::format("{} not built; a filter by compiled file leaves {}",
                         Count[NotBuilt], Found.LeftByFile)},
            {"affected", Count[Affected], "affected",
             fmt::format("{} unknown, which stay open", Count[Unknown])},
            {"exposed", Exposed, "within reach",
             "of an unprivileged or remote attacker"}};
}

} // namespace kreach
