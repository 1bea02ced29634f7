#include "Snippet.h"

using kreach::test::Snippet;

TEST_CASE("a walk over records reads a header that may be cut short") {
  Snippet(R"(
struct header { u8 type, length; };
void by_index(struct sk_buff *skb, u32 size) {
  u8 *data = skb->data;
  for (u32 at = 0; at < size;)
    at += 2 + data[at + 1]; // partial-record
}
void by_rest(struct sk_buff *skb, int left) {
  u8 *next = skb->data;
  while (left > 0) {
    struct header *one = (void *)next;
    int size = one->length + 2; // partial-record
    next += size;
    left -= size;
  }
}
void leaves_room(struct sk_buff *skb, u32 size) {
  u8 *data = skb->data;
  for (u32 at = 0; at + 2 <= size;)
    at += 2 + data[at + 1];
}
void tests_first(struct sk_buff *skb, u32 size) {
  u8 *data = skb->data;
  for (u32 at = 0; at < size;) {
    if (size - at < 2)
      break;
    at += 2 + data[at + 1];
  }
}
void walks_own(u8 *table, u32 size) {
  for (u32 at = 0; at < size;)
    at += 2 + table[at + 1]; // partial-record checked
}
)")
      .expect({"partial-record"});
}

TEST_CASE("a length that fits the destination may not fit the source") {
  Snippet(R"(
struct name { u8 length, text[]; };
struct tag { u8 length, text[]; };
char kept[32];
void trusts(struct sk_buff *skb) {
  struct name *name = (void *)skb->data;
  if (name->length <= sizeof(kept))
    memcpy(kept, name->text, name->length); // overread
}
void compares(struct sk_buff *skb) {
  struct tag *tag = (void *)skb->data;
  if (tag->length < skb->len && tag->length <= sizeof(kept))
    memcpy(kept, tag->text, tag->length);
}
)")
      .expect({"overread"});
}

TEST_CASE("an upper bound does not keep a difference above zero") {
  Snippet(R"(
char kept[32];
void only_above(struct nlattr *a, void *from) {
  u32 size = nla_get_u32(a);
  if (size < 32)
    memcpy(kept, from, size - 4); // untrusted-wrap
}
void both_ways(struct nlattr *a, void *from) {
  u32 size = nla_get_u32(a);
  if (size < 32 && size >= 4)
    memcpy(kept, from, size - 4);
}
)")
      .expect({"untrusted-wrap"});
}

TEST_CASE("input is added up, or appended, with no limit") {
  Snippet(R"(
struct state { u8 bytes[16], spare[16]; u32 used, filled; };
void *narrow(struct nlattr **all, int count) {
  u16 size = 0;
  for (int i = 0; i < count; i++)
    size += nla_len(all[i]); // narrow-sum
  return kmalloc(size, 0);
}
void *wide(struct nlattr **all, int count) {
  u32 size = 0;
  for (int i = 0; i < count; i++)
    size += nla_len(all[i]);
  return kmalloc(size, 0);
}
void appends(struct state *s, struct sk_buff *skb) {
  memcpy(s->bytes + s->used, skb->data, 4); // unbounded-append
  s->used += 4;
}
void looks_first(struct state *s, struct sk_buff *skb) {
  if (s->filled > 12)
    return;
  memcpy(s->spare + s->filled, skb->data, 4);
  s->filled += 4;
}
)")
      .expect({"narrow-sum", "unbounded-append"});
}

TEST_CASE("input decides an assertion, a string's end or a recursion's depth") {
  Snippet(R"(
#define BUG_ON(c) do { if (c) { asm volatile("ud2"); __builtin_unreachable(); } } while (0)
size_t strlen(const char *);
struct request { char name[16], label[16]; };
void halts(struct nlattr *a) {
  u32 kind = nla_get_u32(a);
  BUG_ON(kind > 3); // untrusted-assertion
}
void refuses(struct nlattr *a) {
  u32 kind = nla_get_u32(a);
  if (kind > 3)
    return;
  BUG_ON(kind > 7);
}
int measures(void __user *from) {
  struct request r;
  copy_from_user(&r, from, sizeof(r));
  r.label[15] = 0;
  if (strlen(r.label))
    return 0;
  return strlen(r.name); // unterminated-string
}
static void nests(u8 *part) {
  if (*part)
    nests(part + 1); // unbounded-recursion
}
static void counts(u8 *part, int depth) {
  if (*part && depth < 8)
    counts(part + 1, depth + 1);
}
void receives(struct sk_buff *skb) { nests(skb->data); counts(skb->data, 0); }
)")
      .expect({"untrusted-assertion", "unterminated-string",
               "unbounded-recursion"});
}

TEST_CASE("bytes that nothing has set are sent or read") {
  Snippet(R"(
struct reply { u16 kind, spare; };
void *__skb_put(struct sk_buff *, u32);
int kernel_read(void *, void *, size_t);
void iio_push_to_buffers(void *, const void *);
void in_part(struct sk_buff *skb) {
  struct reply *r = __skb_put(skb, sizeof(*r)); // unset-message
  r->kind = 1;
}
void whole(struct sk_buff *skb) {
  struct reply *r = __skb_put(skb, sizeof(*r));
  r->kind = 1;
  r->spare = 0;
}
int any_count(void *file) {
  u8 bytes[4];
  int count = kernel_read(file, bytes, 4);
  if (count < 0)
    return count;
  return bytes[3]; // short-transfer
}
int full_count(void *file) {
  u8 bytes[4];
  int count = kernel_read(file, bytes, 4);
  if (count != 4)
    return -1;
  return bytes[3];
}
void scans(void *device) {
  u16 raw[4], zeroed[4] = {};
  raw[0] = zeroed[0] = step();
  iio_push_to_buffers(device, raw); // uninitialised-copy
  iio_push_to_buffers(device, zeroed);
}
)")
      .expect({"unset-message", "short-transfer", "uninitialised-copy"});
}

TEST_CASE("a header that is a parameter goes stale too") {
  Snippet(R"(
struct ipv6_opt_hdr { u8 nexthdr; };
int pskb_expand_head(struct sk_buff *);
static int keeps(struct sk_buff *skb, struct ipv6_opt_hdr *header) {
  pskb_expand_head(skb);
  return header->nexthdr; // stale-pointer
}
static int reloads(struct sk_buff *skb, struct ipv6_opt_hdr *header) {
  pskb_expand_head(skb);
  header = (void *)skb->data;
  return header->nexthdr;
}
int one(struct sk_buff *skb) { return keeps(skb, (void *)skb->data); }
int two(struct sk_buff *skb) { return reloads(skb, (void *)skb->data); }
)")
      .expect({"stale-pointer"});
}
