#include "Sketch.h"

using namespace kreach;
using namespace kreach::test;

TEST_CASE("a path keeps its ioctl command through the dispatchers") {
  Sketch Kernel(R"(
    FILE_SYSCALLS
    enum { DEV_GET = 1, DEV_SET, DEV_RESET };
    LEAF(get) LEAF(set) LEAF(reset) LEAF(never)
    long inner(unsigned cmd) {
      switch (cmd) {
      case DEV_GET: return get();
      case DEV_SET: return set();
      case DEV_RESET: return never();
      }
      return -EINVAL;
    }
    long dev_ioctl(struct file *f, unsigned cmd) {
      if (cmd == DEV_RESET) return reset();
      if (cmd == DEV_SET && !capable(CAP_SYS_ADMIN)) return -EPERM;
      return inner(cmd);
    }
    const struct file_operations fops = { .unlocked_ioctl = dev_ioctl };
    struct miscdevice device = { .name = "dev", .fops = &fops, .mode = 0666 };
    void __init boot(void) { misc_register(&device); })");
  CHECK(Kernel.entry("get") == "ioctl DEV_GET");
  CHECK(Kernel.reach("get")["paths"][0]["detours"] == 0);
  CHECK(Kernel.needs("get") == "user/user");
  CHECK(Kernel.entry("set") == "ioctl DEV_SET");
  CHECK(Kernel.needs("set") == "root/user");
  CHECK(Kernel.needs("never") == "no_path_found");

  Json Step = Kernel.reach("reset")["paths"][0]["steps"][2];
  CHECK(Step["function"] == "dev_ioctl");
  CHECK(Step["edge"] == "indirect");
  CHECK(Step["installed"]["line"] == 18);
  CHECK_THAT(Kernel.run({"entries", "--kind", "ioctl"}).Out,
             has("DEV_RESET") && !has("openat"));
}

TEST_CASE("constant arguments and callbacks stay with their caller") {
  Sketch Kernel(R"(
    LEAF(forced) LEAF(plain) LEAF(admins) LEAF(anyones)
    int work(int force) { return force ? forced() : plain(); }
    int each(int (*visit)(void)) { return visit(); }
    long sys_anyone(void) { return work(0) + each(anyones); }
    long sys_admin(void) { return capable(CAP_SYS_ADMIN) ? work(1) + each(admins) : -EPERM; })");
  CHECK(Kernel.needs("plain") == "user/user");
  CHECK(Kernel.needs("forced") == "root/user");
  CHECK(Kernel.needs("anyones") == "user/user");
  CHECK(Kernel.needs("admins") == "root/user");
}

TEST_CASE("a detour comes last, though it is shorter") {
  Sketch Kernel(R"(
    LEAF(target)
    int try_to_free_pages(void) { return target(); }
    int c(void) { return target(); }
    int b(void) { return c(); }
    int a(void) { return b(); }
    long sys_allocate(void) { return try_to_free_pages(); }
    long sys_meant(void) { return a(); })");
  Json Paths = Kernel.reach("target", {"--paths", "5"})["paths"];
  REQUIRE(Paths.size() == 2);
  CHECK(Paths[0]["syscall"] == "meant");
  CHECK(Paths[1]["syscall"] == "allocate");
  CHECK(Paths[1]["detours"] == 1);
  CHECK(Kernel.reach("target", {"--from", "allocate"})["paths"][0]["syscall"] ==
        "allocate");
  CHECK(Kernel.reach("a", {"--from", "allocate"})["status"] == "no_path_found");
  ProcessResult Unknown = Kernel.run({"reach", "target", "--from", "nonsense"});
  CHECK(Unknown.Code == 2);
  CHECK_THAT(Unknown.Err, has("kreach entries"));
}

TEST_CASE("each netlink command is an entry, with its table's flags") {
  Sketch Kernel(R"(
    enum { FOO_CMD_GET, FOO_CMD_SET, FOO_CMD_RESET };
    #define GENL_ADMIN_PERM 1
    #define GENL_UNS_ADMIN_PERM 16
    LEAF(foo_get) LEAF(foo_set) LEAF(foo_reset)
    struct genl_ops { int cmd, flags; int (*doit)(void); } ops[] = {
      { FOO_CMD_GET, 0, foo_get }, { FOO_CMD_SET, GENL_UNS_ADMIN_PERM, foo_set }, { FOO_CMD_RESET, GENL_ADMIN_PERM, foo_reset } };
    struct genl_family { const char *name; int netnsok; struct genl_ops *ops; } family = { "foo", 1, ops }, *registered;
    void __init boot(void) { registered = &family; }
    int dispatch(void) { return registered->ops[unknown()].doit(); }
    int deliver(void) { return dispatch(); }
    long sys_prctl(void) { return dispatch(); }
    long sys_sendmsg(void) { return deliver(); })");
  CHECK(Kernel.entry("foo_set") == "netlink FOO_CMD_SET");
  CHECK(Kernel.reach("foo_set")["paths"][0]["syscall"] == "sendmsg");
  CHECK(Kernel.needs("foo_get") == "user/user");
  CHECK(Kernel.needs("foo_set") == "userns/user");
  CHECK(Kernel.needs("foo_reset") == "root/user");
}

TEST_CASE("packets, boot code and queued work have their own actors") {
  Sketch Kernel(R"(
    LEAF(parse) LEAF(at_boot) LEAF(unused) LEAF(later)
    int receive(void) { return parse(); }
    struct net_protocol { int (*handler)(void); } protocol = { receive }, *registered;
    struct work_struct { int (*func)(void); } job = { later };
    int schedule_work(struct work_struct *work);
    void __init boot(void) { registered = &protocol; at_boot(); }
    long sys_queue(void) { return capable(CAP_SYS_ADMIN) ? schedule_work(&job) : -EPERM; })");
  CHECK(Kernel.reach("parse")["actors"] == Json::array({"network"}));
  CHECK(Kernel.reach("parse")["privilege"].is_null());
  CHECK(Kernel.needs("at_boot") == "boot_only");
  CHECK(Kernel.needs("unused") == "no_path_found");
  CHECK(Kernel.needs("later") == "root/user");
  CHECK(Kernel.reach("later")["paths"][0]["steps"][1]["edge"] == "deferred");
}

TEST_CASE("a handler of several netlink messages knows which one it got") {
  Sketch Kernel(R"(
    enum { RTM_NEWFOO = 16, RTM_GETFOO };
    LEAF(change) LEAF(report)
    struct nlmsghdr { unsigned short nlmsg_type; };
    int (*doit)(struct nlmsghdr *);
    void rtnl_register(int family, int type, int (*handler)(struct nlmsghdr *)) { doit = handler; }
    int foo(struct nlmsghdr *n) { return n->nlmsg_type == RTM_GETFOO ? report() : change(); }
    void __init boot(void) { rtnl_register(0, RTM_NEWFOO, foo); rtnl_register(0, RTM_GETFOO, foo); }
    long sys_sendmsg(struct nlmsghdr *n) { return doit(n); })");
  CHECK(Kernel.entry("report") == "netlink RTM_GETFOO");
  CHECK(Kernel.needs("report") == "user/user");
  CHECK(Kernel.entry("change") == "netlink RTM_NEWFOO");
  CHECK(Kernel.needs("change") == "userns/user");
}

TEST_CASE("a subcommand is named, and keeps the gate of an earlier switch") {
  Sketch Kernel(R"(
    enum { SIOCETHTOOL = 70, ETHTOOL_GET = 1, ETHTOOL_SET };
    LEAF(get) LEAF(set)
    void fetch(int *to);
    int __dev_ethtool(int net, int request, int data, int command) {
      int checked;
      if (command == 99) fetch(&checked); else checked = command;
      switch (checked) {
      case ETHTOOL_GET: break;
      default: if (!ns_capable(current_ns, CAP_NET_ADMIN)) return -EPERM;
      }
      switch (command) {
      case ETHTOOL_GET: return get();
      case ETHTOOL_SET: return set();
      }
      return 0;
    }
    long __do_sys_ioctl(int fd, int cmd) { return cmd == SIOCETHTOOL ? __dev_ethtool(0, 0, 0, unknown()) : 0; }
    long sys_ioctl(int fd, int cmd) { return __do_sys_ioctl(fd, cmd); })");
  CHECK(Kernel.entry("set") == "ioctl ETHTOOL_SET");
  CHECK(Kernel.needs("set") == "userns/user");
  CHECK(Kernel.needs("get") == "user/user");
}

TEST_CASE("a notifier runs for its own chain only") {
  Sketch Kernel(R"(
    LEAF(on_reboot) LEAF(on_clock)
    struct notifier_block { int (*notifier_call)(void); } reboot_block = { on_reboot }, clock_block = { on_clock };
    struct chain { struct notifier_block *head; } reboot_chain, clock_chain;
    void raw_notifier_chain_register(struct chain *c, struct notifier_block *b) { c->head = b; }
    int raw_notifier_call_chain(struct chain *c) { return c->head->notifier_call(); }
    void __init boot(void) {
      raw_notifier_chain_register(&reboot_chain, &reboot_block);
      raw_notifier_chain_register(&clock_chain, &clock_block);
    }
    long sys_reboot(void) { return capable(CAP_SYS_ADMIN) ? raw_notifier_call_chain(&reboot_chain) : -EPERM; }
    long sys_adjtimex(void) { return raw_notifier_call_chain(&clock_chain); })");
  CHECK(Kernel.needs("on_reboot") == "root/user");
  CHECK(Kernel.needs("on_clock") == "user/user");
}

TEST_CASE("a packet's path ends at housekeeping, and a process's goes on") {
  Sketch Kernel(R"(
    LEAF(parse) LEAF(release)
    int kobject_put(void) { return release(); }
    int receive(void) { return parse() + kobject_put(); }
    struct net_protocol { int (*handler)(void); } protocol = { receive }, *registered;
    void __init boot(void) { registered = &protocol; }
    long sys_close(void) { return kobject_put(); })",
                "net/main.c");
  CHECK(Kernel.reach("parse")["actors"] == Json::array({"network"}));
  CHECK(Kernel.reach("release")["actors"] == Json::array({"local"}));
}
