// What someone must have made, turned on or loaded before code can run.
#include "Sketch.h"

using namespace kreach;
using namespace kreach::test;

TEST_CASE("an object, a pointer and a static key each need whoever brings them "
          "about") {
  Sketch Kernel(R"(
    LEAF(with_pointer) LEAF(without_pointer) LEAF(with_key) LEAF(without_key)
    struct rule { void *data; }; struct note { void *data; };
    struct host { struct host *peer; } host;
    struct static_key_false { int key; } tracing;
    void *allocate(unsigned long size), *find(void);
    _Bool arch_static_branch(int *key, _Bool branch);
    void static_key_enable(int *key);
    int with_rule(struct rule *rule) { return !rule->data; }
    int with_note(struct note *note) { return !note->data; }
    int maybe_rule(struct rule *rule) { return rule && rule->data; }
    long sys_admin(void) {
      if (!capable(CAP_SYS_ADMIN)) return -EPERM;
      host.peer = find();
      static_key_enable(&tracing.key);
      return !allocate(sizeof(struct rule));
    }
    long sys_anyone(void) {
      allocate(sizeof(struct note));
      if (host.peer) with_pointer(); else without_pointer();
      if (arch_static_branch(&tracing.key, 0)) with_key(); else without_key();
      return with_rule(find()) + with_note(find()) + maybe_rule(find());
    })");
  for (const char *Name : {"with_rule", "with_pointer", "with_key"})
    CHECK(Kernel.answer(Name) == "user/root");
  for (const char *Name :
       {"with_note", "maybe_rule", "without_pointer", "without_key"})
    CHECK(Kernel.answer(Name) == "user/user");
  CHECK_THAT(Kernel.gates("with_rule"),
             has("setup: to make a struct rule: CAP_SYS_ADMIN"));
}

TEST_CASE("a sysctl that forbids making an object is shown where the object is "
          "used") {
  Sketch Kernel(R"(
    int disabled;
    struct ctl_table { const char *procname; void *data; int mode; } table[] = { { "ring_disabled", &disabled, 0644 } };
    struct ring { void *entries; };
    void *allocate(unsigned long size), *find(void);
    int submit(struct ring *ring) { return !ring->entries; }
    long sys_setup(void) { if (disabled) return -EPERM; return !allocate(sizeof(struct ring)); }
    long sys_enter(void) { return submit(find()); })");
  CHECK(Kernel.answer("submit") == "user/user");
  CHECK_THAT(Kernel.gates("submit"),
             has("sysctl: ring_disabled may keep its default of 0"));
}

TEST_CASE("a module is loaded by its alias, by its hardware or by root") {
  auto Module = [](const std::string &Name, const std::string &More) {
    return fmt::format(R"(// module
      LEAF({0}_send)
      const struct family {0}_family = {{ {0}_send }};
      int __init {0}_init(void) {{ chosen = &{0}_family; return 0; }}
      void {0}_exit(void) {{}}
      module_init({0}_init);
      static void *__attribute__((used)) __exittest(void) {{ return {0}_exit; }}
      {1})",
                       Name, More);
  };
  Sketch Kernel(
      {{"net/socket.c", R"(
          const struct family *chosen;
          long sys_socket(int family) { return __request_module(1, "net-pf-%d", family); }
          long sys_sendmsg(void) { return chosen->send(); })"},
       {"net/aliased.c", Module("aliased", R"(ALIAS("net-pf-30");)")},
       {"net/other.c", Module("other", R"(ALIAS("net-pf-30-proto-1");)")},
       {"net/wired.c",
        Module("wired",
               "const struct pci_device_id { int id; } ids[] = { 1 };")}},
      R"(extern const struct family { int (*send)(void); } *chosen;
         int __request_module(_Bool wait, const char *format, ...);
         #define module_init(f) static void *start __attribute__((used)) = f
         #define ALIAS(text) static const char alias[] __attribute__((used, section(".modinfo"))) = "alias=" text)");
  CHECK(Kernel.answer("aliased_send") == "user/user");
  CHECK(Kernel.answer("wired_send") == "user/user");
  CHECK(Kernel.answer("other_send") == "user/root");
  CHECK(Kernel.reach("aliased_init")["paths"][0]["syscall"] == "socket");
  CHECK(Kernel.reach("other_init")["privilege"] == "root");
  CHECK(Kernel.reach("other_exit")["paths"][0]["syscall"] == "delete_module");
  CHECK(Kernel.reach("other_send")["module"] == "other");
}

TEST_CASE("a thread that reads a kernel socket has the network as its actor "
          "from the read on") {
  Sketch Kernel(R"(
    LEAF(prepare) LEAF(parse) LEAF(dispatch)
    int kernel_recvmsg(void *buffer);
    int read_request(void *buffer) { return kernel_recvmsg(buffer) ? parse() : 0; }
    int serve(void) {
      char buffer[8];
      prepare();
      while (read_request(buffer))
        dispatch();
      return 0;
    }
    long sys_start(void) { return capable(CAP_SYS_ADMIN) && serve(); })",
                "fs/smb/server/main.c");
  CHECK(Kernel.actors("parse") == "local network");
  CHECK(Kernel.actors("dispatch") == "local network");
  CHECK(Kernel.actors("prepare") == "local");
  CHECK(Kernel.answer("dispatch") == "user/root");
  CHECK(Kernel.answer("prepare") == "root/user");
}

TEST_CASE(
    "a function is called through a cast, an integer or a lookup by name") {
  Sketch Kernel(R"(
    LEAF(in_integer) LEAF(by_name) LEAF(unrelated)
    int state(int *machine) { return 0; }
    struct machine { int (*run)(void *); } machine = { (int (*)(void *))state };
    struct id { unsigned long data; } id = { (unsigned long)in_integer };
    void *__symbol_get(const char *name);
    long sys_a(void) {
      int (*patch)(void) = (int (*)(void))id.data, (*attach)(void) = __symbol_get("by_name");
      return machine.run(0) + patch() + attach();
    })");
  for (const char *Name : {"state", "in_integer", "by_name"})
    CHECK(Kernel.answer(Name) == "user/user");
  CHECK(Kernel.needs("unrelated") == "no_path_found");
}
