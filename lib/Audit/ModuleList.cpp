#include "kreach/Audit/ModuleList.h"
#include "CodeSize.h"
#include "kreach/Policy/ModprobeRules.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace kreach {
namespace {

using Request = ModuleAccess::Request;

/// A module is loaded along with any that depends on it.
ModuleRow rowOf(const std::vector<ModuleAccess> &All, uint32_t Id) {
  ModuleRow Row{All[Id]};
  Row.NeededBy =
      mapped(Row.Own.NeededBy, [&](uint32_t One) { return All[One].Name; });
  llvm::SetVector<uint32_t> Users;
  Users.insert(Id);
  // NOLINTNEXTLINE(modernize-loop-convert): it grows.
  for (size_t Next = 0; Next < Users.size(); ++Next) {
    const ModuleAccess &User = All[Users[Next]];
    if (!User.Blocked.empty())
      continue;
    Users.insert(User.NeededBy.begin(), User.NeededBy.end());
    Row.ByHardware |= User.ByHardware;
    Row.ByPolicy |= User.ByPolicy;
    for (const Request &One : User.Requests) {
      Row.Actors |= bitOf(One.Who);
      if (One.Who == Actor::Local)
        Row.Needs = std::min(Row.Needs, One.Needs);
      if (!Row.Easiest || std::pair(One.Needs, One.Who) <
                              std::pair(Row.Easiest->Needs, Row.Easiest->Who))
        std::tie(Row.Easiest, Row.EasiestFor) = std::pair(One, User.Name);
    }
  }
  return Row;
}

bool canLoad(Attacker One, const ModuleRow &Row) {
  return Row.Own.Blocked.empty() &&
         (One.Who == Actor::Local
              ? Row.Needs <= One.Has
              : (Row.Actors >> unsigned(One.Who) & 1) ||
                    (One.Who == Actor::Peripheral && Row.ByHardware));
}

/// The easiest way, in the order of the list.
constexpr std::array<std::string_view, 8> Loaders = {
    "user",     "userns", "outside", "policy",
    "hardware", "kernel", "root",    "nobody"};

size_t loaderOf(const ModuleRow &Row) {
  bool IsUnaided = Row.Easiest && Row.Easiest->Needs < Level::Root;
  std::array Holds = {Row.Needs == Level::User,
                      Row.Needs == Level::UserNamespace,
                      IsUnaided && Row.Easiest->Who < Actor::Kernel,
                      Row.ByPolicy,
                      Row.ByHardware,
                      IsUnaided,
                      Row.Own.Blocked.empty(),
                      true};
  return llvm::find(Holds, true) - Holds.begin();
}

std::string_view loaderName(const ModuleRow &Row) {
  std::string_view Name = Loaders.at(loaderOf(Row));
  return Name == "outside" && Row.Easiest ? nameOf(Row.Easiest->Who) : Name;
}

std::string requestText(const Index &Kernel, const Request &One) {
  const Graph &Calls = Kernel.graph();
  return fmt::format(
      "{}, from {}",
      One.Alias ? firstAliasOf(Calls.text(One.Alias)) : "its name",
      One.Syscall && Kernel.reach().entries()[One.Through].Rank == 0
          ? std::string(Calls.text(One.Syscall))
          : entryText(Kernel, One.Through));
}

std::string wayText(const Index &Kernel, const ModuleRow &Row) {
  std::string_view Loader = loaderName(Row);
  if (Loader == "nobody")
    return Row.Own.Blocked;
  if (Loader == "policy")
    return "a modprobe rule";
  if (Loader == "hardware")
    return Row.Own.ByHardware ? "a device that it drives"
                              : "a driver that needs it";
  if (!Row.Easiest || Loader == "root")
    return "modprobe";
  return (Row.EasiestFor == Row.Own.Name
              ? ""
              : fmt::format("with {}: ", Kernel.graph().text(Row.EasiestFor))) +
         requestText(Kernel, *Row.Easiest);
}

} // namespace

std::vector<ModuleRow> listModules(const Index &Kernel,
                                   const ModuleFilter &Wanted) {
  const Graph &Calls = Kernel.graph();
  std::vector<ModuleAccess> All = Kernel.reach().modules();
  llvm::DenseMap<Symbol, ModuleRow *> ByName;
  std::vector<ModuleRow> Rows;
  Rows.reserve(All.size());
  for (uint32_t Id = 0; Id < All.size(); ++Id)
    ByName[All[Id].Name] = &Rows.emplace_back(rowOf(All, Id));
  llvm::DenseSet<Symbol> InScope;
  for (FunctionId Id : Calls.firstVariants()) {
    ModuleRow *Row = ByName.lookup(Calls[Id].Module);
    if (!Row || Calls[Id].has(Definition::Shared))
      continue;
    if (Wanted.In.includes(Calls.file(Id)))
      InScope.insert(Row->Own.Name);
    ++Row->Functions;
    Row->Lines += linesOf(Calls[Id]);
    const Access &Summary = Kernel.reach()[Id];
    Row->Open +=
        !Summary.IsDoubtful && llvm::any_of(InputActors, [&](Actor Who) {
          return Summary.has(Who) &&
                 (Who != Actor::Local || Summary.Privilege < Level::Root);
        });
  }

  auto IsCalled = [&](const std::string &Glob, const ModuleRow &Row) {
    return matchesGlob(asModprobeReads(Glob),
                       asModprobeReads(Calls.text(Row.Own.Name)));
  };
  for (const std::string &Glob : Wanted.Names)
    if (llvm::none_of(Rows, std::bind_front(IsCalled, Glob)))
      throw InputError("this build has no module {}; it may be built in", Glob);
  std::erase_if(Rows, [&](const ModuleRow &Row) {
    return !InScope.contains(Row.Own.Name) ||
           (Wanted.As && !canLoad(*Wanted.As, Row)) ||
           (!Wanted.Names.empty() &&
            llvm::none_of(Wanted.Names, [&](const std::string &Glob) {
              return IsCalled(Glob, Row);
            }));
  });
  std::ranges::sort(Rows, {}, [&](const ModuleRow &Row) {
    return std::tuple(loaderOf(Row), SIZE_MAX - Row.Open,
                      Calls.text(Row.Own.Name));
  });
  return Rows;
}

Json modulesJson(const Index &Kernel, std::span<const ModuleRow> Rows) {
  const Graph &Calls = Kernel.graph();
  auto TextOrNull = [&](Symbol Id) {
    return Id ? Json(Calls.text(Id)) : Json();
  };
  auto RequestJson = [&](const Request &One) {
    const Entry &Way = Kernel.reach().entries()[One.Through];
    return Json{
        {"alias", TextOrNull(One.Alias)},
        {"file", Calls.text(One.File)},
        {"line", One.Line},
        {"entry",
         {{"kind", Calls.text(Way.Kind)}, {"name", Calls.text(Way.Name)}}},
        {"syscall", TextOrNull(One.Syscall)},
        {"actor", nameOf(One.Who)},
        {"needs", nameOf(One.Needs)}};
  };
  return {{"schema", "kreach.modules/1"},
          {"modules", mapped(Rows, [&](const ModuleRow &Row) {
             bool IsBlocked = !Row.Own.Blocked.empty();
             return Json{
                 {"name", Calls.text(Row.Own.Name)},
                 {"loaded_by", loaderName(Row)},
                 {"way", wayText(Kernel, Row)},
                 {"needs", IsBlocked ? Json() : Json(nameOf(Row.Needs))},
                 {"hardware", Row.ByHardware},
                 {"requests", mapped(Row.Own.Requests, RequestJson)},
                 {"needed_by", mapped(Row.NeededBy, TextOrNull)},
                 {"functions", Row.Functions},
                 {"lines", Row.Lines},
                 {"open_functions", Row.Open}};
           })}};
}

Styled modulesText(const Index &Kernel, std::span<const ModuleRow> Rows,
                   size_t Width) {
  TextTable All;
  All.addHeading({"module", "loaded by", "functions", "open", "lines", "how"});
  for (const ModuleRow &Row : Rows)
    All.add({{Kernel.graph().text(Row.Own.Name), Style::Name},
             {loaderName(Row),
              Row.Needs < Level::Root ? Style::Warning : Style::Plain},
             std::to_string(Row.Functions),
             std::to_string(Row.Open),
             std::to_string(Row.Lines),
             wayText(Kernel, Row)});
  for (size_t Column : {2, 3, 4})
    All.alignRight(Column);
  return All.fit(Width);
}

Styled moduleDetailsText(const Index &Kernel, std::span<const ModuleRow> Rows) {
  constexpr size_t MostNamed = 12;
  const Graph &Calls = Kernel.graph();
  std::string Text;
  auto Add = [&](std::string_view Label, std::string_view Value) {
    Text += fmt::format("  {:10}  {}\n", Label, Value);
  };
  for (const ModuleRow &Row : Rows) {
    Text += fmt::format("{}{}\n", Text.empty() ? "" : "\n",
                        Calls.text(Row.Own.Name));
    Add("code", fmt::format("{} in {}; {} open to others than root",
                            counted(Row.Functions, "function"),
                            counted(Row.Lines, "line"), Row.Open));
    Add("loaded by",
        fmt::format("{}: {}", loaderName(Row), wayText(Kernel, Row)));
    for (const Request &One : Row.Own.Requests)
      Add("request", fmt::format("{}: {}  {}:{}",
                                 One.Who == Actor::Local ? nameOf(One.Needs)
                                                         : nameOf(One.Who),
                                 requestText(Kernel, One), Calls.text(One.File),
                                 One.Line));
    if (!Row.NeededBy.empty())
      Add("needed by",
          join(abridged(mapped(Row.NeededBy,
                               [&](Symbol Id) {
                                 return std::string(Calls.text(Id));
                               }),
                        MostNamed),
               ", "));
  }
  return Text;
}

} // namespace kreach
