#include "Wording.h"
#include "kreach/Support/Json.h"

namespace kreach {

std::string placeText(const Graph &Calls, Symbol File, uint32_t Line) {
  return fmt::format("{}:{}", Calls.text(File), Line);
}

std::string installText(const Graph &Calls, InstallId Id) {
  const Install &Where = Calls.Installs[Id];
  return fmt::format("{}{}installed at {}", Calls.text(Where.Slot),
                     Where.Slot ? ", " : "",
                     placeText(Calls, Where.File, Where.Line));
}

std::string entryText(const Index &Kernel, EntryId Id) {
  const Graph &Calls = Kernel.graph();
  const Entry &Way = Kernel.reach().entries()[Id];
  std::string Text =
      fmt::format("{} {}", Calls.text(Way.Kind), Calls.text(Way.Name));
  return Way.Detail ? fmt::format("{} ({})", Text, Calls.text(Way.Detail))
                    : Text;
}

std::string dotString(std::string_view Text) {
  std::string Quoted = "\"";
  for (char C : Text)
    Quoted += C == '\n'               ? "\\n"
              : C == '"' || C == '\\' ? std::string{'\\', C}
                                      : std::string(1, C);
  return Quoted + '"';
}

Json installJson(const Graph &Calls, InstallId Id) {
  if (Id == None)
    return nullptr;
  const Install &Where = Calls.Installs[Id];
  return {{"file", Calls.text(Where.File)},
          {"line", Where.Line},
          {"slot", Calls.text(Where.Slot)}};
}

void addAccessJson(const Access &Summary, Json &To) {
  To["status"] = nameOf(Summary.State);
  To["privilege"] =
      Summary.has(Actor::Local) ? Json(nameOf(Summary.Privilege)) : Json();
  To["setup"] =
      Summary.State == Status::Reachable ? Json(nameOf(Summary.Setup)) : Json();
  To["needs"] =
      Summary.has(Actor::Local) ? Json(nameOf(Summary.Needs)) : Json();
  To["floor"] = Summary.HasFloor ? Json(nameOf(Summary.Floor)) : Json();
  To["confidence"] =
      Summary.IsDoubtful || !Summary.Actors ? "doubtful" : "credible";
  Json &Actors = To["actors"] = Json::array();
  for (Actor Who : InputActors)
    if (Summary.has(Who))
      Actors.push_back(nameOf(Who));
}

} // namespace kreach
