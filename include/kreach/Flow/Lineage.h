// Each link numbers names, bodies and call sites afresh, in the order of the
// source. A body also has a key, which lasts from link to link, and so what was
// found in it can be carried over.
#pragma once

#include "kreach/Graph/Program.h"

namespace kreach::flow {

/// By CodeId: a hash of its file, its name and its place among its namesakes.
std::vector<uint64_t> keysOf(const Program &Linked);

/// Replaces the numbers in a row of the notes. A row lists them in its method
/// `void renumber(const Renumbering &To)`.
struct Renumbering {
  std::function<uint32_t(uint32_t)> OfSymbol, OfCode, OfSite;

  /// For Symbols, and for whatever has that method.
  template <typename... Parts> void operator()(Parts &...Each) const {
    (apply(Each), ...);
  }
  void code(CodeId &Id) const { Id = Id == None ? None : OfCode(Id); }
  void site(SiteId &Id) const { Id = Id == None ? None : OfSite(Id); }

private:
  void apply(Symbol &Name) const { Name = Name ? OfSymbol(Name) : 0; }
  void apply(uint8_t &) const {}
  void apply(auto &Row) const { Row.renumber(*this); }
};

/// To numbers that are the same in every link, and are only good for hashing.
/// Both arguments must outlive it.
Renumbering toLasting(const Program &Linked, const std::vector<uint64_t> &Keys);

/// How the numbers of an earlier index go over into those of a new link. None
/// stands for a body or a site that the other lacks.
class Lineage {
public:
  /// A name that only \p Earlier has is interned when it is asked for.
  Lineage(const TableFile &Earlier, Table<uint64_t> EarlierKeys,
          Program &Linked, const std::vector<uint64_t> &Keys);
  Lineage(const Lineage &) = delete;

  CodeId formerId(CodeId Id) const { return Former[Id]; }
  uint32_t formerLine(CodeId Id) const;

  Renumbering ToNew;

private:
  SiteId newSite(SiteId Old) const;

  const Graph Before;
  Program &Linked;
  std::vector<CodeId> Former, Present;
  /// By earlier symbol; 0 until it has been asked for.
  std::vector<Symbol> Symbols;
};

} // namespace kreach::flow
