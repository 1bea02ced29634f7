#include "NewReview.h"
#include "kreach/Index/Queries.h"
#include "kreach/Support/LooseJson.h"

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

Manifest newManifest(const Index &Kernel, const GlobalOptions &Global,
                     const Profile &Chosen, const PromptOptions &Prompt) {
  return {.RepoRoot = Kernel.origin().Build.SourceRoot,
          .BuildDirectory = Global.Build,
          .IndexDirectory = Kernel.layout().Directory,
          .Profile = Chosen.Name,
          .KernelConfig = {Kernel.origin().Build.ConfigFile},
          .Templates = Prompt.Templates,
          .TokenBudget = Prompt.Budget};
}

} // namespace kreach
