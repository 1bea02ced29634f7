// The text that was reviewed. A review keeps a copy of each version of a file
// that a unit was ranked or judged in, so that it can show that text later and
// tell when the tree has moved on.
#pragma once

#include "kreach/Support/JsonFwd.h"
#include "kreach/Support/VisibleTree.h"
#include <map>
#include <memory>

namespace kreach {

class Session;

/// A file's lines; line N is at N - 1.
using SourceLines = std::vector<std::string>;

/// A function in one version of its file. Without Function it is the whole
/// file, and without File it is unknown.
struct CodeVersion {
  std::string File, Function;
  unsigned Line = 0, EndLine = 0;
  /// Names the kept copy of the file.
  std::string Digest;
  /// In a review that kept no copies, the prompt holds the function's lines.
  fs::path Prompt;

  explicit operator bool() const { return !File.empty(); }
  bool operator==(const CodeVersion &) const = default;
  bool contains(int64_t Number) const {
    return Function.empty() || (Line <= Number && Number <= EndLine);
  }
};

/// Null if it is unknown.
Json toJson(const CodeVersion &Code);
CodeVersion codeFrom(const Json &Object);

/// Copies a file into \p Review, and returns its digest.
std::string keepSource(const fs::path &Review, const SourceLines &Lines,
                       Durability How = Durability::Synced);

/// The line, or null if the file has none such or it was not kept.
const std::string *lineOf(const SourceLines &Lines, int64_t Number);

/// What has become of some code in the tree.
struct Drift {
  enum class Kind : uint8_t { Unknown, Same, Moved, Changed };
  Kind How = Kind::Unknown;
  /// Where it starts, if it is Same or Moved.
  unsigned Line = 0;
};

std::string_view nameOf(Drift::Kind How);

/// Reads kept text and the tree's, through one cache of bounded size.
class KeptSource {
public:
  KeptSource(const Session &Home, VisibleTree Tree)
      : Home(Home), Tree(std::move(Tree)) {}

  const VisibleTree &tree() const { return Tree; }

  /// A unit as the scan saw it.
  CodeVersion scanned(unsigned Rank);
  /// Each is empty if there is no such file.
  std::shared_ptr<const SourceLines> keptLines(const CodeVersion &Code);
  std::shared_ptr<const SourceLines> treeLines(const std::string &File);

  /// True if the two have the same text, wherever it stands.
  bool isSameText(const CodeVersion &Earlier, const CodeVersion &Later);
  Drift driftOf(const CodeVersion &Code);

private:
  template <typename Reader>
  std::shared_ptr<const SourceLines> cached(const std::string &Key,
                                            const Reader &Read);

  const Session &Home;
  VisibleTree Tree;
  std::map<std::string, std::shared_ptr<const SourceLines>> Cache;
  size_t CachedLines = 0;
};

} // namespace kreach
