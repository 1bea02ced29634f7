#include "kreach/Audit/Forward.h"
#include "CodeSize.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"

namespace kreach {

ForwardAnswer answerForward(const Index &Kernel, const CourseNames &Along,
                            const PathScope &In) {
  const Graph &Calls = Kernel.graph();
  if (Along.From.empty())
    throw InputError("name a syscall, an entry or a function to start from");
  ForwardAnswer Answer{Along.From};
  for (FunctionId Id : Calls.firstVariants())
    Answer.Built += In.includes(Calls.file(Id));
  std::map<std::string_view, ForwardAnswer::Part> Parts;
  for (const auto &[Id, Summary] :
       Kernel.reach().findReached(Calls, Along.in(Kernel))) {
    std::string_view File = Calls.file(Id);
    if (!In.includes(File))
      continue;
    Answer.IsDoubtful = Summary.IsDoubtful;
    for (ForwardAnswer::Part *Sum :
         {&Answer.Whole,
          &Parts[In.paths().empty() ? subsystemOf(File) : File]}) {
      ++Sum->Functions;
      Sum->Lines += linesOf(Calls[Id]);
      ++Sum->ByNeeds.at(Summary.has(Actor::Local) ? size_t(Summary.Needs) : 3);
    }
  }
  for (auto &[Name, Sum] : Parts)
    Answer.Parts.emplace_back(Sum).Name = Name;
  std::ranges::stable_sort(Answer.Parts, std::greater(),
                           &ForwardAnswer::Part::Functions);
  return Answer;
}

static Json partJson(const ForwardAnswer::Part &Sum) {
  return {{"name", Sum.Name},           {"functions", Sum.Functions},
          {"lines", Sum.Lines},         {"user", Sum.ByNeeds[0]},
          {"userns", Sum.ByNeeds[1]},   {"root", Sum.ByNeeds[2]},
          {"not_local", Sum.ByNeeds[3]}};
}

Json forwardJson(const ForwardAnswer &Answer) {
  return {{"schema", "kreach.forward/1"},
          {"from", Answer.From},
          {"confidence", Answer.IsDoubtful ? "doubtful" : "credible"},
          {"built", Answer.Built},
          {"functions", Answer.Whole.Functions},
          {"lines", Answer.Whole.Lines},
          {"subsystems", mapped(Answer.Parts, partJson)}};
}

Styled forwardText(const ForwardAnswer &Answer, size_t Width) {
  if (Answer.Parts.empty())
    return fmt::format("No path from {} was found.\n", Answer.From);
  Styled Text =
      Styled(Answer.From, Style::Name) +
      fmt::format(
          " reaches {} of {} ({:.1f}%), with {}.{}\n\n", Answer.Whole.Functions,
          counted(Answer.Built, "function"),
          100.0 * double(Answer.Whole.Functions) / double(Answer.Built),
          counted(Answer.Whole.Lines, "line"),
          Answer.IsDoubtful ? " But every path to the start is doubtful." : "");
  TextTable Rows;
  Rows.addHeading(
      {"where", "functions", "lines", "user", "userns", "root", "not local"});
  for (const ForwardAnswer::Part &Sum : Answer.Parts) {
    std::vector<Styled> Cells = {Sum.Name, std::to_string(Sum.Functions),
                                 std::to_string(Sum.Lines)};
    for (size_t Count : Sum.ByNeeds)
      Cells.emplace_back(std::to_string(Count),
                         Count ? Style::Plain : Style::Faint);
    Rows.add(std::move(Cells));
  }
  for (size_t Column = 1; Column < 3 + Answer.Whole.ByNeeds.size(); ++Column)
    Rows.alignRight(Column);
  return Text + Rows.fit(Width);
}

} // namespace kreach
