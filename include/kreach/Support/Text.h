// Untrusted text on its way in and out.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kreach {

/// Text as people save it, to valid UTF-8 with "\n" line ends. It is
/// UTF-8 unless a byte order mark says UTF-16; other bytes become U+FFFD.
std::string cleanText(std::string_view Bytes);

/// Replaces the characters that could steer a terminal. Tabs and newlines stay.
std::string printable(std::string_view Text);

/// The lines without their ends. A final newline starts no further line.
std::vector<std::string_view> splitLines(std::string_view Text);

std::string_view trim(std::string_view Text);

std::string join(std::span<const std::string> Parts, std::string_view Between);

/// "1 file", "2 files".
std::string counted(size_t Count, std::string_view Noun);

/// Matches the whole text, as a shell does, but '*' takes in '/' too.
bool matchesGlob(std::string_view Pattern, std::string_view Text);
bool matchesAny(const std::vector<std::string> &Globs, std::string_view Text);

/// "sock" and "sk_state" of "sock.sk_state".
inline std::string_view recordOf(std::string_view Field) {
  return Field.substr(0, Field.rfind('.'));
}
inline std::string_view memberOf(std::string_view Field) {
  return Field.substr(Field.rfind('.') + 1);
}

/// "net/unix" of "net/unix/garbage.c".
inline std::string_view directoryOf(std::string_view File) {
  size_t Slash = File.rfind('/');
  return File.substr(0, Slash == File.npos ? 0 : Slash);
}

/// True if \p File is \p Path or lies in that directory. Neither ends in "/".
inline bool isBelow(std::string_view File, std::string_view Path) {
  return File.starts_with(Path) &&
         (File.size() == Path.size() || File[Path.size()] == '/');
}

/// A 64-bit hash that is the same on every machine and run.
uint64_t hashBytes(std::string_view Bytes);

inline uint64_t mixHash(uint64_t Seed, uint64_t Value) {
  uint64_t Mixed = (Seed ^ Value) * 0x9E3779B97F4A7C15 + 0x632BE59BD9B4E019;
  return Mixed ^ (Mixed >> 29);
}

} // namespace kreach
