// Commands, message types and flags that pick a row, and the gate that goes
// with it.
#include "Sketch.h"

using namespace kreach;
using namespace kreach::test;

TEST_CASE(
    "a table's rows are commands, each with the gate that its flags ask for") {
  Sketch Kernel(R"(
    enum { OP_READ, OP_LIST, OP_WRITE, OP_ERASE };
    int reply(int op);
    #define HANDLER(name, op) int name(void *data, unsigned length) { return reply(op); }
    HANDLER(do_read, OP_READ) HANDLER(do_list, OP_LIST) HANDLER(do_write, OP_WRITE) HANDLER(do_erase, OP_ERASE)
    static const struct handler { int (*run)(void *, unsigned); int flags; } handlers[] = {
      { do_read }, { do_list }, { do_write, 1 }, { do_erase, 2 } };
    long sys_command(void) {
      const struct handler *handler = &handlers[unknown()];
      if (handler->flags & 2) return -EINVAL;
      if ((handler->flags & 1) && !capable(CAP_SYS_ADMIN)) return -EPERM;
      return handler->run(0, unknown());
    })");
  CHECK(Kernel.entry("do_list") == "command OP_LIST");
  CHECK(Kernel.answer("do_list") == "user/user");
  CHECK(Kernel.answer("do_write") == "root/user");
  CHECK_THAT(Kernel.doubts("do_erase"),
             has("its row in the table rules out this call"));
}

TEST_CASE("the cases of a switch on a packet's field are commands") {
  Sketch Kernel(R"(
    typedef unsigned short __le16;
    enum { MSG_HELLO, MSG_DATA, MSG_ACK, MSG_BYE };
    struct header { __le16 code; };
    #define HANDLER(name) int name(struct header *h) { return unknown(); }
    HANDLER(hello) HANDLER(data) HANDLER(ack) HANDLER(bye) HANDLER(other)
    int receive(struct header *h) {
      switch (h->code) {
      case MSG_HELLO: return hello(h);
      case MSG_DATA: return data(h);
      case MSG_ACK: return ack(h);
      case MSG_BYE: return bye(h);
      }
      return other(h);
    }
    struct net_protocol { int (*handler)(struct header *); } protocol = { receive }, *registered;
    void __init boot(void) { registered = &protocol; })",
                "net/main.c");
  CHECK(Kernel.entry("ack") == "command MSG_ACK");
  CHECK(Kernel.entry("other") == "packet receive");
  CHECK_THAT(Kernel.run({"entries", "--kind", "command"}).Out,
             has("MSG_BYE") && has("network"));
}

TEST_CASE("a constant picks the table that a state machine looks in") {
  Sketch Kernel(R"(
    LEAF(on_request) LEAF(on_packet)
    struct row { int (*run)(void); };
    static const struct row requests[][2] = { { { on_request } } }, packets[][2] = { { { on_packet } } };
    const struct row *look_up(int kind) { return kind ? &packets[unknown()][0] : &requests[unknown()][0]; }
    int machine(int kind) { return look_up(kind)->run(); }
    long sys_a(void) { return machine(0); }
    long sys_b(void) { return capable(CAP_SYS_ADMIN) && machine(1); })");
  CHECK(Kernel.answer("on_request") == "user/user");
  CHECK(Kernel.reach("on_packet")["floor"] == "root");
}

TEST_CASE("a constant in a struct on the stack picks its case") {
  Sketch Kernel(R"(
    LEAF(expired) LEAF(flushed)
    struct event { int type; };
    int notify(struct event *e) { switch (e->type) { case 1: return expired(); case 2: return flushed(); } return 0; }
    long sys_a(void) { struct event e; e.type = 1; return notify(&e); }
    long sys_b(void) { struct event e = { 2 }; return capable(CAP_SYS_ADMIN) && notify(&e); })");
  CHECK(Kernel.answer("expired") == "user/user");
  CHECK(Kernel.answer("flushed") == "root/user");
}

TEST_CASE("a check on a flag holds where the flag is tested again") {
  Sketch Kernel(R"(
    LEAF(new_net) LEAF(new_user) LEAF(new_files) LEAF(with_permission)
    int allowed = 1;
    struct ctl_table { const char *procname; void *data; int mode; } table[] = { { "userns_clone", &allowed, 0644 } };
    int copy_net(int flags) { return flags & 1 ? new_net() : flags & 4 ? new_files() : 0; }
    int copy_user(int flags) { return flags & 2 ? new_user() : 0; }
    int change(int permitted) { return permitted ? with_permission() : -EPERM; }
    long sys_a(int flags) {
      if ((flags & 1) && !capable(CAP_SYS_ADMIN)) return -EPERM;
      return copy_net(flags);
    }
    long sys_b(int flags) {
      if ((flags & 2) && !allowed && !capable(CAP_SYS_ADMIN)) return -EPERM;
      return copy_user(flags);
    }
    long sys_c(void) { return change(capable(CAP_SYS_ADMIN)); })");
  CHECK(Kernel.answer("new_net") == "root/user");
  CHECK(Kernel.answer("new_files") == "user/user");
  CHECK(Kernel.answer("new_user") == "user/user");
  CHECK_THAT(Kernel.gates("new_user"),
             has("sysctl: userns_clone may keep its default of 1"));
  CHECK(Kernel.answer("with_permission") == "root/user");
}

TEST_CASE("a function behind a check at its top shows both levels") {
  Sketch Kernel(R"(
    LEAF(work) LEAF(more)
    long sys_guarded(void) {
      if (!capable(CAP_SYS_ADMIN))
        return -EPERM;
      return work();
    }
    long sys_partly(void) {
      if (capable(CAP_SYS_ADMIN))
        work();
      return more();
    })");
  CHECK(Kernel.needs("sys_guarded") == "user/user");
  CHECK(Kernel.reach("sys_guarded")["inner_gates"].at(0)["privilege"] ==
        "root");
  CHECK(Kernel.reach("sys_partly")["inner_gates"].empty());
  CHECK_THAT(Kernel.run({"entries"}).Out, has("user>root"));
}
