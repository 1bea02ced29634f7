#include "kreach/Crash/CrashReport.h"
#include "kreach/Support/LooseJson.h"

namespace kreach {

Json framesJson(const std::vector<Frame> &Frames) {
  Json List = Json::array();
  for (const Frame &At : Frames)
    List.push_back({{"function", At.Function},
                    {"file", loose::orNull(At.File)},
                    {"line", At.Line ? Json(At.Line) : Json()},
                    {"inline", At.Inlined}});
  return List;
}

Json crashJson(const CrashReport &Report) {
  auto Number = [](std::optional<unsigned> N) { return N ? Json(*N) : Json(); };
  Json Stacks = Json::array();
  for (const Stack &Each : Report.Stacks)
    Stacks.push_back({{"role", nameOf(Each.Role)},
                      {"frames", framesJson(Each.Frames)},
                      {"doubted", Each.Doubted}});
  Json Reports = Json::array();
  for (const LoggedReport &Each : Report.Log)
    Reports.push_back({{"number", Reports.size() + 1},
                       {"title", Each.Title},
                       {"bug_type", Each.Type},
                       {"line", Each.Line},
                       {"count", Each.Count}});
  const CrashObject &Object = Report.Object;
  return {{"schema", "kreach.crash/1"},
          {"title", Report.Title},
          {"bug_type", Report.Type},
          {"guilty_file", loose::orNull(Report.GuiltyFile)},
          {"extid", loose::orNull(Report.Extid)},
          {"object",
           {{"access", loose::orNull(Object.Access)},
            {"access_size", Number(Object.AccessSize)},
            {"cache", loose::orNull(Object.Cache)},
            {"size", Number(Object.Size)},
            {"offset", Number(Object.Offset)}}},
          {"locks", Report.Locks},
          {"frames", framesJson(Report.frames())},
          {"allocation", framesJson(Report.frames(StackRole::Allocation))},
          {"free", framesJson(Report.frames(StackRole::Free))},
          {"stacks", Stacks},
          {"number", Report.Number},
          {"reports", Reports}};
}

} // namespace kreach
