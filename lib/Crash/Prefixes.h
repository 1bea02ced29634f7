// What loggers, consoles and mail put before the kernel's words.
//
// No logger is known by name. An anchor is a phrase with which the kernel
// starts a line, such as "Call Trace:". What stands before an anchor is a
// prefix if the lines around it start the same way: with the same punctuation
// and bracketed groups, with any numbers, and with mostly the same words.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

namespace kreach {

/// A number, a word, a bracketed group or one mark of punctuation.
struct PrefixField {
  /// '0' for a number, 'A' for capitals such as a log level, 'a' for any other
  /// word, and else the first character.
  char Kind;
  /// Set for the kind 'a'.
  std::string Word;

  bool operator==(const PrefixField &) const = default;
};

struct PrefixShape {
  std::vector<PrefixField> Fields;
  /// The spaces that follow it, before the kernel's own indentation.
  size_t Gap = 0;
};

class PrefixFinder {
public:
  /// The length of each line's prefix. Shapes are remembered between calls, so
  /// a long log can be given in pieces.
  std::vector<size_t> measure(std::span<const std::string> Lines);

private:
  /// The most recently seen first.
  std::deque<PrefixShape> Shapes;
};

} // namespace kreach
