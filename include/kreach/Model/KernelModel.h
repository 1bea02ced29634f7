// The kernel model: what kreach knows of the kernel's APIs and tables, as JSON.
// Each file maps section names to lists of flat entries, and the files' lists
// are joined. An analysis asks for a section and says which keys it takes.
#pragma once

#include "kreach/Support/Files.h"
#include <map>
#include <set>
#include <variant>
#include <vector>

namespace kreach {

class ModelEntry {
public:
  using Value = std::variant<int64_t, std::vector<std::string>>;

  ModelEntry(std::string Origin,
             std::map<std::string, Value, std::less<>> Values)
      : Origin(std::move(Origin)), Values(std::move(Values)) {}

  bool has(std::string_view Key) const { return Values.contains(Key); }
  // These throw InputError if the value is of another type.
  std::string text(std::string_view Key, std::string_view Default = {}) const;
  /// One string counts as a list of one.
  std::vector<std::string> list(std::string_view Key) const;
  int64_t number(std::string_view Key, int64_t Default = -1) const;
  bool flag(std::string_view Key) const { return number(Key, 0) != 0; }
  /// The position of the key's text in \p Choices.
  size_t choice(std::string_view Key,
                std::initializer_list<std::string_view> Choices,
                size_t Default = 0) const;

  /// "entries.json: dispatchers[3]".
  const std::string &origin() const { return Origin; }
  [[noreturn]] void reject(std::string_view Why) const;

private:
  friend class KernelModel;
  std::string Origin;
  bool IsUsers = false;
  std::map<std::string, Value, std::less<>> Values;
};

class KernelModel {
public:
  /// Reads the files in profiles/kernel, then the files or directories in
  /// \p Extra, which may add to sections but not invent them.
  explicit KernelModel(const std::vector<fs::path> &Extra = {});
  /// As if \p Path had been the last of those.
  void extend(const fs::path &Path);

  /// \p Keys are those that an entry may have; a final '!' makes one required.
  /// Any entry may have a "why", which is a comment.
  const std::vector<ModelEntry> &
  section(std::string_view Name,
          std::initializer_list<std::string_view> Keys) const;

  /// The values of one key in all of a section's entries.
  std::vector<std::string> valuesOf(std::string_view Section,
                                    std::string_view Key) const;

  /// Records that \p Name in an entry matches nothing in this build.
  void noteUnmatched(const ModelEntry &Entry, std::string_view Name);
  /// Each with whether it is in one of the user's files.
  const std::map<std::string, bool> &unmatched() const { return Unmatched; }

  /// The user's files, and the directories that they were found in.
  const std::vector<std::string> &userFiles() const { return UserFiles; }
  /// Changes when any file does.
  uint64_t fingerprint() const { return Fingerprint; }

private:
  void load(const fs::path &File, bool IsUsers);
  void rejectMisspeltKind(const ModelEntry &Entry) const;

  std::map<std::string, std::vector<ModelEntry>, std::less<>> Sections;
  std::map<std::string, bool> Unmatched;
  std::set<std::string> ShippedKinds;
  std::vector<std::string> UserFiles;
  uint64_t Fingerprint = 0;
};

} // namespace kreach
