#include "Wording.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

void addOption(ConfigCondition &Config, const std::string &Option) {
  if (std::ranges::count(Config.Options, Option))
    return;
  Config.Options.insert(Config.Options.begin(), Option);
  if (Config.Expression.find("||") != std::string::npos)
    Config.Expression = "(" + Config.Expression + ")";
  Config.Expression =
      Config.Expression.empty() ? Option : Option + " && " + Config.Expression;
}

std::string explainAbsence(const Index &Kernel, const FunctionRef &Subject) {
  const Graph &Calls = Kernel.graph();
  for (const ParseProblem &Problem : Kernel.problems())
    if (Calls.text(Problem.File) == Subject.File)
      return fmt::format("its file did not parse cleanly: {}",
                         Calls.text(Problem.Message));
  if (Subject.File.ends_with(".h"))
    return "no indexed file uses this inline function";
  return "this config builds it, but it is not among the files that were "
         "indexed";
}

std::string explainNoPath(const Index &Kernel, const FunctionRef &Subject,
                          const PathQuery &Query) {
  const Graph &Calls = Kernel.graph();
  if (Kernel.reach()[Subject.Id].State == Status::NoPathFound)
    return Calls.callersOf(Subject.Id).empty()
               ? "nothing in this build calls it from C; assembly or a module "
                 "built elsewhere may"
               : "no entry point leads to its callers; see `kreach callers`";
  std::vector<std::string> Limits;
  const Course &Along = Query.Along;
  for (auto [Option, IsGiven] : {std::pair("--as", Along.As.has_value()),
                                 {"--from", !Along.From.empty()},
                                 {"--via", !Along.Via.empty()},
                                 {"--avoid", !Along.Avoid.empty()}})
    if (IsGiven)
      Limits.emplace_back(Option);
  if (!Limits.empty())
    return fmt::format("there are paths, but none within {}{}",
                       join(Limits, " and "),
                       Along.isSteered() || Along.As->Who != Actor::Local
                           ? ""
                           : ", which limits setup too");
  return "the function can be reached, but this line is dead in this config, "
         "or for every caller";
}

Json gateJson(const PathGate &Check) {
  return {{"kind", Check.Kind},
          {"detail", Check.Detail},
          {"file", Check.File},
          {"line", Check.Line},
          {"privilege", nameOf(Check.Privilege)},
          {"setup", nameOf(Check.Setup)}};
}

} // namespace

Json pathJson(const Index &Kernel, const Path &Route) {
  const Graph &Calls = Kernel.graph();
  Json Steps = Json::array(), Gates = Json::array(), Doubts = Json::array();
  for (const PathStep &Step : Route.Steps)
    Steps.push_back({{"function", Calls.name(Step.In)},
                     {"file", Calls.file(Step.In)},
                     {"line", Step.Line},
                     {"edge", Step.Edge},
                     {"installed", installJson(Calls, Step.Installed)}});
  for (const PathGate &Check : Route.Gates)
    Gates.push_back(gateJson(Check));
  for (const Doubt &One : Route.Doubts)
    Doubts.push_back(
        {{"function", Calls.name(One.In)}, {"reason", One.Reason}});
  const Entry &Way = Kernel.reach().entries()[Route.Through];
  return {{"entry",
           {{"kind", Calls.text(Way.Kind)},
            {"name", Calls.text(Way.Name)},
            {"detail", Calls.text(Way.Detail)}}},
          {"syscall", Route.Syscall ? Json(Calls.text(Route.Syscall)) : Json()},
          {"actor", nameOf(Route.Who)},
          {"privilege",
           Route.Who == Actor::Local ? Json(nameOf(Route.Privilege)) : Json()},
          {"setup", nameOf(Route.Setup)},
          {"detours", Route.Detours},
          {"steps", std::move(Steps)},
          {"gates", std::move(Gates)},
          {"doubts", std::move(Doubts)}};
}

Course CourseNames::in(const Index &Kernel) const {
  Course Made{Attacker::named(As)};
  if (From.empty() || Kernel.reach().hasEntryCalled(Kernel.graph(), From)) {
    Made.From = From;
  } else {
    try {
      Made.Via.push_back(Kernel.resolveBuilt(From));
    } catch (const InputError &Error) {
      throw InputError("--from {}: no syscall, entry or entry kind has that "
                       "name (see `kreach entries`), and as a function: {}",
                       From, Error.what());
    }
  }
  for (const std::string &Name : Via)
    Made.Via.push_back(Kernel.resolveBuilt(Name));
  for (const std::string &Name : Avoid)
    Made.Avoid.push_back(Kernel.resolveBuilt(Name));
  return Made;
}

ReachAnswer answerReach(const Index &Kernel, const FunctionRef &Subject,
                        PathQuery Query) {
  ReachAnswer Answer;
  Answer.Subject = Subject;
  const Graph &Calls = Kernel.graph();
  Answer.Config = Kernel.conditions().at(
      Subject.File, Subject.AskedLine ? Subject.AskedLine : Subject.Line);
  if (Subject.Id == None || (Subject.AskedLine && !Answer.Config.Holds &&
                             !Answer.Config.Missing.empty())) {
    if (Answer.Config.Holds)
      Answer.Remark = explainAbsence(Kernel, Subject);
    else
      Answer.Summary.State = Status::NotBuilt;
    return Answer;
  }

  for (const OptionRange &Lines : Calls.Options[Calls[Subject.Id].Options])
    if (Lines.Line <= Subject.AskedLine && Subject.AskedLine <= Lines.EndLine)
      addOption(Answer.Config, std::string(Calls.text(Lines.Option)));
  Query.Target = Subject.Id;
  Query.Line = Subject.AskedLine;
  static_cast<PathAnswer &>(Answer) = Kernel.reach().findPaths(Calls, Query);
  Answer.IsSteered = Query.Along.isSteered() || Query.Along.As;
  if (Answer.Summary.State == Status::NoPathFound && Answer.Objections.empty())
    Answer.Remark = explainNoPath(Kernel, Subject, Query);
  return Answer;
}

Json reachJson(const Index &Kernel, const ReachAnswer &Answer) {
  const FunctionRef &Subject = Answer.Subject;
  Json Result = {{"schema", "kreach.reach/1"},
                 {"function",
                  {{"name", Subject.Name},
                   {"file", Subject.File},
                   {"line", Subject.Line}}}};
  addAccessJson(Answer.Summary, Result);
  Result["configs"] = Answer.Config.Options;
  Result["config_condition"] = Answer.Config.Expression;
  Result["missing_configs"] = Answer.Config.Missing;
  Result["module"] =
      Subject.Id != None && Kernel.graph()[Subject.Id].Module
          ? Json(Kernel.graph().text(Kernel.graph()[Subject.Id].Module))
          : Json();
  Result["remark"] = Answer.Remark.empty() ? Json() : Json(Answer.Remark);
  Result["more_entries"] = Answer.MoreEntries;
  Json &Inner = Result["inner_gates"] = Json::array();
  for (const PathGate &Check : Answer.InnerGates)
    Inner.push_back(gateJson(Check));
  Result["policy"] = Answer.Objections;
  Json &Paths = Result["paths"] = Json::array();
  for (const Path &Route : Answer.Paths)
    Paths.push_back(pathJson(Kernel, Route));
  return Result;
}

} // namespace kreach
