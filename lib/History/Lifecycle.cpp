#include "kreach/History/Lifecycle.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/LooseJson.h"
#include <algorithm>

namespace kreach {
namespace {

Json shapeJson(const PatchShape &Shape) {
  Json Functions = Json::array();
  for (const Frame &Changed : Shape.Functions)
    Functions.push_back(
        {{"function", Changed.Function}, {"file", Changed.File}});
  return {{"files", Shape.Files},
          {"functions", Functions},
          {"patterns", Shape.Patterns},
          {"added", Shape.Added},
          {"removed", Shape.Removed}};
}

Json versionJson(const PatchVersion &Version) {
  Json Result = {{"attempt", Version.Attempt},
                 {"version", Version.Number},
                 {"author", Version.Author},
                 {"date", Version.Day},
                 {"title", Version.Title},
                 {"message_id", Version.MailId},
                 {"replies", Version.Replies},
                 {"reviewer_replies", Version.ReviewerReplies},
                 {"reasons", remarksJson(Version.Reasons)},
                 {"objections", remarksJson(Version.Objections)}};
  Result.update(shapeJson(Version.Shape));
  return Result;
}

} // namespace

std::optional<Lifecycle> Lifecycle::before(std::string_view Day) const {
  if (!isBefore(Reported, Day))
    return std::nullopt;
  auto IsLater = [&](const auto &Dated) { return !isBefore(Dated.Day, Day); };
  Lifecycle Then = *this;
  std::erase_if(Then.Versions, IsLater);
  for (PatchVersion &Version : Then.Versions) {
    std::erase_if(Version.Objections, IsLater);
    std::erase_if(Version.Reasons, IsLater);
  }
  if (Fix && !isBefore(Fix->Date, Day)) {
    Then.Fix.reset();
    Then.Bug.Status.clear();
    Then.Backports = 0;
  }
  return Then;
}

std::string_view localityOf(const SyzbotBug &Bug, const PatchShape &Fix) {
  if (Bug.Frames.empty() || Fix.Functions.empty())
    return "";
  auto Anywhere = [&](auto Holds) {
    return std::ranges::any_of(Bug.Frames, Holds) ||
           std::ranges::any_of(Bug.RelatedFrames, Holds);
  };
  auto IsChanged = [&](const Frame &At) { return Fix.changes(At); };
  // A header's inline crashes on behalf of the function that it is part of.
  auto Crashing = std::ranges::find_if(
      Bug.Frames, [](const Frame &At) { return !At.File.ends_with(".h"); });
  auto Changed = std::ranges::find_if(Bug.Frames, IsChanged);
  if (Changed != Bug.Frames.end())
    return LocalityNames[Changed <= Crashing ? 0 : 1];
  if (Anywhere(IsChanged))
    return LocalityNames[2];
  if (Anywhere([&](const Frame &At) {
        return std::ranges::count(Fix.Files, At.File) > 0;
      }))
    return LocalityNames[3];
  fs::path Directory = fs::path(Bug.GuiltyFile).parent_path();
  return LocalityNames[std::ranges::any_of(Fix.Files,
                                           [&](const fs::path &File) {
                                             return File.parent_path() ==
                                                    Directory;
                                           })
                           ? 4
                           : 5];
}

Json remarksJson(const std::vector<Remark> &Remarks) {
  Json List = Json::array();
  for (const Remark &Said : Remarks)
    List.push_back({{"reason", Said.Reason},
                    {"source", Said.Source},
                    {"sentence", Said.Sentence},
                    {"message_id", Said.MailId},
                    {"date", Said.Day}});
  return List;
}

Json lifecycleJson(const Lifecycle &Life) {
  Json Fix;
  if (Life.Fix) {
    Fix = {{"hash", loose::orNull(Life.Fix->Hash)},
           {"title", loose::orNull(Life.Fix->Title)},
           {"date", loose::orNull(Life.Fix->Date)},
           {"introduced_by", loose::orNull(Life.Fix->Introduced)},
           {"locality", loose::orNull(Life.Fix->Locality)}};
    Fix.update(shapeJson(Life.Fix->Shape));
  }
  return {{"schema", "kreach.lifecycle/1"},
          {"bug", Life.Bug.key()},
          {"url", Life.Bug.Url},
          {"title", Life.Bug.Title},
          {"bug_type", Life.Bug.Type},
          {"reported", loose::orNull(Life.Reported)},
          {"guilty_file", loose::orNull(Life.Bug.GuiltyFile)},
          {"versions", mapped(Life.Versions, versionJson)},
          {"fix", Fix},
          {"backports", Life.Backports}};
}

} // namespace kreach
