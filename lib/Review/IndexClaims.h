// The claims that only the index can settle. One is contradicted only where the
// index is sure: what is not built or is a macro stays unchecked.
#pragma once

#include "kreach/Index/Index.h"
#include "kreach/Review/Evidence.h"
#include <algorithm>

namespace kreach {

/// A name from an answer, looked up.
struct NamedFunction {
  std::string Name;
  /// Every function that it can mean.
  std::vector<FunctionId> Ids;
  /// For the name itself. Without Ids it is never Confirmed.
  Claim Exists;
};

class IndexClaims {
public:
  explicit IndexClaims(const Index &Kernel)
      : Kernel(Kernel), Calls(Kernel.graph()), Tree(Kernel.tree()) {}

  /// \p File may be empty.
  NamedFunction lookUp(std::string_view Name, std::string_view File) const;

  /// Is the cited line in the function that the citation names? \p Earlier is
  /// the version of the file that is meant, if not the indexed one.
  Claim checkHolder(const Citation &Cited, const SourceLines *Earlier) const;
  Claim checkCall(const NamedFunction &Caller,
                  const NamedFunction &Callee) const;

private:
  std::string describeRoute(const NamedFunction &Caller,
                            const NamedFunction &Callee, bool Wrappers) const;
  std::string whyCallIsUnknown(const NamedFunction &Caller,
                               const NamedFunction &Callee) const;

  const Index &Kernel;
  const Graph &Calls;
  const VisibleTree &Tree;
  mutable unsigned Invented = 0;
};

/// Compares the entry point, actor and privilege with `reach`. \p Path is the
/// answer's call path and \p Reviewed the function that was asked about.
/// Returns whether the entry point is confirmed to lead to \p Reviewed.
bool checkAccess(const Index &Kernel, const Answer &Said,
                 const std::vector<NamedFunction> &Path,
                 const NamedFunction &Reviewed, std::vector<Claim> &Claims);

/// Contradicts each sentence that says of a function, macro, struct or file in
/// this kernel that it does not exist, or that nothing calls it.
void checkDenials(const Index &Kernel, const Answer &Said,
                  std::vector<Claim> &Claims);

/// The first line of a function's body that has the identifier \p Word and then
/// \p After; 0 if none has.
unsigned lineNaming(const Index &Kernel, FunctionId Id, const std::string &Word,
                    const char *After = "");

/// The identifiers in \p Text, in order.
std::vector<std::string> identifiersIn(std::string_view Text);

} // namespace kreach
