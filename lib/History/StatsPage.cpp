// The history's tables as charts, in one HTML file with no script.
#include "kreach/History/Summaries.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

namespace kreach {
namespace {

std::string asHtmlText(const Json &Text) {
  std::string Safe;
  llvm::raw_string_ostream Out(Safe);
  llvm::printHTMLEscaped(Text.get<std::string>(), Out);
  return Safe;
}

/// Never 0, so that a bar's length can be divided by it.
double largestOf(const Json &Rows, const char *Key) {
  double Largest = 1e-9;
  for (const Json &Row : Rows)
    Largest = std::max(Largest, Row[Key].get<double>());
  return Largest;
}

std::string quarterChart(const Json &Rows) {
  constexpr double Height = 140;
  double Largest = largestOf(Rows, "replies_per_version");
  std::string Columns;
  for (const Json &Row : Rows) {
    double Replies = Row["replies_per_version"];
    Columns +=
        fmt::format("<div>{:.1f}<i "
                    "style=\"height:{:.0f}px\"></i>{}<small>{}</small></div>\n",
                    Replies, Height * Replies / Largest,
                    asHtmlText(Row["quarter"]), Row["versions"].get<size_t>());
  }
  return "<section class=\"wide\"><h2>Replies per patch version</h2>\n"
         "<p>By people, the author included. Below each quarter, the versions "
         "posted in it.</p>\n<div class=\"columns\">\n" +
         Columns + "</div></section>\n";
}

std::string shareChart(const Json &Rows, const char *Heading,
                       const char *Caption) {
  double Largest = largestOf(Rows, "count");
  std::string Bars;
  for (const Json &Row : Rows)
    Bars += fmt::format(
        "<tr><th>{}<td><i style=\"width:{:.1f}%\"></i><td>{}"
        "<td>{:.0f}%\n",
        asHtmlText(Row["name"]), 100 * Row["count"].get<double>() / Largest,
        Row["count"].get<size_t>(), Row["percent"].get<double>());
  return fmt::format(
      "<section><h2>{}</h2>\n<p>{}</p>\n<table>\n{}</table></section>\n",
      Heading, Rows.empty() ? "The history has none." : Caption, Bars);
}

} // namespace

std::string historyStatsPage(const Json &Stats) {
  std::string Body = "<header>\n";
  for (auto [Key, Label] : {std::pair{"bugs", "bugs"},
                            {"fixed", "fixed"},
                            {"with_patches", "with patch mail"},
                            {"versions", "patch versions"},
                            {"revisions", "revisions"},
                            {"revisions_after_review", "of them after review"}})
    Body += fmt::format("<div><b>{}</b>{}</div>\n", Stats[Key].get<size_t>(),
                        Label);
  Body += "</header>\n<main>\n";
  if (!Stats["quarters"].empty())
    Body += quarterChart(Stats["quarters"]);
  Body += shareChart(Stats["reasons"], "Reasons for a revision",
                     "Share of revisions; one can have several.");
  Body += shareChart(Stats["locality"], "Where the fix lies",
                     "Share of fixes with known functions, nearest first.");
  Body += shareChart(Stats["patterns"], "Fix patterns",
                     "Share of fixes with a diff; one can have several.");

  constexpr std::string_view Slot = "{{charts}}";
  fs::path Template = profilesDirectory() / "report/history.html";
  std::string Page = readText(Template, MiB);
  size_t At = Page.find(Slot);
  if (At == Page.npos)
    throw Failure("{} has no {}; reinstall kreach", Template.string(), Slot);
  return Page.replace(At, Slot.size(), Body + "</main>");
}

} // namespace kreach
