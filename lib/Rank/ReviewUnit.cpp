#include "kreach/Rank/ReviewUnit.h"
#include <algorithm>
#include <cmath>
#include <fmt/core.h>

namespace kreach {

static std::string shownGroup(const std::string &Group) {
  if (Group == "base" || Group == "size" || Group == "shape")
    return "code";
  if (Group == "word" || Group == "object" || Group == "call" ||
      Group == "macro")
    return "names";
  if (Group == "filename" || Group == "theme")
    return "file";
  return Group == "entry" ? "reach" : Group;
}

/// The points of each group, the largest first. Those that describe a
/// function's size and form count as "code", its vocabulary as "names", and its
/// file's as "file".
static std::vector<ScorePart> partsByGroup(const ReviewUnit &Target) {
  std::vector<ScorePart> Groups;
  for (const ScorePart &Part : Target.Parts) {
    std::string Group = shownGroup(Part.Group);
    auto Known = std::ranges::find(Groups, Group, &ScorePart::Group);
    if (Known == Groups.end())
      Groups.push_back({Group, Group, Part.Points});
    else
      Known->Points += Part.Points;
  }
  std::ranges::stable_sort(Groups, std::greater(), &ScorePart::Points);
  return Groups;
}

std::string scoreText(const ReviewUnit &Target) {
  std::string Text;
  for (const ScorePart &Part : partsByGroup(Target))
    if (Text.empty())
      Text = fmt::format("{} {:.1f}", Part.Group, Part.Points);
    else if (std::abs(Part.Points) >= 0.05)
      Text += fmt::format(" {} {} {:.1f}", Part.Points < 0 ? '-' : '+',
                          Part.Group, std::abs(Part.Points));
  return Text;
}

} // namespace kreach
