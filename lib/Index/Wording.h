// Small pieces of text that several answers share.
#pragma once

#include "kreach/Index/Queries.h"

namespace kreach {

/// "net/socket.c:120".
std::string placeText(const Graph &Calls, Symbol File, uint32_t Line);
/// "proto.close, installed at net/ipv4/tcp_ipv4.c:3300".
std::string installText(const Graph &Calls, InstallId Id);
/// A quoted DOT string.
std::string dotString(std::string_view Text);
/// `file`, `line` and `slot`, or null.
Json installJson(const Graph &Calls, InstallId Id);
/// Adds `status`, `privilege`, `setup`, `needs`, `floor`, `confidence` and
/// `actors`.
void addAccessJson(const Access &Summary, Json &To);

} // namespace kreach
