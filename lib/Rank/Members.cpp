#include "Members.h"
#include "Features.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <cmath>

namespace kreach {
namespace {

bool soundsLikeTeardown(std::string_view Name) {
  for (std::string_view Word :
       {"release",  "destroy",  "destruct",   "exit",       "close",
        "remove",   "del",      "delete",     "unregister", "uninit",
        "teardown", "cleanup",  "disconnect", "unbind",     "detach",
        "stop",     "shutdown", "fini",       "free",       "disable"})
    if (fmt::format("_{}_", Name).find(fmt::format("_{}_", Word)) !=
        std::string::npos)
      return true;
  return false;
}

ReviewMember memberFor(const Graph &Calls, FunctionId Id, std::string Role,
                       std::string Reason) {
  return {std::string(Calls.name(Id)),
          std::string(Calls.file(Id)),
          Calls[Id].BeginLine,
          Calls[Id].EndLine,
          std::move(Role),
          std::move(Reason)};
}

/// A caller in the same directory; first one that is itself within easy reach.
const CallSite *nearestCall(const Graph &Calls, const Reachability &Reach,
                            FunctionId Anchor) {
  const CallSite *Best = nullptr;
  auto Distance = [&](const CallSite &Site) {
    const Access &Way = Reach[Site.Caller];
    return std::tuple(Way.State != Status::Reachable, Way.IsDoubtful,
                      Way.Detours, Way.Needs,
                      Calls[Site.Caller].File != Calls[Anchor].File, Way.Depth);
  };
  for (SiteId Id : Calls.callersOf(Anchor)) {
    const CallSite &Site = Calls.Sites[Id];
    if (!Site.Guessed && !Calls.variantsOf(Anchor).contains(Site.Caller) &&
        directoryOf(Calls.file(Site.Caller)) ==
            directoryOf(Calls.file(Anchor)) &&
        (!Best || Distance(Site) < Distance(*Best)))
      Best = &Site;
  }
  return Best;
}

/// How much another function has to do with the anchor's fields.
struct Kinship {
  double Strength = 0;
  const FieldUse *Rarest = nullptr;
  double Rarity = 0;

  void add(const FieldUse &Use, double FieldRarity) {
    Strength += FieldRarity;
    if (FieldRarity > Rarity)
      std::tie(Rarest, Rarity) = std::pair(&Use, FieldRarity);
  }
};

} // namespace

std::vector<ReviewMember>
membersOf(const Signals &Found, const Reachability &Reach, FunctionId Anchor) {
  constexpr uint32_t MuchUsed = 200;
  const Graph &Calls = Found.graph();
  std::vector<ReviewMember> Members;
  std::vector<FunctionId> Taken{Anchor};
  if (const CallSite *Site = nearestCall(Calls, Reach, Anchor)) {
    Taken.push_back(Site->Caller);
    Members.push_back(memberFor(
        Calls, Site->Caller, "caller",
        fmt::format("{} it at line {}",
                    Site->Kind == CallKind::Deferred ? "queues" : "calls",
                    Site->Line)));
  }

  std::map<FunctionId, Kinship> Frees, Teardowns;
  for (Table<FieldUse> Uses : Found.fieldsOf(Anchor)) {
    if (Uses.size() > MuchUsed)
      continue;
    for (const FieldUse &Use : Uses) {
      if (Use.Kind == UseKind::Read ||
          directoryOf(Calls.file(Use.In)) != directoryOf(Calls.file(Anchor)))
        continue;
      double Rarity = (Calls[Use.In].File == Calls[Anchor].File ? 2 : 1) /
                      std::sqrt(Uses.size());
      if (Use.Kind == UseKind::Free)
        Frees[Use.In].add(Use, Rarity);
      if (soundsLikeTeardown(Calls.name(Use.In)))
        Teardowns[Use.In].add(Use, Rarity);
    }
  }
  for (auto [Role, Kin] :
       {std::pair{"free", &Frees}, {"teardown", &Teardowns}}) {
    for (FunctionId Id : Taken)
      Kin->erase(Id);
    auto Best = std::ranges::max_element(
        *Kin, {}, [](const auto &Row) { return Row.second.Strength; });
    if (Best == Kin->end())
      continue;
    const FieldUse &Use = *Best->second.Rarest;
    Taken.push_back(Best->first);
    Members.push_back(
        memberFor(Calls, Best->first, Role,
                  fmt::format("{} {} at line {}",
                              Use.Kind == UseKind::Free    ? "releases"
                              : Use.Kind == UseKind::Write ? "writes"
                                                           : "hands on",
                              Calls.text(Use.Field), Use.Line)));
  }
  return Members;
}

} // namespace kreach
