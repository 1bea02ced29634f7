#include "SiteSearch.h"
#include <algorithm>
#include <cmath>
#include <fmt/core.h>
#include <utility>

namespace kreach {
namespace {

/// Which access of a race is reported first is chance.
StackRole roleForClues(StackRole Role) {
  return Role == StackRole::Rival ? StackRole::Crash : Role;
}

std::string_view depthName(size_t Depth, StackRole Role) {
  constexpr std::string_view Names[] = {"0",   "1",   "2",   "3",  "4-5",
                                        "4-5", "6-8", "6-8", "6-8"};
  if (Role != StackRole::Crash && Depth > 2)
    return Depth < 6 ? "3-5" : "deep";
  return Depth < std::size(Names) ? Names[Depth] : "deep";
}

std::string stackReason(StackRole Role, size_t Depth) {
  constexpr std::string_view Innermost[] = {
      "crashes",
      "allocated the object",
      "freed the object",
      "copied the unset value",
      "makes the other access of the race",
      "takes a lock of the report",
      "queued work for the object",
      "was about to be called through a pointer of another type",
      "runs in another task"};
  static_assert(std::size(Innermost) == size_t(StackRole::Other) + 1);
  if (Depth == 0)
    return std::string(Innermost[size_t(Role)]);
  if (Role == StackRole::Crash)
    return fmt::format("is {} above the crash, and could have checked first",
                       Depth == 1 ? "one call"
                                  : fmt::format("{} calls", Depth));
  return fmt::format("is on the {} stack", nameOf(Role));
}

/// The stack's functions, each once and without the machinery.
std::vector<LocatedFrame> locateFrames(SiteSearch &Search, const Stack &Each) {
  constexpr size_t Deepest = 32, DeepestOther = 3;
  std::vector<LocatedFrame> Frames;
  std::set<std::string> Seen;
  std::string InnerFile;
  size_t Depth = 0;
  for (const Frame &At : Each.Frames) {
    if (Depth >= (Each.Role == StackRole::Other ? DeepestOther : Deepest))
      break;
    if (isMachinery(At))
      continue;
    CodePlace Place = Search.Tree.find(At, InnerFile);
    if (!Seen.insert(Place.key()).second)
      continue;
    Frames.push_back({Place, At.Line, Depth, Each.Role});
    if (At.Inlined)
      Search.add(Place, "inlined", 1);
    if (!Place.File.ends_with(".h"))
      InnerFile = Place.File, ++Depth;
  }
  return Frames;
}

void addFrame(SiteSearch &Search, const LocatedFrame &At) {
  constexpr size_t MostTelling = 14;
  Search.candidate(At.Place).OnStack = true;
  StackRole Role = roleForClues(At.Role);
  Search.add(At.Place,
             fmt::format("{}-{}", nameOf(Role), depthName(At.Depth, Role)), 1,
             stackReason(At.Role, At.Depth));
  Search.add(At.Place, "on-stacks", 0.4);
  if (At.Role != StackRole::Other && Search.Telling.size() < MostTelling &&
      At.Depth < (At.Role == StackRole::Crash ? 5 : 2))
    Search.Telling.push_back(At);
}

/// Shared code is mostly handed its bad argument by the next file up, and a
/// subsystem's outermost frame is where input should be checked.
void markBorders(SiteSearch &Search, std::span<const LocatedFrame> Frames) {
  std::set<std::string_view> Files, Folders;
  const CodePlace *Inner = nullptr;
  for (const auto &[Place, Line, Depth, Role] : Frames) {
    if (Place.File.ends_with(".h"))
      continue;
    if (Files.insert(Place.File).second && Depth < 8)
      Search.add(Place, "first-in-file", 1);
    if (Folders.insert(directoryOf(Place.File)).second && Depth < 8)
      Search.add(Place, "first-in-folder", 1);
    if (Inner && Role == StackRole::Crash && Inner->File != Place.File)
      Search.add(*Inner, "last-in-file", 1);
    if (Inner && Folders.size() <= 3 &&
        directoryOf(Inner->File) != directoryOf(Place.File))
      Search.add(*Inner, "last-in-folder", 1);
    Inner = &Place;
  }
}

/// The function from which both the crash and, say, the free were called knew
/// of both. It, or one of the two that it called, got their order wrong.
void markFork(SiteSearch &Search, std::span<const LocatedFrame> Crash,
              std::span<const LocatedFrame> Related) {
  auto Key = [](const LocatedFrame &At) { return At.Place.key(); };
  auto InRelated = std::ranges::find_first_of(Related, Crash, {}, Key, Key);
  if (InRelated == Related.end())
    return;
  auto InCrash = std::ranges::find(Crash, Key(*InRelated), Key);
  // A leak's report has only one stack, in both roles.
  if (InRelated == Related.begin() && InCrash == Crash.begin() &&
      Related.size() == Crash.size())
    return;
  Search.add(InCrash->Place, "fork", 1);
  if (InRelated != Related.begin())
    Search.add(InRelated[-1].Place, "below-fork", 1);
  if (InCrash != Crash.begin())
    Search.add(InCrash[-1].Place, "below-fork", 1);
}

/// A frame that crashes all over the kernel have passed through is seldom to
/// blame, and hardly counts as a step away from the crash.
void weighFrames(SiteSearch &Search, std::span<const LocatedFrame> Frames,
                 std::map<std::string, SuspectFrame> &Into) {
  double Distance = 0;
  for (const LocatedFrame &At : Frames) {
    bool IsCrash = roleForClues(At.Role) == StackRole::Crash,
         InHeader = At.Place.File.ends_with(".h");
    double Spread = Search.Past.spreadOf(At.Place.Function, Search.Before),
           Rarity = 1 / (1 + Spread / 2), Nearness = Rarity / (1 + Distance);
    Clues &Seen = Search.candidate(At.Place).Seen;
    Seen["widespread"] = std::log1p(Spread) / 2;
    double &Near = Seen[IsCrash ? "near-crash" : "near-related"];
    Near = std::max(Near, Nearness);
    Distance += InHeader ? 0 : Rarity;
    if (!At.Place.isInTree())
      continue;
    double &Weight = Into.try_emplace(At.Place.key(), SuspectFrame{At.Place})
                         .first->second.Weight;
    Weight =
        std::max(Weight, Nearness * (IsCrash ? 1 : 0.7) * (InHeader ? 0.5 : 1));
  }
}

void chooseSuspects(SiteSearch &Search,
                    const std::map<std::string, SuspectFrame> &Weighed) {
  constexpr size_t Most = 10;
  double Sum = 0, Heaviest = 0;
  for (const auto &[Key, Each] : Weighed)
    Sum += Each.Weight, Heaviest = std::max(Heaviest, Each.Weight);
  for (const auto &[Key, Each] : Weighed) {
    Search.FileShares[Each.Place.File] += Each.Weight / Sum;
    Search.FolderShares[std::string(directoryOf(Each.Place.File))] +=
        Each.Weight / Sum;
    Search.Suspects.push_back({Each.Place, Each.Weight / Heaviest});
  }
  std::ranges::stable_sort(Search.Suspects, std::greater(),
                           &SuspectFrame::Weight);
  Search.Suspects.resize(std::min(Search.Suspects.size(), Most));
}

} // namespace

void addStackSites(SiteSearch &Search) {
  std::vector<LocatedFrame> Crash =
      locateFrames(Search, {StackRole::Crash, Search.Report.frames()});
  std::map<std::string, SuspectFrame> Weighed;
  for (const Stack &Each : Search.Report.Stacks) {
    std::vector<LocatedFrame> Frames = locateFrames(Search, Each);
    for (const LocatedFrame &At : Frames)
      addFrame(Search, At);
    markBorders(Search, Frames);
    if (Each.Role == StackRole::Other)
      continue;
    weighFrames(Search, Frames, Weighed);
    if (Each.Role != StackRole::Crash)
      markFork(Search, Crash, Frames);
  }
  for (const LocatedFrame &At : Crash)
    if (At.Place.File == Search.Report.GuiltyFile) {
      Search.add(At.Place, "first-in-guilty-file", 1);
      break;
    }
  chooseSuspects(Search, Weighed);
}

} // namespace kreach
