#include "Snippet.h"

using namespace kreach;
using namespace kreach::test;

TEST_CASE("padding or unset fields are copied to userspace") {
  Snippet Code(R"(
struct padded { u8 kind; u32 value; };
struct tight { u32 first, second; };
void padding(void __user *to) {
  struct padded p;
  p.kind = 1;
  p.value = 2;
  copy_to_user(to, &p, sizeof p); // uninitialised-copy
}
void unset(void __user *to) {
  struct tight *t = kmalloc(sizeof *t, 0);
  t->first = 1;
  copy_to_user(to, t, sizeof *t); // uninitialised-copy
  kfree(t);
}
void whole(void __user *to) {
  struct tight t;
  t.first = t.second = 1;
  copy_to_user(to, &t, sizeof t);
}
void cleared(void __user *to) {
  struct padded p, q = {}, lent;
  struct padded *heap = kmalloc(sizeof p, 0);
  memset(&p, 0, sizeof p);
  memset(heap, 0, sizeof p);
  keep(&lent);
  copy_to_user(to, &p, sizeof p);
  copy_to_user(to, &q, sizeof q);
  copy_to_user(to, &lent, sizeof lent);
  copy_to_user(to, heap, sizeof p);
}
)");
  Code.expect({"uninitialised-copy"});
  CHECK_THAT(Code.textOf("uninitialised-copy"),
             has("3 bytes of padding") && has("second never set"));
}

TEST_CASE("memory that starts unset is described") {
  Snippet(R"(
void *raw(size_t size) { return kmalloc(size, 0); } // unzeroed-allocation
void *zeroed(size_t size) { return kzalloc(size, 0); }
void part(void __user *to, size_t size) {
  char text[64], clear[64] = {};
  keep(text);
  copy_to_user(to, text, size); // unzeroed-length
  copy_to_user(to, clear, size);
}
int sometimes(int which) {
  int value;
  if (which)
    value = 1;
  return value; // unset-read
}
int correlated(int which) {
  int value;
  if (which)
    value = 1;
  return which ? value : 0;
}
)")
      .expect({"unzeroed-allocation", "unzeroed-length", "unset-read"});
}

TEST_CASE("a capability is checked in another namespace than the object's") {
  Snippet(R"(
#define CAP_NET_ADMIN 12
#define CAP_SYS_MODULE 16
void own(struct net *net) {
  if (ns_capable(current->cred->user_ns, 12)) // namespace-mismatch
    net->forward = 1;
}
void initial(struct net *net) {
  if (capable(CAP_NET_ADMIN)) // namespace-mismatch checked
    net->forward = 1;
}
void right(struct net *net) { if (ns_capable(net->user_ns, 12)) net->forward = 1; }
int global(struct net *net) { return capable(CAP_SYS_MODULE); }
int no_object(void) { return ns_capable(current->cred->user_ns, 12); }
)")
      .expect({"namespace-mismatch"});
}

TEST_CASE("a handler lacks the check that its siblings make") {
  Snippet Code(R"(
struct operations { int (*set)(int); };
#define WORK step(); step(); step(); step(); step(); step(); step(); step(); step(); step();
static int allowed(void) { return capable(12); }
int first(int v) { if (!capable(12)) return -1; WORK WORK return 0; }
int second(int v) { if (!allowed()) return -1; WORK WORK return 0; }
int third(int v) { if (!capable(12)) return -1; WORK WORK return 0; }
int forgets(int v) { WORK WORK return 0; } // sibling-check
int stub(int v) { return -95; }
struct operations all[] = {{first}, {second}, {third}, {forgets}, {stub}};
)");
  Code.expect({"sibling-check"});
  CHECK_THAT(Code.textOf("sibling-check"),
             has("3 of the 4 handlers of operations.set check a capability"));
}
