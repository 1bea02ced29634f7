#include "PatchMail.h"
#include "kreach/Support/Browse.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

constexpr size_t MaxPatchMails = 10'000;

const Regex DiffStart(
    R"((?m)^(diff --(?:git|cc|combined) |--- .*\n\+\+\+ |Binary files .* differ))");

/// The text up to its first diff.
std::string_view beforeDiff(std::string_view Text) {
  std::string_view Start = DiffStart.group(Text);
  return Start.empty() ? Text : Text.substr(0, Start.data() - Text.data());
}

/// A diff with no empty line above it would be taken for more headers.
bool startsWithHeaders(llvm::StringRef Text) {
  static const Regex Headers(R"(\A(?:[\w-]+:.*\n(?:[ \t].*\n)*)*)"
                             R"((?i:from|subject|content-[\w-]+):)");
  return Headers.matches(Text) && !DiffStart.matches(Text.split("\n\n").first);
}

/// For the subject of a patch that another mail carries.
void adoptSubject(PatchMail &Carrier, const std::string &Subject) {
  SubjectTags Outer = Carrier.Tags, Inner(Subject);
  if (Subject.empty())
    return;
  Carrier.Tags = Inner;
  // `git format-patch` wrote "[PATCH]", and the sender numbered it by hand.
  if (!Inner.Total && (Outer.Number || (!Outer.Total && Outer.Version > 1)))
    std::tie(Carrier.Tags.Version, Carrier.Tags.Number, Carrier.Tags.Total) =
        std::tie(Outer.Version, Outer.Number, Outer.Total);
  else
    Carrier.Head.Subject = Subject;
}

/// Undoes the quoting or indenting of a whole diff. Empty if there is none.
std::string withoutMargin(std::string_view Text) {
  static const Regex Margin(
      R"((?m)^([ \t>]+)(?:diff --git |--- .*\n[ \t>]+\+\+\+ ))");
  llvm::StringRef Prefix = Margin.group(Text);
  std::string Plain;
  if (!Prefix.empty())
    for (llvm::StringRef Line : llvm::split(Text, '\n')) {
      if (!Line.consume_front(Prefix))
        Line.consume_front(Prefix.rtrim());
      Plain.append(Line) += '\n';
    }
  return Plain;
}

/// The files that a "series" file of quilt or StGit lists.
std::vector<fs::path> listedPatches(const fs::path &List) {
  std::vector<fs::path> Files;
  std::string Text = readText(List, MiB);
  for (llvm::StringRef Line : splitLines(Text))
    if (llvm::StringRef Name = llvm::getToken(Line).first;
        !Name.empty() && !Name.starts_with("#"))
      Files.push_back(List.parent_path() / Name.str());
  return Files;
}

std::vector<fs::path> patchesIn(const fs::path &Directory) {
  if (isFile(Directory / "series"))
    return listedPatches(Directory / "series");
  std::vector<fs::path> Files;
  // A Maildir keeps its mail in these two.
  for (const char *Below : {"", "cur", "new"})
    for (const fs::path &File : entriesOf(Directory / Below))
      if (isFile(File) && !File.filename().native().starts_with('.'))
        Files.push_back(File);
  std::ranges::sort(Files, [](const fs::path &One, const fs::path &Other) {
    return llvm::StringRef(One.filename().native())
               .compare_numeric(Other.filename().native()) < 0;
  });
  return Files;
}

} // namespace

SubjectTags::SubjectTags(std::string_view Subject) {
  static const Regex Parts(
      R"(^((?:\s*(?:\[[^\]]*\]|(?:re|aw|sv|fwd?) ?:))*)(.*))"),
      Reply(R"((?:^|[\]:])\s*(?:re|aw|sv) ?:)"), Rfc(R"(\brfc\b)"),
      Resend(R"(\b(?:resend|resent|repost)\b)"),
      Revision(R"((?:\b|patch)v(\d+)(?:[^.\d]|$))"),
      Place(R"([^.\d](\d{1,4})/(\d{1,4})[^.\d])");
  std::string Lower = llvm::StringRef(Subject).lower();
  Regex::Groups Found = Parts.find(Lower).value_or(Regex::Groups(3));
  std::string_view Tags = Found[1];
  Title = oneLine(Found[2]);
  // A reply's tags are those of the mail that it answers.
  IsReply = Reply.matches(Tags);
  if (IsReply)
    return;
  IsRfc = Rfc.matches(Tags);
  IsResend = Resend.matches(Tags);
  Version = std::max(toUnsigned(Revision.group(Tags)), 1U);
  if (auto Numbers = Place.find(Tags)) {
    Number = toUnsigned((*Numbers)[1]);
    Total = toUnsigned((*Numbers)[2]);
  }
  IsPatch = Total || Tags.find("patch") != Tags.npos;
}

std::string PatchMail::label() const {
  return oneLine(Head.Subject.empty() ? Origin : Head.Subject);
}

void checkPatchLines(size_t Lines, std::string_view Origin) {
  if (Lines > MaxPatchLines)
    throw InputError("{} has more than the limit of {} lines; split it", Origin,
                     MaxPatchLines);
}

void PatchMailReader::addPath(const fs::path &Path) {
  bool IsDirectory = Path != "-" && isDirectory(Path);
  if (!IsDirectory && Path.filename() != "series")
    return addBytes(readInput(Path, MaxPatchSize),
                    Path == "-" ? "standard input" : Path.native());
  // An mbox may have that name too.
  if (!IsDirectory)
    if (std::string Bytes = readInput(Path, MaxPatchSize);
        looksLikeMail(Bytes) || DiffStart.matches(Bytes))
      return addBytes(Bytes, Path.native());
  for (const fs::path &File :
       IsDirectory ? patchesIn(Path) : listedPatches(Path))
    addBytes(readInput(File, MaxPatchSize), File.native());
}

void PatchMailReader::addBytes(std::string_view Bytes,
                               std::string_view Origin) {
  static const Regex Colour(R"(\x1b\[[\d;]*[mK])");
  BytesRead += Bytes.size();
  if (BytesRead > MaxPatchSize)
    throw InputError("the patches up to {} are larger than the limit of {} MiB",
                     Origin, MaxPatchSize / MiB);
  std::string Text = cleanText(Bytes);
  checkPatchLines(std::ranges::count(Text, '\n'), Origin);
  if (Colour.matches(Text))
    Text = Colour.replace(Text, "");
  PatchMail File{.Origin = std::string(Origin), .Envelope = ++Envelopes};
  size_t Known = Mails.size();
  addText(Text, File, 0);
  if (Mails.size() == Known)
    keep(File);
}

void PatchMailReader::addText(std::string_view Text, const PatchMail &Outer,
                              unsigned Depth) {
  constexpr unsigned MaxNesting = 3;
  // One saved mail is no mbox: a "From " line in it belongs to an attachment.
  if (Text = llvm::StringRef(Text).ltrim('\n');
      Depth < MaxNesting && startsWithHeaders(Text))
    return addMail(Text, Outer, Depth);
  forEachMail(Text, [&](std::string_view One) {
    if (Depth < MaxNesting && startsWithHeaders(One))
      addMail(One, Outer, Depth);
    else
      addDiff(One, Outer);
  });
}

void PatchMailReader::addMail(std::string_view Text, PatchMail Outer,
                              unsigned Depth) {
  static const Regex FixesTag(R"((?im)^ *Fixes: +[0-9a-f]{7})");
  std::vector<std::string> Parts;
  Mail Head;
  try {
    Head = decodeMail(Text, Parts);
  } catch (const InputError &Error) {
    throw InputError("cannot read a mail of {}: {}", Outer.Origin,
                     Error.what());
  }
  adoptSubject(Outer, Head.Subject);
  if (!Depth) {
    Outer.Head = std::move(Head);
    Outer.Envelope = ++Envelopes;
  }
  Outer.HasFixesTag |= std::ranges::any_of(
      Parts, [](const std::string &Part) { return FixesTag.matches(Part); });
  size_t Known = Mails.size();
  for (const std::string &Part : Parts)
    addText(Part, Outer, Depth + 1);
  if (Mails.size() == Known)
    keep(std::move(Outer));
}

void PatchMailReader::addDiff(std::string_view Text, PatchMail Found) {
  static const Regex Scissors(R"((?m)(^-[- ]*(?:>8|8<|>%|%<)[- ]*-.*\n))"),
      Subject(R"((?m)^Subject: *(.*(?:\n[ \t].*)*))"),
      FixesTag(R"((?im)^[ #]*Fixes: +[0-9a-f]{7})"),
      WrappedHeader(
          R"((?m)^(diff --git(?:\s+a/\S+)?|---|\+\+\+) *\n([ab]/\S+))"),
      OtherFormat(
          R"((?m)^(?:\*{15}\n\*\*\* \d|\d+(?:,\d+)?[acd][\d,]+\n[<>] ))");
  checkPatchLines(LinesRead += std::ranges::count(Text, '\n'), Found.Origin);
  if (std::string_view Cut = Scissors.group(Text); !Cut.empty())
    if (std::string_view Rest = Text.substr(Cut.end() - Text.begin());
        DiffStart.matches(Rest)) {
      Found.CutsOffDiff =
          DiffStart.matches(Text.substr(0, Cut.begin() - Text.begin()));
      // The message of the patch may stand above the line.
      Found.HasFixesTag |= FixesTag.matches(beforeDiff(Text));
      Text = Rest;
    }
  std::string Mended;
  if (WrappedHeader.matches(Text))
    Text = Mended = WrappedHeader.replace(Text, R"(\1 \2)");
  if (!DiffStart.matches(Text)) {
    if (OtherFormat.matches(Text) && Found.Head.Subject.empty())
      throw InputError("{} is no unified diff; make it with `diff -u`",
                       Found.Origin);
    Text = Mended = withoutMargin(Text);
    Found.IsQuoted = Found.Tags.IsReply || Found.Tags.isCoverLetter();
  }
  std::string_view Message = beforeDiff(Text);
  if (Message.size() == Text.size())
    return;
  if (!Found.IsQuoted && (!Found.Tags.IsPatch || Found.Tags.isCoverLetter()))
    adoptSubject(Found, oneLine(Subject.group(Message)));
  Found.HasFixesTag |= FixesTag.matches(Message);
  Found.Message = Message;
  std::string Origin =
      Found.Head.Subject.empty()
          ? Found.Origin
          : fmt::format("{}, \"{}\"", Found.Origin, Found.label());
  try {
    Found.Files = parseDiff(Text, Origin);
  } catch (const InputError &Error) {
    Found.Problem = Error.what();
    Found.Files = parseDiff(Text, Origin, Damage::Skip);
  }
  keep(std::move(Found));
}

void PatchMailReader::keep(PatchMail Found) {
  FilesChanged += Found.Files.size();
  if (FilesChanged > MaxPatchFiles || Mails.size() == MaxPatchMails)
    throw InputError("{} holds more than the limit of {} mails or {} diffs of "
                     "files; split it",
                     Found.Origin, MaxPatchMails, MaxPatchFiles);
  Mails.push_back(std::move(Found));
}

} // namespace kreach
