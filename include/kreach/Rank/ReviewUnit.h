// An investigation unit: one function to review, why, and what to read with it.
// It holds names and no ids, so it outlives the index that it came from.
#pragma once

#include <string>
#include <vector>

namespace kreach {

struct ScorePart {
  /// A group of a profile's weights (docs/ranking.md), or "pattern".
  std::string Group;
  std::string Name;
  double Points = 0;
};

struct ReviewMember {
  std::string Function, File;
  unsigned Line = 0, EndLine = 0;
  /// "caller", "teardown" or "free".
  std::string Role;
  std::string Reason;
};

struct ReviewSignal {
  std::string Name;
  unsigned Line = 0;
  /// The line of source, and what is claimed of it.
  std::string Text, Summary;
  double Weight = 0;
};

/// A past crash or fix nearby. It is a lead and proves nothing.
struct ReviewLead {
  /// "syzbot" or "history".
  std::string Source;
  /// "function", "neighbour", "file" or "subsystem".
  std::string Overlap;
  std::string Id, Title, Url, Status, Summary;
  double Weight = 0;
};

struct ReviewUnit {
  std::string Function, File;
  unsigned Line = 0, EndLine = 0;
  /// Of the best path, as "netlink NFT_MSG_NEWRULE"; empty if there is none.
  std::string Entry;
  /// As "local (userns), network", or the status if it is not reachable.
  std::string Access;
  /// The sum of Parts.
  double Score = 0;
  std::vector<ScorePart> Parts;
  /// What adds most to the score, in words.
  std::vector<std::string> Reasons;
  std::vector<ReviewMember> Members;
  std::vector<ReviewSignal> Signals;
  std::vector<ReviewLead> Leads;
  /// The LINE of a target that was named as FILE:LINE, else 0.
  unsigned AskedLine = 0;
};

} // namespace kreach
