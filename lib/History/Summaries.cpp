#include "kreach/History/Summaries.h"
#include "kreach/History/Tally.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <fmt/core.h>

namespace kreach {
namespace {

Json shareTable(const std::vector<Tally::Row> &Rows, size_t Whole) {
  Json Table = Json::array();
  for (const auto &[Name, Count] : Rows)
    Table.push_back(
        {{"name", Name},
         {"count", Count},
         {"percent", Whole ? std::round(1000.0 * Count / Whole) / 10 : 0}});
  return Table;
}

Json quarterTable(const std::vector<Lifecycle> &All) {
  struct Sums {
    size_t Versions = 0, Replies = 0, Unreviewed = 0;
  };
  std::map<std::string, Sums> Quarters;
  for (const Lifecycle &Life : All)
    for (const PatchVersion &Version : Life.Versions) {
      Sums &Sum =
          Quarters[fmt::format("{}Q{}", Version.Day.substr(0, 4),
                               (toUnsigned(Version.Day.substr(5, 2)) + 2) / 3)];
      ++Sum.Versions;
      Sum.Replies += Version.Replies;
      Sum.Unreviewed += !Version.ReviewerReplies;
    }
  Json Table = Json::array();
  for (const auto &[Quarter, Sum] : Quarters)
    Table.push_back({{"quarter", Quarter},
                     {"versions", Sum.Versions},
                     {"replies_per_version",
                      std::round(100.0 * Sum.Replies / Sum.Versions) / 100},
                     {"unreviewed", Sum.Unreviewed}});
  return Table;
}

} // namespace

Json historyStats(const std::vector<Lifecycle> &All) {
  size_t Fixed = 0, Discussed = 0, Revised = 0, Versions = 0, Revisions = 0,
         AfterReview = 0, Located = 0, Shaped = 0;
  Tally Reasons, Localities, Patterns;
  for (const Lifecycle &Life : All) {
    Discussed += !Life.Versions.empty();
    Revised += std::ranges::any_of(Life.Versions, &PatchVersion::IsRevision);
    Versions += Life.Versions.size();
    for (size_t At = 1; At < Life.Versions.size(); ++At)
      if (Life.Versions[At].IsRevision) {
        ++Revisions;
        AfterReview += Life.Versions[At - 1].ReviewerReplies > 0;
        for (const Remark &Said : Life.Versions[At].Reasons)
          Reasons.add(Said.Reason);
      }
    if (!Life.Fix)
      continue;
    ++Fixed;
    Located += !Life.Fix->Locality.empty();
    Localities.add(Life.Fix->Locality);
    Shaped += !Life.Fix->Shape.Patterns.empty();
    for (const std::string &Pattern : Life.Fix->Shape.Patterns)
      Patterns.add(Pattern);
  }
  std::vector<Tally::Row> ByDistance;
  ByDistance.reserve(LocalityNames.size());
  for (std::string_view Name : LocalityNames)
    ByDistance.emplace_back(Name, Localities[std::string(Name)]);
  return {{"schema", "kreach.history-stats/1"},
          {"bugs", All.size()},
          {"fixed", Fixed},
          {"with_patches", Discussed},
          {"with_revisions", Revised},
          {"versions", Versions},
          {"revisions", Revisions},
          {"revisions_after_review", AfterReview},
          {"quarters", quarterTable(All)},
          {"reasons", shareTable(Reasons.top(), Revisions)},
          {"locality", shareTable(ByDistance, Located)},
          {"patterns", shareTable(Patterns.top(), Shaped)}};
}

std::string historyStatsText(const Json &Stats) {
  auto Count = [&](const char *Key) { return Stats[Key].get<size_t>(); };
  std::string Text = fmt::format(
      "{}: {} fixed, {} with patch mail, {} with a revised patch\n"
      "{}: {}, {} of them after a reviewer's reply\n",
      counted(Count("bugs"), "bug"), Count("fixed"), Count("with_patches"),
      Count("with_revisions"), counted(Count("versions"), "patch version"),
      counted(Count("revisions"), "revision"), Count("revisions_after_review"));
  if (Count("versions"))
    Text += "\nquarter  versions  replies per version  unreviewed\n";
  for (const Json &Row : Stats["quarters"])
    Text += fmt::format(
        "{:7}  {:8}  {:19.2f}  {:10}\n", Row["quarter"].get<std::string>(),
        Row["versions"].get<size_t>(), Row["replies_per_version"].get<double>(),
        Row["unreviewed"].get<size_t>());
  for (auto [Key, Heading] : {std::pair{"reasons", "reasons for a revision"},
                              {"locality", "where the fix lies"},
                              {"patterns", "fix patterns"}}) {
    if (!Stats[Key].empty())
      Text += fmt::format("\n{}\n", Heading);
    for (const Json &Row : Stats[Key])
      Text +=
          fmt::format("  {:18} {:6} {:5.1f}%\n", Row["name"].get<std::string>(),
                      Row["count"].get<size_t>(), Row["percent"].get<double>());
  }
  return Text;
}

} // namespace kreach
