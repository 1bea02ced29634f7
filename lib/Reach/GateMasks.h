// Sets of the gates met in one function, as bits.
#pragma once

#include "RoutePool.h"
#include <bit>

namespace kreach {

using GateMask = uint64_t;

/// Code that cannot run has passed every gate.
constexpr GateMask Impossible = ~GateMask(0);

class GateMasks {
public:
  explicit GateMasks(RoutePool &Pool) : Pool(Pool) {}

  /// Past the limit a gate is forgotten, which can only lower a privilege.
  GateMask add(GateId Id) {
    const auto *Found = llvm::find(Gates, Id);
    if (Found != Gates.end())
      return GateMask(1) << (Found - Gates.begin());
    const Gate &Added = Pool.Out.Gates[Id];
    Needs Asks = Added.Asks;
    // Few prerequisites turn out to ask anything, so they yield to the rest.
    bool IsPrerequisite = Added.standsForPrerequisite();
    if (IsPrerequisite && Gates.size() >= 36)
      return 0;
    if (Gates.size() >= (Asks.highest() == Level::User ? 52 : 63)) {
      Overflowed = true;
      return 0;
    }
    GateMask Bit = GateMask(1) << Gates.size();
    Gates.push_back(Id);
    if (Asks.highest() == Level::User && Added.Is != Gate::Role::Guess)
      Defaults |= Bit;
    Prerequisites |= IsPrerequisite ? Bit : 0;
    Initial |= Pool.text(Added.Kind) == "namespace" ? Bit : 0;
    // Having a capability is the usual way; changing a setting comes second.
    if (Asks.highest() > Level::User)
      ByStrength[2 * size_t(Asks.highest()) - 2 +
                 (Asks.Setup > Asks.Privilege)] |= Bit;
    return Bit;
  }

  /// What holds where two ways join: the gates of the easier one.
  GateMask meet(GateMask First, GateMask Second) const {
    if (First == Second || First == Impossible || Second == Impossible)
      return First & Second;
    unsigned Strength = strength(First);
    if (unsigned Other = strength(Second); Other != Strength) {
      auto [Easy, Hard] = Strength < Other ? std::pair(First, Second)
                                           : std::pair(Second, First);
      bool TakesCapability = Hard & ~Easy & (ByStrength[0] | ByStrength[2]);
      if (!TakesCapability)
        noteWaiver(Easy & ~Hard, Hard & ~Easy);
      return Easy &
             ~((TakesCapability ? Prerequisites | Initial : Defaults) & ~Hard);
    }
    GateMask Both = First & Second;
    // capable(A) || capable(B): name one.
    return strength(Both) == Strength
               ? Both
               : Both | std::bit_floor(First & ByStrength[Strength - 1]);
  }

  /// A capability over a namespace that turns out to be the initial one is
  /// root's. Returns that gate, if \p Held has both halves.
  GateMask overInitialNamespace(GateMask Held) {
    GateMask Capabilities = Held & ByStrength[0];
    if (!(Held & Initial) || !Capabilities || strength(Held) > 2)
      return 0;
    Gate Raised = Pool.Out.Gates[Gates[std::countr_zero(Capabilities)]];
    std::string_view Detail = Pool.text(Raised.Detail);
    return add(Pool.addGate("capability",
                            fmt::format("{} in the initial user namespace",
                                        Detail.substr(0, Detail.find(" in "))),
                            Raised.File, Raised.Line, {Level::Root}));
  }

  GateSetId toSet(GateMask Mask) {
    if (Mask == Impossible || !Mask)
      return Mask ? None : 0;
    GateList List;
    for (; Mask; Mask &= Mask - 1)
      List.push_back(Gates[std::countr_zero(Mask)]);
    return Pool.addGates(List);
  }

  GateMask withoutPrerequisites(GateMask Mask) const {
    return Mask & ~Prerequisites;
  }

  /// 0 if the gates ask nothing.
  unsigned strength(GateMask Mask) const {
    unsigned Strength = ByStrength.size();
    while (Strength && !(Mask & ByStrength[Strength - 1]))
      --Strength;
    return Strength;
  }

  bool Overflowed = false;

private:
  /// In `if (setting && !capable(...)) fail;` only the capability is kept, so
  /// it must remember that the setting can do away with it.
  void noteWaiver(GateMask Kept, GateMask Dropped) const {
    Dropped &= ByStrength[1] | ByStrength[3];
    if (!std::has_single_bit(Dropped))
      return;
    GateId Setting = Gates[std::countr_zero(Dropped)];
    for (Kept &= ByStrength[0] | ByStrength[2]; Kept; Kept &= Kept - 1)
      Pool.markWaivable(Gates[std::countr_zero(Kept)], Setting);
  }

  RoutePool &Pool;
  llvm::SmallVector<GateId, 8> Gates;
  std::array<GateMask, 4> ByStrength = {};
  /// Settings left as they are: no condition if the other way gets here too,
  /// unless that takes a capability.
  GateMask Defaults = 0, Prerequisites = 0;
  /// Tests that a namespace is the initial one.
  GateMask Initial = 0;
};

} // namespace kreach
