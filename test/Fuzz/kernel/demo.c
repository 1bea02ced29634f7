enum { CAP_SYS_ADMIN = 21, DEMO_SET = 7 };
struct demo { int (*set)(struct demo *, int); int slots[4]; };
_Bool capable(int cap);

static int demo_set(struct demo *demo, int len)
{
	if (len > 4)
		return -1;
	return demo->slots[len]++;
}

struct demo the_demo = { .set = demo_set };

static long __do_sys_demo(int command, int len)
{
	switch (command) {
	case DEMO_SET:
		return capable(CAP_SYS_ADMIN) ? the_demo.set(&the_demo, len) : -1;
	}
	return 0;
}

long __x64_sys_demo(int command, int len) { return __do_sys_demo(command, len); }
