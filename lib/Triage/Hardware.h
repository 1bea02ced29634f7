// Whether a file drives a device that a fuzzer's machine can have. It is read
// from the driver structs and id tables, so the file need not be built.
#pragma once

#include "TextChange.h"
#include "kreach/Indexer/Overlay.h"

namespace kreach {

struct HardwareVerdict {
  /// Where a driver has several ways in, the greatest counts.
  enum class Kind : uint8_t { Software, Physical, Unknown, Emulated };
  Kind What = Kind::Software;
  std::string Why;
  /// Its own module defines no driver, so it is taken to serve those nearby.
  bool FromNeighbours = false;
};

class HardwareJudge {
public:
  HardwareJudge(const fs::path &SourceRoot, const TreeOverlay &Overlay,
                const TriageRules &Rules, SourceConditions &Conditions,
                OverlayParser &Parser);

  /// By the drivers that its module defines; else, for a vendor's library,
  /// those around it.
  HardwareVerdict judge(const std::string &File);

private:
  struct Scanned {
    /// The struct types of which it defines variables.
    NameSet Defines;
    NameSet Strings;
    bool CreatesDevice = false, Publishes = false, Starts = false,
         Exports = false;
  };

  HardwareVerdict judgeFiles(const std::vector<std::string> &Files);
  HardwareVerdict judgeDriver(const model::Bus &Bus, const Scanned &Text,
                              const std::vector<std::string> &Files);
  bool servesWithoutDevice(const std::vector<std::string> &Files);
  bool standsAlone(const std::vector<std::string> &Files);
  const Scanned &scan(const std::string &File);
  HardwareVerdict byName(const model::Bus &Bus, const NameSet &Strings) const;
  HardwareVerdict byId(const model::Bus &Bus,
                       const std::vector<std::string> &Files);

  fs::path Root;
  const TreeOverlay &Overlay;
  SourceConditions &Conditions;
  OverlayParser &Parser;
  const TriageRules &Rules;
  const KernelModel &Model;
  std::vector<std::string> VirtualCalls, VirtualPaths, Publishers, TellingTypes,
      StartMacros, ExportMacros;
  std::map<std::string, Scanned> Scans;
  std::map<std::vector<std::string>, HardwareVerdict> Verdicts;
};

} // namespace kreach
