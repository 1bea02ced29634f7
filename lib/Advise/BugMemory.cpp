#include "kreach/Advise/BugMemory.h"
#include "kreach/Advise/TreeFunctions.h"
#include "kreach/History/Tally.h"
#include "kreach/Support/Lists.h"
#include <cmath>
#include <set>

namespace kreach {
namespace {

/// The nearer a frame is to the crash, the more it says.
std::map<std::string, float> termsOfBug(const SyzbotBug &Bug) {
  std::map<std::string, float> Terms;
  for (size_t Depth = 0; Depth < Bug.Frames.size(); ++Depth)
    Terms.emplace("frame " + Bug.Frames[Depth].Function, 2.5F / (2.5F + Depth));
  for (const Frame &At : Bug.RelatedFrames)
    Terms.emplace("frame " + At.Function, 0.4F);
  if (!Bug.GuiltyFile.empty()) {
    Terms["file " + Bug.GuiltyFile] = 0.9F;
    Terms["folder " + std::string(directoryOf(Bug.GuiltyFile))] = 0.8F;
  }
  Terms["type " + Bug.Type] = 1.2F;
  return Terms;
}

} // namespace

const MergedFix *fixBefore(const Lifecycle &Life, std::string_view Day) {
  return Life.Fix && isBefore(Life.Reported, Day) &&
                 isBefore(Life.Fix->Date, Day)
             ? &*Life.Fix
             : nullptr;
}

BugMemory::BugMemory(std::vector<Lifecycle> Given) : All(std::move(Given)) {
  for (uint32_t Number = 0; Number < All.size(); ++Number) {
    const Lifecycle &Life = All[Number];
    std::map<std::string, float> Terms = termsOfBug(Life.Bug);
    if (Life.Fix) {
      for (const Frame &Changed : Life.Fix->Shape.Functions)
        Terms["fixed " + Changed.Function] = 1;
      for (const std::string &File : Life.Fix->Shape.Files)
        Terms["fixed-in " + File] = 1;
      for (const auto *Frames : {&Life.Bug.Frames, &Life.Bug.RelatedFrames})
        for (const Frame &At : *Frames)
          Terms["frame-in " + At.File] = 1;
    }
    for (const auto &[Term, Weight] : Terms)
      ByTerm[Term].push_back({Number, Weight});
  }
}

std::span<const BugMemory::Posting>
BugMemory::postings(const std::string &Term, std::string_view Before) const {
  auto Known = ByTerm.find(Term);
  if (Known == ByTerm.end())
    return {};
  return {Known->second.begin(),
          std::ranges::partition_point(Known->second, [&](const Posting &One) {
            return isBefore(All[One.Bug].Reported, Before);
          })};
}

std::vector<Recalled> BugMemory::recall(const SyzbotBug &Bug,
                                        std::string_view Before) const {
  constexpr double LeastSimilarity = 0.03;
  size_t Known =
      std::ranges::partition_point(All,
                                   [&](const Lifecycle &Life) {
                                     return isBefore(Life.Reported, Before);
                                   }) -
      All.begin();
  std::vector<double> Shared(Known);
  double Whole = 0;
  for (const auto &[Term, Weight] : termsOfBug(Bug)) {
    std::span<const Posting> With = postings(Term, Before);
    double Rarity = std::log(1 + (Known + 1.0) / (With.size() + 1.0));
    Whole += Rarity * Weight * Weight;
    for (const Posting &One : With)
      Shared[One.Bug] += Rarity * Weight * std::min(Weight, One.Weight);
  }
  std::vector<Recalled> Matches;
  // From the latest on, so that of equals the latest comes first.
  for (size_t Number = Known; Number-- > 0;)
    if (const Lifecycle &Life = All[Number];
        Shared[Number] >= LeastSimilarity * Whole &&
        (fixBefore(Life, Before) ||
         (!Life.Versions.empty() && isBefore(Life.Versions[0].Day, Before))))
      Matches.push_back({&Life, Shared[Number] / Whole});
  std::ranges::stable_sort(Matches, std::greater(), &Recalled::Similarity);
  return Matches;
}

std::vector<Strategy> BugMemory::strategies(std::string_view Type,
                                            std::string_view Before) const {
  Tally Patterns;
  std::map<std::string, Tally> Localities;
  std::map<std::string, std::string> Examples;
  size_t Fixes = 0;
  for (const Posting &One : postings("type " + std::string(Type), Before))
    if (const MergedFix *Fix = fixBefore(All[One.Bug], Before);
        Fix && !Fix->Shape.Patterns.empty()) {
      const std::string &Pattern = Fix->Shape.Patterns.front();
      ++Fixes;
      Patterns.add(Pattern == "other" ? "" : Pattern);
      Localities[Pattern].add(Fix->Locality);
      if (!Fix->Title.empty())
        Examples[Pattern] = Fix->Title;
    }
  std::vector<Strategy> Found;
  for (const auto &[Pattern, Count] : Patterns.top()) {
    std::vector<Tally::Row> Usual = Localities[Pattern].top(1);
    Found.push_back({Pattern, Count, Fixes, Usual.empty() ? "" : Usual[0].first,
                     Examples[Pattern]});
  }
  return Found;
}

std::vector<Lesson> BugMemory::lessons(std::string_view Type,
                                       std::string_view Before) const {
  std::map<std::pair<std::string, std::string>, Lesson> ByKind;
  for (const Posting &One : postings("type " + std::string(Type), Before)) {
    const std::vector<PatchVersion> &Versions = All[One.Bug].Versions;
    for (size_t At = 1; At < Versions.size(); ++At) {
      const std::vector<std::string> &Tried = Versions[At - 1].Shape.Patterns;
      if (!Versions[At].IsRevision || !isBefore(Versions[At].Day, Before) ||
          Tried.empty() || Tried[0] == "other")
        continue;
      for (const Remark &Said : Versions[At].Reasons) {
        Lesson &Learnt = ByKind
                             .try_emplace({Tried[0], Said.Reason},
                                          Lesson{Tried[0], Said.Reason})
                             .first->second;
        ++Learnt.Revisions;
        if (Said.Source == "review")
          Learnt.Sentence = Said.Sentence;
      }
    }
  }
  auto Found = mapped(ByKind, [](auto &Row) { return std::move(Row.second); });
  std::ranges::stable_sort(Found, std::greater(), &Lesson::Revisions);
  return Found;
}

BlameRecord BugMemory::recordOfFixes(const std::string &Term,
                                     std::string_view Before) const {
  BlameRecord Record;
  for (const Posting &One : postings(Term, Before))
    if (const MergedFix *Fix = fixBefore(All[One.Bug], Before)) {
      ++Record.Fixes;
      Record.LastFixed =
          std::max<std::string_view>(Record.LastFixed, Fix->Date);
    }
  return Record;
}

BlameRecord BugMemory::recordOfFunction(const std::string &Function,
                                        std::string_view Before) const {
  BlameRecord Record = recordOfFixes("fixed " + Function, Before);
  for (const Posting &One : postings("frame " + Function, Before))
    if (const MergedFix *Fix = fixBefore(All[One.Bug], Before);
        Fix && !Fix->Shape.Functions.empty()) {
      ++Record.OnStack;
      Record.Guilty += Fix->Shape.changes({Function});
    }
  return Record;
}

BlameRecord BugMemory::recordOfFile(const std::string &File,
                                    std::string_view Before) const {
  BlameRecord Record = recordOfFixes("fixed-in " + File, Before);
  for (const Posting &One : postings("frame-in " + File, Before))
    if (const MergedFix *Fix = fixBefore(All[One.Bug], Before);
        Fix && !Fix->Shape.Files.empty()) {
      ++Record.OnStack;
      Record.Guilty += std::ranges::count(Fix->Shape.Files, File) > 0;
    }
  return Record;
}

size_t BugMemory::spreadOf(const std::string &Function,
                           std::string_view Before) const {
  std::set<std::string_view> Folders;
  for (const Posting &One : postings("frame " + Function, Before))
    Folders.insert(directoryOf(All[One.Bug].Bug.GuiltyFile));
  return Folders.size();
}

} // namespace kreach
