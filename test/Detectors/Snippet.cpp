#include "Snippet.h"
#include "kreach/Detectors/Queries.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach::test {

static const char *const StandIns = R"(
#define __user
#define NULL ((void *)0)
#define READ_ONCE(x) (*(volatile typeof(x) *)&(x))
#define min(a, b) ({ typeof(a) _a = (a); typeof(b) _b = (b); _a < _b ? _a : _b; })
#define rcu_dereference(p) ({ typeof(p) _p = READ_ONCE(p); _p; })
#define get_user(x, p) ({ int _e; typeof(*(p)) _v; \
  asm volatile("" : "=r"(_e), "=r"(_v) : "r"(p)); (x) = _v; _e; })
#define guard(kind) struct kind *_guard \
  __attribute__((cleanup(class_##kind##_destructor))) = class_##kind##_constructor
#define lockdep_assert_held(lock) ((void)(lock))
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long size_t;
struct mutex { int owner; };
struct work_struct { void (*func)(struct work_struct *); };
struct sk_buff { u8 *data; u32 len; };
struct nlattr { u16 nla_len; };
struct nla_policy { u8 type; u16 max; const struct nla_policy *nested_policy; };
struct user_namespace { int level; };
struct net { struct user_namespace *user_ns; int forward; };
struct cred { struct user_namespace *user_ns; };
struct task_struct { struct cred *cred; } extern *current;
struct sock { int state; };
struct usb_ctrlrequest { u16 wLength; };
struct usb_request { void *buf; u32 length; };
size_t copy_from_user(void *, const void __user *, size_t);
size_t copy_to_user(void __user *, const void *, size_t);
void *memcpy(void *, const void *, size_t), *memset(void *, int, size_t);
#define __alloc_size(n)
void *kmalloc(size_t, int) __alloc_size(1);
void *kzalloc(size_t, int) __alloc_size(1);
void kfree(const void *);
_Bool IS_ERR(const void *);
void mutex_lock(struct mutex *), mutex_unlock(struct mutex *);
static inline struct mutex *class_mutex_constructor(struct mutex *m) { mutex_lock(m); return m; }
static inline void class_mutex_destructor(struct mutex **m) { mutex_unlock(*m); }
void rcu_read_lock(void), rcu_read_unlock(void);
void sock_hold(struct sock *), sock_put(struct sock *);
int netif_rx(struct sk_buff *), pskb_may_pull(struct sk_buff *, u32);
int del_timer(void *), skb_put(struct sk_buff *, u32);
void wait_for_completion(void *), destroy_workqueue(void *);
int queue_work_on(int, void *, struct work_struct *), cancel_work_sync(struct work_struct *);
static inline int schedule_work(struct work_struct *w) { return queue_work_on(0, 0, w); }
u32 nla_get_u32(const struct nlattr *);
int nla_len(const struct nlattr *);
int nla_parse_nested_deprecated(struct nlattr **, int, const struct nlattr *,
                     const struct nla_policy *, void *);
int capable(int), ns_capable(struct user_namespace *, int);
int step(void);
void keep(void *);
)";

Snippet::Snippet(const std::string &Source, const std::string &Model)
    : Source(Source), Tree({{"include/api.h", StandIns},
                            {"model.json", Model},
                            {"main.c", "#include <api.h>" + Source}}) {
  REQUIRE(dumpJson(Tree.ask({"index", "--kernel-model",
                             Tree.root() / "model.json"})["problems"]) == "[]");
  Kernel.emplace(IndexLayout{Tree.root() / ".kreach"});
  Found.emplace(Kernel->graph(), Kernel->tables());
}

void Snippet::expect(const std::vector<std::string> &Kinds) const {
  std::vector<std::string> Marked, Fired;
  std::vector<std::string_view> Lines = splitLines(Source);
  for (const std::string &Kind : Kinds) {
    for (std::string_view Line : Lines)
      for (const std::string &Mark : {Kind, Kind + " checked"})
        if (Line.ends_with("// " + Mark))
          Marked.push_back(fmt::format("{} <- {}", Mark, trim(Line)));
    for (const Signal &Hit : Found->Hits)
      if (Hit.kind().Name == Kind && Kernel->graph().file(Hit.In) == "main.c")
        Fired.push_back(fmt::format("{}{} <- {}", Kind,
                                    Hit.Checked ? " checked" : "",
                                    trim(Lines.at(Hit.Line - 1))));
  }
  REQUIRE(!Marked.empty());
  CHECK(join(Fired, "\n") == join(Marked, "\n"));
}

std::string Snippet::textOf(std::string_view Kind) const {
  std::string Text;
  for (const Signal &Hit : Found->Hits)
    if (Hit.kind().Name == Kind)
      Text += signalText(*Found, Hit);
  return Text;
}

std::vector<std::string> Snippet::usesOf(std::string_view Field) const {
  const Graph &Calls = Kernel->graph();
  std::vector<std::string> Rows;
  for (const FieldUse &Use : Found->usesOf(Field))
    Rows.push_back(fmt::format("{} {} [{}]", Calls.name(Use.In),
                               nameOf(Use.Kind), Calls.text(Use.Locks)));
  return Rows;
}

} // namespace kreach::test
