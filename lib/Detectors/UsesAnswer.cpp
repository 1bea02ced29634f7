// `uses`: what a user's name means, and the answer as JSON and as text.
#include "QueryTables.h"
#include "kreach/Detectors/Queries.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

using detectors::NamedUses;

class UseLookup {
public:
  UseLookup(const Graph &Calls, const TableFile &Indexed)
      : Calls(Calls), Indexed(Indexed), Found(Calls, Indexed) {}

  UsesAnswer resolve(llvm::StringRef Given) const {
    bool SaysRecord =
        Given.consume_front("struct ") || Given.consume_front("union ");
    size_t Colon = Given.rfind(':');
    // The name of a record with no tag holds colons too.
    bool HasFile = Colon != Given.npos && !SaysRecord &&
                   !Given.contains("::") && !Given.starts_with('(');
    std::string Name = Given.substr(HasFile ? Colon + 1 : 0).trim().str();
    if (size_t Arrow = Name.find("->"); Arrow != std::string::npos)
      Name.replace(Arrow, 2, ".");
    if (std::string Field = HasFile ? "" : fieldNamed(Name); !Field.empty())
      return {UsesAnswer::Field, Field, linesOf(allUsesOf(Found, Field))};

    std::vector<NamedUses> Variables;
    if (!SaysRecord)
      Variables = variablesNamed(Name);
    std::erase_if(Variables, [&](const NamedUses &One) {
      return HasFile &&
             Calls.text(One.File) != std::string_view(Given.substr(0, Colon));
    });
    bool IsRecord = !HasFile && !Calls.recordsNamed(Name).empty();
    if (Variables.size() + IsRecord > 1)
      rejectAmbiguous(Name, Variables, IsRecord);
    if (!Variables.empty())
      return {UsesAnswer::Variable, Name,
              linesOf(detectors::VariableTables, Variables)};
    if (IsRecord)
      return lifeOf(Name);
    std::string Near = nearNames(Name);
    throw InputError(
        "there is no field, variable or struct {} in this index; {}",
        Given.str(),
        Near.empty() ? "name a field as STRUCT.FIELD, such as sock.sk_state"
                     : "did you mean " + Near + "?");
  }

private:
  UsesAnswer lifeOf(const std::string &Record) const {
    UsesAnswer Answer{UsesAnswer::Record, Record,
                      linesOf(detectors::RecordTables,
                              rowsNamed(detectors::RecordTables, Record))};
    auto Has = [&](Operation Does) {
      return std::ranges::any_of(Answer.Lines, [&](const LineOfUse &One) {
        return One.Use.Does == Does;
      });
    };
    Table<Field> Parts = Calls.Fields[Calls.recordsNamed(Record)[0].Fields];
    if (!(Has(Operation::Allocate) && Has(Operation::Free)) && !Parts.empty() &&
        Parts[0].Form == Shape::Record)
      Answer.StartsWith = Calls.text(Parts[0].Type);
    return Answer;
  }

  /// Empty if there is none. A macro's name for a field gives that field.
  std::string fieldNamed(const std::string &Name) const {
    if (Table<FieldUse> Uses = Found.usesOf(Name); !Uses.empty())
      return std::string(Calls.text(Uses[0].Field));
    for (const RecordLayout &Layout : Calls.recordsNamed(recordOf(Name)))
      for (const Field &Part : Calls.Fields[Layout.Fields])
        if (Calls.text(Part.Name) == Name)
          return Name;
    return "";
  }

  std::span<const NamedUses> rowsNamed(detectors::UseTableNames Tables,
                                       std::string_view Name) const {
    Table<NamedUses> Rows = Indexed.get<NamedUses>(Tables.Names);
    return std::ranges::equal_range(Rows, Name, {}, [&](const NamedUses &One) {
      return Calls.text(One.Name);
    });
  }

  std::vector<NamedUses> variablesNamed(std::string_view Name) const {
    std::vector<NamedUses> Variables;
    appendRows(Variables, rowsNamed(detectors::VariableTables, Name));
    // One that nothing uses has no row.
    if (Variables.empty() && Calls.recordsNamed(Name).empty())
      for (const Global &One : Calls.Globals)
        if (Calls.text(One.Name) == Name)
          return {{One.Name, One.File}};
    return Variables;
  }

  [[noreturn]] void rejectAmbiguous(const std::string &Name,
                                    std::span<const NamedUses> Variables,
                                    bool IsRecord) const {
    constexpr size_t Shown = 20;
    std::vector<std::string> Choices(IsRecord, "\"struct " + Name + '"');
    for (const NamedUses &One : Variables)
      Choices.push_back(fmt::format("{}:{}", Calls.text(One.File), Name));
    throw InputError("{} is ambiguous; name one of:\n  {}", Name,
                     join(abridged(Choices, Shown), "\n  "));
  }

  std::string nearNames(llvm::StringRef Wanted) const {
    constexpr unsigned MaxDistance = 3;
    constexpr size_t Shown = 6;
    std::vector<std::pair<unsigned, std::string>> Near;
    auto Consider = [&](Symbol Id) {
      llvm::StringRef Name = Calls.text(Id);
      unsigned Distance = memberOf(Name) == memberOf(Wanted)
                              ? MaxDistance
                              : Name.edit_distance(Wanted, true, MaxDistance);
      if (Distance <= MaxDistance)
        Near.emplace_back(Distance, Name);
    };
    for (const FieldUses &Row : Found.Fields)
      Consider(Row.Field);
    if (!Wanted.contains('.'))
      for (auto Tables : {detectors::VariableTables, detectors::RecordTables})
        for (const NamedUses &Row : Indexed.get<NamedUses>(Tables.Names))
          Consider(Row.Name);
    sortDistinct(Near);
    Near.resize(std::min(Shown, Near.size()));
    return join(mapped(Near, [](const auto &One) { return One.second; }), ", ");
  }

  std::vector<LineOfUse> linesOf(Table<FieldUse> Uses) const {
    return mapped(Uses, [&](const FieldUse &Use) {
      return LineOfUse{Calls.name(Use.In), Calls.file(Use.In), Use};
    });
  }

  /// \p Rows has at most one.
  std::vector<LineOfUse> linesOf(detectors::UseTableNames Tables,
                                 std::span<const NamedUses> Rows) const {
    if (Rows.empty())
      return {};
    Table<FieldUse> All = Indexed.get<FieldUse>(Tables.Uses);
    std::vector<LineOfUse> Lines = linesOf(All[Rows[0].InFunctions]);
    for (const FieldUse &Use : All[Rows[0].InInitialisers])
      Lines.push_back({Calls.text(Calls.Globals[Use.In].Name),
                       Calls.text(Calls.Globals[Use.In].File), Use, true});
    return Lines;
  }

  const Graph &Calls;
  const TableFile &Indexed;
  Signals Found;
};

std::string_view operationName(const FieldUse &Use) {
  return Table<std::string_view>(OperationNames)[size_t(Use.Does)];
}

std::string_view kindName(const UsesAnswer &Answer, const FieldUse &Use) {
  return Answer.Of == UsesAnswer::Record ? operationName(Use)
                                         : nameOf(Use.Kind);
}

Style styleOf(Operation Does) {
  return Does == Operation::Free || Does == Operation::Put ? Style::Bad
         : Does < Operation::Address                       ? Style::Warning
                                                           : Style::Plain;
}

} // namespace

std::vector<std::string_view> locksAt(const Graph &Calls, const FieldUse &Use) {
  llvm::SmallVector<llvm::StringRef> Names;
  llvm::StringRef(Calls.text(Use.Locks))
      .split(Names, ", ", -1, /*KeepEmpty=*/false);
  return {Names.begin(), Names.end()};
}

UsesAnswer answerUses(const Graph &Calls, const TableFile &Indexed,
                      std::string_view Spec, std::string_view Kind) {
  constexpr size_t Longest = 400;
  if (Spec.size() > Longest)
    throw InputError("a name has at most {} characters", Longest);
  UsesAnswer Answer = UseLookup(Calls, Indexed).resolve(trim(Spec));
  std::erase_if(Answer.Lines, [&](const LineOfUse &One) {
    return !Kind.empty() && kindName(Answer, One.Use) != Kind &&
           operationName(One.Use) != Kind;
  });
  return Answer;
}

Json usesJson(const Graph &Calls, const UsesAnswer &Answer) {
  constexpr const char *Subjects[] = {"field", "variable", "struct"};
  Json List = Json::array();
  for (const LineOfUse &One : Answer.Lines)
    List.push_back({{"kind", kindName(Answer, One.Use)},
                    {"operation", operationName(One.Use)},
                    {"function", One.In},
                    {"in_initialiser", One.InInitialiser},
                    {"file", One.File},
                    {"line", One.Use.Line},
                    {"text", One.Text},
                    {"marked", One.Use.Marked},
                    {"by_copy", One.Use.ByCopy},
                    {"locks", locksAt(Calls, One.Use)}});
  return {{"schema", "kreach.uses/1"},
          {"field", Answer.Name},
          {"subject", Subjects[Answer.Of]},
          {"starts_with",
           Answer.StartsWith.empty() ? Json() : Json(Answer.StartsWith)},
          {"uses", std::move(List)}};
}

Styled usesText(const Graph &Calls, const UsesAnswer &Answer, size_t Width) {
  std::vector<const LineOfUse *> Sorted =
      mapped(Answer.Lines, [](const LineOfUse &One) { return &One; });
  std::ranges::stable_sort(Sorted, {},
                           [](const LineOfUse *One) { return One->Use.Does; });
  TextTable Rows(2);
  for (const LineOfUse *One : Sorted) {
    const FieldUse &Use = One->Use;
    Rows.add({{fmt::format("{}{}", operationName(Use),
                           Use.Marked   ? " once"
                           : Use.ByCopy ? " (copy)"
                                        : ""),
               styleOf(Use.Does)},
              Styled(One->In, Style::Name) +
                  (One->InInitialiser ? " (initialiser)" : ""),
              {fmt::format("{}:{}", One->File, Use.Line), Style::Place},
              One->Text,
              {Use.Locks ? fmt::format("holds {}", Calls.text(Use.Locks)) : "",
               Style::Good}});
  }
  std::string Note =
      Answer.StartsWith.empty()
          ? ""
          : fmt::format("It starts with a struct {}, and may be allocated or "
                        "freed as one.\n",
                        Answer.StartsWith);
  return Styled(fmt::format("{}{}: {}\n",
                            Answer.Of == UsesAnswer::Record ? "struct " : "",
                            Answer.Name, counted(Sorted.size(), "use")),
                Style::Heading) +
         Rows.fit(Width) + wrapped(Note, Width);
}

} // namespace kreach
