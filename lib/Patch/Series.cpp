// Just enough of mbox and MIME to get at the diffs, whose bytes must come
// through unchanged. Bare diffs and `git log -p` pass as one mail.
#include "kreach/Patch/Patch.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Base64.h>

namespace kreach {
namespace {

struct PatchMail {
  std::string Subject, Body;
};

std::string decodeQuotedPrintable(llvm::StringRef Text) {
  std::string Plain;
  while (!Text.empty()) {
    if (Text.consume_front("=\n"))
      continue;
    uint8_t Byte = Text[0];
    bool Coded = Text.size() > 2 && Text[0] == '=' &&
                 llvm::tryGetHexFromNibbles(Text[1], Text[2], Byte);
    Plain += char(Byte);
    Text = Text.drop_front(Coded ? 3 : 1);
  }
  return Plain;
}

std::string decodePart(std::string Text, llvm::StringRef Encoding) {
  if (Encoding.equals_insensitive("quoted-printable"))
    return cleanText(decodeQuotedPrintable(Text));
  if (!Encoding.equals_insensitive("base64"))
    return Text;
  std::erase_if(Text, llvm::isSpace);
  std::vector<char> Bytes;
  llvm::consumeError(llvm::decodeBase64(Text, Bytes));
  return cleanText({Bytes.data(), Bytes.size()});
}

class MailSplitter {
public:
  void take(llvm::StringRef Line) {
    // "From SENDER DATE": prose rarely has a time of day as well.
    if (Line.starts_with("From ") && Line.count(':') == 2 &&
        llvm::isDigit(Line.back())) {
      endPart();
      Mails.emplace_back();
    } else if (llvm::StringRef Mark = Line.rtrim('-');
               Mark.consume_front("--") && isBoundary(Mark)) {
      endPart();
    } else if (!InHeaders || !takeHeader(Line)) {
      InHeaders = false;
      Part.append(Line) += '\n';
    }
  }

  std::vector<PatchMail> finish() {
    endPart();
    return std::move(Mails);
  }

private:
  bool isBoundary(llvm::StringRef Mark) const {
    return !Mark.empty() && std::ranges::count(Boundaries, Mark);
  }

  bool takeHeader(llvm::StringRef Line) {
    bool Folded = Line.starts_with(" ") || Line.starts_with("\t");
    auto [Name, Value] = Line.split(':');
    if (!Folded && (Name == Line || Name.contains(' ')))
      return false;
    std::string &Subject = Mails.back().Subject;
    if (!Folded)
      InSubject = Name.equals_insensitive("subject") && Subject.empty();
    if (InSubject)
      Subject += Folded ? ' ' + Line.trim().str() : Value.trim().str();
    if (Name.equals_insensitive("content-transfer-encoding"))
      Encoding = Value.trim().str();
    if (llvm::StringRef Mark = Line.split("boundary=").second; !Mark.empty())
      Boundaries.push_back(Mark.split(';').first.trim('"').rtrim('-').str());
    return true;
  }

  void endPart() {
    Mails.back().Body += decodePart(std::move(Part), Encoding);
    Part.clear();
    Encoding.clear();
    InHeaders = true;
  }

  std::vector<PatchMail> Mails{1};
  std::vector<std::string> Boundaries;
  std::string Part, Encoding;
  bool InHeaders = true, InSubject = false;
};

/// What "[PATCH net v2 1/3]" says.
struct SeriesPlace {
  bool Reply = false;
  unsigned Version = 1, Number = 0;

  explicit SeriesPlace(llvm::StringRef Subject)
      : Reply(Subject.starts_with_insensitive("re:")) {
    llvm::SmallVector<llvm::StringRef> Words;
    llvm::SplitString(Subject.split('[').second.split(']').first, Words, " ,");
    for (llvm::StringRef Word : Words) {
      Word.consume_front_insensitive("patch");
      if (Word.consume_front_insensitive("v"))
        Word.getAsInteger(10, Version);
      else if (Word.contains('/'))
        Word.split('/').first.getAsInteger(10, Number);
    }
  }
};

void keepLatestSeries(std::vector<PatchMail> &Mails) {
  auto Rank = [](const PatchMail &Mail) {
    SeriesPlace Place(Mail.Subject);
    return Place.Reply ? 0 : Place.Version;
  };
  unsigned Latest = Rank(std::ranges::max(Mails, {}, Rank));
  std::erase_if(Mails,
                [&](const PatchMail &Mail) { return Rank(Mail) < Latest; });
  std::ranges::stable_sort(Mails, {}, [](const PatchMail &Mail) {
    return SeriesPlace(Mail.Subject).Number;
  });
}

} // namespace

std::vector<Patch> readPatches(std::string_view Bytes,
                               std::string_view Origin) {
  std::string Text = cleanText(Bytes);
  MailSplitter Splitter;
  for (std::string_view Line : splitLines(Text))
    Splitter.take(Line);
  std::vector<PatchMail> Mails = Splitter.finish();
  auto HasNoDiff = [&](const PatchMail &Mail) {
    return parseDiff(Mail.Body, Origin, Damage::Skip).empty();
  };
  if (std::ranges::all_of(Mails, HasNoDiff)) {
    parseDiff(Text, Origin); // Says so, if damage is why.
    throw InputError("{} holds no unified diff; pass the output of `git diff` "
                     "or `git format-patch`, or an mbox",
                     Origin);
  }
  std::erase_if(Mails, HasNoDiff);
  keepLatestSeries(Mails);

  std::vector<Patch> Series;
  Series.reserve(Mails.size());
  for (const PatchMail &Mail : Mails)
    Series.push_back({Mail.Subject, parseDiff(Mail.Body, Origin)});
  return Series;
}

} // namespace kreach
