#include "kreach/Coverage/Unfuzzed.h"
#include "kreach/Index/Queries.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"

namespace kreach {

static size_t lengthOf(const Function &Own) {
  return Own.EndLine - std::min(Own.Line, Own.EndLine) + 1;
}

FuzzerCoverage readCoverage(std::span<const std::string> Files,
                            const Index &Kernel) {
  const Graph &Calls = Kernel.graph();
  FuzzerCoverage Covered;
  for (const std::string &File : Files)
    Covered.read(File);
  Covered.makeRelative(
      [&](std::string_view Path) { return Calls.functionsIn(Path).Count > 0; });
  if (std::ranges::none_of(Calls.Functions, [&](const Function &One) {
        return Covered.hasFile(Calls.text(One.File));
      }))
    throw InputError("{} names no file of this build; it may be the coverage "
                     "of another kernel",
                     join(Files, ", "));
  return Covered;
}

std::vector<bool> neverFuzzed(const FuzzerCoverage &Covered,
                              const Graph &Calls) {
  std::vector<bool> Never(Calls.Functions.size());
  for (FunctionId Id = 0; Id < Never.size(); ++Id)
    Never[Id] = Covered.of(Calls.file(Id), Calls.name(Id)) == Fuzzed::Never;
  return Never;
}

UnfuzzedCode findUnfuzzed(const Index &Kernel, const FuzzerCoverage &Covered,
                          const UnfuzzedQuery &Query) {
  const Graph &Calls = Kernel.graph();
  UnfuzzedCode Found;
  std::map<std::pair<EntryId, ptrdiff_t>, UnfuzzedCode::Group> Groups;
  for (FunctionId Id : Calls.firstVariants()) {
    auto By = std::ranges::find_if(Query.Attackers, [&](Attacker One) {
      return Kernel.reach()[Id].isOpenTo(One);
    });
    if (By == Query.Attackers.end() || !Query.In.includes(Calls.file(Id)))
      continue;
    Fuzzed State = Covered.of(Calls.file(Id), Calls.name(Id));
    ++Found.Counts[size_t(State)];
    if (State != Fuzzed::Never &&
        !(Query.WithAbsent && State == Fuzzed::Absent))
      continue;
    // The best path of all may be one that this attacker cannot take.
    EntryId Through =
        Kernel.reach()
            .findPaths(Calls, {.Target = Id, .Along = {.As = *By}, .Count = 0})
            .Summary.Through;
    if (Through == None)
      Through = Kernel.reach()[Id].Through;
    UnfuzzedCode::Group &Own =
        Groups
            .try_emplace({Through, By - Query.Attackers.begin()},
                         UnfuzzedCode::Group{Through, *By})
            .first->second;
    Own.Functions.emplace_back(Id, State);
    Own.Lines += lengthOf(Calls[Id]);
  }
  for (auto &[Key, Own] : Groups) {
    std::ranges::stable_sort(Own.Functions, std::greater(), [&](auto One) {
      return lengthOf(Calls[One.first]);
    });
    Found.Groups.push_back(std::move(Own));
  }
  std::ranges::stable_sort(Found.Groups, std::greater(),
                           &UnfuzzedCode::Group::Lines);
  return Found;
}

Json unfuzzedJson(const Index &Kernel, const UnfuzzedCode &Found) {
  const Graph &Calls = Kernel.graph();
  Json Counts = Json::object(), Entries = Json::array();
  for (size_t State = 0; State < Found.Counts.size(); ++State)
    Counts[std::string(nameOf(Fuzzed(State)))] = Found.Counts[State];
  for (const UnfuzzedCode::Group &Own : Found.Groups) {
    Json Functions = Json::array();
    for (auto [Id, State] : Own.Functions)
      Functions.push_back({{"name", Calls.name(Id)},
                           {"file", Calls.file(Id)},
                           {"line", Calls[Id].Line},
                           {"coverage", nameOf(State)}});
    Entries.push_back(
        {{"entry", entryJson(Calls, Kernel.reach().entries()[Own.Through])},
         {"attacker",
          Own.By.Who == Actor::Local ? nameOf(Own.By.Has) : nameOf(Own.By.Who)},
         {"lines", Own.Lines},
         {"functions", std::move(Functions)}});
  }
  return {{"schema", "kreach.unfuzzed/1"},
          {"counts", std::move(Counts)},
          {"entries", std::move(Entries)}};
}

std::string unfuzzedText(const Index &Kernel, const UnfuzzedCode &Found,
                         size_t Limit) {
  constexpr size_t MostNamed = 5;
  const Graph &Calls = Kernel.graph();
  std::string Text;
  for (const UnfuzzedCode::Group &Own :
       std::span(Found.Groups).first(std::min(Limit, Found.Groups.size()))) {
    Text += fmt::format("{}, open to {}: {} in {}\n",
                        entryText(Kernel, Own.Through), attackerText(Own.By),
                        counted(Own.Lines, "line"),
                        counted(Own.Functions.size(), "function"));
    for (auto [Id, State] :
         std::span(Own.Functions)
             .first(std::min(MostNamed, Own.Functions.size())))
      Text += fmt::format("  {}  {}:{}{}\n", Calls.name(Id),
                          oneLine(Calls.file(Id)), Calls[Id].Line,
                          State == Fuzzed::Absent ? "  (absent)" : "");
    if (Own.Functions.size() > MostNamed)
      Text += fmt::format("  and {} more\n", Own.Functions.size() - MostNamed);
  }
  if (Found.Groups.size() > Limit)
    Text += fmt::format("A higher --limit adds {}.\n",
                        counted(Found.Groups.size() - Limit, "entry point"));
  auto Count = [&](Fuzzed State) { return Found.Counts[size_t(State)]; };
  return fmt::format(
      "{}{}Of the functions that these attackers reach, the fuzzer has run {} "
      "and never run {}.\nThe coverage lacks the files of {} more, which "
      "--absent lists, and does not name {}.\n",
      Text, Text.empty() ? "" : "\n", Count(Fuzzed::Yes), Count(Fuzzed::Never),
      Count(Fuzzed::Absent), Count(Fuzzed::Unknown));
}

} // namespace kreach
