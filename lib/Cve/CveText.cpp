// All the CVEs, on one screen.
#include "Funnel.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

Styled cveHeading(const std::string &Text) {
  return {'\n' + Text + '\n', Style::Heading};
}

Styled funnelText(const CveFunnel &Funnel, size_t Width) {
  TextTable Stages(2);
  for (const CveFunnel::Stage &One : Funnel.Stages)
    Stages.add({{std::to_string(One.Count), Style::Name},
                One.Label,
                {One.Remark, Style::Faint}});
  Stages.alignRight(0);

  // The left column is what is within reach.
  constexpr size_t Columns = 3, Lines = 4;
  TextTable Reached(2);
  std::array<std::vector<Styled>, Lines> Rows;
  for (size_t Row = 0; Row < Funnel.ByExposure.size(); ++Row) {
    Style Look = Row < Lines ? Style::Warning : Style::Plain;
    Rows[Row % Lines].emplace_back(std::to_string(Funnel.ByExposure[Row]),
                                   Look);
    Rows[Row % Lines].emplace_back(labelOf(CveExposure(Row)));
  }
  for (std::vector<Styled> &Cells : Rows)
    Reached.add(std::move(Cells));
  for (size_t Column = 0; Column < Columns; ++Column)
    Reached.alignRight(2 * Column);
  return Stages.fit(Width) + cveHeading("The affected, by who can get there") +
         Reached.fit(Width);
}

Styled cveRowsText(std::span<const CveVerdict *const> Rows, bool WithChange,
                   size_t Width) {
  // The room that the other columns take.
  constexpr size_t Others = 47, ChangeColumn = 8, Least = 30;
  size_t Room = Width ? std::max(Width, Others + ChangeColumn + Least) -
                            Others - WithChange * ChangeColumn
                      : KiB;
  TextTable Table(2);
  for (const CveVerdict *One : Rows) {
    std::vector<Styled> Cells = {
        {One->Record->Id.text(), Style::Name},
        {One->Status == CveStatus::Affected ? nameOf(One->Exposure)
                                            : nameOf(One->Status),
         One->isExposed() ? Style::Warning : Style::Plain},
        One->Record->Score ? fmt::format("{:.1f}", One->Record->Score) : "-",
        oneLine(One->Record->Title.empty() ? One->Reason : One->Record->Title,
                Room)};
    if (WithChange)
      Cells.insert(Cells.begin() + 1, One->Change);
    Table.add(std::move(Cells));
  }
  return Table.fit(Width);
}

Styled commonMeasuresText(const CveAssessment &Found, size_t Width) {
  TextTable Table(2);
  size_t Total = 0;
  for (const CommonMeasure &One : Found.Measures) {
    Table.add(
        {{std::to_string(One.Closes.size()), Style::Good}, One.Made.Title});
    Total += One.Closes.size();
  }
  Table.alignRight(0);
  return Total ? cveHeading(fmt::format(
                     "Together, these measures close {} of those within reach",
                     Total)) +
                     Table.fit(Width)
               : Styled();
}

} // namespace

Styled cveSummaryText(const CveAssessment &Found, size_t Top, bool All,
                      size_t Width) {
  constexpr size_t Abbreviated = 12;
  Styled Text("CVEs of Linux " + oneLine(Found.Version), Style::Heading);
  if (!Found.RecordsCommit.empty())
    Text += ", by the records of commit " +
            Found.RecordsCommit.substr(0, Abbreviated);
  Text += "\n" + funnelText(CveFunnel(Found), Width);

  std::vector<const CveVerdict *> Rows;
  for (const CveVerdict &One : Found.Verdicts)
    if (All || (Found.Closed ? !One.Change.empty() : One.isOpen()))
      Rows.push_back(&One);
  if (Found.Closed) {
    auto Count = [&](std::string_view Change) {
      return std::ranges::count(Found.Verdicts, Change, &CveVerdict::Change);
    };
    Text += cveHeading(fmt::format(
        "Since the earlier run: {} new, {} easier to reach, {} closed",
        Count("new"), Count("easier"), Found.Closed->size()));
  } else if (!Rows.empty()) {
    Text += cveHeading(All ? "All of them, with the CNA's score"
                           : "The worst, with the CNA's score");
  }
  size_t Hidden = All ? 0 : Rows.size() - std::min(Top, Rows.size());
  Rows.resize(Rows.size() - Hidden);
  Text += cveRowsText(Rows, Found.Closed.has_value(), Width);
  if (Hidden)
    Text += Styled(fmt::format("  and {} more (--top N); `kreach cves CVE-ID` "
                               "explains one\n",
                               Hidden),
                   Style::Faint);
  return Text + commonMeasuresText(Found, Width);
}

} // namespace kreach
