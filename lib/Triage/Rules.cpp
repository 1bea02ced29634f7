#include "Rules.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {

TriageRules::TriageRules(const Index &Kernel)
    : Calls(Kernel.graph()), Model({Kernel.origin().Scope.Models.begin(),
                                    Kernel.origin().Scope.Models.end()}) {
  for (const ModelEntry &Entry :
       Model.section("logging", {"names!", "needs_string", "tracepoint"}))
    appendRows(Entry.flag("tracepoint")     ? Tracepoints
               : Entry.flag("needs_string") ? LoggingWithString
                                            : Logging,
               Entry.list("names"));
  for (const ModelEntry &Entry : Model.section("pure_functions", {"names!"}))
    appendRows(Pure, Entry.list("names"));
  for (const ModelEntry &Entry : Model.section("teardown", {"slots!"}))
    appendRows(Teardown, Entry.list("slots"));
}

std::string TriageRules::outsideImage(std::string_view File) const {
  for (const ModelEntry &Entry :
       Model.section("outside_image", {"what!", "paths!"}))
    if (matchesAny(Entry.list("paths"), File))
      return Entry.text("what");
  return "";
}

bool TriageRules::isLogging(std::string_view Name, bool HasMessage) const {
  if (matchesAny(Logging, Name) ||
      (HasMessage && matchesAny(LoggingWithString, Name)))
    return true;
  // The tracer's own functions have such names too, but are not inlines.
  return matchesAny(Tracepoints, Name) &&
         std::ranges::all_of(Calls.functionsNamed(Name), [&](FunctionId Id) {
           return Calls[Id].has(Definition::Shared);
         });
}

} // namespace kreach
