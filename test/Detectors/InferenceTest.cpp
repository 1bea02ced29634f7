#include "Snippet.h"

using namespace kreach::test;

TEST_CASE("an allocator is known by its declaration, whatever it is called") {
  Snippet(R"(
void *acme_get(int flags, size_t size) __alloc_size(2);
void *acme_find(int flags, size_t key);
#define acme_objects(type, count) ((type *)acme_get(0, sizeof(type) * (count)))
void *declared(struct nlattr *a) {
  return acme_get(0, nla_get_u32(a)); // untrusted-size
}
void *in_macro(struct nlattr *a) {
  return acme_objects(long, nla_get_u32(a)); // untrusted-size
}
void *other_argument(struct nlattr *a) { return acme_get(nla_get_u32(a), 8); }
void *undeclared(struct nlattr *a) { return acme_find(0, nla_get_u32(a)); }
)")
      .expect({"untrusted-size"});
}

TEST_CASE("an allocation is followed through the macros of newer kernels") {
  Snippet(R"(
size_t size_mul(size_t, size_t);
#define hooks(call) ({ typeof(call) _res; if (step()) _res = call; else _res = call; _res; })
#define objects(type, count) ({ const size_t _size = size_mul(sizeof(type), count); \
  (type *)hooks(kmalloc(_size, 0)); })
int fills(struct nlattr *a) {
  long *all = objects(long, nla_get_u32(a)); // untrusted-size
  if (!all)
    return -12;
  if (step())
    return -22; // error-leak
  keep(all);
  return 0;
}
)")
      .expect({"untrusted-size", "error-leak"});
}

TEST_CASE("the body of a guard that cannot fail always runs") {
  Snippet(R"(
static const _Bool plain_may_fail = 0, trying_may_fail = 1;
#define scoped(kind) for (int _once = 1; _once && (step() || !kind##_may_fail); _once = 0)
int always(void) { int value; scoped(plain) value = 1; return value; }
int perhaps(void) {
  int value;
  scoped(trying) value = 1;
  return value; // unset-read
}
)")
      .expect({"unset-read"});
}

TEST_CASE("a vendor's gate, stated once, is a check for the detectors too") {
  const char *Source = R"(
int acme_allowed(void), acme_ready(void);
int guarded(void) {
  return acme_allowed(); // capability-check
}
int unguarded(void) { return acme_ready(); }
)";
  Snippet(Source, R"({"capability_gates": [{"functions": "acme_allowed",
                      "capability": "CAP_SYS_ADMIN"}]})")
      .expect({"capability-check"});
  CHECK(Snippet(Source).textOf("capability-check") == "");
}
