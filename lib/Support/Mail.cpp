#include "kreach/Support/Mail.h"
#include "GMime.h"
#include "kreach/Support/Dates.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/StringRef.h>
#include <memory>

namespace kreach {
namespace {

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

llvm::StringRef parameterOf(GMimeObject *Part, const char *Name) {
  return GMIME_CALL(g_mime_object_get_content_type_parameter)(Part, Name);
}

/// Without its transfer encoding, and in UTF-8.
std::string contentOf(GMimeObject *Part) {
  GMimeDataWrapper *Content =
      GMIME_CALL(g_mime_part_get_content)(reinterpret_cast<GMimePart *>(Part));
  if (!Content)
    return "";
  Owned<GMimeStream> Stream(GMIME_CALL(g_mime_stream_mem_new)());
  GMIME_CALL(g_mime_data_wrapper_write_to_stream)(Content, Stream.get());
  const GByteArray *Array =
      reinterpret_cast<GMimeStreamMem *>(Stream.get())->buffer;
  llvm::StringRef Bytes(reinterpret_cast<const char *>(Array->data),
                        Array->len);
  // A patch is often UTF-8 whatever its mail declares, and GMime drops the
  // bytes that do not fit a charset. ISO 2022 is ASCII with escapes.
  static const Regex Unicode("(?i)^(?:|us-ascii|utf-?8)$");
  if (Unicode.matches(parameterOf(Part, "charset")) ||
      !isInstance(Part, GMIME_CALL(g_mime_text_part_get_type)()) ||
      (!Bytes.contains('\033') &&
       GMIME_CALL(g_utf8_validate)(Bytes.data(), Bytes.size(), nullptr)))
    return cleanText(Bytes);
  char *Converted = GMIME_CALL(g_mime_text_part_get_text)(
      reinterpret_cast<GMimeTextPart *>(Part));
  std::string Text = cleanText(Converted ? Converted : "");
  GMIME_CALL(g_free)(Converted);
  return Text;
}

/// Undoes format=flowed (RFC 3676), which GMime leaves to its callers. Quoted
/// lines stay as they are.
std::string unflow(llvm::StringRef Text, bool DeletesSpace) {
  std::string Plain;
  for (; !Text.empty(); Text = Text.split('\n').second) {
    llvm::StringRef Line = Text.split('\n').first;
    bool IsQuoted = Line.starts_with(">");
    Line.consume_front(" ");
    bool RunsOn = !IsQuoted && Line.ends_with(" ") && Line != "-- " &&
                  !Line.ltrim(' ').empty();
    Plain += Line.drop_back(RunsOn && DeletesSpace);
    Plain += RunsOn ? "" : "\n";
  }
  return Plain;
}

void addPart(GMimeObject *, GMimeObject *Part, void *Parts) {
  static const Regex HasDiff(R"((?m)^(?:\+\+\+ |diff --git )\S)");
  auto Is = [&](const char *Subtype) {
    return GMIME_CALL(g_mime_content_type_is_type)(Part->content_type, "text",
                                                   Subtype);
  };
  if (isInstance(Part, GMIME_CALL(g_mime_message_part_get_type)())) {
    // A forwarded mail. GMime limits how deep these nest.
    if (GMimeMessage *Inner =
            reinterpret_cast<GMimeMessagePart *>(Part)->message) {
      auto &All = *static_cast<std::vector<std::string> *>(Parts);
      size_t First = All.size();
      GMIME_CALL(g_mime_message_foreach)(Inner, addPart, Parts);
      if (First < All.size())
        All[First].insert(0,
                          "Subject: " + headerOf(*Inner, "Subject") + "\n\n");
    }
    return;
  }
  if (!isInstance(Part, GMIME_CALL(g_mime_part_get_type)()) || Is("html"))
    return;
  std::string Text = contentOf(Part);
  if (parameterOf(Part, "format").equals_insensitive("flowed"))
    Text = unflow(Text, parameterOf(Part, "delsp").equals_insensitive("yes"));
  if (Is("plain") || HasDiff.matches(Text))
    static_cast<std::vector<std::string> *>(Parts)->push_back(std::move(Text));
}

/// An mbox puts ">" before a line that starts with "From ", or with ">From ".
std::string unescaped(llvm::StringRef Text) {
  std::string Plain;
  Plain.reserve(Text.size());
  for (llvm::StringRef Line; !Text.empty(); Text = Text.substr(Line.size())) {
    Line = Text.take_front(Text.split('\n').first.size() + 1);
    Plain += Line.drop_front(Line.starts_with(">") &&
                             Line.ltrim('>').starts_with("From "));
  }
  return Plain;
}

/// GMime makes an object of each header and part, and aborts when memory ends.
void checkMailShape(std::string_view Bytes) {
  constexpr size_t MaxStructuredLines = 200'000;
  static const Regex Head(R"(\A((?:[^\r\n].*\n?)*))"),
      HasParts(R"((?im)^content-type:[^;]*(?:multipart|message)/)");
  if (Bytes.size() < MaxStructuredLines)
    return;
  std::string_view Headers = Head.group(Bytes.substr(0, 256 * KiB));
  if (Headers.size() == 256 * KiB)
    throw InputError("its headers are longer than the limit of 256 KiB");
  if (HasParts.matches(Headers) &&
      size_t(std::ranges::count(Bytes, '\n')) > MaxStructuredLines)
    throw InputError("it has attachments and more than the limit of {} lines; "
                     "save the attachments as files",
                     MaxStructuredLines);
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

Mail decodeMail(std::string_view Bytes, std::vector<std::string> &Parts) {
  checkMailShape(Bytes);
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
  Result.Parents = messageIdsIn(headerOf(*Message, "References") +
                                headerOf(*Message, "In-Reply-To"));
  std::ranges::reverse(Result.Parents);
  Result.Parents.erase(
      std::unique(Result.Parents.begin(), Result.Parents.end()),
      Result.Parents.end());
  GMIME_CALL(g_mime_message_foreach)(Message.get(), addPart, &Parts);
  if (std::vector Ids = messageIdsIn(headerOf(*Message, "Message-ID"));
      !Ids.empty())
    Result.Id = Ids.front();
  return Result;
}

Mail parseMail(std::string_view Bytes) {
  if (Bytes.size() > MaxMailSize)
    throw InputError("it is longer than {} MiB", MaxMailSize / MiB);
  std::vector<std::string> Parts;
  Mail Result =
      decodeMail(llvm::StringRef(Bytes).rtrim("\r\n").str() + '\n', Parts);
  if (Result.Author.empty() || Result.Time.empty())
    throw InputError("it has no readable {} header",
                     Result.Author.empty() ? "From" : "Date");
  Result.Body = join(Parts, "");
  if (Result.Id.empty())
    Result.Id =
        fmt::format("{:016x}@no-id", hashBytes(Result.Subject + Result.Body));
  return Result;
}

void forEachMail(std::string_view Mailbox,
                 const std::function<void(std::string_view)> &Visit) {
  // GMime's mbox mode ends a mail at any line that starts with "From ", which
  // git format-patch does not escape, and then reads no further mail.
  static const Regex Separator(
      R"((?m)(^From \S+ +\w{3} \w{3} +\d+ \d\d:\d\d.*\n?))");
  while (!Mailbox.empty()) {
    std::string_view Next = Separator.group(Mailbox);
    size_t End = Next.empty() ? Mailbox.size() : Next.data() - Mailbox.data();
    llvm::StringRef One = Mailbox.substr(0, End);
    if (!trim(One).empty())
      Visit(unescaped(One.ltrim("\r\n")));
    Mailbox.remove_prefix(End + Next.size());
  }
}

std::string decodeMailbox(std::string_view Mailbox) {
  std::string Text;
  forEachMail(Mailbox, [&](std::string_view Raw) {
    try {
      std::vector<std::string> Parts;
      decodeMail(Raw, Parts);
      for (const std::string &Part : Parts)
        Text.append(Part) += Part.ends_with('\n') ? "" : "\n";
    } catch (const InputError &) {
      Text += Raw;
    }
  });
  return Text;
}

} // namespace kreach
