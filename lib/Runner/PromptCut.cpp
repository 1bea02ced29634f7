#include "PromptCut.h"
#include "kreach/Support/LooseJson.h"
#include <bit>

namespace kreach {

bool mayBeCut(const Json &Reply, size_t Bytes) {
  constexpr uint64_t MostBytesForAToken = 5, SmallestContext = 1024, Slack = 8;
  uint64_t Counted = loose::count(Reply, "/usage/prompt_tokens");
  // A context's size, and half of it, is usually a power of two.
  bool FillsAContext =
      Counted + Slack >= SmallestContext &&
      Counted + Slack - std::bit_floor(Counted + Slack) <= 2 * Slack;
  return Counted && (Counted * MostBytesForAToken < Bytes || FillsAContext ||
                     member(Reply, "system_fingerprint") == "fp_ollama");
}

bool wasCut(const Json &Messages, const Json &Reply,
            const PromptCounter &Count) {
  uint64_t Counted = loose::count(Reply, "/usage/prompt_tokens"),
           Added = std::clamp(loose::count(Reply, "/usage/completion_tokens"),
                              32U, 1U << 17);
  std::string Task = Messages[0]["content"], Padding;
  for (uint64_t I = 0; I < Added; ++I)
    Padding += " a";
  // Padding at the end lets the server use its cache. Padding at the start does
  // not, and so clears a server that leaves cached tokens out of its count.
  for (const std::string &Padded : {Task + Padding, Padding + '\n' + Task}) {
    Json Longer = Messages;
    Longer[0]["content"] = Padded;
    std::optional<uint64_t> Again = Count(Longer);
    if (!Again || *Again >= Counted + Added - Added / 8)
      return false;
  }
  return true;
}

} // namespace kreach
