#include "kreach/Rank/Unit.h"
#include <algorithm>
#include <cmath>
#include <fmt/core.h>

namespace kreach {

std::vector<ScorePart> partsByGroup(const Unit &Target) {
  std::vector<ScorePart> Groups;
  for (const ScorePart &Part : Target.Parts) {
    bool IsCode =
        Part.Group == "base" || Part.Group == "size" || Part.Group == "shape";
    std::string Group = IsCode ? "code" : Part.Group;
    auto Known = std::ranges::find(Groups, Group, &ScorePart::Group);
    if (Known == Groups.end())
      Groups.push_back({Group, Group, Part.Points});
    else
      Known->Points += Part.Points;
  }
  std::ranges::stable_sort(Groups, std::greater(), &ScorePart::Points);
  return Groups;
}

std::string scoreText(const Unit &Target) {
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
