// What one mail is: a patch, a review, a backport, a bot's notice.
#pragma once

#include "kreach/Support/Mail.h"

namespace kreach {

struct SubjectLine {
  /// Without "Re:" and the leading bracketed tags.
  std::string Title;
  bool IsReply = false, IsPatch = false, IsBackport = false;
  /// 0 unless the subject gives one.
  unsigned Version = 0;
  /// Of a series: patch Part of Parts. Part 0 is the cover letter.
  unsigned Part = 0, Parts = 0;

  bool isCover() const { return !IsReply && Parts && !Part; }
};

/// The three parts of a patch mail's body.
struct PatchText {
  std::string_view Message;
  /// Between "---" and the diff: the changelog and the diffstat.
  std::string_view Notes;
  /// Empty if there is none that is not quoted.
  std::string_view Diff;
};

PatchText splitPatchMail(std::string_view Body);

/// The extids and ids in unquoted Reported-by, Closes and Link tags.
std::vector<std::string> bugsTaggedIn(std::string_view Text);

/// The hash in a Fixes tag.
std::string_view fixesTagIn(std::string_view Text);

/// True if a commit message says that it was taken from upstream.
bool isBackportMessage(std::string_view Message);

/// Equal for titles that differ in case, punctuation and spacing.
std::string comparableTitle(std::string_view Title);

/// A mail without its body, and what the body showed.
struct MailHead : Mail {
  enum class Kind : uint8_t {
    Discussion,
    /// A whole patch, offered for merging.
    Patch,
    Backport,
    /// syzbot announces a bug.
    Report,
    /// A bot says that a patch was merged.
    Applied,
    OtherBot,
  };
  Kind Is = Kind::Discussion;
  SubjectLine Line;
  std::vector<std::string> Bugs;

  explicit MailHead(Mail Whole);
  bool isByBot() const { return Is >= Kind::Report; }
  bool sharesAuthor(const MailHead &Other) const {
    return Author == Other.Author ||
           (!AuthorName.empty() && AuthorName == Other.AuthorName);
  }
};

} // namespace kreach
