// The two tasks of the corpus that are about a patch's review.
#include "ChatLine.h"
#include "kreach/Advise/Corpus.h"
#include "kreach/Bundle/Prompt.h"

namespace kreach {
namespace {

/// A longer patch is a rework or a series, and fits no small model.
constexpr size_t LongestTaughtPatch = 12 * KiB;

/// Empty if the patch is of no use as an example.
std::string patchForChat(const PatchVersion &Version) {
  std::string Text = fmt::format("{}\n\n{}---\n{}", Version.Title,
                                 Version.Message, Version.Diff);
  return Version.Diff.empty() || Text.size() > LongestTaughtPatch ? "" : Text;
}

template <typename Filter>
std::string objectionsForChat(const PatchVersion &Version, Filter Counts) {
  std::string Text;
  for (const Remark &Said : Version.Objections)
    if (Counts(Said))
      Text +=
          fmt::format("- {}: {}\n", Said.Reason, oneLine(Said.Sentence, KiB));
  return Text;
}

/// \p ChatOf takes a bug and the number of one of its versions, and gives a
/// line or nothing. One patch can belong to several bugs, and is used once.
template <typename Maker>
ChatFiles chatsOfVersions(const std::vector<Lifecycle> &All,
                          const std::string &Split, Maker ChatOf) {
  ChatFiles Files;
  std::set<std::string> Seen;
  for (const Lifecycle &Whole : All) {
    std::optional<Lifecycle> Early = Whole.before(Split);
    const Lifecycle &Life = Early ? *Early : Whole;
    for (size_t At = 0; At < Life.Versions.size(); ++At)
      if (Seen.insert(Life.Versions[At].MailId).second)
        if (std::string Line = ChatOf(Life, At); !Line.empty())
          (Early ? Files.Train : Files.Test).push_back(std::move(Line));
  }
  return Files;
}

std::string critiqueChat(const Lifecycle &Life, size_t At) {
  std::string Patch = patchForChat(Life.Versions[At]),
              Critique =
                  objectionsForChat(Life.Versions[At], [](const Remark &Said) {
                    return Said.Source == "review";
                  });
  if (Patch.empty() || Critique.empty())
    return "";
  return chatLine(
      renderTemplate(
          "advisor-critique.md",
          {{"bug", oneLine(Life.Bug.Title)},
           {"reasons", join(std::vector<std::string>(ReasonNames.begin(),
                                                     ReasonNames.end()),
                            ", ")},
           {"patch", fenced(Patch, "diff")}}),
      Critique);
}

std::string revisionChat(const Lifecycle &Life, size_t At) {
  if (At + 1 == Life.Versions.size() || !Life.Versions[At + 1].IsRevision)
    return "";
  const PatchVersion &Old = Life.Versions[At], &New = Life.Versions[At + 1];
  std::string Patch = patchForChat(Old), Revised = patchForChat(New),
              Feedback = objectionsForChat(
                  Old, [&](const Remark &Said) { return Said.Day <= New.Day; });
  if (Patch.empty() || Revised.empty() || Feedback.empty())
    return "";
  return chatLine(
      renderTemplate("advisor-revision.md", {{"bug", oneLine(Life.Bug.Title)},
                                             {"patch", fenced(Patch, "diff")},
                                             {"feedback", fenced(Feedback)}}),
      Revised);
}

} // namespace

ChatFiles critiqueChats(const std::vector<Lifecycle> &All,
                        const std::string &Split) {
  return chatsOfVersions(All, Split, critiqueChat);
}

ChatFiles revisionChats(const std::vector<Lifecycle> &All,
                        const std::string &Split) {
  return chatsOfVersions(All, Split, revisionChat);
}

} // namespace kreach
