// The linked kernel with its code, in memory: what the analyses read while an
// index is made.
#pragma once

#include "kreach/Graph/Graph.h"
#include <functional>

namespace kreach {

/// A call that runs a notifier chain, and one handler on that chain.
struct Notification {
  FunctionId Caller;
  NodeId At;
  InstallId Handler;
};

/// A FunctionId, or the number of functions plus a GlobalId.
using CodeId = uint32_t;

/// Where in the facts a body came from.
struct CodeSource {
  /// Of a shared body; else 0.
  uint64_t Key = 0;
  /// Of any other: its unit, and its place among that unit's bodies.
  uint32_t Unit = None, Number = None;
  /// What each of its Function and Global nodes leads to.
  Range References;
};

struct Program {
  /// Saved with the index, so an analysis may intern the text of its results.
  SymbolPool Symbols;
  GraphTables<Vector> Tables;
  /// By FunctionId.
  std::vector<Body> Bodies;
  /// By GlobalId; without nodes if it has no initialiser.
  std::vector<Body> Initialisers;
  /// Sorted by caller.
  std::vector<Notification> Notifications;
  /// By CodeId.
  std::vector<CodeSource> Sources;
  std::vector<uint32_t> References;
  /// If set, a body is empty until this has been called for it, as code() does.
  /// Any thread may call it.
  std::function<void(CodeId)> Load;

  Graph graph() const { return {Tables, Symbols}; }
  uint32_t codeCount() const { return Bodies.size() + Initialisers.size(); }
  CodeId codeOfGlobal(GlobalId Id) const { return Bodies.size() + Id; }
  /// None for a function.
  GlobalId globalOfCode(CodeId Id) const {
    return Id < Bodies.size() ? None : Id - Bodies.size();
  }
  const Body &code(CodeId Id) const {
    if (Load)
      Load(Id);
    return Id < Bodies.size() ? Bodies[Id] : Initialisers[Id - Bodies.size()];
  }
  /// Does not load it.
  Body &slotOf(CodeId Id) {
    return Id < Bodies.size() ? Bodies[Id] : Initialisers[Id - Bodies.size()];
  }
  const Body &bodyOf(const Install &Where) const {
    return code(Where.Installer != None ? Where.Installer
                                        : codeOfGlobal(Where.Holder));
  }
};

} // namespace kreach
