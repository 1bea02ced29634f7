// Made-up CVE records, in the form that the kernel's CNA writes.
#pragma once

#include "kreach/Support/Json.h"
#include <fmt/core.h>

namespace kreach::test {

struct SampleCve {
  unsigned Number = 1000;
  std::string Title;
  std::vector<std::string> Files;
  /// "INTRODUCED:FIXED" for each row of the .dyad file, or a whole row.
  std::vector<std::string> Rows = {"5.10:6.1.20", "5.10:6.3"};
  std::string Description;
  double Score = 0;

  std::string id() const { return fmt::format("CVE-2024-{}", Number); }
  /// Of the fix in that row.
  std::string commit(size_t Row) const {
    return fmt::format("{:f>6}{:a<34}", Number, Row);
  }

  Json json() const {
    Json Record{{"cveMetadata", {{"cveId", id()}, {"state", "PUBLISHED"}}}};
    Json &Cna = Record["containers"]["cna"];
    Cna["title"] = Title;
    Cna["descriptions"][0]["value"] = Title + "\n\n" + Description;
    Cna["affected"][0]["programFiles"] = Files;
    if (Score)
      Cna["metrics"][0]["cvssV3_1"] = {
          {"baseScore", Score},
          {"vectorString", "CVSS:3.1/AV:L/AC:L/PR:L/UI:N/S:U/C:H/I:H/A:H"}};
    return Record;
  }

  std::string dyad() const {
    std::string Text = "# dyad version: 1.2.0\n";
    for (size_t I = 0; I < Rows.size(); ++I) {
      size_t Colon = Rows[I].find(':');
      Text += Colon != Rows[I].rfind(':')
                  ? Rows[I] + '\n'
                  : fmt::format("{}:0:{}:{}\n", Rows[I].substr(0, Colon),
                                Rows[I].substr(Colon + 1),
                                Rows[I].ends_with(":0") ? "0" : commit(I));
    }
    return Text;
  }

  fs::path pathIn(const fs::path &Records, const char *Suffix) const {
    return Records / "cve/published/2024" / (id() + Suffix);
  }
  void writeTo(const fs::path &Records) const {
    writeFile(pathIn(Records, ".json"), dumpJson(json()), Durability::Cache);
    writeFile(pathIn(Records, ".dyad"), dyad(), Durability::Cache);
  }
};

} // namespace kreach::test
