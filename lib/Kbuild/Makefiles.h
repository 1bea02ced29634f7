// When kbuild builds an object or enters a directory, read from the text of the
// makefiles. Only variables of one word are expanded, and no make function.
#pragma once

#include "Condition.h"
#include "SourceTree.h"

namespace kreach {

class Makefiles {
public:
  explicit Makefiles(const SourceTree &Tree) : Tree(Tree) {}

  /// Empty if no makefile names the object of this C or assembly file.
  std::optional<Condition> ofSource(const fs::path &File);
  Condition ofDirectory(const fs::path &Directory);
  /// The parts of each composite object that \p File is a part of.
  std::vector<std::string> sourcesLinkedWith(const fs::path &File);

  /// `Variable += Word`, under When. A word is an object, a directory with its
  /// final slash (both from the source root), or "$" and a variable's name.
  struct Listing {
    std::string Variable;
    Condition When;
  };
  using Listings = std::multimap<std::string, Listing>;

private:
  std::optional<Condition> throughSiblings(const fs::path &Directory);
  const Listings &listingsIn(const fs::path &Directory);
  std::optional<Condition> ofWord(const fs::path &Directory,
                                  const std::string &Word);
  std::optional<Condition> ofWordIn(const fs::path &Directory,
                                    const std::string &Word,
                                    std::vector<std::string> &Trail);

  const SourceTree &Tree;
  std::map<std::string, Listings> Parsed;
};

} // namespace kreach
