#include "kreach/Reach/Reachability.h"
#include "kreach/Graph/Program.h"
namespace kreach {
struct Reachability::Storage {
  std::vector<Access> A;
};
Reachability::Reachability(std::shared_ptr<Storage> O)
    : Owned(O), Accesses(O->A) {}
Reachability::Reachability(const TableFile &F)
    : Accesses(F.get<Access>("access")) {}
Reachability Reachability::analyse(Program &P, KernelModel &,
                                   const fs::path &) {
  auto S = std::make_shared<Storage>();
  S->A.resize(P.Bodies.size());
  return Reachability(S);
}
void Reachability::save(TableWriter &O) const { O.add("access", Owned->A); }
PathAnswer Reachability::findPaths(const Graph &, const PathQuery &) const {
  return {};
}
} // namespace kreach
