// Answers for a person at a terminal: colour, width and a pager. In a pipe or a
// file, the same calls write the plain text as it is.
#pragma once

#include "kreach/Support/Styled.h"

namespace kreach {

enum class Colour : uint8_t { Auto, Always, Never };

/// Auto colours a terminal, unless NO_COLOR is set or TERM is "dumb".
void useColour(Colour When);

/// If stdout is a terminal, the user's pager starts with the first byte of the
/// answer, and gets the warnings too.
void usePager();
/// Waits until the user has left the pager. Nothing can be written after that.
void finishOutput();

/// $COLUMNS or the terminal's own width; 0 if stdout is no terminal.
size_t terminalWidth();

/// Writes whole lines, wrapped to the terminal. Where \p Text has no style of
/// its own, places such as "fs/open.c:12" get one, and so do headings: lines at
/// the margin that have an indented line below them.
void writeText(Styled Text);
void writeTable(const TextTable &Rows);
/// For source, and for what the user will paste: no line is broken.
void writeVerbatim(const Styled &Text);

} // namespace kreach
