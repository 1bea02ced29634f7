// Which paths are credible, and what the others still say.
#include "Sketch.h"

using namespace kreach;
using namespace kreach::test;

TEST_CASE("a step through shared code into another driver is doubtful") {
  constexpr const char *Driver = R"(
    LEAF({0}_commit)
    const struct display_ops {0}_ops = {{ {0}_commit }};
    long {0}_write(struct file *f) {{ return commit(); }}
    const struct file_operations {0}_fops = {{ .write = {0}_write }};
    struct miscdevice {0}_device = {{ "{0}", &{0}_fops, {1} }};
    void __init {0}_init(void) {{ current_display = &{0}_ops; misc_register(&{0}_device); }})";
  Sketch Kernel(
      {{"fs/read_write.c", "FILE_SYSCALLS"},
       {"drivers/gpu/core/commit.c",
        "const struct display_ops *current_display;\n"
        "int commit(void) { return current_display->commit(); }"},
       {"drivers/gpu/open.c",
        fmt::format(fmt::runtime(Driver), "open", "0666")},
       {"drivers/gpu/shut.c",
        fmt::format(fmt::runtime(Driver), "shut", "0600")}},
      R"(extern const struct display_ops { int (*commit)(void); } *current_display;
         int commit(void);)");
  CHECK(Kernel.answer("open_commit") == "user/user");
  CHECK(Kernel.answer("shut_commit") == "root/user");
  Json Shut = Kernel.reach("shut_commit");
  CHECK(Shut["needs"] == "root");
  CHECK(Shut["floor"] == "user");
  CHECK(Shut["paths"][0]["doubts"].empty());
  CHECK_THAT(Kernel.doubts("shut_commit", {"--as", "user"}),
             has("shut_commit: it belongs to drivers/gpu/shut.c, but the path "
                 "comes from drivers/gpu/open.c"));
  CHECK_THAT(Kernel.run({"reach", "shut_commit"}).Out,
             has("only root can reach this") && has("floor     any user"));
}

TEST_CASE("a boundary leads from one owner into any other") {
  Sketch Kernel(
      {{"net/core/dev.c", "const struct net_device_ops *nic;\n"
                          "int transmit(void) { return nic->ndo_start_xmit() + "
                          "nic->ndo_tweak(); }"},
       {"net/socket.c", "const struct protocol *chosen;\n"
                        "long sys_sendmsg(void) { return chosen->send(); }"},
       {"net/foo/foo.c", "int foo_send(void) { return transmit(); }\n"
                         "const struct protocol foo = { foo_send };\n"
                         "void __init foo_init(void) { chosen = &foo; }"},
       {"drivers/net/card.c",
        "LEAF(card_xmit) LEAF(card_tweak)\n"
        "const struct net_device_ops ops = { card_xmit, card_tweak };\n"
        "void __init card_init(void) { nic = &ops; }"}},
      R"(extern const struct net_device_ops { int (*ndo_start_xmit)(void), (*ndo_tweak)(void); } *nic;
         extern const struct protocol { int (*send)(void); } *chosen;
         int transmit(void);)");
  CHECK(Kernel.answer("card_xmit") == "user/user");
  CHECK(Kernel.answer("card_tweak") == "user/user doubtful");
}

TEST_CASE("the paths that give the headline are shown") {
  Sketch Kernel(R"(
    LEAF(target)
    int later(void) { return target(); }
    int (*hook)(void);
    long sys_install(void) { return capable(CAP_SYS_ADMIN) && (hook = later); }
    long sys_use(void) { return hook(); }
    long sys_alone(void) { return ns_capable(current_ns, CAP_NET_ADMIN) && target(); })");
  Json Answer = Kernel.reach("target");
  CHECK(Kernel.needs("target") == "user/root");
  CHECK(Answer["needs"] == "userns");
  REQUIRE(Answer["paths"].size() == 2);
  CHECK(Answer["paths"][0]["syscall"] == "alone");
  CHECK(Answer["paths"][1]["syscall"] == "use");
}

TEST_CASE("a way through reclaim counts for the floor alone") {
  Sketch Kernel(R"(
    LEAF(shared) LEAF(only_reclaimed)
    int try_to_free_pages(void) { return shared() + only_reclaimed(); }
    long sys_allocate(void) { return try_to_free_pages(); }
    long sys_admin(void) { return capable(CAP_SYS_ADMIN) && shared(); })");
  CHECK(Kernel.answer("shared") == "root/user");
  CHECK(Kernel.reach("shared")["floor"] == "user");
  CHECK(Kernel.answer("only_reclaimed") == "user/user doubtful");
  CHECK_THAT(Kernel.doubts("only_reclaimed"),
             has("try_to_free_pages: it runs only when memory is short"));
}

TEST_CASE("work runs for whoever queues it, and not for whoever sets it up") {
  Sketch Kernel(R"(
    LEAF(queued) LEAF(forgotten)
    struct work_struct { int (*func)(void); };
    struct device { struct work_struct first, second; } *dev;
    int schedule_work(struct work_struct *work);
    int kick(struct work_struct *work) { return schedule_work(work); }
    long sys_set_up(void) { dev->first.func = queued; dev->second.func = forgotten; return 0; }
    long sys_kick(void) { return capable(CAP_SYS_ADMIN) && kick(&dev->first); })");
  CHECK(Kernel.answer("queued") == "root/user");
  CHECK_THAT(Kernel.doubts("forgotten"),
             has("no line was found that queues it"));
}

TEST_CASE("a callback that a helper keeps on its stack stays with its caller") {
  Sketch Kernel(R"(
    LEAF(anyones) LEAF(admins)
    struct job { int (*run)(void); };
    int perform(struct job *job) { return job->run(); }
    int stop_and(int (*run)(void)) { struct job job = { run }; return perform(&job); }
    long sys_a(void) { return stop_and(anyones); }
    long sys_b(void) { return capable(CAP_SYS_ADMIN) && stop_and(admins); })");
  CHECK(Kernel.answer("anyones") == "user/user");
  CHECK(Kernel.answer("admins") == "root/user");
}

TEST_CASE(
    "a physical device is root's to change, and its recovery is nobody's") {
  Sketch Kernel(
      {{"net/core/dev.c", R"(
          const struct net_device_ops *nic;
          long sys_get(void) { return nic->ndo_get(); }
          long sys_set(void) { return ns_capable(current_ns, CAP_NET_ADMIN) && nic->ndo_set(); }
          long sys_sendmsg(void) { return nic->ndo_start_xmit(); }
          int (*irq)(void);
          int request_irq(int (*handler)(void)) { struct irqaction *action = (void *)&irq; action->handler = handler; return 0; })"},
       {"drivers/net/soft.c", R"(
          LEAF(soft_set)
          const struct net_device_ops soft = { .ndo_set = soft_set };
          void __init soft_init(void) { nic = &soft; })"},
       {"drivers/net/card.c", R"(
          LEAF(card_set) LEAF(read_register) LEAF(load_tables) LEAF(card_xmit) LEAF(card_interrupt)
          int bring_up(void) { return request_irq(card_interrupt) + load_tables(); }
          int card_get(void) { return read_register() ? bring_up() : 0; }
          const struct net_device_ops card = { card_get, card_set, card_xmit };
          struct pci_driver { const char *name; } driver = { "card" };
          void __init card_init(void) { nic = &card; bring_up(); })"},
       {"drivers/misc/other.c", R"(
          LEAF(other_interrupt)
          void __init other_init(void) { request_irq(other_interrupt); })"}},
      R"(extern const struct net_device_ops { int (*ndo_get)(void), (*ndo_set)(void), (*ndo_start_xmit)(void); } *nic;
         struct irqaction { int (*handler)(void); };
         int request_irq(int (*handler)(void));)");
  CHECK(Kernel.answer("soft_set") == "userns/user");
  CHECK(Kernel.answer("card_set") == "root/user");
  CHECK_THAT(Kernel.gates("card_set"),
             has("a physical device belongs to the initial namespaces"));
  CHECK(Kernel.answer("read_register") == "user/user");
  CHECK(Kernel.reach("load_tables")["privilege"].is_null());
  CHECK_THAT(Kernel.doubts("load_tables", {"--as", "user"}),
             has("bring_up: it brings a device up"));
  // A transfer ends in its own driver's interrupt.
  CHECK(Kernel.answer("card_interrupt") == "user/user");
  CHECK(Kernel.answer("other_interrupt") == "root/user");
  CHECK(Kernel.entry("other_interrupt") == "interrupt other_interrupt");
}

TEST_CASE("a netfilter hook runs only at its own place") {
  Sketch Kernel(R"(
    LEAF(on_input) LEAF(on_forward)
    struct nf_hook_ops { int (*hook)(void); int pf, hooknum; } *hooks,
      ops[] = { { on_input, 2, 1 }, { on_forward, 2, 3 } };
    void __init boot(void) { hooks = ops; }
    int nf_hook(int pf, int hooknum) { return hooks->hook(); }
    long sys_a(void) { return nf_hook(2, 1); }
    long sys_b(void) { return capable(CAP_SYS_ADMIN) && nf_hook(2, 3); })");
  CHECK(Kernel.answer("on_input") == "user/user");
  CHECK(Kernel.answer("on_forward") == "root/user");
}
