#include "Reasons.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// Parts that are told together, with the name that scores most first.
struct Topic {
  std::string Key;
  double Points = 0;
  std::vector<std::string> Names;
};

/// Empty for a part that says nothing to a reader, or that the unit's access
/// already says.
std::string topicOf(const ScorePart &Part) {
  const std::string &Group = Part.Group;
  if (Group == "base" || Group == "size" || Group == "shape" ||
      Group == "reach" || Group == "entry" || Group == "nearby" ||
      Group == "filename" || Group == "word" || Group == "call" ||
      Group == "macro")
    return "";
  if (Group == "object" || Group == "theme")
    return "object";
  if (Group == "path")
    return Group;
  return Group + ':' +
         Part.Name.substr(Part.Name.starts_with("recent-") ? 7 : 0);
}

std::string warningsReason(Table<Signal> Hits) {
  std::vector<std::string> Names;
  for (const Signal &Hit : Hits)
    if (Hit.isWarning())
      Names.push_back(fmt::format("{} at line {}", Hit.kind().Name, Hit.Line));
  return fmt::format("it has {} ({})", counted(Names.size(), "warning"),
                     join(abridged(Names, 3), ", "));
}

std::string placeOf(std::string_view Level) {
  return Level == "function"    ? "this function"
         : Level == "neighbour" ? "a caller or callee"
                                : "this " + std::string(Level);
}

std::string reasonOf(const Topic &About, Table<Signal> Hits) {
  std::string Group = About.Key.substr(0, About.Key.find(':')),
              Name = About.Key.substr(About.Key.find(':') + 1);
  if (Group == "object")
    return fmt::format("it works with {}, like code that has needed fixes",
                       join(std::span(About.Names)
                                .first(std::min<size_t>(About.Names.size(), 2)),
                            " and "));
  if (Group == "path")
    return fmt::format("the profile favours {}", About.Names[0]);
  if (Group == "pattern")
    return fmt::format("it matches the pattern \"{}\"", Name);
  if (Group == "warnings")
    return Name == "own" ? warningsReason(Hits)
                         : "other functions in its file have warnings";
  if (Group == "history")
    return "a past crash or fix lies in " + placeOf(Name);
  if (Group == "coverage")
    return "the fuzzer has never run it";
  if (Group == "cves")
    return Name == "function" || Name == "neighbour"
               ? "a past CVE names " + placeOf(Name)
               : placeOf(Name) + " has had many CVEs for its size";
  const Signal *Hit = std::ranges::find(
      Hits, Name, [](const Signal &One) { return One.kind().Name; });
  if (Hit == Hits.end() || Hit->isWarning())
    return "";
  return Hit->kind().suspects()
             ? fmt::format("at line {}, {}", Hit->Line, Hit->kind().Claim)
             : fmt::format("it {}", Hit->kind().Claim);
}

} // namespace

std::vector<std::string> reasonsFor(const ReviewUnit &Target,
                                    Table<Signal> Hits) {
  constexpr size_t MostReasons = 5;
  constexpr double LeastPoints = 1;
  std::vector<Topic> Topics;
  for (const ScorePart &Part : Target.Parts) {
    std::string Key = topicOf(Part);
    if (Key.empty())
      continue;
    auto Known = std::ranges::find(Topics, Key, &Topic::Key);
    Topic &About =
        Known == Topics.end() ? Topics.emplace_back(Topic{Key}) : *Known;
    About.Points += Part.Points;
    if (Part.Points > 0 && !std::ranges::count(About.Names, Part.Name))
      About.Names.push_back(Part.Name);
  }
  std::ranges::stable_sort(Topics, std::greater(), &Topic::Points);
  std::vector<std::string> Reasons;
  for (const Topic &About : Topics)
    if (About.Points >= LeastPoints && Reasons.size() < MostReasons)
      if (std::string Text = reasonOf(About, Hits); !Text.empty())
        Reasons.push_back(std::move(Text));
  return Reasons;
}

} // namespace kreach
