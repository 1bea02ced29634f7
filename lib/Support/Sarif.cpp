#include "kreach/Support/Sarif.h"
#include "kreach/Support/Http.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/OneLine.h"

namespace kreach {

Json sarifMessage(std::string_view Text) {
  // Braces make placeholders, and "](" makes a link. VS Code's viewer takes a
  // backslash for text, so a space breaks the link.
  std::string Escaped;
  for (char C : oneLine(Text, 4 * KiB)) {
    if (C == '(' && Escaped.ends_with(']'))
      Escaped += ' ';
    Escaped.append(C == '{' || C == '}' ? 2 : 1, C);
  }
  return {{"text", Escaped.empty() ? "Cited" : Escaped}};
}

Json sarifLocation(const Json &Place) {
  std::string Text = Place.value("text", "");
  size_t Characters =
      std::ranges::count_if(Text, [](char C) { return (C & 0xC0) != 0x80; });
  unsigned Line = std::max(Place["line"].get<unsigned>(), 1U);
  Json Region{{"startLine", Line},
              {"startColumn", 1},
              {"endLine", Line},
              {"endColumn", Characters + 1}};
  if (!Text.empty())
    Region["snippet"] = {{"text", Text}};
  return {{"physicalLocation",
           {{"artifactLocation",
             {{"uri", percentEncode(Place["file"].get<std::string>(), "/")},
              {"uriBaseId", "SRCROOT"}}},
            {"region", Region}}}};
}

Json sarifRule(std::string_view Id, std::string_view Claim,
               std::string_view Group) {
  Json Text{{"text", Claim}};
  return {{"id", Id},
          {"shortDescription", Text},
          {"fullDescription", Text},
          {"help",
           {{"text", "The detector claims that " + std::string(Claim) +
                         ". A person must validate it."}}},
          {"defaultConfiguration", {{"level", "warning"}}},
          {"properties", {{"tags", Json::array({"security", Group})}}}};
}

Json sarifLog(std::string_view Version, std::string_view Root,
              std::string_view Category, Json Rules) {
  Json Run{
      {"tool",
       {{"driver",
         {{"name", "kreach"},
          {"semanticVersion", Version},
          {"rules", std::move(Rules)}}}}},
      {"automationDetails", {{"id", "kreach/" + std::string(Category) + '/'}}},
      {"originalUriBaseIds",
       {{"SRCROOT", {{"uri", "file://" + percentEncode(Root, "/") + '/'}}}}},
      {"columnKind", "unicodeCodePoints"},
      {"results", Json::array()}};
  return {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
          {"version", "2.1.0"},
          {"runs", Json::array({std::move(Run)})}};
}

} // namespace kreach
