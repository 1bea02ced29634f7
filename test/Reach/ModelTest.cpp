#include "Sketch.h"

using namespace kreach;
using namespace kreach::test;

namespace {

constexpr const char *VendorSource = R"(
  enum { ACME_PING = 1, ACME_FLASH };
  #define ACME_PRIVILEGED 4
  LEAF(ping) LEAF(flash) LEAF(secret)
  _Bool acme_allowed(void);
  struct acme_command { int id, flags; int (*run)(void); } commands[] = {
    { ACME_PING, 0, ping }, { ACME_FLASH, ACME_PRIVILEGED, flash } };
  long sys_ioctl(void) { return commands[unknown()].run(); }
  long sys_other(void) { return acme_allowed() ? secret() : 0; })";

} // namespace

TEST_CASE("a vendor's entry table and gates are added without rebuilding") {
  Sketch Plain(VendorSource);
  CHECK(Plain.entry("flash") == "syscall ioctl");
  CHECK(Plain.needs("flash") == "user/user");
  CHECK(Plain.needs("secret") == "user/user");

  Sketch Told(VendorSource, "main.c", R"({
    "handlers": [{"slots": "acme_command.run", "kind": "ioctl", "name": "{id}", "command": true, "syscalls": "ioctl"}],
    "table_gates": [{"slots": "acme_command.run", "when": "flags has ACME_PRIVILEGED", "kind": "capability",
                     "privilege": "root", "detail": "CAP_SYS_RAWIO"}],
    "function_gates": [{"functions": "ping", "kind": "setup", "setup": "userns", "detail": "add a link"}],
    "capability_gates": [{"functions": "acme_allowed", "capability": "CAP_SYS_ADMIN"}]})");
  CHECK(Told.entry("flash") == "ioctl ACME_FLASH");
  CHECK(Told.needs("flash") == "root/user");
  CHECK(Told.needs("ping") == "user/userns");
  CHECK(Told.needs("secret") == "root/user");
}

TEST_CASE("a faulty model is refused by name, and the index stays") {
  Sketch Kernel(VendorSource);
  auto [Model, Complaint] = GENERATE(table<std::string, std::string>(
      {{R"({"handler": []})", "no section \"handler\""},
       {R"({"handlers": [{"kind": "ioctl"}]})",
        "handlers[0]: \"slots\" is missing"},
       {R"({"handlers": [{"slots": "a.b", "knid": "ioctl"}]})",
        "no key \"knid\""},
       {R"({"capability_gates": [{"functions": "acme_allowed", "privilege": "admin"}]})",
        "one of user, userns, root"},
       {R"({"handlers": [{"slots": "acme_command.run", "when": "flags"}]})",
        "must be PATH"},
       {R"({"handlers": [)", "faulty.json"}}));
  Kernel.write("faulty.json", Model);
  ProcessResult Result =
      Kernel.run({"index", "--kernel-model", Kernel.root() / "faulty.json"});
  CHECK(Result.Code == 2);
  CHECK_THAT(Result.Err, has(Complaint));
  CHECK(Kernel.needs("ping") == "user/user");
}

TEST_CASE("a model saved with a BOM and CRLF reads like a clean one") {
  Sketch Kernel(VendorSource, "main.c",
                "\xEF\xBB\xBF{\r\n\"capability_gates\": [{\"functions\": "
                "\"acme_allowed\"}]\r\n}\r\n");
  CHECK(Kernel.needs("secret") == "root/user");
}
