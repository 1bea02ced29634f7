#include "Funnel.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// A spreadsheet runs a cell that starts like a formula, even in quotes. One
/// that splits at semicolons starts a cell after each.
std::string csvCell(const std::string &Text) {
  static const Regex Formula(R"((^|;)([ "]*[-+=@＝＋－＠]))"), Quote("\"");
  return '"' +
         Quote.replace(Formula.replace(oneLine(Text, 16 * KiB), R"(\1'\2)"),
                       "\"\"") +
         '"';
}

} // namespace

std::string cvesCsv(const Index &Kernel, const CveAssessment &Found, bool All) {
  std::string Text =
      "id,title,status,reason,reached_by,needs,actors,confidence,"
      "functions,located_by,files,fixed_in,cvss,change\n";
  for (const CveVerdict &One : Found.Verdicts) {
    if (!isListed(Found, One, All))
      continue;
    Json Row = cveJson(Kernel, One);
    auto Field = [&](const char *Key) { return loose::text(Row, Key); };
    // Without the "v", 6.10 would become the number 6.1.
    std::vector<std::string> Cells = {
        Field("id"),
        Field("title"),
        Field("status"),
        Field("reason"),
        Field("reached_by"),
        Field("needs"),
        join(loose::texts(Row, "actors"), " "),
        Field("confidence"),
        join(functionNamesOf(Kernel.graph(), One), " "),
        Field("located_by"),
        join(One.Record->Files, " "),
        One.Fix ? 'v' + One.Fix->text() : "",
        One.Record->Score ? fmt::format("{:.1f}", One.Record->Score) : "",
        Field("change")};
    Text += join(mapped(Cells, csvCell), ",") + '\n';
  }
  return Text;
}

} // namespace kreach
