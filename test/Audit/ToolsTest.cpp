// The same questions over MCP.
#include "Machine.h"

using namespace kreach;
using namespace kreach::test;

TEST_CASE("an agent can ask each audit question, for the user's machine") {
  Machine Kernel, Bare({{"drivers/toy.c", "FILE_SYSCALLS"}});
  auto Call = [&](const std::string &Name, const Json &Arguments,
                  std::vector<std::string> Options = {}) {
    Json Request{{"jsonrpc", "2.0"},
                 {"id", 1},
                 {"method", "tools/call"},
                 {"params", {{"name", Name}, {"arguments", Arguments}}}};
    Options.insert(Options.begin(), "mcp");
    return Kernel.run(Options, {.Input = dumpJson(Request, -1)}).Out;
  };
  Json Work{{"function", "lan_work"}};
  CHECK_THAT(Call("forward", {{"from", "bind"}, {"in", "net/lan"}}),
             has("net/lan/lan.c"));
  CHECK_THAT(Call("mitigate", Work), has("install lan /bin/false"));
  CHECK_THAT(Call("modules", {{"as", "user"}}),
             has("net-pf-30") && !has("spare"));
  CHECK_THAT(Call("entries", {{"in", "drivers"}}),
             has("TOY_SPIN") && !has("unshare"));
  CHECK_THAT(Call("reach", {{"function", "lan_work"}, {"avoid", {"sys_bind"}}}),
             has("sys_socketcall"));
  CHECK_THAT(Call("reach", {{"function", "toy_spin"}, {"entries", true}}),
             has("TOY_SPIN") && !has("sys_ioctl"));
  CHECK_THAT(Call("reach", Work,
                  Kernel.policy("--modprobe", "install lan /bin/false")),
             has("keeps lan from loading"));
  CHECK_THAT(Call("diff", Json::object(), {"--against", Bare.root()}),
             has("have opened") && has("toy_spin"));
  CHECK_THAT(Call("diff", Json::object()), has("error"));
  CHECK_THAT(Call("mitigate", Work, {"--for-review"}),
             has("error") && !has("blacklist"));
}
