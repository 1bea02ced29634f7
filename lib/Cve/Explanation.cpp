// One CVE, with its path and its measures.
#include "Exposure.h"
#include "Funnel.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

bool hasPlace(const CveVerdict &Verdict) {
  return Verdict.isOpen() && Verdict.Lead != None;
}

/// That of the attacker by whom the CVE is sorted.
std::optional<Path> worstPath(const Index &Kernel, const CveVerdict &Verdict) {
  PathQuery Query{Verdict.Lead};
  Query.Along.As = worstAttackerOf(Kernel.reach()[Verdict.Lead]);
  std::vector<Path> Paths =
      Kernel.reach().findPaths(Kernel.graph(), Query).Paths;
  return Paths.empty() ? std::nullopt : std::optional(std::move(Paths[0]));
}

Mitigation mitigateCve(const Index &Kernel, const CveVerdict &Verdict,
                       std::optional<Attacker> As) {
  std::vector<FunctionId> Leads = {Verdict.Lead};
  appendRows(Leads, Verdict.Extent);
  auto Open = llvm::find_if(Leads, [&](FunctionId Id) {
    return !As || Kernel.reach()[Id].isOpenTo(*As);
  });
  return mitigateAll(Kernel, Open == Leads.end() ? Verdict.Lead : *Open,
                     Verdict.Extent, As);
}

Styled cveHeadText(const Index &Kernel, const CveVerdict &Verdict) {
  const Graph &Calls = Kernel.graph();
  const CveRecord &Record = *Verdict.Record;
  Styled Text = Styled(Record.Id.text(), Style::Name) + "  " +
                Styled(nameOf(Verdict.Status),
                       Verdict.isOpen() ? Style::Bad : Style::Good) +
                "  " + Record.Title + "\n  " + Verdict.Reason + "\n";
  if (Verdict.isOpen())
    Text += "  " + exposureText(Calls, Verdict) + '\n';
  std::string Rows;
  auto Row = [&](std::string_view Label, const std::string &Value) {
    Rows += fmt::format("  {:9} {}\n", Label, Value);
  };
  if (!Record.Vector.empty())
    Row("CNA score", fmt::format("{:.1f}  {}", Record.Score, Record.Vector));
  for (const CveFile &One : Verdict.Files)
    Row("file", fmt::format("{}  {}", One.Path,
                            One.Why.empty() ? nameOf(One.Is) : One.Why));
  for (FunctionId Id : Verdict.Functions)
    Row("function",
        fmt::format("{}  {}:{}  {}", Calls.name(Id), Calls.file(Id),
                    Calls[Id].Line, accessText(Kernel.reach()[Id])));
  return Rows.empty() ? Text : Text + "\n" + Rows;
}

} // namespace

std::vector<TextPart> cveMitigationText(const Index &Kernel,
                                        const CveVerdict &Verdict,
                                        std::optional<Attacker> As) {
  std::vector<TextPart> Parts = {{cveHeadText(Kernel, Verdict) + "\n"}};
  if (hasPlace(Verdict))
    appendRows(Parts, mitigationText(Kernel, mitigateCve(Kernel, Verdict, As)));
  else
    Parts.push_back({Verdict.isOpen()
                         ? "With no function, no measure can be checked.\n"
                         : "It is not open, so it needs no measure.\n"});
  return Parts;
}

Json cveMitigationJson(const Index &Kernel, const CveVerdict &Verdict,
                       std::optional<Attacker> As) {
  Json Answer = mitigationJson(Kernel, hasPlace(Verdict)
                                           ? mitigateCve(Kernel, Verdict, As)
                                           : Mitigation());
  if (!hasPlace(Verdict))
    Answer["function"] = Answer["status"] = nullptr;
  Answer["cve"] = cveJson(Kernel, Verdict);
  return Answer;
}

std::vector<TextPart> cveExplanationText(const Index &Kernel,
                                         const CveVerdict &Verdict) {
  std::vector<TextPart> Parts = {{cveHeadText(Kernel, Verdict)}};
  if (!hasPlace(Verdict))
    return Parts;
  Mitigation Answer = mitigateCve(Kernel, Verdict, std::nullopt);
  // With no way to cut, the measures' own text shows the path.
  if (std::optional<Path> Route = worstPath(Kernel, Verdict);
      Route && !Answer.Ways.empty())
    Parts.push_back({'\n' + pathText(Kernel, *Route, /*Fold=*/true)});
  Parts.push_back({"\n"});
  appendRows(Parts, mitigationText(Kernel, Answer));
  return Parts;
}

Json cveExplanationJson(const Index &Kernel, const CveVerdict &Verdict) {
  Json Row = cveJson(Kernel, Verdict);
  std::optional<Path> Route =
      hasPlace(Verdict) ? worstPath(Kernel, Verdict) : std::nullopt;
  Row["path"] = Route ? pathJson(Kernel, *Route) : Json();
  Row["mitigation"] =
      hasPlace(Verdict)
          ? mitigationJson(Kernel, mitigateCve(Kernel, Verdict, std::nullopt))
          : Json();
  return Row;
}

} // namespace kreach
