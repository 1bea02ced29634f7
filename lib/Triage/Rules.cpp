#include "Rules.h"

namespace kreach {

TriageRules::TriageRules(const Index &Kernel)
    : Calls(Kernel.graph()), Model(Kernel.origin().Scope.Models) {}

std::string TriageRules::outsideImage(std::string_view File) const {
  for (const model::OutsideImage &Entry : Model.OutsideImage)
    if (matchesAny(Entry.Paths, File))
      return Entry.What;
  return "";
}

const model::DriverTree *
TriageRules::driverTreeOf(std::string_view File) const {
  for (const model::DriverTree &Entry : Model.DriverTrees)
    if (File.starts_with(Entry.Directory))
      return &Entry;
  return nullptr;
}

bool TriageRules::isLogging(std::string_view Name, bool HasMessage) const {
  // The tracer's own functions are named like tracepoints, but are not inlines.
  auto IsInline = [&](FunctionId Id) {
    return Calls[Id].has(Definition::Shared);
  };
  return std::ranges::any_of(Model.Logging, [&](const model::Logging &Entry) {
    return matchesAny(Entry.All, Name) && (HasMessage || !Entry.NeedsString) &&
           (!Entry.IsTracepoint ||
            std::ranges::all_of(Calls.functionsNamed(Name), IsInline));
  });
}

} // namespace kreach
