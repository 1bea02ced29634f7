#include "ToolParts.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"

namespace kreach {

constexpr size_t PageLines = 100;

std::string objectSchema(const std::vector<std::string> &Properties,
                         const std::vector<std::string> &Required) {
  return fmt::format(R"({{"type": "object", "properties": {{{}}}, )"
                     R"("required": {}, "additionalProperties": false}})",
                     join(Properties, ", "), dumpJson(Required, -1));
}

std::string pageOf(const std::string &Text, const Json &Arguments) {
  std::vector<std::string_view> Lines = splitLines(Text);
  size_t First = Arguments.value("offset", size_t());
  if (First && First >= Lines.size())
    throw InputError("offset {} is past the end: the answer has {}", First,
                     counted(Lines.size(), "line"));
  size_t End = std::min(First + PageLines, Lines.size());
  std::string Page;
  for (size_t I = First; I < End; ++I)
    Page += fmt::format("{}\n", Lines[I]);
  if (End < Lines.size())
    Page += fmt::format("[{} more; pass offset {}]\n",
                        counted(Lines.size() - End, "line"), End);
  return Page.empty() ? "none found\n" : Page;
}

std::string withoutPadding(const Styled &Rows) {
  static const Regex Padding(R"((\S)   +)");
  return Padding.replace(Rows.plain(), R"(\1  )");
}

std::string caveatLines(const std::vector<std::string> &Caveats) {
  std::string Text;
  for (const std::string &Caveat : Caveats)
    Text += "warning: " + Caveat + '\n';
  return Text;
}

} // namespace kreach
