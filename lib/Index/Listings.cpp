// Functions and entry points as rows.
#include "Wording.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach {

std::vector<EntryId> listEntries(const Index &Kernel, std::string_view Kind) {
  const Graph &Calls = Kernel.graph();
  Table<Entry> All = Kernel.reach().entries();
  std::vector<EntryId> Found;
  for (const Entry &Way : All)
    if (Way.Reached && (Kind.empty() || Calls.text(Way.Kind) == Kind))
      Found.push_back(All.indexOf(Way));
  std::ranges::sort(Found, {}, [&](EntryId Id) {
    return std::tuple(Calls.text(All[Id].Kind), Calls.text(All[Id].Name),
                      All[Id].Handler, Id);
  });
  return Found;
}

Json entryJson(const Index &Kernel, EntryId Id) {
  const Graph &Calls = Kernel.graph();
  const Entry &Way = Kernel.reach().entries()[Id];
  return {{"kind", Calls.text(Way.Kind)},
          {"name", Calls.text(Way.Name)},
          {"detail", Calls.text(Way.Detail)},
          {"function", Calls.name(Way.Handler)},
          {"file", Calls.file(Way.Handler)},
          {"line", Calls[Way.Handler].Line},
          {"actor", nameOf(Way.Who)},
          {"privilege",
           Way.Who == Actor::Local ? Json(nameOf(Way.Privilege)) : Json()},
          {"privilege_inside",
           Way.Who == Actor::Local ? Json(nameOf(Way.Inside)) : Json()}};
}

std::string accessText(const Access &Way) {
  std::vector<std::string> Actors;
  if (Way.has(Actor::Local))
    Actors.push_back(Way.Setup > Way.Privilege
                         ? fmt::format("local ({}, set up by {})",
                                       nameOf(Way.Privilege), nameOf(Way.Setup))
                         : fmt::format("local ({})", nameOf(Way.Privilege)));
  for (Actor Who : InputActors)
    if (Who != Actor::Local && Way.has(Who))
      Actors.emplace_back(nameOf(Who));
  return (Actors.empty() ? std::string(nameOf(Way.State))
                         : join(Actors, ", ")) +
         (Way.IsDoubtful ? "; doubtful" : "");
}

Json functionJson(const Index &Kernel, FunctionId Id) {
  const Graph &Calls = Kernel.graph();
  const Access &Summary = Kernel.reach()[Id];
  Json Row = {{"name", Calls.name(Id)},
              {"file", Calls.file(Id)},
              {"line", Calls[Id].Line},
              {"end_line", Calls[Id].EndLine}};
  addAccessJson(Summary, Row);
  Row["module"] =
      Calls[Id].Module ? Json(Calls.text(Calls[Id].Module)) : Json();
  Row["syscall"] = Summary.Syscall ? Json(Calls.text(Summary.Syscall)) : Json();
  return Row;
}

} // namespace kreach
