#include "kreach/Review/NewUnits.h"
#include "kreach/Index/Queries.h"
#include "kreach/Rank/Ranking.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/Text.h"

namespace kreach {

Candidate candidateOf(const Index &Kernel, const ReviewUnit &From) {
  FunctionId Id = functionOf(Kernel, From.File, From.Function).Id;
  Json Access = Id != None
                    ? functionJson(Kernel.graph(), Id, Kernel.reach()[Id])
                    : Json{{"status", nameOf(Status::NotBuilt)},
                           {"actors", Json::array()}};
  Candidate To{.Path = From.File,
               .Function = From.Function,
               .Line = From.Line,
               .EndLine = From.EndLine,
               .Subsystem = From.File.substr(
                   0, From.File.find('/', From.File.find_first_not_of("./"))),
               .Entrypoint = From.Entry,
               .Score = From.Score,
               .Status = loose::text(Access, "status"),
               .Privilege = loose::text(Access, "privilege"),
               .Setup = loose::text(Access, "setup"),
               .Needs = loose::text(Access, "needs"),
               .Actors = Access["actors"],
               .Reasons = {"access: " + From.Access}};
  appendRows(To.Reasons, From.Reasons);
  for (const ScorePart &Part : From.Parts) {
    To.ScoreParts.push_back({Part.Group + ':' + Part.Name, Part.Points});
    if (Part.Group == "path")
      To.PathSignals.push_back(Part.Name);
  }
  for (const ReviewMember &Member : From.Members)
    To.Related.push_back(Member.File + "::" + Member.Function);
  for (const ReviewSignal &Hit : From.Signals)
    To.Signals.push_back(
        {Hit.Name, Hit.Weight, Hit.Line, Hit.Text, Hit.Summary});
  for (const ReviewLead &Lead : From.Leads)
    To.Leads.push_back({Lead.Source, Lead.Weight, Lead.Summary, Lead.Url,
                        dumpJson({{"extid", Lead.Id},
                                  {"title", Lead.Title},
                                  {"status", Lead.Status},
                                  {"overlap", Lead.Overlap}},
                                 -1)});
  return To;
}

SweepPrompt sweepPromptOf(const Index &Kernel, const SweepBundle &From) {
  const Graph &Calls = Kernel.graph();
  SweepPrompt To{.Title = std::string(Calls.file(From.Functions.front())),
                 .Tokens = unsigned(From.Tokens)};
  for (FunctionId Id : From.Functions) {
    std::string File(Calls.file(Id));
    while (!To.Title.empty() && !isBelow(File, To.Title))
      To.Title.resize(directoryOf(To.Title).size());
    To.Functions.push_back(
        {{File, std::string(Calls.name(Id)), Calls[Id].Line, Calls[Id].EndLine},
         attackersOf(Kernel, Id)});
  }
  if (To.Title.empty())
    To.Title = ".";
  return To;
}

std::vector<std::string> attackersOf(const Index &Kernel, FunctionId Id) {
  std::vector<std::string> Names;
  const Access &Way = Kernel.reach()[Id];
  for (Actor Who : InputActors)
    if (Way.State == Status::Reachable && Way.has(Who))
      Names.emplace_back(Who == Actor::Local ? nameOf(Way.Needs) : nameOf(Who));
  return Names;
}

SurfaceTotals surfaceTotalsOf(const Index &Kernel) {
  const Graph &Calls = Kernel.graph();
  SurfaceTotals Totals;
  for (FunctionId Id : Calls.firstVariants())
    addToSurface(Totals, Calls.file(Id), Calls[Id].EndLine - Calls[Id].Line + 1,
                 attackersOf(Kernel, Id));
  return Totals;
}

} // namespace kreach
