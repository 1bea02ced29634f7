#include "kreach/Review/LongJson.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"
#include <fmt/core.h>
#include <utility>

namespace kreach {

void writeJsonWithList(const Json &Head, std::string_view Key, size_t Count,
                       const std::function<Json(size_t)> &Item,
                       const TextSink &Write) {
  constexpr size_t MostIndented = 2000;
  auto Dump = [](const Json &Value, int Indent) {
    return Value.dump(Indent, ' ', true, Json::error_handler_t::replace);
  };
  std::string Text = Dump(Head, 2);
  if (Text.size() > MaxRecordSize)
    throw InputError("the review's sweeps and suspects would pass the limit of "
                     "{} MiB; scan a part of the tree with --in, or lower "
                     "--tokens",
                     MaxRecordSize / MiB);
  Text.resize(Text.rfind('\n'));
  Text += fmt::format(",\n  \"{}\": [", Key);
  for (size_t I = 0; I < Count; ++I) {
    std::string Own = Dump(Item(I), Count > MostIndented ? -1 : 2);
    Text += I ? "," : "";
    for (std::string_view Line : splitLines(Own))
      (Text += "\n    ") += Line;
    if (Text.size() > MiB)
      Write(std::exchange(Text, {}));
  }
  Write(Text + (Count ? "\n  ]\n}\n" : "]\n}\n"));
}

} // namespace kreach
