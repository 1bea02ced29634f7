#include "ToolParts.h"
#include "kreach/Audit/BuildDiff.h"
#include "kreach/Audit/Forward.h"
#include "kreach/Audit/Mitigation.h"
#include "kreach/Audit/ModuleList.h"
#include "kreach/Cve/Formats.h"
#include "kreach/Mcp/IndexTools.h"

namespace kreach {
namespace {

std::optional<Attacker> attackerOf(const Json &Arguments) {
  return Attacker::named(Arguments.value("as", ""));
}

std::string forwardTool(const Index &Kernel, const Json &Arguments) {
  return withoutPadding(forwardText(
      answerForward(Kernel, courseOf(Arguments), {Kernel, pathsOf(Arguments)}),
      0));
}

std::string mitigateTool(const Index &Kernel, const Json &Arguments) {
  FunctionRef Subject = Kernel.resolve(functionOf(Arguments));
  std::string Text;
  for (const TextPart &Part :
       mitigationText(Kernel, mitigate(Kernel, Subject, attackerOf(Arguments))))
    Text += Part.Text.plain();
  return Text + caveatLines(Kernel.caveatsAbout(Subject));
}

/// Only the user names the records, by running `kreach cves`.
std::string cvesTool(const Index &Kernel, const Json &Arguments) {
  constexpr size_t Worst = 50;
  CveRequest Request{rememberedCveRecords(Kernel.layout())};
  if (std::optional<CveId> Id = CveId::parse(Arguments.value("id", "")))
    Request.Wanted = {*Id};
  else if (Arguments.contains("id"))
    throw InputError("an id looks like CVE-2024-1234");
  CveAssessment Found = assessCves(Kernel, std::move(Request));
  std::string Text;
  if (Found.IsSelection) {
    for (const TextPart &Part : cveExplanationText(Kernel, Found.Verdicts[0]))
      Text += Part.Text.plain();
  } else {
    findCveMeasures(Kernel, Found, Effort::NoSearch);
    Text = withoutPadding(cveSummaryText(Found, Worst, false, 0));
  }
  return Text + caveatLines(Found.Caveats);
}

std::string modulesTool(const Index &Kernel, const Json &Arguments) {
  std::vector Names(Arguments.count("name"), Arguments.value("name", ""));
  std::vector<ModuleRow> Rows = listModules(
      Kernel, {Names, attackerOf(Arguments), {Kernel, pathsOf(Arguments)}});
  return withoutPadding(Names.empty() ? modulesText(Kernel, Rows, 0)
                                      : moduleDetailsText(Kernel, Rows));
}

} // namespace

void addAuditTools(Toolbox &Tools, const std::shared_ptr<ToolContext> &Context,
                   const std::optional<IndexLayout> &Against) {
  auto Add = [&](const char *Name, const char *Description,
                 std::vector<std::string> Parameters,
                 const std::vector<std::string> &Required, const auto &Run) {
    Parameters.insert(Parameters.end(), {AttackerParameter, OffsetParameter});
    Tools.add({Name, Description, objectSchema(Parameters, Required),
               [=](const Json &Given) {
                 return pageOf(Run(Context->index(), Given), Given);
               }});
  };
  Add("forward",
      "What credible paths from a syscall, an entry or a function reach, by "
      "subsystem, or by file within one directory.",
      {R"("from": {"type": "string", "description": "A syscall, entry name, entry kind or function"})",
       SteeringParameters, ScopeParameter},
      {"from"}, forwardTool);
  Add("mitigate",
      "The sysctls, modprobe rules, seccomp rules, file modes, boot parameters "
      "and config options that keep attackers from a function. It changes "
      "nothing.",
      {FunctionParameter}, {"function"}, mitigateTool);
  Add("modules",
      "Who can load each module, by what, and how much code that opens.",
      {R"("name": {"type": "string", "description": "A name or a glob, to see every way"})",
       ScopeParameter},
      {}, modulesTool);
  Tools.add(
      {"cves",
       "The published CVEs that this kernel has, by who can reach them; or one "
       "CVE with its status, path and measures.",
       objectSchema(
           {R"("id": {"type": "string", "description": "A CVE to explain"})",
            OffsetParameter},
           {}),
       [=](const Json &Given) {
         return pageOf(cvesTool(Context->index(), Given), Given);
       }});
  if (Against)
    Add("diff",
        "The entry points and functions that this build opens, closes or makes "
        "easier to reach, compared with the user's other build.",
        {ScopeParameter,
         R"("all": {"type": "boolean", "description": "List every function"})"},
        {}, [=](const Index &Kernel, const Json &Given) {
          return withoutPadding(
              diffText(compareBuilds(*Context->open(*Against), Kernel,
                                     attackerOf(Given), pathsOf(Given)),
                       Given.value("all", false), 0));
        });
}

} // namespace kreach
