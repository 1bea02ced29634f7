#include "kreach/Patch/Apply.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <map>

namespace kreach {
namespace {

using LineList = std::vector<std::string_view>;

/// The lines of one side of a hunk; \p Other marks those of the other side.
LineList sideOf(const Hunk &Part, char Other) {
  LineList Lines;
  for (std::string_view Line : Part.Lines)
    if (Line[0] != Other)
      Lines.push_back(Line.substr(1));
  return Lines;
}

/// Where \p Wanted starts, as near to \p Expected as can be and not before
/// \p First.
std::optional<size_t> locate(const LineList &Lines, const LineList &Wanted,
                             size_t First, int64_t Expected) {
  if (First + Wanted.size() > Lines.size())
    return std::nullopt;
  auto Low = int64_t(First), High = int64_t(Lines.size() - Wanted.size());
  Expected = std::clamp(Expected, Low, High);
  for (int64_t Step = 0; Expected + Step <= High || Expected - Step >= Low;
       ++Step)
    for (int64_t At : {Expected + Step, Expected - Step})
      if (At >= Low && At <= High &&
          std::equal(Wanted.begin(), Wanted.end(), Lines.begin() + At))
        return At;
  return std::nullopt;
}

/// The tree as some patches, applied or reverted, would leave it.
class PatchedTree {
public:
  PatchedTree(const TreeReader &Read, bool Reverse)
      : Read(Read), Reverse(Reverse) {}

  std::optional<std::string> get(const std::string &Path) const {
    if (auto Found = Changed.find(Path); Found != Changed.end())
      return Found->second;
    std::optional<std::string> Bytes = Path.empty() ? std::nullopt : Read(Path);
    return Bytes ? std::optional(cleanText(*Bytes)) : Bytes;
  }

  void apply(const Patch &Change) {
    for (size_t I = 0, N = Change.Files.size(); I < N && Misfit.empty(); ++I)
      applyFile(Change.Files[Reverse ? N - 1 - I : I]);
  }

  /// Why a patch did not fit; empty if all did.
  std::string Misfit;
  size_t HunksFitted = 0, LinesMatched = 0, Displacement = 0;

private:
  void applyFile(const FileDiff &File) {
    const std::string &From = Reverse ? File.NewPath : File.OldPath,
                      &To = Reverse ? File.OldPath : File.NewPath;
    if (File.Binary)
      return;
    std::optional<std::string> Text =
        get(From.empty() ? File.CopiedFrom : From);
    if (!From.empty() && !Text)
      Misfit = "there is no file " + From;
    // A plain diff cannot tell an empty file from a missing one.
    else if (From != To && !get(To).value_or("").empty())
      Misfit = To + " already exists";
    if (!Misfit.empty())
      return;
    std::string Result = applyHunks(Text.value_or(""), File);
    Changed[From] = std::nullopt;
    if (!To.empty())
      Changed[To] = std::move(Result);
  }

  std::string applyHunks(const std::string &Text, const FileDiff &File) {
    LineList Lines = splitLines(Text);
    std::string Result;
    auto Append = [&](auto First, auto Last) {
      for (; First != Last; ++First)
        Result.append(*First) += '\n';
    };
    size_t Done = 0;
    int64_t Drift = 0;
    for (const Hunk &Part : File.Hunks) {
      LineList From = sideOf(Part, Reverse ? '-' : '+'),
               To = sideOf(Part, Reverse ? '+' : '-');
      int64_t Stated =
          int64_t(Reverse ? Part.NewStart : Part.OldStart) - !From.empty();
      std::optional<size_t> At = locate(Lines, From, Done, Stated + Drift);
      if (!At) {
        Misfit = fmt::format("hunk {} of {} ({}) matches nowhere",
                             &Part - File.Hunks.data() + 1, File.path(),
                             Part.Header);
        return {};
      }
      Drift = int64_t(*At) - Stated;
      Displacement += std::abs(Drift);
      ++HunksFitted;
      LinesMatched += From.size();
      Append(Lines.begin() + Done, Lines.begin() + *At);
      Append(To.begin(), To.end());
      Done = *At + From.size();
    }
    Append(Lines.begin() + Done, Lines.end());
    return Result;
  }

  const TreeReader &Read;
  bool Reverse;
  std::map<std::string, std::optional<std::string>> Changed;
};

/// The guess that the tree holds the first Held patches.
struct Attempt {
  size_t Held;
  PatchedTree Before, After;

  Attempt(const std::vector<Patch> &Series, size_t Held, const TreeReader &Read)
      : Held(Held), Before(Read, true), After(Read, false) {
    for (size_t I = Held; I > 0; --I)
      Before.apply(Series[I - 1]);
    for (size_t I = Held; I < Series.size(); ++I)
      After.apply(Series[I]);
  }

  bool fits() const { return Before.Misfit.empty() && After.Misfit.empty(); }
  /// Code repeats itself, so a patch may fit both ways. The way that moves its
  /// hunks least is right, and of equals the one that matched more text.
  auto merit() const {
    return std::tuple(fits(), Before.HunksFitted + After.HunksFitted,
                      -int64_t(Before.Displacement + After.Displacement),
                      Before.LinesMatched + After.LinesMatched);
  }
};

std::vector<FileVersions> versionsOf(const std::vector<Patch> &Series,
                                     const Attempt &Fit) {
  std::map<std::string, FileVersions> ByPath;
  for (const Patch &Change : Series)
    for (const FileDiff &File : Change.Files) {
      FileVersions Entry{.OldPath = File.OldPath};
      if (auto Earlier = ByPath.extract(File.OldPath))
        Entry = std::move(Earlier.mapped());
      Entry.Path = File.path();
      Entry.Binary |= File.Binary;
      ByPath.try_emplace(File.path(), std::move(Entry));
    }
  std::vector<FileVersions> Files;
  for (auto &[Path, Entry] : ByPath) {
    if (!Entry.Binary) {
      Entry.Before = Fit.Before.get(Entry.OldPath);
      Entry.After = Fit.After.get(Path);
    }
    Files.push_back(std::move(Entry));
  }
  return Files;
}

} // namespace

AppliedSeries applySeries(const std::vector<Patch> &Series,
                          const TreeReader &Read) {
  std::optional<Attempt> Best;
  auto Try = [&](size_t Held) {
    if (Attempt Next(Series, Held, Read); !Best || Next.merit() > Best->merit())
      Best.emplace(std::move(Next));
  };
  Try(0);
  Try(Series.size());
  for (size_t Held = 1; Held < Series.size() && !Best->fits(); ++Held)
    Try(Held);
  if (!Best->fits())
    throw InputError(
        "the patch fits this tree neither forwards nor in reverse: "
        "{}; check out the commit that it was made for",
        Best->After.Misfit.empty() ? Best->Before.Misfit : Best->After.Misfit);
  return {Best->Held, versionsOf(Series, *Best)};
}

} // namespace kreach
