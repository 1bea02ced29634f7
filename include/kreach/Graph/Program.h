// The linked kernel with its code, in memory: what the analyses read while an
// index is made.
#pragma once

#include "kreach/Graph/Graph.h"

namespace kreach {

/// A call that runs a notifier chain, and one handler on that chain.
struct Notification {
  FunctionId Caller;
  NodeId At;
  InstallId Handler;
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

  Graph graph() const { return {Tables, Symbols}; }
  const Body &bodyOf(const Install &Where) const {
    return Where.Installer != None ? Bodies[Where.Installer]
                                   : Initialisers[Where.Holder];
  }
};

} // namespace kreach
