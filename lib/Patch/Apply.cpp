#include "kreach/Patch/Apply.h"
#include "Hunks.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"
#include <map>
#include <set>

namespace kreach {
namespace {

using PathSet = std::set<std::string>;

/// The files that no model may see, and those that a rename or a copy gives the
/// text of one.
PathSet withheldPaths(const std::vector<Patch> &Series,
                      const VisibleTree &Tree) {
  PathSet Withheld;
  std::multimap<std::string, std::string> Passes;
  for (const Patch &Change : Series)
    for (const FileDiff &File : Change.Files) {
      for (const std::string *Path :
           {&File.OldPath, &File.NewPath, &File.CopiedFrom})
        if (!Path->empty() && (File.IsLink || !Tree.allows(*Path)))
          Withheld.insert(*Path);
      if (!File.CopiedFrom.empty())
        Passes.emplace(File.CopiedFrom, File.NewPath);
      // Both ways, as the patch may be reverted.
      if (!File.OldPath.empty() && !File.NewPath.empty())
        Passes.insert(
            {{File.OldPath, File.NewPath}, {File.NewPath, File.OldPath}});
    }
  for (std::vector Todo(Withheld.begin(), Withheld.end()); !Todo.empty();) {
    auto [Next, End] = Passes.equal_range(Todo.back());
    Todo.pop_back();
    for (; Next != End; ++Next)
      if (Withheld.insert(Next->second).second)
        Todo.push_back(Next->second);
  }
  return Withheld;
}

/// What only the tree can tell of a diff with no header of git's.
void settlePaths(std::vector<Patch> &Series, const fs::path &Root) {
  PathSet Made;
  auto Exists = [&](const std::string &Path) {
    return Made.contains(Path) || isThere(Root / Path);
  };
  auto HasTop = [&](const std::string &Path) {
    return Exists(Path.substr(0, Path.find('/')));
  };
  for (Patch &Change : Series)
    for (FileDiff &File : Change.Files) {
      // "linux/a.c.orig" against "linux/a.c" names the tree itself.
      std::string Rest = File.path().substr(File.path().find('/') + 1);
      if (!File.HasGitHeader && !HasTop(File.path()) && HasTop(Rest))
        for (std::string *Path : {&File.OldPath, &File.NewPath})
          *Path = Path->empty() ? "" : Rest;
      // `diff -N` names a missing file like any other.
      if (!File.HasGitHeader && File.Hunks.size() == 1 &&
          File.OldPath == File.NewPath && !Exists(File.path())) {
        if (!File.Hunks[0].OldStart)
          File.OldPath.clear();
        else if (!File.Hunks[0].NewStart)
          File.NewPath.clear();
      }
      if (!File.NewPath.empty())
        Made.insert(File.NewPath);
    }
}

/// The tree as some patches, applied or reverted, would leave it.
class PatchedTree {
public:
  /// Of the \p Unread files, only whether they exist is known.
  PatchedTree(TreeReader Read, const PathSet &Unread)
      : Read(std::move(Read)), Unread(&Unread) {}

  std::optional<std::string> get(const std::string &Path) const {
    auto Found = Changed.find(Path);
    return Found != Changed.end() ? Found->second
           : Path.empty()         ? std::nullopt
                                  : Read(Path);
  }

  void apply(const Patch &Change, bool Reverse) {
    if (!Fit.Misfit.empty())
      return;
    for (size_t I = 0, N = Change.Files.size(); I < N && Fit.Misfit.empty();
         ++I)
      applyFile(Change.Files[Reverse ? N - 1 - I : I], Reverse);
    if (!Fit.Misfit.empty() && !Change.Subject.empty())
      Fit.Misfit =
          fmt::format("in \"{}\", {}", oneLine(Change.Subject), Fit.Misfit);
  }

  /// How the patch would fit on top of this tree.
  HunkFit attempt(const Patch &Change, bool Reverse) const {
    PatchedTree Trial([this](const std::string &Path) { return get(Path); },
                      *Unread);
    Trial.apply(Change, Reverse);
    return Trial.Fit;
  }

  HunkFit Fit;

private:
  void applyFile(const FileDiff &File, bool Reverse) {
    const std::string &From = Reverse ? File.NewPath : File.OldPath,
                      &To = Reverse ? File.OldPath : File.NewPath,
                      &Source = From.empty() ? File.CopiedFrom : From;
    std::optional<std::string> Text = get(Source);
    if (!Source.empty() && !Text && !File.Binary)
      Fit.Misfit = "there is no file " + oneLine(Source);
    // A plain diff cannot tell an empty file from a missing one.
    else if (From != To && !get(To).value_or("").empty())
      Fit.Misfit = oneLine(To) + " already exists";
    if (!Fit.Misfit.empty())
      return;
    std::string Result =
        Unread->contains(File.path())
            ? ""
            : applyHunks(Text.value_or(""), File, Reverse, Fit);
    set(From, std::nullopt);
    if (!To.empty())
      set(To, std::move(Result));
  }

  void set(const std::string &Path, std::optional<std::string> Text) {
    std::optional<std::string> &Kept = Changed[Path];
    Size = Size - (Kept ? Kept->size() : 0) + (Text ? Text->size() : 0);
    if (Size > MaxChangedSize)
      throw InputError(
          "the changed files are larger together than the limit of "
          "{} MiB; take fewer patches at a time",
          MaxChangedSize / MiB);
    Kept = std::move(Text);
  }

  TreeReader Read;
  const PathSet *Unread;
  std::map<std::string, std::optional<std::string>> Changed;
  size_t Size = 0;
};

/// Which of the patches the tree is taken to hold.
enum class HeldPatches : uint8_t { None, All, ThoseThatRevert };

struct Attempt {
  PatchedTree Before, After;
  size_t Held = 0;
  HunkFit Fit;

  Attempt(const std::vector<Patch> &Series, const PatchedTree &Tree,
          HeldPatches Guess)
      : Before(Tree), After(Tree) {
    std::vector<bool> IsHeld(Series.size());
    for (size_t I = Series.size(); I-- > 0;) {
      IsHeld[I] = Guess == HeldPatches::All;
      if (Guess == HeldPatches::ThoseThatRevert)
        if (HunkFit Back = Before.attempt(Series[I], true); Back.Misfit.empty())
          IsHeld[I] = Back.merit() > Before.attempt(Series[I], false).merit();
      if (IsHeld[I])
        Before.apply(Series[I], true);
      Held += IsHeld[I];
    }
    for (size_t I = 0; I < Series.size(); ++I)
      if (!IsHeld[I])
        After.apply(Series[I], false);
    Fit = After.Fit;
    Fit += Before.Fit;
  }
};

std::vector<FileVersions> versionsOf(const std::vector<Patch> &Series,
                                     const Attempt &Best,
                                     const PathSet &Withheld) {
  std::map<std::string, FileVersions> ByPath;
  for (const Patch &Change : Series)
    for (const FileDiff &File : Change.Files) {
      FileVersions Entry{.OldPath = File.OldPath};
      if (auto Earlier = ByPath.extract(File.OldPath))
        Entry = std::move(Earlier.mapped());
      Entry.Path = File.path();
      Entry.Binary |= File.Binary;
      Entry.Withheld = Withheld.contains(File.path());
      ByPath.try_emplace(File.path(), std::move(Entry));
    }
  std::vector<FileVersions> Files;
  for (auto &[Path, Entry] : ByPath) {
    if (Entry.hasText()) {
      Entry.Before = Best.Before.get(Entry.OldPath);
      Entry.After = Best.After.get(Path);
    }
    Files.push_back(std::move(Entry));
  }
  return Files;
}

/// The files whose text is not compared with the series.
PathSet unreadPaths(const std::vector<Patch> &Series, PathSet Withheld) {
  for (const Patch &Change : Series)
    for (const FileDiff &File : Change.Files)
      if (File.Binary)
        Withheld.insert({File.OldPath, File.NewPath});
  return Withheld;
}

/// The arguments must outlive it.
PatchedTree untouched(const VisibleTree &Tree, const TreeReader &Read,
                      const PathSet &Unread) {
  return {
      [&](const std::string &Path) -> std::optional<std::string> {
        std::error_code Ignored;
        std::optional<std::string> Bytes;
        if (Read)
          Bytes = Read(Path);
        else if (fs::exists(fs::symlink_status(Tree.root() / Path, Ignored)))
          Bytes =
              Unread.contains(Path) || !Tree.find(Path) ? "" : Tree.text(Path);
        return !Bytes ? Bytes : Unread.contains(Path) ? "" : cleanText(*Bytes);
      },
      Unread};
}

bool isInPlace(const HunkFit &Fit) { return Fit.Misfit.empty() && !Fit.Astray; }

/// The better of the two ways in which a series may fit as a whole.
std::pair<Attempt, PatchFit> fitWhole(const std::vector<Patch> &Series,
                                      const PatchedTree &Start,
                                      const PathSet &Unread) {
  Attempt Best(Series, Start, HeldPatches::None),
      Other(Series, Start, HeldPatches::All);
  bool IsHeld = std::pair(isInPlace(Other.Fit), Other.Fit.merit()) >
                std::pair(isInPlace(Best.Fit), Best.Fit.merit());
  if (IsHeld)
    std::swap(Best, Other);
  PatchFit Fit;
  if (Best.Fit.Misfit.empty())
    Fit = {IsHeld ? PatchState::Applied : PatchState::Missing,
           isInPlace(Best.Fit) && Best.Fit.Lines && Unread.empty() &&
               (!isInPlace(Other.Fit) || !Best.Fit.Displacement)};
  return {std::move(Best), Fit};
}

} // namespace

std::string_view nameOf(PatchState State) {
  constexpr std::string_view Names[] = {"missing", "applied", "differs"};
  return Names[size_t(State)];
}

PatchFit fitOf(std::vector<Patch> Series, const VisibleTree &Tree) {
  settlePaths(Series, Tree.root());
  PathSet Unread = unreadPaths(Series, withheldPaths(Series, Tree));
  TreeReader FromDisk;
  return fitWhole(Series, untouched(Tree, FromDisk, Unread), Unread).second;
}

AppliedSeries applySeries(std::vector<Patch> Series, const VisibleTree &Tree,
                          const TreeReader &Read) {
  settlePaths(Series, Tree.root());
  PathSet Withheld = withheldPaths(Series, Tree),
          Unread = unreadPaths(Series, Withheld);
  PatchedTree Start = untouched(Tree, Read, Unread);
  auto [Best, Fit] = fitWhole(Series, Start, Unread);
  if (!Best.Fit.Misfit.empty() && Series.size() > 1)
    if (Attempt Next(Series, Start, HeldPatches::ThoseThatRevert);
        Next.Fit.merit() > Best.Fit.merit())
      Best = std::move(Next);
  if (!Best.Fit.Misfit.empty())
    throw MisfitError(
        "the patch fits this tree neither forwards nor in reverse: "
        "{}; it may be for another version or another project{}",
        Best.Fit.Misfit,
        Series.size() > 1 ? ", or clash with an earlier patch" : "");
  return {Best.Held, Best.Fit.Respaced > 0, versionsOf(Series, Best, Withheld),
          Fit};
}

std::vector<FileDiff> visibleDiffs(std::vector<Patch> Series,
                                   const VisibleTree &Tree) {
  settlePaths(Series, Tree.root());
  PathSet Withheld = withheldPaths(Series, Tree);
  std::vector<FileDiff> Diffs;
  for (Patch &Change : Series)
    for (FileDiff &File : Change.Files) {
      if (Withheld.contains(File.path()))
        File.Hunks.clear();
      Diffs.push_back(std::move(File));
    }
  return Diffs;
}

} // namespace kreach
