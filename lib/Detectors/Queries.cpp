#include "kreach/Detectors/Queries.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <utility>

namespace kreach {
namespace {

std::string nearNames(const Signals &Found, llvm::StringRef Wanted) {
  constexpr unsigned MaxDistance = 3;
  constexpr size_t Shown = 6;
  std::vector<std::pair<unsigned, std::string>> Near;
  for (const FieldUses &Row : Found.Fields) {
    llvm::StringRef Name = Found.graph().text(Row.Field);
    unsigned Distance = memberOf(Name) == memberOf(Wanted)
                            ? MaxDistance
                            : Name.edit_distance(Wanted, true, MaxDistance);
    if (Distance <= MaxDistance || Name.rsplit('.').first == Wanted)
      Near.emplace_back(Distance, Name);
  }
  std::ranges::sort(Near);
  std::vector<std::string> Names;
  for (size_t Place = 0; Place < std::min(Shown, Near.size()); ++Place)
    Names.push_back(Near[Place].second);
  return join(Names, ", ");
}

size_t sharedPrefix(std::string_view Left, std::string_view Right) {
  return std::ranges::mismatch(Left, Right).in1 - Left.begin();
}

std::string holderName(const Graph &Calls, const Install &Stored) {
  if (Stored.Holder != None)
    return std::string(Calls.text(Calls.Globals[Stored.Holder].Name));
  return Stored.Installer == None
             ? ""
             : fmt::format("{}()", Calls.name(Stored.Installer));
}

Json installJson(const Graph &Calls, InstallId Id) {
  const Install &Stored = Calls.Installs[Id];
  return {{"name", Calls.name(Stored.Target)},
          {"file", Calls.file(Stored.Target)},
          {"line", Calls[Stored.Target].Line},
          {"installed",
           {{"in", holderName(Calls, Stored)},
            {"file", Calls.text(Stored.File)},
            {"line", Stored.Line}}}};
}

} // namespace

std::string signalSummary(const Signals &Found, const Signal &Hit) {
  std::string_view Text = Found.graph().text(Hit.Summary);
  return Hit.kind().suspects() ? std::string(Text)
                               : fmt::format("{} ({})", Hit.kind().Claim, Text);
}

Json signalJson(const Signals &Found, const Signal &Hit) {
  const Graph &Calls = Found.graph();
  Json Chain = Json::array();
  for (const SignalStep &Step : Found.chainOf(Hit))
    Chain.push_back({{"function", Calls.name(Step.In)},
                     {"file", Calls.file(Step.In)},
                     {"line", Step.Line},
                     {"note", Calls.text(Step.Note)}});
  return {{"name", Hit.kind().Name},    {"function", Calls.name(Hit.In)},
          {"file", Calls.file(Hit.In)}, {"line", Hit.Line},
          {"group", Hit.kind().Group},  {"checked", Hit.Checked != 0},
          {"warning", Hit.isWarning()}, {"summary", signalSummary(Found, Hit)},
          {"chain", std::move(Chain)}};
}

std::string signalText(const Signals &Found, const Signal &Hit) {
  const Graph &Calls = Found.graph();
  std::string Text = fmt::format("{}, line {}: {}\n", Hit.kind().Name, Hit.Line,
                                 signalSummary(Found, Hit));
  for (const SignalStep &Step : Found.chainOf(Hit))
    Text += fmt::format("  {}:{} {}: {}\n", Calls.file(Step.In), Step.Line,
                        Calls.name(Step.In), Calls.text(Step.Note));
  return Text;
}

std::string resolveField(const Signals &Found, std::string_view Spec) {
  constexpr size_t Longest = 200;
  llvm::StringRef Given = trim(Spec);
  if (Given.size() > Longest)
    throw InputError("a field's name has at most {} characters", Longest);
  Given.consume_front("struct ") || Given.consume_front("union ");
  std::string Name = Given.trim().str();
  if (size_t Arrow = Name.find("->"); Arrow != std::string::npos)
    Name.replace(Arrow, 2, ".");
  const Graph &Calls = Found.graph();
  // A macro's name for a field has that field's uses.
  if (Table<FieldUse> Uses = Found.usesOf(Name); !Uses.empty())
    return std::string(Calls.text(Uses[0].Field));
  for (const RecordLayout &Layout : Calls.recordsNamed(recordOf(Name)))
    for (const Field &Part : Calls.Fields[Layout.Fields])
      if (Calls.text(Part.Name) == Name)
        return Name;
  std::string Near = nearNames(Found, Name);
  throw InputError("there is no field {} in this index; {}", Name,
                   Near.empty()
                       ? "name one as STRUCT.FIELD, such as sock.sk_state"
                       : "did you mean " + Near + "?");
}

std::vector<std::string_view> locksAt(const Graph &Calls, const FieldUse &Use) {
  llvm::SmallVector<llvm::StringRef> Names;
  llvm::StringRef(Calls.text(Use.Locks))
      .split(Names, ", ", -1, /*KeepEmpty=*/false);
  return {Names.begin(), Names.end()};
}

Json usesJson(const Signals &Found, std::string_view Field,
              Table<FieldUse> Uses) {
  const Graph &Calls = Found.graph();
  Json List = Json::array();
  for (const FieldUse &Use : Uses)
    List.push_back({{"kind", nameOf(Use.Kind)},
                    {"function", Calls.name(Use.In)},
                    {"file", Calls.file(Use.In)},
                    {"line", Use.Line},
                    {"marked", Use.Marked},
                    {"by_copy", Use.ByCopy},
                    {"locks", locksAt(Calls, Use)}});
  return {
      {"schema", "kreach.uses/1"}, {"field", Field}, {"uses", std::move(List)}};
}

std::string usesText(const Signals &Found, std::string_view Field,
                     Table<FieldUse> Uses) {
  const Graph &Calls = Found.graph();
  std::string Text =
      fmt::format("{}: {}\n", Field, counted(Uses.size(), "use"));
  for (UseKind How :
       {UseKind::Free, UseKind::Write, UseKind::Address, UseKind::Read})
    for (const FieldUse &Use : Uses)
      if (Use.Kind == How) {
        std::string Line =
            fmt::format("  {:<12} {:<32} {:<40} {}",
                        std::string(nameOf(How)) + (Use.Marked   ? " once"
                                                    : Use.ByCopy ? " (copy)"
                                                                 : ""),
                        Calls.name(Use.In),
                        fmt::format("{}:{}", Calls.file(Use.In), Use.Line),
                        Calls.text(Use.Locks));
        Text += Line.substr(0, Line.find_last_not_of(' ') + 1) + '\n';
      }
  return Text;
}

std::vector<SiblingGroup> siblingsOf(const Graph &Calls, FunctionId Id) {
  Range Variants = Calls.variantsOf(Id);
  std::vector<SiblingGroup> Groups;
  for (FunctionId Variant = Variants.First; Variant < Variants.end(); ++Variant)
    for (const Install &Own : Calls.installsOf(Variant))
      if (Own.Slot &&
          std::ranges::none_of(Groups, [&](const SiblingGroup &Known) {
            return Calls.Installs[Known.Own].Slot == Own.Slot;
          }))
        Groups.push_back({Calls.Installs.indexOf(Own)});

  for (SiblingGroup &Group : Groups) {
    const Install &Own = Calls.Installs[Group.Own];
    FunctionId Last = None;
    for (const Install &Other : Calls.Installs)
      if (Other.Slot == Own.Slot && !Variants.contains(Other.Target) &&
          std::exchange(Last, Calls.variantsOf(Other.Target).First) !=
              Calls.variantsOf(Other.Target).First)
        Group.Others.push_back(Calls.Installs.indexOf(Other));
    std::ranges::stable_sort(Group.Others, std::greater(), [&](InstallId One) {
      const Install &Other = Calls.Installs[One];
      return std::tuple(Own.Holder != None && Other.Holder == Own.Holder,
                        sharedPrefix(Calls.file(Other.Target), Calls.file(Id)),
                        sharedPrefix(Calls.name(Other.Target), Calls.name(Id)));
    });
  }
  return Groups;
}

Json siblingsJson(const Graph &Calls, FunctionId Id,
                  std::span<const SiblingGroup> Groups) {
  Json Slots = Json::array();
  auto Installed = [&](InstallId One) { return installJson(Calls, One); };
  for (const SiblingGroup &Group : Groups)
    Slots.push_back({{"slot", Calls.text(Calls.Installs[Group.Own].Slot)},
                     {"installed", Installed(Group.Own)["installed"]},
                     {"siblings", mapped(Group.Others, Installed)}});
  return {{"schema", "kreach.siblings/1"},
          {"function",
           {{"name", Calls.name(Id)},
            {"file", Calls.file(Id)},
            {"line", Calls[Id].Line}}},
          {"slots", std::move(Slots)}};
}

std::string siblingsText(const Graph &Calls, FunctionId Id,
                         std::span<const SiblingGroup> Groups) {
  if (Groups.empty())
    return fmt::format("{} fills no slot: its address is stored nowhere\n",
                       Calls.name(Id));
  std::string Text;
  for (const SiblingGroup &Group : Groups) {
    const Install &Own = Calls.Installs[Group.Own];
    Text += fmt::format("{} fills {} at {}:{}, with {}\n", Calls.name(Id),
                        Calls.text(Own.Slot), Calls.text(Own.File), Own.Line,
                        counted(Group.Others.size(), "sibling"));
    for (InstallId One : Group.Others) {
      const Install &Other = Calls.Installs[One];
      Text += fmt::format("  {:<32} {:<44} in {}\n", Calls.name(Other.Target),
                          fmt::format("{}:{}", Calls.file(Other.Target),
                                      Calls[Other.Target].Line),
                          holderName(Calls, Other));
    }
  }
  return Text;
}

} // namespace kreach
