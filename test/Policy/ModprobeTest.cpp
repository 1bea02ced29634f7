#include "Testing.h"
#include "kreach/Policy/Policy.h"

using namespace kreach;
using namespace kreach::test;

namespace {

ModprobeRules rulesOf(std::string_view Text) {
  ModprobeRules Rules;
  Rules.read(Text, "a.conf");
  return Rules;
}

bool isBlockedBy(std::string_view Text) {
  return rulesOf(Text).blocks("can_raw", false);
}

} // namespace

TEST_CASE("an install line blocks a module only if its command loads nothing") {
  CHECK(isBlockedBy("install can-raw /bin/false"));
  CHECK(isBlockedBy("install can_* \\\n  /usr/bin/true"));
  CHECK(isBlockedBy("install can_raw /bin/sh -c 'logger blocked; exit 0'"));
  CHECK_FALSE(
      isBlockedBy("install can_raw /sbin/modprobe --ignore-install can_raw"));
  CHECK_FALSE(isBlockedBy("install can_raw /bin/true $(insmod x)"));
  CHECK_FALSE(
      isBlockedBy("install can /bin/false\n#install can_raw /bin/false"));
  CHECK_FALSE(
      isBlockedBy("install can_* /opt/load\ninstall can_raw /bin/false"));
  CHECK(rulesOf("\ninstall can_raw /opt/load").Unclear.at(0).Line == 2);
}

TEST_CASE("a soft dependency cancels an install line") {
  CHECK_FALSE(
      isBlockedBy("install can_raw /bin/false\nsoftdep can_raw pre: x"));
  CHECK_FALSE(rulesOf("install can_raw /bin/false").blocks("can_raw", true));
  Policy Booted;
  Booted.readCommandLine("quiet module_blacklist=a,can_raw", "cmdline");
  CHECK(Booted.Modules.blocks("can_raw", true));
}

TEST_CASE("a blacklist only hides a module's aliases") {
  ModprobeRules Rules = rulesOf("blacklist can-raw\nblacklist sc*");
  CHECK(Rules.hidesAliasesOf("can_raw"));
  CHECK_FALSE(Rules.blocks("can_raw", false));
  CHECK_FALSE(Rules.hidesAliasesOf("sctp"));
}

TEST_CASE("an alias can divert a request, or give a module a way in") {
  ModprobeRules Rules = rulesOf("alias net-pf-30 off\nalias net-pf-21 rds");
  CHECK(Rules.diverts("net_pf_30", "tipc"));
  CHECK_FALSE(Rules.diverts("net_pf_21", "rds"));
  CHECK(Rules.invites("rds"));
  CHECK_FALSE(Rules.invites("tipc"));
}

TEST_CASE("a malformed modprobe line is refused with its number") {
  CHECK_THROWS_WITH(rulesOf("# a\nblaklist tipc"),
                    has("a.conf:2") && has("blaklist"));
  CHECK_THROWS_WITH(rulesOf("options a \\\n b=1\ninstall tipc"),
                    has("a.conf:3: install needs a name and then a value"));
}
