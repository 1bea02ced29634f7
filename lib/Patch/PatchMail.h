// The first step of reading a series: every diff in the input, with what its
// mail says about it.
#pragma once

#include "kreach/Patch/Patch.h"
#include "kreach/Support/Mail.h"

namespace kreach {

/// What a subject such as "[RFC PATCH net v2 1/3] title" says.
struct SubjectTags {
  /// In lower case, without tags and "Re:".
  std::string Title;
  bool IsPatch = false, IsReply = false, IsResend = false, IsRfc = false;
  /// Number and Total are 0 for a patch that is in no series.
  unsigned Version = 1, Number = 0, Total = 0;

  SubjectTags() = default;
  explicit SubjectTags(std::string_view Subject);
  bool isCoverLetter() const { return Total && !Number; }
  /// Versions start again from 1 when an RFC becomes a patch.
  std::pair<bool, unsigned> revision() const { return {!IsRfc, Version}; }
};

/// A mail's diff, or a mail that has none. A bare diff is a mail with no
/// headers, and each attachment is one of these.
struct PatchMail {
  Mail Head;
  SubjectTags Tags;
  /// The file that it was read from.
  std::string Origin;
  /// The attachments of one mail have the same number.
  size_t Envelope = 0;
  std::vector<FileDiff> Files;
  /// Why the diff cannot be read whole. That matters only if it counts.
  std::string Problem;
  /// The text above the diff.
  std::string Message;
  bool HasFixesTag = false;
  /// A reply or a cover letter quotes or indents the diff.
  bool IsQuoted = false;
  /// Another diff stood above a scissors line.
  bool CutsOffDiff = false;

  bool hasDiff() const { return !Files.empty() || !Problem.empty(); }
  /// The id of the first mail of its thread, if that is known.
  const std::string &thread() const {
    return Head.Parents.empty() ? Head.Id : Head.Parents.back();
  }
  /// For messages: the subject, or else the file.
  std::string label() const;
};

/// Throws InputError when all that was added passes a limit.
class PatchMailReader {
public:
  void addPath(const fs::path &Path);
  void addBytes(std::string_view Bytes, std::string_view Origin);

  std::vector<PatchMail> Mails;

private:
  void addText(std::string_view Text, const PatchMail &Outer, unsigned Depth);
  void addMail(std::string_view Text, PatchMail Outer, unsigned Depth);
  void addDiff(std::string_view Text, PatchMail Found);
  void keep(PatchMail Found);

  size_t BytesRead = 0, LinesRead = 0, FilesChanged = 0, Envelopes = 0;
};

/// Throws InputError if \p Lines is over MaxPatchLines.
void checkPatchLines(size_t Lines, std::string_view Origin);

} // namespace kreach
