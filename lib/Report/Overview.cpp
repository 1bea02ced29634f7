#include "Overview.h"
#include "kreach/Review/Progress.h"
#include "kreach/Support/Json.h"
#include "kreach/Warnings/Dismissals.h"
#include "kreach/Warnings/Formats.h"

namespace kreach {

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

Json warningsIn(const Index &Kernel, const Manifest &Units,
                const ReviewState &State) {
  constexpr size_t MaxShown = 1000;
  std::set<std::string_view> Files;
  for (const auto *List : {&Units.Candidates, &State.Added})
    for (const Candidate &Unit : *List)
      Files.insert(Unit.Path);
  for (const SweepPrompt &Sweep : Units.Sweeps)
    for (const SweptFunction &Swept : Sweep.Functions)
      Files.insert(Swept.Code.File);
  std::vector<Warning> Found = findWarnings(Kernel);
  std::erase_if(
      Found, [&](const Warning &One) { return !Files.contains(One.Key.File); });
  if (isThere(DefaultDismissals))
    Dismissals::read(DefaultDismissals).mark(Found);
  size_t Dismissed = std::erase_if(
      Found, [](const Warning &One) { return !One.Dismissed.empty(); });
  Json Shown = Json::array();
  for (const Warning &One :
       std::span(Found).first(std::min(Found.size(), MaxShown))) {
    Shown.push_back(warningJson(Kernel, One));
    Shown.back()["area"] = areaOf(One.Key.File);
  }
  return {{"total", Found.size()}, {"dismissed", Dismissed}, {"shown", Shown}};
}

Json progressOf(const Manifest &Units, const ReviewState &State) {
  SurfaceTotals Read = surfaceRead(Units, State), Whole = Units.Surface;
  std::vector<std::string> Names = Attacker::names();
  Names.emplace_back("all");
  Json Rows = Json::array(), Sweeps = Json::array();
  for (const std::string &Name : Names)
    if (Read.contains(Name) || Whole.contains(Name))
      Rows.push_back({{"attacker", Name},
                      {"functions_read", Read[Name].Functions},
                      {"functions", Whole[Name].Functions},
                      {"lines_read", Read[Name].Lines},
                      {"lines", Whole[Name].Lines}});
  for (const SweepPrompt &Sweep : Units.Sweeps)
    Sweeps.push_back({{"title", Sweep.Title},
                      {"functions", Sweep.Functions.size()},
                      {"suspects", nullptr}});
  for (const SweepResult &Done : State.Sweeps)
    if (Done.Asked.Number - 1 < Sweeps.size())
      Sweeps[Done.Asked.Number - 1]["suspects"] = Done.Units;
  return {{"read", Rows},
          {"sweeps", Sweeps},
          {"unit_count", Units.Candidates.size() + State.Added.size()},
          {"tokens", tokensSpent(State)}};
}

} // namespace kreach
