// A Linux 6.1.10 with some code left out, and records to judge it by.
#pragma once

#include "CveSamples.h"
#include "Machine.h"
#include "Schemas.h"

namespace kreach::test {

class Vendor {
public:
  explicit Vendor(const std::vector<SampleCve> &Cves = {}) {
    for (const SampleCve &One : Cves)
      One.writeTo(Records.path());
  }

  /// One for all tests, which only read it.
  static const Machine &kernel();

  ProcessResult run(std::vector<std::string> Options = {}) const;
  /// With --all, and checked against the schema.
  Json answer(std::vector<std::string> Options = {}) const;
  /// The CVEs of that answer, by number.
  std::map<unsigned, Json> cves(std::vector<std::string> Options = {}) const;
  /// A file beside the records.
  std::string save(const std::string &Name, const std::string &Text) const;

  ScratchDirectory Records, Files;
};

} // namespace kreach::test
