#include "Snippet.h"

using namespace kreach::test;

TEST_CASE("a received buffer is read past what its length was checked for") {
  Snippet Code(R"(
struct urb { void *transfer_buffer; u32 actual_length; void (*complete)(struct urb *); };
struct header { u8 type, count; u16 flags; };
static void unchecked(struct urb *urb) {
  u8 *data = urb->transfer_buffer;
  keep(data[3] ? data : 0); // short-read
  keep(data[2] ? data : 0);
}
static void checked(struct urb *urb) {
  struct header *header = urb->transfer_buffer;
  if (urb->actual_length >= sizeof(*header) && header->flags)
    step();
}
static void too_little(struct urb *urb) {
  struct header *header = urb->transfer_buffer;
  if (urb->actual_length < 2 || header->count)
    return;
  if (header->flags) // short-read
    step();
}
static void by_variable(struct urb *urb) {
  u8 *data = urb->transfer_buffer;
  if (urb->actual_length > step() && data[9])
    step();
}
static void by_own_count(struct urb *urb) {
  struct header *header = urb->transfer_buffer;
  char copy[256];
  if (urb->actual_length >= 4)
    memcpy(copy, header + 1, header->count); // short-read
}
struct urb urbs[] = {{.complete = unchecked}, {.complete = checked}, {.complete = too_little},
                     {.complete = by_variable}, {.complete = by_own_count}};
int never_received(struct urb *urb) { return *(u8 *)urb->transfer_buffer; }
)");
  Code.expect({"short-read"});
  CHECK_THAT(Code.textOf("short-read"),
             has("needs 4 bytes of a received buffer, with only 2 bytes"));
}

TEST_CASE("what is left after a header is passed down to the callees") {
  Snippet Code(R"(
void *skb_pull(struct sk_buff *, u32);
static int body(struct sk_buff *skb) {
  return skb->data[1] +
         skb->data[2]; // short-read
}
static int tail(u8 *data, u32 length) {
  if (length < 3)
    return data[1];
  return data[2] +
         data[3]; // short-read
}
static u32 rest(struct sk_buff *skb) {
  return skb->len - 8; // short-read
}
int receive(struct sk_buff *skb) {
  if (!pskb_may_pull(skb, 6))
    return -1;
  skb_pull(skb, 4);
  return step() ? body(skb) : step() ? rest(skb) : tail(skb->data, skb->len);
}
)");
  Code.expect({"short-read"});
  CHECK_THAT(Code.textOf("short-read"),
             has("receive: passes the buffer with only 2 bytes"));
}
