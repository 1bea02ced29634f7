#include "Detector.h"
#include <cstring>

namespace kreach::detectors {

/// Takes the rows with \p Key from the front.
static std::string_view takeRows(std::string_view &Rows, size_t RowSize,
                                 Symbol Key) {
  size_t End = 0;
  while (End < Rows.size() && !std::memcmp(&Rows[End], &Key, sizeof Key))
    End += RowSize;
  return std::exchange(Rows, Rows.substr(End)).substr(0, End);
}

static Symbol firstKey(std::string_view Rows) {
  Symbol Key = None;
  if (!Rows.empty())
    std::memcpy(&Key, Rows.data(), sizeof Key);
  return Key;
}

void Surveys::addBytes(const char *Name, std::string_view Bytes,
                       std::string_view Old, size_t RowSize) {
  Made[Name] = Bytes;
  if (Kept.Out)
    Kept.Out->addBytes(Name, Bytes);
  while (Kept.Earlier && (!Old.empty() || !Bytes.empty()))
    if (Symbol Key = std::min(firstKey(Old), firstKey(Bytes));
        takeRows(Old, RowSize, Key) != takeRows(Bytes, RowSize, Key))
      Kept.markChanged(Kept.subjectOf(Name, Key));
}

} // namespace kreach::detectors
