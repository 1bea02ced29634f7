// The signals, fields, tables, records and macros of the anchor.
#include "Evidence.h"
#include "Sizes.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Detectors/Queries.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <map>
#include <utility>

namespace kreach {

void Evidence::addSignals() {
  std::vector<const Signal *> Suspects;
  std::map<std::string_view, std::vector<std::string>> Plain;
  for (const Signal &Hit : Found.in(Anchor))
    if (Hit.kind().suspects())
      Suspects.push_back(&Hit);
    else
      Plain[Hit.kind().Name].push_back(std::to_string(Hit.Line));
  for (const ReviewSignal &Hit : Target.Signals)
    if (!std::ranges::count(signalKinds(), Hit.Name, &SignalKind::Name))
      Plain[Hit.Name].push_back(std::to_string(Hit.Line));

  std::ranges::stable_sort(Suspects, {}, &Signal::Checked);
  for (const Signal *Hit : Suspects) {
    std::string Label =
        fmt::format("{} at line {}", Hit->kind().Name, Hit->Line);
    std::string Brief =
                    fmt::format("{}: {}\n", Label, signalSummary(Found, *Hit)),
                Text = Brief;
    for (const SignalStep &Step : Found.chainOf(*Hit))
      Text +=
          Step.In == Anchor
              ? fmt::format("  line {}: {}\n", Step.Line, Calls.text(Step.Note))
              : fmt::format("  {}:{} {}: {}\n      {}\n", Calls.file(Step.In),
                            Step.Line, Calls.name(Step.In),
                            Calls.text(Step.Note),
                            quotedLine(Step.In, Step.Line));
    Pieces.push_back({Section::Signals, Label, Text, Brief});
  }
  std::string Lines;
  for (const auto &[Name, At] : Plain)
    Lines += fmt::format("{}: line {}\n", Name, join(At, ", "));
  if (!Lines.empty())
    Pieces.push_back(
        {Section::Signals, "the lines of API and surface signals", Lines});
}

void Evidence::addSizes() {
  if (std::vector<std::string> Sizes = sizesIn(Kernel, Found, Anchor);
      !Sizes.empty())
    Pieces.push_back({Section::Sizes, "sizes", join(Sizes, "\n") + '\n'});
}

void Evidence::addFields() {
  constexpr size_t MaxFields = 16, MaxSites = 6, BriefSites = 2;
  // Other directories' uses of a field that is used this often are about other
  // objects, and so are other files' uses of an everyday one.
  constexpr size_t Widespread = 60, Everyday = 400;
  std::vector<std::pair<double, Piece>> Ranked;
  for (Table<FieldUse> Uses : Found.fieldsOf(Anchor)) {
    std::string_view Name = Calls.text(Uses[0].Field);
    std::vector<const FieldUse *> Others;
    std::set<std::string> Own;
    bool IsFreed = false, Changes = false;
    for (const FieldUse &Use : Uses) {
      IsFreed |= Use.Kind == UseKind::Free;
      if (Use.In != Anchor)
        continue;
      Changes |= Use.Kind == UseKind::Write || Use.Kind == UseKind::Free;
      Own.insert(
          fmt::format("{} [{}]", nameOf(Use.Kind), Calls.text(Use.Locks)));
    }
    unsigned Farthest = (Uses.size() <= Widespread) + (Uses.size() <= Everyday);
    // Readers are the other half of a race only if the anchor changes it.
    for (const FieldUse &Use : Uses)
      if (Use.In != Anchor && (Changes || Use.Kind != UseKind::Read) &&
          distanceTo(Calls.file(Use.In)) <= Farthest)
        Others.push_back(&Use);
    if (Others.empty() || !anchorSpells(memberOf(Name)))
      continue;
    std::ranges::stable_sort(Others, {}, [&](const FieldUse *Use) {
      return std::tuple(
          Use->Kind == UseKind::Read, distanceTo(Calls.file(Use->In)),
          Use->Kind != UseKind::Free, Use->Kind != UseKind::Write);
    });
    auto Listed = [&](size_t Sites) {
      std::string Text =
          fmt::format("{}: here {}\n", Name,
                      join(std::vector(Own.begin(), Own.end()), ", "));
      for (const FieldUse *Use :
           std::span(Others).first(std::min(Sites, Others.size())))
        Text +=
            fmt::format("  {} [{}] {}:{} {}: {}\n", nameOf(Use->Kind),
                        Calls.text(Use->Locks), Calls.file(Use->In), Use->Line,
                        Calls.name(Use->In), quotedLine(Use->In, Use->Line));
      return Others.size() > Sites
                 ? Text + fmt::format("  and {} more\n", Others.size() - Sites)
                 : Text;
    };
    double Interest = (1 + 2 * IsFreed + Changes) /
                      (1.0 + distanceTo(Calls.file(Others[0]->In))) /
                      (1 + Uses.size() / 100.0);
    Ranked.push_back({Interest,
                      {Section::Fields, fmt::format("uses of {}", Name),
                       Listed(MaxSites), Listed(BriefSites)}});
  }
  std::ranges::stable_sort(Ranked, std::greater(),
                           &std::pair<double, Piece>::first);
  for (auto &Row : std::span(Ranked).first(std::min(MaxFields, Ranked.size())))
    Pieces.push_back(std::move(Row.second));
}

/// The tables that the anchor names, and the netlink policies that describe an
/// attribute that it names.
void Evidence::addTables() {
  constexpr unsigned WholeLines = 40;
  Table<Symbol> Policies = Kernel.tables().get<Symbol>("api.policy-records");
  for (const Global &Variable : Calls.Globals) {
    bool IsPolicy = std::ranges::count(Policies, Variable.Type);
    if (Variable.EndLine <= Variable.BeginLine ||
        (Variable.File != Calls[Anchor].File && !IsPolicy))
      continue;
    std::string_view File = Calls.text(Variable.File),
                     Name = Calls.text(Variable.Name);
    if (distanceTo(File) > 1)
      continue;
    std::string Entries;
    const std::vector<std::string> &Lines = Kernel.sourceLines(File);
    for (unsigned Line = Variable.BeginLine + 1;
         IsPolicy && Line <= std::min<size_t>(Variable.EndLine, Lines.size());
         ++Line)
      if (std::string_view Text = trim(Lines[Line - 1]);
          Text.starts_with('[') &&
          anchorSpells(Text.substr(1, Text.find(']') - 1)))
        Entries += numberedSource(Kernel, File, Line,
                                  Line + !Text.ends_with("},") *
                                             !Text.ends_with("),"));
    if (Entries.empty() && !anchorSpells(Name))
      continue;
    std::string Brief =
        Entries.empty()
            ? ""
            : fmt::format("// {}: {}, the entries that are used\n{}", File,
                          Name, Entries);
    if (Variable.EndLine - Variable.BeginLine <= WholeLines)
      Pieces.push_back(
          {Section::Types, std::string(Name),
           excerpt(Name, File, Variable.BeginLine, Variable.EndLine), Brief});
    else if (!Brief.empty())
      Pieces.push_back({Section::Types, std::string(Name), Brief});
  }
}

void Evidence::addRecordsAndMacros() {
  constexpr size_t EverydayMacro = 100, EverydayRecord = 2500, MaxRecords = 8;
  constexpr unsigned WholeLines = 40;
  std::map<Symbol, size_t> Users;
  for (const MacroUse &Macro : Calls.macrosOf(Anchor))
    Users[Macro.Name] = 0;
  for (const MacroUse &Macro : Calls.Macros)
    if (auto Known = Users.find(Macro.Name); Known != Users.end())
      ++Known->second;
  std::map<std::string_view, std::string> MacrosByFile;
  for (const MacroUse &Macro : Calls.macrosOf(Anchor))
    if (Users[Macro.Name] <= EverydayMacro &&
        Macro.EndLine - Macro.Line <= WholeLines)
      MacrosByFile[Calls.text(Macro.File)] += numberedSource(
          Kernel, Calls.text(Macro.File), Macro.Line, Macro.EndLine);
  std::string Macros;
  for (const auto &[File, Text] : MacrosByFile)
    if (!Text.empty())
      Macros += fmt::format("// {}\n{}", escapedName(File), Text);

  std::set<Symbol> Touched;
  for (Table<FieldUse> Uses : Found.fieldsOf(Anchor))
    Touched.insert(Uses[0].Field);
  std::vector<std::pair<std::pair<unsigned, size_t>, Piece>> Ranked;
  for (Symbol Type : Calls.typesOf(Anchor)) {
    Table<RecordLayout> Named = Calls.recordsNamed(Calls.text(Type));
    size_t Count = std::ranges::count(Calls.TypesUsed, Type);
    if (Named.empty() || Count > EverydayRecord)
      continue;
    const RecordLayout &Layout =
        *std::ranges::min_element(Named, {}, [&](const RecordLayout &One) {
          return distanceTo(Calls.text(One.File));
        });
    std::string_view File = Calls.text(Layout.File);
    std::string What = fmt::format("{}, {}", Calls.text(Type),
                                   counted(Layout.Size, "byte")),
                Used;
    for (const Field &Part : Calls.Fields[Layout.Fields])
      if (Touched.contains(Part.Name))
        Used += numberedSource(Kernel, File, Part.Line, Part.Line);
    if (Used.empty())
      continue;
    Piece Added{Section::Types, fmt::format("struct {}", Calls.text(Type)),
                fmt::format("// {}: {}, the fields that are used\n{}",
                            escapedName(File), What, Used)};
    if (Layout.EndLine - Layout.Line <= WholeLines)
      Added.Brief = std::exchange(
          Added.Text, excerpt(What, File, Layout.Line, Layout.EndLine));
    Ranked.emplace_back(std::pair(distanceTo(File), Count), std::move(Added));
  }
  std::ranges::stable_sort(Ranked, {},
                           [](const auto &Row) { return Row.first; });
  if (!Macros.empty())
    Pieces.push_back({Section::Types, "macros", Macros});
  for (auto &Row : std::span(Ranked).first(std::min(MaxRecords, Ranked.size())))
    Pieces.push_back(std::move(Row.second));
}

} // namespace kreach
