#include "Calls.h"

using namespace kreach;
using namespace kreach::test;

TEST_CASE("a call leaves out the tables that its pointer never holds") {
  auto Linked = TinyKernel(R"(
    struct ops { void (*run)(void); };
    void disk_run(void) {}
    void tape_run(void) {}
    const struct ops disk = { disk_run }, tape = { tape_run };
    struct device { const struct ops *disks, *tapes, *opaque; union { const struct ops *one, *twin; }; };
    void attach(struct device *d, const struct ops *given) { d->disks = given; }
    void setup(struct device *d, void *cookie) {
      attach(d, &disk);
      d->tapes = &tape;
      d->opaque = &tape;
      d->one = &tape;
      d->opaque = cookie;
      d->twin = &disk;
    }
    void by_disks(struct device *d) { d->disks->run(); }
    void by_tapes(struct device *d) { d->tapes->run(); }
    void by_name(void) { disk.run(); }
    void by_opaque(struct device *d) { d->opaque->run(); }
    void by_union(struct device *d) { d->one->run(); }
  )")
                    .link();
  CHECK(targetsOf(*Linked, "by_disks") == Names{"disk_run"});
  CHECK(targetsOf(*Linked, "by_tapes") == Names{"tape_run"});
  CHECK(targetsOf(*Linked, "by_name") == Names{"disk_run"});
  CHECK(targetsOf(*Linked, "by_opaque") == Names{"disk_run", "tape_run"});
  CHECK(targetsOf(*Linked, "by_union") == Names{"disk_run", "tape_run"});
}

TEST_CASE("a table that can be written keeps what may be copied into it") {
  auto [Copy, Expected] = GENERATE(table<std::string, Names>(
      {{"", {"own"}},
       {"active = base;", {"own", "inherited"}},
       {"active.run = base.run;", {"own", "inherited"}},
       {"copy_bytes(&active, &base);", {"own", "inherited"}}}));
  auto Linked = TinyKernel(R"(
    void copy_bytes(void *to, const void *from) {}
    void own(void) {}
    void inherited(void) {}
    struct ops { void (*run)(void); } active = { own }, base = { inherited };
    void user(void) { active.run(); }
    void setup(void) {)" + Copy +
                           "}")
                    .link();
  CHECK(targetsOf(*Linked, "user") == Expected);
}

TEST_CASE("twins in a union reach each other's calls, and a union of hooks "
          "does not") {
  auto Linked = TinyKernel(R"(
    typedef void (*op)(void);
    void removes(void) {}
    void binds(void) {}
    struct driver { union { op remove, remove_new; }; } driver = { .remove_new = removes };
    union hooks { op bind, connect, listen; } hook = { .bind = binds };
    void on_remove(struct driver *d) { d->remove(); }
    void on_connect(union hooks *h) { h->connect(); }
  )")
                    .link();
  CHECK(targetsOf(*Linked, "on_remove") == Names{"removes"});
  CHECK(targetsOf(*Linked, "on_connect").empty());
}

TEST_CASE("a dispatcher calls only the tables that the model feeds it from") {
  auto Linked = TinyKernel(R"(
    struct file_operations { int (*open)(void); };
    struct file { const struct file_operations *f_op; };
    int device_open(void) { return 1; }
    int other_open(void) { return 2; }
    const struct file_operations device_fops = { device_open }, other_fops = { other_open };
    struct miscdevice { const struct file_operations *fops; } device = { &device_fops };
    int misc_open(struct file *f) { return f->f_op->open(); }
    int any_open(struct file *f) { return f->f_op->open(); }
  )")
                    .link();
  CHECK(targetsOf(*Linked, "misc_open") == Names{"device_open"});
  CHECK(targetsOf(*Linked, "any_open") == Names{"device_open", "other_open"});
}

TEST_CASE("a tracepoint calls its own probes") {
  auto Linked = TinyKernel(R"(
    struct tracepoint_func { void *func; };
    struct tracepoint { struct tracepoint_func *funcs; } wakeup, exits;
    void add_probe(struct tracepoint *tp, void *probe) { tp->funcs->func = probe; }
    void on_wakeup(void) {}
    void on_exit(void) {}
    void register_wakeup(void (*probe)(void)) { add_probe(&wakeup, probe); }
    struct event { struct tracepoint *tp; void *probe; } exit_event = { &exits, on_exit };
    void setup(struct event *e) { register_wakeup(on_wakeup); add_probe(e->tp, e->probe); }
    void trace_wakeup(void) { ((void (*)(void))wakeup.funcs->func)(); }
    void trace_exit(void) { ((void (*)(void))exits.funcs->func)(); }
  )")
                    .link();
  CHECK(targetsOf(*Linked, "trace_wakeup") == Names{"on_wakeup"});
  CHECK(targetsOf(*Linked, "trace_exit") == Names{"on_exit"});
}
