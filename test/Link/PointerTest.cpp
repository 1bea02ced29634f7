#include "Calls.h"
#include <fmt/format.h>
#include <random>

using namespace kreach;
using namespace kreach::test;

TEST_CASE("a call through a pointer gets what flows there, and not all that "
          "has its signature") {
  auto Linked = TinyKernel(R"(
    typedef int (*op)(int);
    int in_field(int x) { return 1; }
    int in_other_field(int x) { return 2; }
    int in_array(int x) { return 3; }
    int in_global(int x) { return 4; }
    int as_argument(int x) { return 5; }
    int as_result(int x) { return 6; }
    int in_void(int x) { return 7; }
    long of_other_type(void) { return 8; }

    struct ops { op run, stop; void *data; };
    struct ops table = { .run = in_field, .stop = in_other_field };
    op array[] = { in_array, 0 };
    op hook;
    void set(struct ops *o) { hook = in_global; o->data = in_void; }
    void set_more(struct ops *o) { o->data = of_other_type; }
    op pick(void) { return as_result; }

    int by_field(struct ops *o) { return o->run(0); }
    int by_array(int i) { return array[i](0); }
    int by_global(void) { op copy = hook; return copy(0); }
    int by_parameter(op f) { return f(0); }
    int by_result(void) { return pick()(0); }
    int by_void(struct ops *o) { return ((op)o->data)(0); }
    int passer(void) { return by_parameter(as_argument); }
  )")
                    .link();
  CHECK(targetsOf(*Linked, "by_field") == Names{"in_field"});
  CHECK(targetsOf(*Linked, "by_array") == Names{"in_array"});
  CHECK(targetsOf(*Linked, "by_global") == Names{"in_global"});
  CHECK(targetsOf(*Linked, "by_parameter") == Names{"as_argument"});
  CHECK(targetsOf(*Linked, "by_result") == Names{"as_result"});
  CHECK(targetsOf(*Linked, "by_void") == Names{"in_void"});

  Graph Calls = Linked->graph();
  const Install &Where =
      Calls.installsOf(functionNamed(*Linked, "in_field"))[0];
  CHECK(Calls.text(Where.Slot) == "ops.run");
  CHECK(Where.Line == 13);
}

TEST_CASE("a pointer that is lost falls back on its signature, and says so") {
  auto Linked = TinyKernel(R"(
    typedef int (*op)(int);
    int taken(int x) { return 1; }
    int never_taken(int x) { return 2; }
    op kept = taken;
    int computed(long base, long offset) { return ((op)(base + offset))(0); }
    int followed(void) { return kept(0); }
  )")
                    .link();
  Graph Calls = Linked->graph();
  CHECK(targetsOf(*Linked, "computed") == Names{"taken"});
  CHECK(Calls.sitesIn(functionNamed(*Linked, "computed"))[0].Guessed);
  CHECK_FALSE(Calls.sitesIn(functionNamed(*Linked, "followed"))[0].Guessed);
}

TEST_CASE("a static call goes to its default and its updates") {
  auto Linked = TinyKernel(R"(
    struct static_call_key { void *func; };
    void __static_call_update(struct static_call_key *key, void *trampoline, void *func);
    int first(void) { return 1; }
    int second(void) { return 2; }
    int elsewhere(void) { return 3; }
    struct static_call_key __SCK__pmu = { .func = first }, __SCK__other = { .func = elsewhere };
    int __SCT__pmu(void);
    void update(void) { __static_call_update(&__SCK__pmu, __SCT__pmu, second); }
    int user(void) { return __SCT__pmu(); }
  )")
                    .link();
  CHECK(targetsOf(*Linked, "user") == Names{"first", "second"});
}

TEST_CASE("work hangs from the line that queues that work") {
  auto Linked = TinyKernel(R"(
    struct work_struct { void (*func)(struct work_struct *); };
    struct dev { struct work_struct reset, poll, unqueued; };
    int schedule_work(struct work_struct *work);
    void do_reset(struct work_struct *w) {}
    void do_poll(struct work_struct *w) {}
    void do_unqueued(struct work_struct *w) {}
    void probe(struct dev *d) {
      d->reset.func = do_reset;
      d->poll.func = do_poll;
      d->unqueued.func = do_unqueued;
    }
    void on_error(struct dev *d) { schedule_work(&d->reset); }
    void on_tick(struct dev *d) { schedule_work(&d->poll); }
  )")
                    .link();
  CHECK(targetsOf(*Linked, "on_error", CallKind::Deferred) ==
        Names{"do_reset"});
  CHECK(targetsOf(*Linked, "on_tick", CallKind::Deferred) == Names{"do_poll"});
  CHECK(targetsOf(*Linked, "probe", CallKind::Deferred) ==
        Names{"do_unqueued"});
}

TEST_CASE("work that is run in place leads only to that work") {
  auto Linked = TinyKernel(R"(
    struct work_struct;
    typedef void (*handler)(struct work_struct *);
    struct work_struct { handler func; };
    struct queue { struct work_struct immediate, later; };
    void receive(struct work_struct *w) {}
    void clean(struct work_struct *w) {}
    void set_handler(struct queue *q, handler f) { q->immediate.func = f; }
    void make(struct queue *q) { set_handler(q, receive); q->later.func = clean; }
    void push(struct queue *q) { q->immediate.func(&q->immediate); }
  )")
                    .link();
  CHECK(targetsOf(*Linked, "push", CallKind::Indirect) == Names{"receive"});
}

TEST_CASE("a timer whose function comes by way of a field or a parameter hangs "
          "from its own arming") {
  auto Linked = TinyKernel(R"(
    typedef void (*handler)(void);
    struct timer_list { handler function; };
    struct queue { struct timer_list expiry, retry; };
    int mod_timer(struct timer_list *timer);
    void timer_setup(struct timer_list *timer, handler f) { timer->function = f; }
    void expired(void) {}
    void retried(void) {}
    struct kind { handler expire; } kind = { expired };
    void init(struct queue *q, struct kind *k, handler retry) {
      timer_setup(&q->expiry, k->expire);
      timer_setup(&q->retry, retry);
    }
    void create(struct queue *q) { init(q, &kind, retried); }
    void on_fragment(struct queue *q) { mod_timer(&q->expiry); }
    void on_loss(struct queue *q) { mod_timer(&q->retry); }
  )")
                    .link();
  CHECK(targetsOf(*Linked, "on_fragment", CallKind::Deferred) ==
        Names{"expired"});
  CHECK(targetsOf(*Linked, "on_loss", CallKind::Deferred) == Names{"retried"});
}

TEST_CASE("pointers arrive exactly where random assignments can carry them") {
  constexpr int Slots = 14;
  std::mt19937 Random(GENERATE(1, 2, 3, 4));
  std::vector<Names> Expected(Slots);
  std::vector<std::pair<size_t, size_t>> Copies;
  std::string Source = "typedef void (*op)(void);\n", Assignments;
  for (int I = 0; I < Slots; ++I) {
    Source += fmt::format("struct s{0} {{ op p; }} v{0}; void f{0}(void) {{}}\n"
                          "void call{0}(void) {{ v{0}.p(); }}\n",
                          I);
    size_t To = Random() % Slots, From = Random() % Slots;
    Copies.emplace_back(From, To);
    Assignments += fmt::format("v{}.p = v{}.p;\n", To, From);
    if (Random() % 2) {
      Assignments += fmt::format("v{0}.p = f{0};\n", I);
      Expected[I].insert(fmt::format("f{}", I));
    }
  }
  for (int Round = 0; Round < Slots; ++Round)
    for (auto [From, To] : Copies)
      Expected[To].merge(Names(Expected[From]));

  auto Linked =
      TinyKernel(Source + "void assign(void) {" + Assignments + "}").link();
  for (int I = 0; I < Slots; ++I)
    CHECK(targetsOf(*Linked, fmt::format("call{}", I)) == Expected[I]);
}
