// Functions and entry points as rows.
#include "Wording.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {

std::vector<Entry> listEntries(const Graph &Calls, Table<Entry> Among,
                               const EntryFilter &Wanted) {
  std::string Glob = llvm::StringRef(Wanted.Name).lower();
  if (Glob.find_first_of("*?[") == Glob.npos)
    Glob = '*' + Glob + '*';
  auto IsNamed = [&](llvm::StringRef Text) {
    return Wanted.Name.empty() || matchesGlob(Glob, Text.lower());
  };
  std::vector<Entry> Found;
  for (const Entry &Way : Among)
    if (Way.Reached &&
        (Wanted.Kind.empty() || Calls.text(Way.Kind) == Wanted.Kind) &&
        Wanted.Who.value_or(Way.Who) == Way.Who &&
        (!Wanted.Privilege ||
         (Way.Who == Actor::Local && Way.Privilege <= *Wanted.Privilege)) &&
        (IsNamed(Calls.text(Way.Name)) || IsNamed(Calls.text(Way.Detail)) ||
         IsNamed(Calls.name(Way.Handler))) &&
        Wanted.In.includes(Calls.file(Way.Handler)))
      Found.push_back(Way);
  std::ranges::stable_sort(Found, {}, [&](const Entry &Way) {
    return std::tuple(Calls.text(Way.Kind), Calls.text(Way.Name), Way.Handler);
  });
  return Found;
}

Json entriesJson(const Graph &Calls, std::span<const Entry> Found) {
  return {{"schema", "kreach.entries/1"},
          {"entries", mapped(Found, [&](const Entry &Way) {
             return entryJson(Calls, Way);
           })}};
}

std::string entriesText(const Graph &Calls, std::span<const Entry> Found) {
  std::string Text;
  for (const Entry &Way : Found)
    Text += fmt::format(
        "{:10} {:36} {:10} {}:{}{}{}\n", Calls.text(Way.Kind),
        Calls.text(Way.Name),
        Way.Who != Actor::Local ? std::string(nameOf(Way.Who))
        : Way.Inside == Way.Privilege
            ? std::string(nameOf(Way.Privilege))
            : fmt::format("{}>{}", nameOf(Way.Privilege), nameOf(Way.Inside)),
        Calls.file(Way.Handler), Calls.name(Way.Handler),
        Way.Detail ? "  " : "", Calls.text(Way.Detail));
  return Text;
}

std::string_view subsystemOf(std::string_view File) {
  std::string_view Directory = File.substr(0, File.rfind('/'));
  return Directory.substr(0, Directory.find('/', Directory.find('/') + 1));
}

Json entryJson(const Graph &Calls, const Entry &Way) {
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
           Way.Who == Actor::Local ? Json(nameOf(Way.Inside)) : Json()},
          {"needs", Way.Who == Actor::Local ? Json(nameOf(Way.Needs)) : Json()},
          {"confidence", Way.Doubts ? "doubtful" : "credible"}};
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

Json functionJson(const Graph &Calls, FunctionId Id, const Access &Summary) {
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
