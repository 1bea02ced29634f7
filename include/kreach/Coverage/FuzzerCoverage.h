// Which functions a fuzzer has run, from syzkaller's exports.
#pragma once

#include "kreach/Support/Files.h"
#include <functional>
#include <map>

namespace kreach {

constexpr size_t MaxCoverageSize = 1024 * MiB;

enum class Fuzzed : uint8_t {
  Yes,
  /// The fuzzer's kernel has the function, and no block of it ever ran.
  Never,
  /// The export names nothing of its C file, so the fuzzer may not build it.
  Absent,
  /// The export has its file but not the function, as when it is inlined.
  Unknown,
};

/// "fuzzed", "never", "absent" or "unknown".
std::string_view nameOf(Fuzzed State);
/// The same, as a phrase.
std::string_view describe(Fuzzed State);

class FuzzerCoverage {
public:
  /// Adds the dashboard's JSON records, a manager's JSON lines or its CSV.
  /// \p Text is clean (see cleanText). Throws InputError.
  void add(std::string_view Text, std::string_view Origin);
  /// As add, from a file that may be compressed.
  void read(const fs::path &File);

  /// Functions are matched by file and name, as lines move between versions.
  Fuzzed of(std::string_view File, std::string_view Function) const;
  bool hasFile(std::string_view File) const { return Files.contains(File); }

  /// Strips the directory that the fuzzer's kernel was built in, which shows as
  /// what stands before a path for which \p IsSource holds.
  void makeRelative(const std::function<bool(std::string_view)> &IsSource);

private:
  void note(std::string_view File, std::string_view Function, bool Ran);
  size_t addRecords(std::string_view Text, std::string_view Origin);
  size_t addTable(std::string_view Text, std::string_view Origin);

  using Functions = std::map<std::string, bool, std::less<>>;
  std::map<std::string, Functions, std::less<>> Files;
};

} // namespace kreach
