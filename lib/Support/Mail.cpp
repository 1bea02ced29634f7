#include "kreach/Support/Mail.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/SharedLibrary.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <gmime/gmime.h>
#include <llvm/ADT/StringRef.h>
#include <memory>

namespace kreach {
namespace {

const SharedLibrary &gmimeLibrary() {
  static const SharedLibrary Loaded = [] {
    SharedLibrary Library("libgmime-3.0.so.0", "libgmime-3.0-0");
    Library.get<decltype(g_mime_init)>("g_mime_init")();
    return Library;
  }();
  return Loaded;
}

#define GMIME_CALL(Name) KREACH_FUNCTION_OF(gmimeLibrary(), Name)

struct Unreference {
  void operator()(void *Object) const { GMIME_CALL(g_object_unref)(Object); }
};
template <typename T> using Owned = std::unique_ptr<T, Unreference>;

/// Decoded and unfolded.
std::string headerOf(GMimeMessage &Message, const char *Name) {
  static const Regex Spaces(R"([ \t\r\n]+)");
  const char *Value =
      GMIME_CALL(g_mime_object_get_header)(&Message.parent_object, Name);
  return Value ? cleanText(trim(Spaces.replace(Value, " "))) : "";
}

bool isInstance(GMimeObject *Object, GType Type) {
  return GMIME_CALL(g_type_check_instance_is_a)(
      reinterpret_cast<GTypeInstance *>(Object), Type);
}

/// Without its transfer encoding, and in UTF-8 if its charset is known.
std::string contentOf(GMimeObject *Part) {
  GMimeDataWrapper *Content =
      GMIME_CALL(g_mime_part_get_content)(reinterpret_cast<GMimePart *>(Part));
  if (!Content)
    return "";
  if (isInstance(Part, GMIME_CALL(g_mime_text_part_get_type)())) {
    char *Text = GMIME_CALL(g_mime_text_part_get_text)(
        reinterpret_cast<GMimeTextPart *>(Part));
    std::string Copy = Text ? Text : "";
    GMIME_CALL(g_free)(Text);
    return Copy;
  }
  Owned<GMimeStream> Stream(GMIME_CALL(g_mime_stream_mem_new)());
  GMIME_CALL(g_mime_data_wrapper_write_to_stream)(Content, Stream.get());
  const GByteArray *Bytes =
      reinterpret_cast<GMimeStreamMem *>(Stream.get())->buffer;
  return {Bytes->data, Bytes->data + Bytes->len};
}

void appendPart(GMimeObject *, GMimeObject *Part, void *Body) {
  static const Regex HasDiff(R"((?m)^\+\+\+ \S)");
  if (!isInstance(Part, GMIME_CALL(g_mime_part_get_type)()))
    return;
  bool IsPlain = GMIME_CALL(g_mime_content_type_is_type)(Part->content_type,
                                                         "text", "plain");
  if (std::string Text = contentOf(Part); IsPlain || HasDiff.matches(Text))
    *static_cast<std::string *>(Body) += cleanText(Text);
}

} // namespace

void Mail::setAuthor(std::string_view Mailbox) {
  static const Regex Address(R"(([^\s<>"]+@[^\s<>"]+)[^@]*$)");
  llvm::StringRef Whole(Mailbox);
  Author = llvm::StringRef(Address.group(Mailbox)).lower();
  AuthorName = Whole.contains('<') ? Whole.rsplit('<').first.trim(" \"") : "";
  if (Author.empty())
    Author = Whole.trim().lower();
}

bool looksLikeMail(std::string_view Bytes) {
  static const Regex Start(
      R"(^\s*(?:From \S+ .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*)*)"
      R"((?i:From):.*\n)");
  return Bytes.starts_with("From ") || Start.matches(Bytes.substr(0, 64 * KiB));
}

std::vector<std::string> messageIdsIn(std::string_view Header) {
  static const Regex Bracketed(R"(<([^<>\s]+)>)");
  std::vector<std::string_view> Ids = Bracketed.all(Header);
  if (Ids.empty() && !trim(Header).empty())
    Ids = {trim(Header)};
  return {Ids.begin(), Ids.end()};
}

Mail parseMail(std::string_view Bytes) {
  if (Bytes.size() > MaxMailSize)
    throw InputError("it is longer than {} MiB", MaxMailSize / MiB);
  Owned<GMimeStream> Stream(GMIME_CALL(g_mime_stream_mem_new_with_buffer)(
      Bytes.data(), Bytes.size()));
  Owned<GMimeParser> Parser(
      GMIME_CALL(g_mime_parser_new_with_stream)(Stream.get()));
  Owned<GMimeMessage> Message(
      GMIME_CALL(g_mime_parser_construct_message)(Parser.get(), nullptr));
  if (!Message)
    throw InputError("it has no headers");

  Mail Result{.Time = parseTime(headerOf(*Message, "Date")),
              .Subject = headerOf(*Message, "Subject")};
  // A list that rewrites the sender ("Ann via List") keeps her in Reply-To.
  std::string From = headerOf(*Message, "From");
  if (std::string Real = headerOf(*Message, "Reply-To");
      From.find(" via ") != std::string::npos && !Real.empty())
    From = Real;
  Result.setAuthor(From);
  if (Result.Author.empty() || Result.Time.empty())
    throw InputError("it has no readable {} header",
                     Result.Author.empty() ? "From" : "Date");
  Result.Parents = messageIdsIn(headerOf(*Message, "References") +
                                headerOf(*Message, "In-Reply-To"));
  std::ranges::reverse(Result.Parents);
  Result.Parents.erase(
      std::unique(Result.Parents.begin(), Result.Parents.end()),
      Result.Parents.end());
  GMIME_CALL(g_mime_message_foreach)(Message.get(), appendPart, &Result.Body);
  std::vector<std::string> Ids = messageIdsIn(headerOf(*Message, "Message-ID"));
  Result.Id = Ids.empty() ? fmt::format("{:016x}@no-id",
                                        hashBytes(Result.Subject + Result.Body))
                          : Ids.front();
  return Result;
}

void forEachMail(std::string_view Mailbox,
                 const std::function<void(std::string_view)> &Visit) {
  static const Regex Separator(R"(^From \S+ +\w{3} \w{3} +\d+ \d\d:\d\d)");
  std::string Current;
  auto Finish = [&] {
    if (!trim(Current).empty())
      Visit(llvm::StringRef(Current).trim("\r\n").str() + '\n');
    Current.clear();
  };
  for (std::string_view Line : splitLines(Mailbox)) {
    if (Line.starts_with("From ") && Separator.matches(Line)) {
      Finish();
      continue;
    }
    if (Line.starts_with('>') &&
        llvm::StringRef(Line).ltrim('>').starts_with("From "))
      Line.remove_prefix(1);
    (Current += Line) += '\n';
  }
  Finish();
}

std::string decodeMailbox(std::string_view Mailbox) {
  std::string Text;
  forEachMail(Mailbox, [&](std::string_view Raw) {
    try {
      Text += parseMail(Raw).Body;
    } catch (const InputError &) {
      Text += Raw;
    }
  });
  return Text;
}

} // namespace kreach
