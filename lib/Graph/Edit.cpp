#include "kreach/Graph/Edit.h"

namespace kreach {

void LineMap::add(Symbol File, uint32_t Old, uint32_t New) {
  if (!Old && !New)
    return;
  auto Here = Lines.try_emplace({File, Old}, New).first, Next = std::next(Here);
  auto Precedes = [](const auto &First, const auto &Second) {
    return First.first.first != Second.first.first ||
           First.second < Second.second;
  };
  if (Here->second != New ||
      (Here != Lines.begin() && !Precedes(*std::prev(Here), *Here)) ||
      (Next != Lines.end() && !Precedes(*Here, *Next)))
    throw NeedsLink("line {} was split, joined or reordered", Old);
  if (Old != New && !isEdited(File))
    markEdited(File);
}

void LineMap::move(Symbol File, uint32_t &Line) const {
  if (!Line || !isEdited(File))
    return;
  auto Found = Lines.find({File, Line});
  if (Found == Lines.end())
    throw NeedsLink("line {}, which a path names, has changed", Line);
  Line = Found->second;
}

} // namespace kreach
