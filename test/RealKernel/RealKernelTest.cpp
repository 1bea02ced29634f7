// The real program on a few dozen files of Debian's Linux 6.12, from the bare
// tree on. The first run unpacks it; see tools/kernel-source.
#include "Testing.h"
#include "kreach/Kbuild/SourceConditions.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"
#include <fmt/core.h>

using namespace kreach;
using namespace kreach::test;

namespace {

using Words = std::vector<std::string>;

const Words IndexedParts = {"arch/x86/entry",
                            "drivers/char/misc.c",
                            "drivers/net/tun.c",
                            "fs/char_dev.c",
                            "fs/ioctl.c",
                            "fs/open.c",
                            "fs/read_write.c",
                            "io_uring/io_uring.c",
                            "io_uring/msg_ring.c",
                            "io_uring/nop.c",
                            "io_uring/opdef.c",
                            "kernel/capability.c",
                            "kernel/sys.c",
                            "lib/nlattr.c",
                            "net/core/rtnetlink.c",
                            "net/core/sock.c",
                            "net/netfilter/nf_tables_api.c",
                            "net/netfilter/nfnetlink.c",
                            "net/netfilter/nft_payload.c",
                            "net/netlink",
                            "net/packet",
                            "net/socket.c",
                            "net/unix"};

class RealKernel {
public:
  static const RealKernel &get() {
    static const RealKernel Kernel;
    return Kernel;
  }

  ProcessResult run(Words Arguments, const std::string &Input = "") const {
    Arguments.insert(Arguments.end(),
                     {"-C", Source, "--index", Scratch / "index"});
    ProcessResult Result = runKreach(Arguments, {.Input = Input});
    INFO(Result.Err);
    REQUIRE(Result.succeeded());
    return Result;
  }

  Json ask(Words Arguments, const std::string &Input = "") const {
    Arguments.emplace_back("--json");
    return parseJson(run(Arguments, Input).Out, "kreach's answer");
  }

  Json index() const {
    Words Arguments = {"index", "--kconfig",
                       projectRoot() / "profiles/kconfig/quickstart.config"};
    for (const std::string &Part : IndexedParts)
      Arguments.insert(Arguments.end(), {"--only", Part});
    return ask(Arguments);
  }

  /// For a patch that starts the function with \p Statement.
  Json triage(const std::string &File, const std::string &Function,
              const std::string &Statement) const {
    std::string Text = readFile(Source / File, MiB);
    std::vector<LexicalDefinition> All = findDefinitions(Text, File);
    auto Found = std::ranges::find(All, Function, &LexicalDefinition::Name);
    REQUIRE(Found != All.end());
    std::vector<std::string_view> Lines = splitLines(Text);
    ptrdiff_t Line = std::find(Lines.begin() + Found->Line, Lines.end(), "{") -
                     Lines.begin() + 1;
    return ask(
        {"triage", "--patch", "-"},
        fmt::format("--- a/{0}\n+++ b/{0}\n@@ -{1} +{1},2 @@\n {{\n+{2}\n",
                    File, Line, Statement));
  }

  ScratchDirectory Scratch;
  fs::path Source;
  Json Summary;

private:
  RealKernel() {
    ProcessResult Found = runProcess({projectRoot() / "tools/kernel-source"});
    INFO(Found.Err);
    REQUIRE(Found.succeeded());
    Source = trim(Found.Out);
    writeFile(Scratch / "start", "");
    Summary = index();
  }
};

} // namespace

TEST_CASE("a bare tree is indexed cleanly, once, and left as it was") {
  const RealKernel &Kernel = RealKernel::get();
  CHECK(Kernel.Summary["files"] >= 30);
  CHECK(dumpJson(Kernel.Summary["problems"]) == "[]");
  CHECK(Kernel.index()["parsed"] == 0);
  ProcessResult Changed =
      runProcess({"find", Kernel.Source, "-name", ".kreach", "-prune", "-o",
                  "-newer", Kernel.Scratch / "start", "-print"});
  CHECK(Changed.succeeded());
  CHECK(Changed.Out == "");
}

TEST_CASE("a netlink handler is reached by its message, in a user namespace") {
  Json Answer = RealKernel::get().ask({"reach", "nf_tables_newrule"});
  INFO(Answer.dump(1));
  REQUIRE(Answer["status"] == "reachable");
  CHECK(Answer["privilege"] == "userns");
  CHECK(Answer["paths"][0]["entry"]["name"] == "NFT_MSG_NEWRULE");
  CHECK_THAT(Answer["configs"].dump(), has("\"NF_TABLES\""));
}

TEST_CASE("an ioctl handler is reached by its command") {
  Json Answer = RealKernel::get().ask({"reach", "tun_set_iff"});
  INFO(Answer.dump(1));
  REQUIRE(Answer["status"] == "reachable");
  CHECK(Answer["paths"][0]["entry"]["name"] == "TUNSETIFF");
  CHECK(Answer["paths"][0]["syscall"] == "ioctl");
}

TEST_CASE("a call through a table reaches that table's functions alone") {
  std::string Callers = RealKernel::get().run({"callers", "io_msg_ring"}).Out;
  CHECK_THAT(Callers, has("io_issue_sqe") && !has("io_init_req"));
}

TEST_CASE("a scan writes bundles with a path and the source") {
  const RealKernel &Kernel = RealKernel::get();
  Kernel.run({"scan", "--profile", "net", "--top", "1", "--out",
              Kernel.Scratch / "review"});
  std::string Bundle;
  for (const fs::path &File :
       fs::recursive_directory_iterator(Kernel.Scratch / "review"))
    if (File.parent_path().filename() == "bundles")
      Bundle += readFile(File, MiB);
  CHECK_THAT(Bundle, has("```c\n") && has("  reachable\n"));
}

TEST_CASE("triage reads real logging, padding, device ids and Kconfig") {
  const RealKernel &Kernel = RealKernel::get();
  const std::string Assertion = "WARN_ON_ONCE(!current);";
  CHECK(Kernel.triage(
            "net/unix/af_unix.c", "unix_dgram_sendmsg",
            R"(if (len > 9) pr_info("%zu\n", len);)")["WorthFuzzing"] == false);
  CHECK(Kernel.triage(
            "net/packet/af_packet.c", "packet_setsockopt",
            "struct { u8 a; u64 b; } s; s.a = s.b = 1;"
            "copy_to_user(optval.user, &s, sizeof(s));")["NeedsKMSAN"] == true);
  CHECK(Kernel.triage("drivers/net/ethernet/marvell/sky2.c", "sky2_xmit_frame",
                      Assertion)["changes"][0]["rule"] == "hardware");

  Json Unbuilt = Kernel.triage("net/can/bcm.c", "bcm_sendmsg", Assertion);
  CHECK(Unbuilt["FocusSymbols"].get<Words>() == Words{"bcm_sendmsg"});
  CHECK(Unbuilt["EnableConfigs"].get<Words>() ==
        Words{"CAN_BCM", "CAN", "NET"});
  CHECK(dumpJson(Unbuilt["notes"]) == "[]");
}
