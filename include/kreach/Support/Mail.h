// Mail, alone or in an mbox, with MIME as it was sent.
#pragma once

#include "kreach/Support/Files.h"
#include <vector>

namespace kreach {

struct Mail {
  /// Without angle brackets.
  std::string Id;
  /// The mails that this one answers, the nearest first.
  std::vector<std::string> Parents;
  /// The address in lower case, and the name.
  std::string Author, AuthorName;
  /// See Dates.h.
  std::string Time;
  std::string Subject;
  /// The text parts and attached patches, in UTF-8.
  std::string Body;

  /// From "Name <address>" or a bare address.
  void setAuthor(std::string_view Mailbox);
};

constexpr size_t MaxMailSize = 4 * MiB, MaxMailboxSize = 256 * MiB;

/// True if \p Bytes starts as an mbox or as a single mail does.
bool looksLikeMail(std::string_view Bytes);

/// The headers that the mail has, and no Body. \p Parts gets the decoded text
/// of each part that belongs in one. Throws InputError if \p Bytes is no mail.
Mail decodeMail(std::string_view Bytes, std::vector<std::string> &Parts);

/// Throws InputError if it has no sender or date, or is over MaxMailSize.
Mail parseMail(std::string_view Bytes);

/// Calls \p Visit with the bytes of each mail of an mbox, unescaped.
void forEachMail(std::string_view Mailbox,
                 const std::function<void(std::string_view)> &Visit);

/// The bodies of the mails, one after the other. What is no mail stays as it
/// is.
std::string decodeMailbox(std::string_view Mailbox);

/// The ids in a header such as References, in order.
std::vector<std::string> messageIdsIn(std::string_view Header);

} // namespace kreach
