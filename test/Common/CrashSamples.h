// A made-up bug in a made-up driver, as syzbot would report it.
#pragma once

#include <string>

namespace kreach::test {

inline const std::string SampleExtid = "0123456789abcdef0123";

inline const std::string SampleReport = R"(foo0: link up
==================================================================
BUG: KASAN: slab-use-after-free in foo_len include/net/foo.h:9 [inline]
BUG: KASAN: slab-use-after-free in foo_send.isra.0+0x1a/0x30 net/foo/out.c:41
Read of size 4 at addr ffff888012345608 by task syz/12

CPU: 0 PID: 12 Comm: syz Not tainted 6.9.0 #0
Call Trace:
 <TASK>
 dump_stack_lvl+0x10/0x20 lib/dump_stack.c:114
 kasan_report+0x10/0x20 mm/kasan/report.c:601
 ? stale_frame+0x1/0x2
 foo_len include/net/foo.h:9 [inline]
 foo_send.isra.0+0x1a/0x30 net/foo/out.c:41
 foo_ioctl+0x5/0x90 net/foo/ioctl.c:77
 do_syscall_64+0x1/0x2 arch/x86/entry/common.c:83
 </TASK>

Allocated by task 11:
 kasan_save_track+0x1/0x2 mm/kasan/common.c:68
 kzalloc include/linux/slab.h:749 [inline]
 foo_open+0x9/0x40 net/foo/dev.c:12

Freed by task 13:
 kfree+0x1/0x2 mm/slub.c:4400
 foo_close+0x9/0x40 net/foo/dev.c:30

The buggy address belongs to the object at ffff888012345600
 which belongs to the cache kmalloc-64 of size 64
The buggy address is located 8 bytes inside of
)";

} // namespace kreach::test
