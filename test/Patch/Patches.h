// Small patches, and trees to apply them to.
#pragma once

#include "Testing.h"
#include "kreach/Patch/Apply.h"
#include "kreach/Patch/Series.h"

namespace kreach::test {

using Tree = std::map<std::string, std::string>;

inline const Tree Original = {{"f.c", "one\ntwo\nthree\n"}};

inline AppliedSeries applyText(const std::string &Text, const Tree &Files) {
  ScratchDirectory Root;
  for (const auto &[Path, Bytes] : Files)
    writeFile(Root / Path, Bytes, Durability::Cache);
  return applySeries(readPatches(Text, "test").Patches,
                     VisibleTree(Root.path()));
}

/// The first changed file after the patch.
inline std::string afterOf(const std::string &Text,
                           const Tree &Files = Original) {
  return applyText(Text, Files).Files.at(0).After.value_or("(none)");
}

inline std::string mailOf(const std::string &Subject, const std::string &Body,
                          const std::string &Headers = "") {
  return "From 1234 Mon Sep 17 00:00:00 2001\nSubject: " + Subject + '\n' +
         Headers + "\nWhy.\nFrom here on, prose.\n---\n" + Body +
         "-- \n2.39\n\n";
}

inline std::string edit(const std::string &Old, const std::string &New,
                        const std::string &File = "f.c") {
  return "--- a/" + File + "\n+++ b/" + File + "\n@@ -1,3 +1,3 @@\n one\n-" +
         Old + "\n+" + New + "\n three\n";
}

} // namespace kreach::test
