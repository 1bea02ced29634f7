// A worker's memory of the packs: which items are on disk, and which header
// bodies may be skipped.
#pragma once

#include "kreach/Facts/Facts.h"
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace kreach {

struct SharedItems {
  llvm::DenseSet<uint64_t> Stored;
  llvm::DenseMap<uint64_t, uint64_t> ItemByTokens;
  llvm::DenseSet<uint64_t> SeenSites;
  /// Sites whose body has expanded in more than one way. They are always
  /// parsed.
  llvm::DenseSet<uint64_t> VaryingSites;

  bool maySkip(uint64_t Site) const {
    return SeenSites.contains(Site) && !VaryingSites.contains(Site);
  }

  /// Call only for a pack that is on disk.
  void learn(const Facts &Pack, bool TrustOffers) {
    Stored.insert(Pack.Keys.begin(), Pack.Keys.end());
    if (!TrustOffers)
      return;
    for (const SkipOffer &Offer : Pack.Offers)
      if (ItemByTokens.try_emplace(Offer.Tokens, Offer.Item).second &&
          !SeenSites.insert(Offer.Site).second)
        VaryingSites.insert(Offer.Site);
  }
};

} // namespace kreach
