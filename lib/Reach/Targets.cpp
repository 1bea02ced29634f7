#include "Targets.h"
#include "PathDescription.h"
#include "Restrictions.h"
#include "kreach/Support/Lists.h"

namespace kreach {

Targets::Targets(const Routes &Map, const Graph &Calls, FunctionId Id,
                 uint32_t Line)
    : Map(Map), Calls(Calls), Line(Line) {
  for (ContextId Each : Map.contextsOf(Calls, Id))
    if (GateSetId Set = gatesAtLine(Map.Contexts[Each]); Set != None)
      Gates.emplace(Each, Set);
}

/// A line with no code of its own goes with the next that has some.
GateSetId Targets::gatesAtLine(const Context &In) const {
  Table<LineGates> Lines = Map.Lines[In.Lines];
  if (!Line || Lines.empty())
    return 0;
  auto Order = [&](const LineGates &One) {
    uint32_t Distance = One.EndLine < Line
                            ? None - One.EndLine
                            : One.Line - std::min(One.Line, Line);
    return std::tuple(Distance, One.Gates == None,
                      One.Gates == None
                          ? Level::User
                          : Map.SetTerms[One.Gates].Asks.highest());
  };
  return std::ranges::min(Lines, {}, Order).Gates;
}

std::vector<ContextId> Targets::contexts() const {
  return mapped(Gates, [](const auto &One) { return One.first; });
}

RouteLabel Targets::atLine(RouteLabel End) const {
  auto Found = Gates.find(Map.contextOf(End));
  if (Found == Gates.end())
    reportBadRow();
  if (End.Who == Actor::Local)
    End.Asks = onMachine(Map, End.Asks | Map.SetTerms[Found->second].Asks);
  return End;
}

uint8_t Targets::floor() const {
  uint8_t Least = NoFloor;
  for (auto [Id, Set] : Gates)
    Least =
        std::min(Least, std::max(Map.Floors[Id],
                                 uint8_t(Map.SetTerms[Set].Asks.Privilege)));
  return Least;
}

Path Targets::describe(std::span<const RouteLabel> Steps) const {
  return describePath(Map, Calls, Steps, Gates.at(Map.contextOf(Steps.back())),
                      Line);
}

} // namespace kreach
