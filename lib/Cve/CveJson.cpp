#include "Funnel.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/LooseJson.h"

namespace kreach {
namespace {

Json measureJson(const CveAssessment &Found, const CommonMeasure &One) {
  return {{"kind", One.Made.Kind},
          {"title", One.Made.Title},
          {"where", One.Made.Where},
          {"text", One.Made.Text},
          {"needs_reboot", One.Made.NeedsReboot},
          {"notes", One.Made.Notes},
          {"closes", mapped(One.Closes, [&](size_t Row) {
             return Found.Verdicts[Row].Record->Id.text();
           })}};
}

} // namespace

Json cveJson(const Index &Kernel, const CveVerdict &Verdict) {
  const Graph &Calls = Kernel.graph();
  const CveRecord &Record = *Verdict.Record;
  bool IsLocated = Verdict.Lead != None;
  Json Reach =
      IsLocated ? functionJson(Calls, Verdict.Lead, Verdict.Summary) : Json();
  return {
      {"id", Record.Id.text()},
      {"title", Record.Title},
      {"status", nameOf(Verdict.Status)},
      {"reason", Verdict.Reason},
      {"decided_by", Verdict.DecidedBy},
      {"own_status", nameOf(Verdict.Found)},
      {"fixed_in", Verdict.Fix ? Json(Verdict.Fix->text()) : Json()},
      {"patch_state", Verdict.Patch ? Json(nameOf(*Verdict.Patch)) : Json()},
      {"cvss", Record.Vector.empty()
                   ? Json()
                   : Json{{"score", Record.Score}, {"vector", Record.Vector}}},
      {"files", mapped(Verdict.Files,
                       [](const CveFile &One) {
                         return Json{{"path", One.Path},
                                     {"state", nameOf(One.Is)}};
                       })},
      {"functions", mapped(Verdict.Functions,
                           [&](FunctionId Id) {
                             return Json{{"name", Calls.name(Id)},
                                         {"file", Calls.file(Id)},
                                         {"line", Calls[Id].Line}};
                           })},
      {"located_by", IsLocated ? Json(nameOf(Verdict.Clue)) : Json()},
      {"reached_by",
       Verdict.isOpen() ? Json(nameOf(Verdict.Exposure)) : Json()},
      {"needs", member(Reach, "needs")},
      {"actors", IsLocated ? member(Reach, "actors") : Json::array()},
      {"confidence", member(Reach, "confidence")},
      {"change", loose::orNull(Verdict.Change)}};
}

Json cvesJson(const Index &Kernel, const CveAssessment &Found, bool All) {
  CveFunnel Funnel(Found);
  Json Counts, Reached = Json::array(), Listed = Json::array();
  for (size_t Row = 0; Row < Funnel.ByStatus.size(); ++Row)
    Counts[nameOf(CveStatus(Row))] = Funnel.ByStatus[Row];
  for (size_t Row = 0; Row < Funnel.ByExposure.size(); ++Row)
    Reached.push_back({{"name", nameOf(CveExposure(Row))},
                       {"label", labelOf(CveExposure(Row))},
                       {"count", Funnel.ByExposure[Row]}});
  for (const CveVerdict &One : Found.Verdicts)
    if (isListed(Found, One, All))
      Listed.push_back(cveJson(Kernel, One));
  Json Answer = {
      {"schema", "kreach.cves/1"},
      {"kreach", version()},
      {"kernel_version", Found.Version},
      {"records_commit", loose::orNull(Found.RecordsCommit)},
      {"caveats", Found.Caveats},
      {"counts", std::move(Counts)},
      {"funnel", mapped(Funnel.Stages,
                        [](const CveFunnel::Stage &One) {
                          return Json{{"name", One.Name},
                                      {"count", One.Count},
                                      {"label", One.Label},
                                      {"remark", One.Remark}};
                        })},
      {"left_by_file_filter", Found.LeftByFile},
      {"reached_by", std::move(Reached)},
      {"measures",
       mapped(Found.Measures, std::bind_front(measureJson, std::cref(Found)))},
      {"closed",
       mapped(Found.Closed.value_or(std::vector<CveId>()), &CveId::text)}};
  Answer["cves"] = std::move(Listed);
  return Answer;
}

} // namespace kreach
