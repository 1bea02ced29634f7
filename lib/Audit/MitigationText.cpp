// What `mitigate` says, for people and as JSON.
#include "CodeSize.h"
#include "kreach/Audit/Mitigation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

struct Loss {
  size_t Functions = 0, Lines = 0;
  /// Largest first.
  std::vector<std::pair<std::string_view, size_t>> Subsystems;
};

/// What a measure turns off, besides the function itself.
Loss lossOf(const Graph &Calls, const Mitigation &Answer, const Measure &One) {
  Loss All;
  std::map<std::string_view, size_t> Counts;
  for (FunctionId Id : One.Result.Lost)
    if (!Calls.variantsOf(Id).contains(Answer.Reached.Subject.Id)) {
      ++All.Functions;
      All.Lines += linesOf(Calls[Id]);
      ++Counts[subsystemOf(Calls.file(Id))];
    }
  All.Subsystems.assign(Counts.begin(), Counts.end());
  std::ranges::stable_sort(All.Subsystems, std::greater(),
                           [](const auto &Part) { return Part.second; });
  return All;
}

std::string lossText(const Loss &All) {
  constexpr size_t MostNamed = 3;
  if (!All.Functions)
    return "nothing else";
  std::vector<std::string> Parts = mapped(All.Subsystems, [](const auto &Part) {
    return fmt::format("{} in {}", Part.second, Part.first);
  });
  return fmt::format("{}: {}", counted(All.Functions, "other function"),
                     join(abridged(std::move(Parts), MostNamed), ", "));
}

std::string attackersText(const std::vector<Attacker> &All) {
  return join(
      mapped(All, [](Attacker One) { return std::string(attackerText(One)); }),
      " and ");
}

class MitigationWriter {
public:
  MitigationWriter(const Index &Kernel, const Mitigation &Answer)
      : Kernel(Kernel), Answer(Answer) {}

  std::vector<TextPart> run() {
    const FunctionRef &Subject = Answer.Reached.Subject;
    if (Answer.Ways.empty()) {
      add(reachText(Kernel, Answer.Reached, true) + '\n');
      add(Answer.Reached.Summary.IsDoubtful
              ? "Only doubtful paths lead there, so there is none to cut.\n"
              : "No credible path is open to the attacker, so there is none to "
                "cut.\n");
      return std::move(Parts);
    }
    add(Styled(Subject.Name, Style::Name) +
        fmt::format("  {}:{}\n", Subject.File,
                    Subject.AskedLine ? Subject.AskedLine : Subject.Line));
    for (const Trial::Way &One : Answer.Ways)
      addWay("open to", One);
    for (const std::string &Note : Answer.Notes)
      addRow("note", Note);
    if (Answer.Measures.empty() || !Answer.isClosedBy(Answer.Measures[0]))
      add(Styled("\nNo single measure closes it.\n", Style::Bad));
    std::string_view Heading;
    for (const Measure &One : Answer.Measures) {
      std::string_view Next =
          One.Stops.empty()         ? "These do not close it"
          : !Answer.isClosedBy(One) ? "These close it only in part"
          : One.NeedsReboot         ? "These close it, after a reboot"
                                    : "These close it, with no reboot";
      if (std::exchange(Heading, Next) != Next)
        add(Styled(fmt::format("\n{}\n", Next), Style::Heading));
      addMeasure(One);
    }
    return std::move(Parts);
  }

private:
  void add(Styled Text) { Parts.push_back({std::move(Text)}); }
  void addRow(std::string_view Label, std::string_view Value) {
    add(fmt::format("  {:10}  {}\n", Label, Value));
  }
  void addWay(std::string_view Label, const Trial::Way &One) {
    addRow(Label, fmt::format("{}, by {}", attackerText(One.Of),
                              pathHeading(Kernel, One.Route)));
  }

  void addMeasure(const Measure &One) {
    add(Styled(fmt::format("\n{}. ", ++Number)) +
        Styled(One.Title,
               Answer.isClosedBy(One) ? Style::Good : Style::Warning) +
        "\n");
    if (!One.Stops.empty()) {
      add(fmt::format("  In {}:\n\n", One.Where));
      std::string Indented;
      for (std::string_view Line : splitLines(One.Text))
        Indented += fmt::format("    {}\n", Line);
      Parts.push_back({Indented + '\n', true});
      addRow("stops", attackersText(One.Stops));
      addRow("turns off", lossText(lossOf(Kernel.graph(), Answer, One)));
    }
    for (const Trial::Way &Past : One.Result.Past)
      addWay("gets past", Past);
    if (One.Result.Past.empty())
      addRow("gets past",
             One.Result.IsPartial
                 ? "no credible path, unless root sets up a distant one"
                 : "no credible path");
    if (!One.Stops.empty())
      for (const std::string &Note : One.Notes)
        addRow("note", Note);
  }

  const Index &Kernel;
  const Mitigation &Answer;
  std::vector<TextPart> Parts;
  unsigned Number = 0;
};

} // namespace

std::vector<TextPart> mitigationText(const Index &Kernel,
                                     const Mitigation &Answer) {
  return MitigationWriter(Kernel, Answer).run();
}

Json mitigationJson(const Index &Kernel, const Mitigation &Answer) {
  auto PathOf = [&](const Trial::Way &One) {
    return pathJson(Kernel, One.Route);
  };
  Json Measures = Json::array();
  for (const Measure &One : Answer.Measures) {
    Loss Lost = lossOf(Kernel.graph(), Answer, One);
    Measures.push_back(
        {{"kind", One.Kind},
         {"title", One.Title},
         {"where", One.Where},
         {"text", One.Text},
         {"needs_reboot", One.NeedsReboot},
         {"closes", Answer.isClosedBy(One)},
         {"stops",
          mapped(One.Stops, [](Attacker By) { return nameOf(By.Who); })},
         {"searched_all", !One.Result.IsPartial},
         {"turns_off",
          One.Stops.empty()
              ? Json()
              : Json{{"functions", Lost.Functions},
                     {"lines", Lost.Lines},
                     {"subsystems", mapped(Lost.Subsystems,
                                           [](const auto &Part) {
                                             return Json{
                                                 {"name", Part.first},
                                                 {"functions", Part.second}};
                                           })}}},
         {"gets_past", mapped(One.Result.Past, PathOf)},
         {"notes", One.Notes}});
  }
  const FunctionRef &Subject = Answer.Reached.Subject;
  return {{"schema", "kreach.mitigate/1"},
          {"function",
           {{"name", Subject.Name},
            {"file", Subject.File},
            {"line", Subject.Line}}},
          {"status", nameOf(Answer.Reached.Summary.State)},
          {"paths", mapped(Answer.Ways, PathOf)},
          {"measures", std::move(Measures)},
          {"notes", Answer.Notes}};
}

} // namespace kreach
