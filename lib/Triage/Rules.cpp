#include "Rules.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {

bool fitsAnyGlob(const std::vector<std::string> &Globs, std::string_view Text) {
  return std::ranges::any_of(
      Globs, [&](const std::string &Glob) { return matchesGlob(Glob, Text); });
}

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
    if (fitsAnyGlob(Entry.list("paths"), File))
      return Entry.text("what");
  return "";
}

bool TriageRules::isLogging(std::string_view Name, bool HasMessage) const {
  if (fitsAnyGlob(Logging, Name) ||
      (HasMessage && fitsAnyGlob(LoggingWithString, Name)))
    return true;
  // The tracer's own functions have such names too, but are not inlines.
  return fitsAnyGlob(Tracepoints, Name) &&
         std::ranges::all_of(Calls.functionsNamed(Name), [&](FunctionId Id) {
           return Calls[Id].has(Definition::Shared);
         });
}

} // namespace kreach
