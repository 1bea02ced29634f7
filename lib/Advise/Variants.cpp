#include "kreach/Advise/Variants.h"
#include "FixShape.h"
#include "OmissionFlow.h"
#include "kreach/Detectors/Queries.h"
#include "kreach/Support/Browse.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <cmath>

namespace kreach {
namespace {

/// A function that is worth comparing with the fix.
struct Relative {
  CodePlace Place;
  /// How it is related, and the factor that this gives its score.
  std::string Relation;
  double Closeness = 1;
  LineTerms Terms;
};

using Relatives = std::map<std::string, Relative>;

class RelativeFinder {
public:
  explicit RelativeFinder(TreeFunctions &Tree)
      : Tree(Tree), Calls(Tree.graph()) {}

  void addFor(const FixShape &Shape) {
    const CodePlace &Origin = Shape.Origin;
    auto TargetOf = [&](InstallId Id) { return Calls.Installs[Id].Target; };
    if (Origin.Id != None)
      for (const SiblingGroup &Group : siblingsOf(Calls, Origin.Id))
        addNearest(mapped(Group.Others, TargetOf), Origin, 1,
                   fmt::format("also fills {}",
                               Calls.text(Calls.Installs[Group.Own].Slot)));
    for (const CodePlace &Place : Tree.functionsIn(Origin.File))
      add(Place, 0.95, "is in the same file");
    std::set<std::pair<double, std::string>, std::greater<>> Names;
    for (const auto &[Hash, Term] : Shape.Flaw)
      if (!Term.Name.empty())
        Names.emplace(Term.Weight, Term.Name);
    constexpr size_t MostNames = 6;
    for (size_t Taken = 0; const auto &[Weight, Name] : Names)
      if (Taken++ < MostNames)
        addUsersOf(Name, Origin);
    addFolder(Origin);
  }

  Relatives Found;

private:
  void add(const CodePlace &Place, double Closeness, const std::string &How) {
    Relative &Known =
        Found.try_emplace(Place.key(), Relative{Place, How, Closeness})
            .first->second;
    if (Closeness > Known.Closeness)
      Known = {Place, How, Closeness};
  }

  /// Of a name that thousands use, only the users nearest in the tree are read.
  void addNearest(std::vector<FunctionId> Ids, const CodePlace &Origin,
                  double Closeness, const std::string &How) {
    constexpr size_t Most = 400, Room = 6000;
    sortDistinct(Ids);
    std::ranges::stable_sort(Ids, std::greater(), [&](FunctionId Id) {
      return std::ranges::mismatch(Origin.File, Calls.file(Id)).in1;
    });
    Ids.resize(std::min(Ids.size(), Found.size() < Room ? Most : Most / 10));
    for (FunctionId Id : Ids)
      add(Tree.placeOf(Id), Closeness, How);
  }

  void addUsersOf(std::string_view Name, const CodePlace &Origin) {
    std::vector<FunctionId> Users;
    if (Name.starts_with("->")) {
      std::string Ending = '.' + std::string(Name.substr(2));
      if (Origin.Id != None)
        for (Table<FieldUse> Uses : Tree.signals().fieldsOf(Origin.Id))
          if (Calls.text(Uses[0].Field).ends_with(Ending))
            for (const FieldUse &Use : Uses)
              Users.push_back(Use.In);
    } else {
      std::string_view Word = Name.substr(0, Name.find('('));
      for (FunctionId Callee : Calls.functionsNamed(Word))
        for (SiteId Site : Calls.callersOf(Callee))
          Users.push_back(Calls.Sites[Site].Caller);
      if (Users.empty())
        Users = usersOfMacro(Word, Origin);
    }
    addNearest(std::move(Users), Origin, 0.85, "");
  }

  std::vector<FunctionId> usersOfMacro(std::string_view Name,
                                       const CodePlace &Origin) const {
    std::vector<FunctionId> Users;
    Symbol Wanted = 0;
    for (const MacroUse &Use :
         Origin.Id == None ? Calls.Macros : Calls.macrosOf(Origin.Id))
      if (!Wanted && Calls.text(Use.Name) == Name)
        Wanted = Use.Name;
    for (FunctionId Id = 0; Wanted && Id < Calls.Functions.size(); ++Id)
      if (std::ranges::count(Calls.macrosOf(Id), Wanted, &MacroUse::Name))
        Users.push_back(Id);
    return Users;
  }

  /// By text, so that files which this config leaves out are read too.
  void addFolder(const CodePlace &Origin) {
    constexpr size_t MostFiles = 80;
    fs::path Folder = directoryOf(Origin.File);
    if (!Folders.insert(Folder).second)
      return;
    std::vector<std::string> Files;
    const fs::path &Root = Tree.index().origin().Build.SourceRoot;
    for (const fs::path &File : entriesOf(Root / Folder))
      if (File.extension() == ".c")
        Files.push_back(Folder / File.filename());
    std::ranges::sort(Files);
    std::ranges::stable_sort(Files, std::greater(), [&](const std::string &F) {
      return std::ranges::mismatch(Origin.File, F).in1;
    });
    Files.resize(std::min(Files.size(), MostFiles));
    for (const std::string &File : Files)
      for (const CodePlace &Place : Tree.functionsIn(File))
        add(Place, 0.9, "is in the same directory");
  }

  TreeFunctions &Tree;
  const Graph &Calls;
  std::set<std::string> Folders;
};

/// A term that most of the relatives have says little.
void weighByRarity(std::vector<FixShape> &Shapes, const Relatives &Pool) {
  constexpr double Unread = 500;
  std::unordered_map<uint64_t, std::pair<size_t, const Relative *>> Users;
  for (const FixShape &Shape : Shapes)
    for (const FixShape::Terms *Terms : {&Shape.Flaw, &Shape.Cure})
      for (const auto &[Hash, Term] : *Terms)
        Users[Hash];
  for (const auto &[Key, One] : Pool)
    for (const std::vector<CodeTerm> &Line : One.Terms)
      for (const CodeTerm &Term : Line)
        if (auto Known = Users.find(Term.Hash);
            Known != Users.end() && Known->second.second != &One)
          Known->second = {Known->second.first + 1, &One};
  for (FixShape &Shape : Shapes)
    for (FixShape::Terms *Terms : {&Shape.Flaw, &Shape.Cure})
      for (auto &[Hash, Term] : *Terms) {
        size_t Count = Users[Hash].first;
        // What only the fixed function has cannot be expected of another.
        Term.Weight *= std::log((Pool.size() + Unread) / (Count + 2)) *
                       (Terms == &Shape.Flaw && Count <= 1 ? 0.4 : 1);
      }
}

/// Where in a function the terms of one set stand.
class TermPlaces {
public:
  /// \p Skipped counts from the function's first line, which is 0.
  TermPlaces(const FixShape::Terms &Wanted, const LineTerms &Lines,
             const std::function<bool(size_t)> &Skipped) {
    for (const auto &[Hash, Term] : Wanted)
      Whole += Term.Weight;
    for (size_t Line = 0; Line < Lines.size(); ++Line)
      for (const CodeTerm &Term : Lines[Line])
        if (auto Known = Wanted.find(Term.Hash);
            Known != Wanted.end() && !Skipped(Line)) {
          Places[Term.Hash].first = &Known->second;
          Places[Term.Hash].second.push_back(Line);
          ByLine[Line] += Known->second.Weight;
        }
  }

  /// The share of the weight that stands between two lines.
  double share(size_t First, size_t Last,
               std::vector<const FixShape::Term *> *Met = nullptr) const {
    double Sum = 0;
    for (const auto &[Hash, Found] : Places)
      if (auto Next = std::ranges::lower_bound(Found.second, First);
          Found.first->IsLoose ||
          (Next != Found.second.end() && *Next <= Last)) {
        Sum += Found.first->Weight;
        if (Met)
          Met->push_back(Found.first);
      }
    return Whole > 0 ? Sum / Whole : 0;
  }

  /// The weight on each line that has any.
  std::map<size_t, double> ByLine;

private:
  std::map<uint64_t, std::pair<const FixShape::Term *, std::vector<size_t>>>
      Places;
  double Whole = 0;
};

std::string heaviestNames(std::vector<const FixShape::Term *> Terms) {
  std::erase_if(Terms, [](const FixShape::Term *T) { return T->Name.empty(); });
  std::ranges::sort(Terms, std::greater(), [](const FixShape::Term *Term) {
    return std::pair(Term->Weight, Term->Name);
  });
  std::vector<std::string> Names;
  for (const FixShape::Term *Term : Terms)
    if (Names.size() < 3)
      Names.push_back(Term->Name);
  return join(Names, ", ");
}

std::vector<std::string>
variantReasons(const FixShape &Shape, std::vector<const FixShape::Term *> Has,
               std::vector<const FixShape::Term *> Cured) {
  std::vector<const FixShape::Term *> Lacks;
  for (const auto &[Hash, Term] : Shape.Cure)
    if (!std::ranges::count(Cured, &Term) && !Shape.Flaw.contains(Hash))
      Lacks.push_back(&Term);
  std::string Shared = heaviestNames(std::move(Has)),
              Missing = heaviestNames(std::move(Lacks));
  std::vector<std::string> Reasons = {
      Shared.empty() ? "has lines of the same form" : "also uses " + Shared};
  if (!Missing.empty())
    Reasons.push_back("lacks " + Missing);
  return Reasons;
}

/// A line whose text is like that of one hunk.
struct VariantLead {
  const FixShape *Shape;
  const Relative *In;
  Variant Is;
  /// Of neighbouring lines, which match alike, this names the most telling.
  double Merit;
  /// None if the hunk has no omission, so that the likeness is all there is.
  std::optional<AnchorUse> Use;

  bool needsFlow() const { return Use && Is.Place.Id != None; }
};

/// The lines that the fix has dealt with in this function.
std::vector<Range> fixedLinesOf(const CodePlace &Place,
                                std::span<const FixShape> All) {
  std::vector<Range> Fixed;
  for (const FixShape &Each : All)
    if (Each.Origin.key() == Place.key() ||
        (Each.Origin.File == Place.File && Each.Lines.contains(Place.Line)))
      Fixed.push_back(Each.Lines.Count ? Each.Lines : Range{0, None});
  return Fixed;
}

/// Whether "->name" is a field of other records here than in the fixed code.
bool isNamesake(const TreeFunctions &Tree, std::string_view Name,
                const CodePlace &Origin, const CodePlace &Other) {
  auto FieldsIn = [&](const CodePlace &Place) {
    std::vector<Symbol> Fields;
    if (Place.Id != None && Name.starts_with("->"))
      for (Table<FieldUse> Uses : Tree.signals().fieldsOf(Place.Id))
        if (memberOf(Tree.graph().text(Uses[0].Field)) == Name.substr(2))
          Fields.push_back(Uses[0].Field);
    return Fields;
  };
  std::vector<Symbol> Fixed = FieldsIn(Origin), Own = FieldsIn(Other);
  return !Fixed.empty() && !Own.empty() &&
         std::ranges::find_first_of(Own, Fixed) == Own.end();
}

void addLeads(const TreeFunctions &Tree, const FixShape &Shape,
              const Relative &Other, std::span<const FixShape> All,
              std::vector<VariantLead> &Leads) {
  constexpr double MuchAlike = 50;
  const CodePlace &Place = Other.Place;
  std::vector<Range> Fixed = fixedLinesOf(Place, All);
  auto IsFixed = [&](size_t Line) {
    return std::ranges::any_of(
        Fixed, [&](Range Lines) { return Lines.contains(Place.Line + Line); });
  };
  // What the fix adds to a function may well cover the rest of it. And with no
  // check, lock or release to show, only code that is much alike is a lead.
  const Omission &Omitted = Shape.Omitted;
  bool ByText = Omitted.Is == Omission::Kind::Other;
  double Least = !Fixed.empty()                                 ? 0.5
                 : ByText || Omitted.Is == Omission::Kind::Step ? 0.4
                                                                : 0.25;
  // Such a call is wanted for reasons that only the code around it shares.
  if (Omitted.Is == Omission::Kind::Step &&
      directoryOf(Place.File) != directoryOf(Shape.Origin.File))
    return;
  TermPlaces Flaw(Shape.Flaw, Other.Terms, IsFixed);
  if (Flaw.share(0, SIZE_MAX) < Least)
    return;
  TermPlaces Cure(Shape.Cure, Other.Terms, IsFixed);
  std::vector<AnchorUse> Uses = anchorUsesIn(Tree.linesOf(Place), Omitted);
  double Kinship =
      Other.Closeness *
      (0.85 + 0.15 * nameLikeness(Place.Function, Shape.Origin.Function));
  for (auto [Line, Own] : Flaw.ByLine) {
    size_t First = Line - std::min<size_t>(Line, Shape.Reach),
           Last = Line + Shape.Reach;
    std::vector<const FixShape::Term *> Has, Cured;
    double Match = Flaw.share(First, Last, &Has),
           Done = ByText ? Cure.share(Shape.OnlyAdds ? 0 : First, Last, &Cured)
                         : 0,
           Score = 100 * Kinship * Match * (1 - Done * Done);
    if (Match < Least || (ByText && Score < MuchAlike))
      continue;
    VariantLead Lead{&Shape,
                     &Other,
                     {.Place = Place,
                      .Line = unsigned(Place.Line + Line),
                      .Score = Score,
                      .Like = Shape.Origin.Function.empty()
                                  ? Shape.Origin.File
                                  : Shape.Origin.Function},
                     Score * std::pow(Own, 0.25)};
    if (ByText) {
      Lead.Is.Reasons = variantReasons(Shape, std::move(Has), std::move(Cured));
      Leads.push_back(Lead);
    }
    for (AnchorUse &Use : Uses) {
      if (Use.Line != Line)
        continue;
      Use.IsMuchAlike = Score >= MuchAlike;
      if (Use.IsMuchAlike ||
          !isNamesake(Tree, Use.Of.Name, Shape.Origin, Place))
        Leads.emplace_back(Lead).Use = Use;
    }
  }
}

/// Keeps the leads that lack the step, and says what they lack.
void confirmLeads(const Index &Kernel, std::span<const FixShape> Shapes,
                  std::vector<VariantLead> &Leads) {
  // If there are too many to read, those that the text suspects come first.
  std::ranges::stable_sort(Leads, std::greater(), [](const VariantLead &One) {
    return std::pair(One.Use && !One.Use->Lacks.empty(), One.Is.Score);
  });
  std::vector<CodePlace> Built;
  for (const VariantLead &One : Leads)
    if (One.needsFlow())
      Built.push_back(One.Is.Place);
  OmissionFlow Flow(Kernel, Built, mapped(Shapes, [](const FixShape &Shape) {
                      return &Shape.Omitted;
                    }));
  std::map<std::pair<const Relative *, const FixShape *>,
           std::vector<std::string>>
      Anchors;
  for (VariantLead &One : Leads) {
    if (std::optional<std::string> Lack =
            One.needsFlow()
                ? Flow.lackAt(One.Is.Place, *One.Use, One.Shape->Omitted)
                : std::nullopt) {
      One.Is.IsFromFlow = true;
      One.Use->Lacks = *Lack;
    }
    if (One.Use && !One.Use->Lacks.empty())
      Anchors[{One.In, One.Shape}].push_back(One.Use->Of.Name);
  }
  std::erase_if(Leads, [](const VariantLead &One) {
    return One.Use && One.Use->Lacks.empty();
  });
  for (VariantLead &One : Leads)
    if (One.Use) {
      std::vector<std::string> &Names = Anchors[{One.In, One.Shape}];
      sortDistinct(Names);
      One.Is.Reasons = {"also uses " + join(abridged(Names, 3), ", "),
                        One.Use->Lacks};
    }
}

/// Each function's best hunk, at that hunk's most telling line.
std::vector<Variant> bestOfEach(const Index &Kernel,
                                std::vector<VariantLead> Leads) {
  std::ranges::stable_sort(Leads, std::greater(), &VariantLead::Merit);
  std::set<std::pair<const Relative *, const FixShape *>> Seen;
  std::map<std::string, Variant> Best;
  for (VariantLead &One : Leads) {
    Variant &Known = Best[One.Is.Place.key()];
    if (!Seen.emplace(One.In, One.Shape).second || One.Is.Score <= Known.Score)
      continue;
    Known = std::move(One.Is);
    if (!One.In->Relation.empty())
      Known.Reasons.push_back(One.In->Relation);
    if (!Known.IsFromFlow)
      Known.Reasons.emplace_back("was compared as text only");
    if (Known.Place.Id != None)
      Known.State = Kernel.reach()[Known.Place.Id].State;
  }
  return mapped(Best, [](auto &Row) { return std::move(Row.second); });
}

} // namespace

void checkFixSize(const std::vector<Patch> &Series) {
  constexpr size_t MaxFixSize = 2 * MiB;
  size_t Size = 0;
  for (const Patch &Each : Series)
    for (const FileDiff &File : Each.Files)
      for (const Hunk &Part : File.Hunks)
        for (const std::string &Line : Part.Lines)
          Size += Line.size() + 1;
  if (Size > MaxFixSize)
    throw InputError(
        "the patch's hunks are larger than the limit of {} MiB for a "
        "fix; give only the patch that fixes the bug",
        MaxFixSize / MiB);
}

std::string diffText(std::span<const FileDiff> Files) {
  std::string Text;
  for (const FileDiff &File : Files) {
    Text += fmt::format("--- a/{0}\n+++ b/{0}\n", oneLine(File.path()));
    for (const Hunk &Part : File.Hunks)
      Text += fmt::format("{}\n{}\n", Part.Header, join(Part.Lines, "\n"));
  }
  return Text;
}

std::vector<Variant> findVariants(TreeFunctions &Tree,
                                  std::span<const FileDiff> Fix) {
  std::vector<FixShape> Shapes = fixShapes(Tree, Fix);
  RelativeFinder Finder(Tree);
  for (const FixShape &Shape : Shapes)
    Finder.addFor(Shape);
  Relatives &Pool = Finder.Found;
  for (auto &[Key, Other] : Pool)
    Other.Terms = termsOfLines(Tree.linesOf(Other.Place));
  weighByRarity(Shapes, Pool);

  std::vector<VariantLead> Leads;
  for (const auto &[Key, Other] : Pool)
    for (const FixShape &Shape : Shapes)
      addLeads(Tree, Shape, Other, Shapes, Leads);
  confirmLeads(Tree.index(), Shapes, Leads);
  std::vector<Variant> Found = bestOfEach(Tree.index(), std::move(Leads));
  std::ranges::stable_sort(Found, std::greater(), &Variant::Score);
  return Found;
}

} // namespace kreach
