#include "Snippet.h"

using namespace kreach::test;

TEST_CASE("API and surface signals come from code, never from comments") {
  Snippet(R"(
struct file_operations { long (*unlocked_ioctl)(void *, u32, size_t); };
/* copy_from_user(a, b, c); kfree(p); */
void api(struct mutex *m, struct sock *sk, int n, struct work_struct *w,
         int __user *from) { // user-pointer
  const char *text = "kmalloc(n);";
  get_user(n, from); // user-copy
  mutex_lock(m); // lock
  rcu_read_lock(); // rcu
  int size = n * 4; // size-arithmetic
  void *p = kmalloc(size, 0); // allocation
  memcpy(p, text, 4); // memcpy
  kfree(p); // free
  sock_hold(sk); // refcount
  schedule_work(w); // deferred-work
  capable(1); // capability-check
}
long control(void *file, u32 command, size_t argument) { return 0; } // ioctl
long helper(void *file, u32 command, size_t argument) { return 0; }
struct file_operations operations = {.unlocked_ioctl = control};
int receive(struct sk_buff *skb) { return skb->len; } // skb
int change(struct nlattr *attribute) { return 0; }    // netlink
struct compat_timeval { int seconds; }; struct bpf_map; struct xdp_buff;
int old(struct compat_timeval *time) { return time->seconds; } // compat
int update(struct bpf_map *map) { return 0; } // bpf
int early(struct xdp_buff *frame) { return 0; } // xdp
)")
      .expect({"user-pointer", "user-copy", "lock", "rcu", "size-arithmetic",
               "allocation", "memcpy", "free", "refcount", "deferred-work",
               "capability-check", "ioctl", "skb", "netlink", "compat", "bpf",
               "xdp"});
}

TEST_CASE("a file hook is known by the slot that it fills") {
  Snippet(R"(
int mapped(void *area) { return 0; } // file-hook
int plain(void *area) { return 0; }
struct vm_operations_struct { int (*fault)(void *); } vm = {mapped};
struct other_operations { int (*fault)(void *); } other = {plain};
)")
      .expect({"file-hook"});
}

TEST_CASE("an untrusted value reaches a length, index, size or shift") {
  Snippet Code(R"(
struct request { u32 length; int slot; };
char buffer[64];
int table[8];
int fetch(void __user *from, u32 trusted) {
  struct request r;
  copy_from_user(&r, from, sizeof r);
  memcpy(buffer, table, trusted);
  memcpy(buffer, table, r.length); // untrusted-length
  memcpy(buffer, table, min(r.length, 8u)); // untrusted-length checked
  keep(kmalloc(r.length, 0)); // untrusted-size
  if (r.length > 64 || r.slot >= 8)
    return -22;
  memcpy(buffer, table, r.length); // untrusted-length checked
  table[r.slot] = 1; // untrusted-index
  if (r.slot < 0)
    return -22;
  return table[r.slot]; // untrusted-index checked
}
int __do_sys_pick(u32 bit) {
  int mask = 1 << bit; // untrusted-shift
  mask += table[bit & 7]; // untrusted-index checked
  bit = 3;
  return mask + table[bit];
}
int word(int __user *from) {
  int n;
  get_user(n, from);
  return table[n]; // untrusted-index
}
int packet(struct sk_buff *skb) {
  return table[skb->len] +
         table[skb->data[0]]; // untrusted-index
}
)");
  Code.expect({"untrusted-length", "untrusted-size", "untrusted-index",
               "untrusted-shift"});
  CHECK_THAT(Code.textOf("untrusted-length"),
             has("main.c:12 fetch: check: r.length > 64"));
  CHECK_THAT(Code.textOf("untrusted-index"), has("its only bound is signed"));
}

TEST_CASE("untrusted values cross arguments, results, buffers and a field") {
  Snippet Code(R"(
char buffer[64];
static void copy(u32 length) {
  memset(buffer, 0, length); // untrusted-length
}
static void copy_fixed(u32 length) { memset(buffer, 0, length); }
static void read_into(u32 *value, void __user *from) { copy_from_user(value, from, 4); }
static int fits(u32 length) { return length < 64; }
void netlink(struct nlattr *attribute, void __user *from) {
  copy(nla_get_u32(attribute));
  copy_fixed(4);
  u32 value;
  read_into(&value, from);
  if (fits(value))
    memset(buffer, 0, value); // untrusted-length checked
}
static int wanted(struct usb_ctrlrequest *control) {
  u16 length = control->wLength;
  return length;
}
void setup(struct usb_request *request, struct usb_ctrlrequest *control) {
  request->length = wanted(control);
}
void complete(struct usb_request *request) {
  u32 data;
  memcpy(&data, request->buf, request->length); // untrusted-length
}
)");
  Code.expect({"untrusted-length"});
  std::string Text = Code.textOf("untrusted-length");
  CHECK_THAT(Text,
             has("main.c:18 wanted: control->wLength reads a USB request"));
  CHECK_THAT(Text, has("main.c:22 setup: sets request->length"));
}

TEST_CASE("a fixed buffer's size is told, and an index that fits is silent") {
  Snippet Code(R"(
struct map { u32 all[256], few[16]; };
u32 look(struct sk_buff *skb, struct map *map) {
  u32 word;
  memcpy(&word, map, skb->data[0]); // untrusted-length
  word += map->all[skb->data[1]];
  word += map->few[skb->data[2] & 15];
  word += map->few[skb->data[3] & 31]; // untrusted-index
  return word + map->all[skb->data[4] + 1]; // untrusted-index
}
)");
  Code.expect({"untrusted-length", "untrusted-index"});
  CHECK_THAT(Code.textOf("untrusted-length"), has("word holds 4 bytes"));
  CHECK_THAT(Code.textOf("untrusted-index"), has("which has 16 elements"));
}

TEST_CASE("arithmetic on an unbounded value can wrap or narrow") {
  Snippet(R"(
struct state { u16 count; };
void sizes(struct nlattr *attribute, struct state *state, u32 limit) {
  u32 n = nla_get_u32(attribute);
  u32 narrow = n * 16; // untrusted-wrap
  keep(kmalloc(narrow, 0));
  keep(kmalloc(n * sizeof(long), 0));
  state->count = n; // untrusted-narrowing checked
  state->count = n >> 16;
  if (n > 100)
    return;
  keep(kmalloc(n * 16, 0));
  state->count = n;
}
int range(struct nlattr *attribute, u32 limit) {
  u32 offset = nla_get_u32(attribute);
  return offset + 8 > limit; // untrusted-wrap checked
}
)")
      .expect({"untrusted-wrap", "untrusted-narrowing"});
}

TEST_CASE("the same user memory is fetched twice") {
  Snippet(R"(
struct header { u32 size, flags; };
void twice(struct header __user *from, void *to) {
  u32 size;
  get_user(size, &from->size);
  copy_from_user(to, from, size); // double-fetch
}
void apart(struct header __user *from, u32 *to, int wide) {
  get_user(*to, &from->size);
  get_user(*to, &from->flags);
}
void either(char __user *from, void *to, int wide) {
  if (wide)
    copy_from_user(to, from, 8);
  if (!wide)
    copy_from_user(to, from, 4);
  from += 8;
  copy_from_user(to, from, 4);
}
)")
      .expect({"double-fetch"});
}

TEST_CASE("a netlink attribute needs a presence test and a policy") {
  Snippet Code(R"(
enum { UNSPEC, TESTED, UNTESTED, UNLISTED, MEASURED, BY_CALLER, COUNT };
const struct nla_policy policy[COUNT] = {[TESTED] = {3}, [UNTESTED] = {3}, [BY_CALLER] = {3}};
static u32 inner(struct nlattr **tb) { return nla_get_u32(tb[BY_CALLER]); }
u32 parse(struct nlattr *nest) {
  struct nlattr *tb[COUNT];
  u32 sum = 0;
  nla_parse_nested_deprecated(tb, COUNT - 1, nest, policy, NULL);
  if (tb[TESTED])
    sum += nla_get_u32(tb[TESTED]);
  sum += nla_get_u32(tb[UNTESTED]); // attribute-unchecked
  if (tb[UNLISTED])
    sum += nla_get_u32(tb[UNLISTED]); // attribute-no-policy
  if (tb[MEASURED] && nla_len(tb[MEASURED]) == 4)
    sum += nla_get_u32(tb[MEASURED]);
  return tb[BY_CALLER] ? inner(tb) : sum;
}
)");
  Code.expect({"attribute-unchecked", "attribute-no-policy"});
}

TEST_CASE("a policy counts wherever it is applied") {
  Snippet Code(R"(
enum { UNSPEC, SMALL, ANY, FORGOTTEN, COUNT };
enum { INNER = 1, LOOSE };
const struct nla_policy inner[] = {[INNER] = {3}};
const struct nla_policy outer[COUNT] = {[SMALL] = {3, .max = 7}, [ANY] = {3, .nested_policy = inner}};
int table[8];
u32 nested(struct nlattr *nest) {
  struct nlattr *tb[COUNT];
  nla_parse_nested_deprecated(tb, COUNT - 1, nest, NULL, NULL);
  u32 sum = nla_get_u32(tb[INNER]);
  return sum + nla_get_u32(tb[LOOSE]); // attribute-no-policy
}
u32 dispatched(struct nlattr **tb) {
  u32 sum = table[nla_get_u32(tb[SMALL])]; // untrusted-index checked
  sum += table[nla_get_u32(tb[ANY])]; // untrusted-index
  return sum + nla_get_u32(tb[FORGOTTEN]); // attribute-no-policy
}
)");
  Code.expect({"attribute-no-policy", "untrusted-index"});
  CHECK_THAT(Code.textOf("untrusted-index"), has("check: outer limits it"));
}

TEST_CASE("a check holds for a value that is read again") {
  Snippet(R"(
struct tlv { u8 length; };
struct option { u8 size; };
struct state { u8 count; char bytes[8]; };
void attribute(struct nlattr *first, struct nlattr *second, struct state *state) {
  if (nla_len(first) > 32)
    return;
  state->count = nla_len(first);
  state->count = nla_len(second); // untrusted-narrowing checked
}
int is_valid(struct tlv *tlv) { if (tlv->length < 2) return 0; return 1; }
void parse(struct sk_buff *skb, struct state *state) {
  struct tlv *tlv = (void *)skb->data;
  struct option *option = (void *)skb->data;
  memset(state->bytes, 0, tlv->length - 2);
  memset(state->bytes, 0, option->size - 2); // untrusted-wrap
}
void signed_rest(struct nlattr *attribute, struct state *state) {
  int rest = nla_len(attribute) - 4;
  if (rest > 0)
    memset(state->bytes, 0, rest);
}
int overflows(struct nlattr *attribute, u32 base) {
  return base + nla_get_u32(attribute) < base;
}
)")
      .expect({"untrusted-narrowing", "untrusted-wrap"});
}
