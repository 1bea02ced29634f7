#include "kreach/Advise/Variants.h"
#include "FixShape.h"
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

std::string anchorNames(std::span<const Lapse> Lapses) {
  std::vector<std::string> Names;
  for (const Lapse &One : Lapses)
    if (!std::ranges::count(Names, One.Uses))
      Names.push_back(One.Uses);
  return join(abridged(Names, 3), ", ");
}

/// The index also knows the locks that callers and wrappers take.
bool holdsLockAt(const TreeFunctions &Tree, FunctionId Id, unsigned Line,
                 std::string_view Lock) {
  if (Id != None)
    for (Table<FieldUse> Uses : Tree.signals().fieldsOf(Id))
      for (const FieldUse &Use :
           std::ranges::equal_range(Uses, Id, {}, &FieldUse::In))
        if (Use.Line == Line &&
            Tree.graph().text(Use.Locks).find(Lock) != std::string_view::npos)
          return true;
  return false;
}

/// Whether code has what makes the omitted step necessary, and nowhere makes a
/// call that the fix adds.
bool lacksAddedCall(const FixShape &Shape, const TermPlaces &Flaw,
                    const TermPlaces &Cure) {
  std::vector<const FixShape::Term *> Has, Cured;
  Flaw.share(0, SIZE_MAX, &Has);
  Cure.share(0, SIZE_MAX, &Cured);
  return std::ranges::any_of(Shape.Omitted.Anchors,
                             [&](const Omission::Anchor &One) {
                               return std::ranges::count(Has, One.Name,
                                                         &FixShape::Term::Name);
                             }) &&
         std::ranges::any_of(Shape.Cure, [&](const auto &One) {
           return One.second.Name.ends_with("()") &&
                  !std::ranges::count(Cured, &One.second);
         });
}

/// The best match of one hunk's shape in one function.
Variant compareWithFix(const TreeFunctions &Tree, const FixShape &Shape,
                       const Relative &Other, std::span<const FixShape> All) {
  const CodePlace &Place = Other.Place;
  std::vector<Range> Fixed;
  for (const FixShape &Each : All)
    if (Each.Origin.key() == Place.key() ||
        (Each.Origin.File == Place.File && Each.Lines.contains(Place.Line)))
      Fixed.push_back(Each.Lines.Count ? Each.Lines : Range{0, None});
  auto IsFixed = [&](size_t Line) {
    return std::ranges::any_of(
        Fixed, [&](Range Lines) { return Lines.contains(Place.Line + Line); });
  };
  // What the fix adds to a function may well cover the rest of it.
  double Least = Fixed.empty() ? 0.25 : 0.5;
  TermPlaces Flaw(Shape.Flaw, Other.Terms, IsFixed);
  if (Flaw.share(0, SIZE_MAX) < Least)
    return {};
  TermPlaces Cure(Shape.Cure, Other.Terms, IsFixed);
  const Omission &Omitted = Shape.Omitted;
  std::vector<Lapse> Lapses = lapsesIn(Tree.linesOf(Place), Omitted);
  // With no lapse to show, only code that is much alike is a lead.
  constexpr double MuchAlike = 0.4;
  bool MayMatchByText = Omitted.Is == Omission::Kind::Other ||
                        (Omitted.Is == Omission::Kind::Check &&
                         lacksAddedCall(Shape, Flaw, Cure));
  double Kinship =
      Other.Closeness *
      (0.85 + 0.15 * nameLikeness(Place.Function, Shape.Origin.Function));
  Variant Best{Place};
  double BestMerit = 0;
  for (auto [Line, Own] : Flaw.ByLine) {
    auto Lapsed = std::ranges::find(Lapses, Line, &Lapse::Line);
    bool ByText = Lapsed == Lapses.end();
    if (ByText && !MayMatchByText)
      continue;
    size_t First = Line - std::min<size_t>(Line, Shape.Reach),
           Last = Line + Shape.Reach;
    std::vector<const FixShape::Term *> Has, Cured;
    // An added check works from anywhere above.
    double Match = Flaw.share(First, Last, &Has),
           Done = ByText ? Cure.share(Shape.OnlyAdds ? 0 : First, Last, &Cured)
                         : 0,
           Score = 100 * Kinship * Match * (1 - Done * Done);
    // Of neighbouring lines, which match alike, name the most telling.
    double Merit = Score * std::pow(Own, 0.25);
    if (Match < Least || (ByText && Match < MuchAlike) || Done > 0.75 ||
        Merit <= BestMerit ||
        (Omitted.Is == Omission::Kind::Lock &&
         holdsLockAt(Tree, Place.Id, Place.Line + Line, Omitted.Cure)))
      continue;
    BestMerit = Merit;
    Best.Line = Place.Line + Line;
    Best.Score = Score;
    Best.Reasons =
        ByText ? variantReasons(Shape, std::move(Has), std::move(Cured))
               : std::vector{"also uses " + anchorNames(Lapses), Lapsed->Lacks};
    if (!Other.Relation.empty())
      Best.Reasons.push_back(Other.Relation);
  }
  Best.Like =
      Shape.Origin.Function.empty() ? Shape.Origin.File : Shape.Origin.Function;
  return Best;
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

  std::vector<Variant> Found;
  for (const auto &[Key, Other] : Pool) {
    Variant Best;
    for (const FixShape &Shape : Shapes)
      if (Variant Next = compareWithFix(Tree, Shape, Other, Shapes);
          Next.Score > Best.Score)
        Best = std::move(Next);
    if (Best.Place.Id != None)
      Best.State = Tree.index().reach()[Best.Place.Id].State;
    if (Best.Score > 0)
      Found.push_back(std::move(Best));
  }
  std::ranges::stable_sort(Found, std::greater(), &Variant::Score);
  return Found;
}

} // namespace kreach
