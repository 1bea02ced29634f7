// Shorthands for what a text's report says.
#pragma once

#include "CrashSamples.h"
#include "Testing.h"
#include "kreach/Crash/CrashReport.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach::test {

inline CrashReport parsedCrash(const std::string &Text, unsigned Pick = 0) {
  return crashReportIn(Text, "the log", Pick);
}

/// The functions that are not machinery.
inline std::string functionsOf(const std::vector<Frame> &Frames) {
  std::vector<std::string> Names;
  for (const Frame &At : Frames)
    if (!isMachinery(At))
      Names.push_back(At.Function);
  return join(Names, " ");
}

/// All that is read from the report itself, wherever it stands in its log.
inline Json answerFor(const std::string &Text) {
  Json Answer = crashJson(parsedCrash(Text));
  Answer.erase("reports");
  return Answer;
}

} // namespace kreach::test
