#include "kreach/Warnings/Warnings.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

/// By judgement: how much a bug matters for the actor that gets to it most
/// easily.
double exposureOf(const Access &Way) {
  constexpr double ByNeeds[] = {0.9, 0.7, 0.1};
  constexpr std::pair<Actor, double> ByActor[] = {{Actor::Network, 1},
                                                  {Actor::Guest, 0.7},
                                                  {Actor::Peripheral, 0.5},
                                                  {Actor::Image, 0.4}};
  constexpr double WithoutPath = 0.04;
  double Most = Way.has(Actor::Local) ? ByNeeds[size_t(Way.Needs)] : 0;
  for (auto [Who, Exposure] : ByActor)
    if (Way.has(Who))
      Most = std::max(Most, Exposure);
  return std::max(Way.IsDoubtful ? Most / 2 : Most, WithoutPath);
}

WarningKey keyOf(const Index &Kernel, const Signal &Hit) {
  const Graph &Calls = Kernel.graph();
  const std::vector<std::string> &Lines =
      Kernel.sourceLines(Calls.file(Hit.In));
  auto CodeAt = [&](uint32_t Line) {
    return Line - 1 < Lines.size() ? oneLine(Lines[Line - 1]) : "";
  };
  WarningKey Key{std::string(Hit.kind().Name), std::string(Calls.file(Hit.In)),
                 std::string(Calls.name(Hit.In)), CodeAt(Hit.Line)};
  // Lines are counted and not warnings, or else a fix to the first of two would
  // hand its dismissal to the second.
  for (uint32_t Line = Calls[Hit.In].Line; Line < Hit.Line; ++Line)
    Key.Occurrence += CodeAt(Line) == Key.Code;
  return Key;
}

void checkDetectorNames(const std::vector<std::string> &Asked) {
  std::vector<std::string> Known;
  for (const SignalKind &Kind : signalKinds())
    if (Kind.warns())
      Known.emplace_back(Kind.Name);
  std::ranges::sort(Known);
  for (const std::string &Name : Asked)
    if (!std::ranges::binary_search(Known, Name))
      throw InputError("no detector named {} gives warnings; these do: {}",
                       oneLine(Name), join(Known, ", "));
}

} // namespace

std::string WarningKey::id() const {
  return fmt::format("{:016x}",
                     hashBytes(fmt::format("{}\n{}\n{}\n{}\n{}", Detector, File,
                                           Function, Code, Occurrence)))
      .substr(0, 12);
}

std::vector<Warning> findWarnings(const Index &Kernel,
                                  const WarningQuery &Query) {
  checkDetectorNames(Query.Detectors);
  const Graph &Calls = Kernel.graph();
  Signals All(Calls, Kernel.tables());
  std::vector<Warning> Found;
  for (const Signal &Hit : Query.In == None ? All.Hits : All.in(Query.In))
    if (Hit.isWarning() && Query.Part.includes(Calls.file(Hit.In)) &&
        (Query.Detectors.empty() ||
         std::ranges::count(Query.Detectors, Hit.kind().Name)))
      Found.push_back(
          {Hit, keyOf(Kernel, Hit),
           exposureOf(Kernel.reach()[Hit.In]) * Hit.kind().precision()});
  // Warnings of one kind in one function mostly stand or fall together.
  std::map<std::pair<FunctionId, uint16_t>, unsigned> Seen;
  for (Warning &One : Found)
    One.Priority /= ++Seen[{One.Hit.In, One.Hit.Kind}];
  std::ranges::stable_sort(Found, std::greater(), &Warning::Priority);
  return Found;
}

void keepNew(std::vector<Warning> &Found, std::span<const WarningKey> Earlier) {
  std::set<WarningKey> Unmatched(Earlier.begin(), Earlier.end());
  std::erase_if(Found,
                [&](const Warning &One) { return Unmatched.erase(One.Key); });
  // What is left may have moved to another file, or past a line like it.
  auto Anywhere = [](const WarningKey &Key) {
    return std::tuple(Key.Detector, Key.Function, Key.Code);
  };
  std::map<decltype(Anywhere({})), int> Left;
  for (const WarningKey &Key : Unmatched)
    ++Left[Anywhere(Key)];
  std::erase_if(
      Found, [&](const Warning &One) { return Left[Anywhere(One.Key)]-- > 0; });
}

} // namespace kreach
