// How far input from outside travels. A packet's path ends where the packet is
// left behind, though the calls go on into allocators, drivers and filesystems.
#pragma once

#include "RoutePool.h"

namespace kreach {

class InputRange {
public:
  explicit InputRange(RoutePool &Pool);

  /// The RouteEdge::leavingFlag of each actor that is not expected in \p
  /// Callee.
  /// \p IsDispatched is for a call to one of many handlers.
  uint8_t straysInto(FunctionId Callee, bool IsDispatched) const {
    return Outside[Callee] | (IsDispatched ? NotCarried[Callee] : 0);
  }
  /// A bit for each Actor.
  uint8_t endsAt(FunctionId Id) const { return Ends[Id]; }

private:
  /// By function: the actors whose files it is not in, and those whose input
  /// none of its parameters holds.
  std::vector<uint8_t> Outside, NotCarried;
  std::vector<uint8_t> Ends;
};

} // namespace kreach
