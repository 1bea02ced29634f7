// A handler that lacks a kind of check which most handlers of the same slot
// make, itself or within three calls. Handlers are compared over the whole
// kernel, and then within their directory.
#include "Detector.h"
#include "kreach/Support/Text.h"

namespace kreach::detectors {
namespace {

constexpr unsigned DeepestCheck = 3;

/// The function Key makes a check, so many calls down.
struct MadeCheck {
  Symbol Key, File, Check;
  uint32_t Depth;
  /// The call in the function itself that leads to it.
  int32_t Offset;
  Symbol Through;

  void renumber(const Renumbering &To) { To(Key, File, Check, Through); }
};

/// The siblings of the function Key make a check.
struct ExpectedCheck {
  Symbol Key, File, Slot;
  uint32_t InDirectory, Makers, Handlers;
  MadeCheck Example;

  void renumber(const Renumbering &To) { To(Key, File, Slot, Example); }
};

/// \p MadeBy gives the checks of the function that a call names.
std::vector<MadeCheck>
checksIn(const ProgramFlow &Flow, const Body &Code,
         llvm::function_ref<std::span<const MadeCheck>(const Node &)> MadeBy) {
  std::vector<MadeCheck> Made;
  for (const Node &Call : Code.Nodes) {
    if (!Call.is(NodeKind::Call) || !Call.Name)
      continue;
    auto Add = [&](Symbol Check, unsigned Depth) {
      MadeCheck One{Code.Name,
                    Code.File,
                    Check,
                    Depth,
                    CodeLine::of(Code, Call.Line).Offset,
                    Call.Name};
      auto Known = std::ranges::find(Made, Check, &MadeCheck::Check);
      if (Known == Made.end())
        Made.push_back(One);
      else if (Depth < Known->Depth)
        *Known = One;
    };
    // What a header's inline or a macro checks for itself is no handler's
    // choice.
    const CallRole &Is = Flow.Api[Call.Name];
    if (Is.Check || (Is.IsCheck && Call.Form != Shape::Void && !Call.Macro &&
                     !Code.has(Definition::Shared)))
      Add(Is.Check ? Is.Check : Call.Name, 0);
    FunctionId Callee = Flow.calleeOf(Code, Call);
    for (const MadeCheck &Below : MadeBy(Call))
      if (!Is.Check && Below.Depth < DeepestCheck && Call.Name != Code.Name &&
          (Callee == None || Flow.Calls[Callee].File == Below.File))
        Add(Below.Check, Below.Depth + 1);
  }
  return Made;
}

/// By function.
std::vector<std::vector<MadeCheck>> checksMade(const ProgramFlow &Flow) {
  auto Own =
      Flow.gather<MadeCheck>("siblings.own", [&](FunctionId Id, auto &To) {
        To = checksIn(Flow, Flow.body(Id), [](const Node &) {
          return std::span<const MadeCheck>();
        });
      });
  std::vector<std::vector<MadeCheck>> Made(Flow.Calls.Functions.size());
  Notebook<MadeCheck> WithCallees(Flow.Kept, "siblings.below");
  for (FunctionId Id : Flow.Order) {
    uint64_t Below = 0;
    for (FunctionId Callee : Flow.directCallees(Id))
      if (!Made[Callee].empty())
        Below = mixHash(Below, Flow.Kept.hashOf(Made[Callee]));
    auto MadeBy = [&](const Node &Call) {
      FunctionId Callee = Flow.calleeOf(Flow.body(Id), Call);
      return Callee == None ? std::span<const MadeCheck>() : Made[Callee];
    };
    Made[Id] =
        !Below ? copyOf<MadeCheck>(Own.of(Id)) : WithCallees.of(Id, Below, [&] {
          return checksIn(Flow, Flow.body(Id), MadeBy);
        });
  }
  WithCallees.save();
  return Made;
}

void surveySiblings(ProgramFacts &Program) {
  constexpr size_t LeastSiblings = 3;
  constexpr double LeastShare = 0.66;
  // Smaller handlers are stubs.
  constexpr size_t LeastNodes = 40;
  const ProgramFlow &Flow = Program.Flow;
  std::vector<std::vector<MadeCheck>> Made = checksMade(Flow);
  auto Large =
      Flow.gather<uint8_t>("siblings.large", [&](FunctionId Id, auto &To) {
        To.resize(Flow.body(Id).Nodes.size() >= LeastNodes);
      });

  // By slot and directory; the whole kernel has no directory.
  std::map<std::pair<Symbol, std::string_view>, std::set<FunctionId>> Groups;
  for (const Install &Stored : Flow.Calls.Installs)
    if (FunctionId Id = Flow.firstVariant(Stored.Target);
        Flow.text(Stored.Slot).find('.') != std::string_view::npos &&
        !Large.of(Id).empty())
      for (std::string_view Place : {{}, directoryOf(Flow.Calls.file(Id))})
        Groups[{Stored.Slot, Place}].insert(Id);

  std::vector<ExpectedCheck> Expected;
  std::set<Symbol> Wanted;
  for (const auto &[Group, Handlers] : Groups) {
    if (Handlers.size() <= LeastSiblings)
      continue;
    // Only a check that a sibling makes itself sets an example; one of a named
    // kind may also be in a helper.
    std::map<Symbol, std::vector<MadeCheck>> Examples;
    for (FunctionId Id : Handlers)
      for (const MadeCheck &One : Made[Id])
        if (One.Depth <= (Flow.Api[One.Check].IsCheck ? 0 : 1))
          Examples[One.Check].push_back(One);
    for (const auto &[Check, Makers] : Examples)
      if (Makers.size() >= LeastSiblings &&
          Makers.size() >= LeastShare * Handlers.size())
        for (FunctionId Id : Handlers) {
          Wanted.insert(Check);
          Expected.push_back({Flow.Calls[Id].Name, Flow.Calls[Id].File,
                              Group.first, !Group.second.empty(),
                              uint32_t(Makers.size()),
                              uint32_t(Handlers.size()),
                              Makers[Makers[0].Key == Flow.Calls[Id].Name]});
        }
  }
  std::vector<MadeCheck> Kept;
  for (const std::vector<MadeCheck> &Some : Made)
    llvm::copy_if(Some, std::back_inserter(Kept), [&](const MadeCheck &One) {
      return Wanted.contains(One.Check);
    });
  Program.Survey.add("siblings.made", Kept);
  Program.Survey.add("siblings.expected", Expected);
}

void compareWithSiblings(FunctionCheck &In) {
  const Surveys &Survey = In.Program.Survey;
  for (const ExpectedCheck &One :
       Survey.find<ExpectedCheck>("siblings.expected", In.Code.Name)) {
    const MadeCheck &Example = One.Example;
    if (One.File != In.Code.File || Example.Check == In.Code.Name ||
        std::ranges::count(checksIn(In.Flow, In.Code,
                                    [&](const Node &Call) {
                                      return Survey.find<MadeCheck>(
                                          "siblings.made", Call.Name);
                                    }),
                           Example.Check, &MadeCheck::Check))
      continue;
    Finding &Found = In.report(
        "sibling-check", In.Code.Line,

        "{} of the {} handlers of {}{} check {}, and this one does not",
        One.Makers, One.Handlers, In.text(One.Slot),
        One.InDirectory ? fmt::format(" in {}/", directoryOf(In.text(One.File)))
                        : "",
        In.text(Example.Check));
    In.stepElsewhere({Example.Key, Example.File, Example.Offset},
                     fmt::format("a sibling checks it through {}",
                                 In.text(Example.Through)));
    Found.step(In.Code.Line, "no such check within three calls");
  }
}

} // namespace

const Detector SiblingCheck{
    {{"sibling-check", "authority",
      "a handler lacks a check that most of its siblings make", 0, 10}},
    compareWithSiblings,
    surveySiblings};

} // namespace kreach::detectors
