#include "GuardedKernel.h"
#include "kreach/Patch/LineDiff.h"
#include "kreach/Runner/Toolbox.h"
#include "kreach/Support/Installation.h"

namespace kreach::test {
namespace {

constexpr const char *GuardedHeader = R"(#define CAP_SYS_ADMIN 21
#define GENL_ADMIN_PERM 1
enum { PORT_PLAIN, PORT_INGRESS, PORT_SPARE };
enum { STAT_CMD_GET = 1, STAT_CMD_DEL };
struct port { int kind, bound; };
struct ctl_table { const char *procname; void *data; int mode;
	int (*proc_handler)(struct ctl_table *, int, void *); };
struct genl_small_ops { int cmd, flags; int (*doit)(void *); };
struct pci_device_id { unsigned vendor, device, subvendor, subdevice, class, class_mask; };
struct pci_driver { const struct pci_device_id *id_table; int (*probe)(struct port *); };
int capable(int), _printk(const char *, ...), may_wipe(void), flush_handler(struct ctl_table *, int, void *);
long copy_from_user(void *, const void *, unsigned long);
void kfree(void *), wipe(void), note(void), port_drop(struct port *), port_bind(struct port *);
#define pr_info(...) _printk(__VA_ARGS__)
)";

constexpr const char *AdminSource = R"(#include <kernel.h>
int slots[4];
static void erase(void)
{
	wipe();
}
long __x64_sys_erase(void)
{
	if (!capable(CAP_SYS_ADMIN))
		return -1;
	erase();
	return 0;
}
long __x64_sys_raw(int flags)
{
	if (flags && !capable(CAP_SYS_ADMIN))
		return -2;
	note();
	return 0;
}
long __x64_sys_read(void *user)
{
	unsigned at;

	copy_from_user(&at, user, 4);
	if (at >= 4)
		return -3;
	return slots[at];
}
struct request { unsigned slot; };
long __x64_sys_field(void *user)
{
	struct request r;

	copy_from_user(&r, user, sizeof(r));
	if (r.slot >= 4)
		return -6;
	return slots[r.slot];
}
long __x64_sys_old(void *user)
{
	unsigned old;

	copy_from_user(&old, user, 4);
	return slots[old];
}
long __x64_sys_close(struct port *p)
{
	port_drop(p);
	return p->kind;
}
long __x64_sys_purge(void)
{
	if (!may_wipe())
		return -4;
	wipe();
	return 0;
}
)";

constexpr const char *PortSource = R"(#include <kernel.h>
int may_wipe(void)
{
	return capable(CAP_SYS_ADMIN);
}
int flush_handler(struct ctl_table *table, int write, void *buffer)
{
	return 0;
}
void spin_lock(int *), spin_unlock(int *);
void port_lock(int *lock)
{
	spin_lock(lock);
}
void port_drop(struct port *p)
{
	p->bound = 0;
}
static int is_tracked(struct port *p)
{
	return p->bound && p->kind == PORT_INGRESS;
}
void port_bind(struct port *p)
{
	note();
	if (is_tracked(p))
		wipe();
	if (p->kind == PORT_SPARE)
		kfree(0);
}
long __x64_sys_bind(struct port *p)
{
	port_bind(p);
	return 0;
}
)";

constexpr const char *IngressSource = R"(#include <kernel.h>
static void ingress_init(struct port *p)
{
	p->kind = PORT_INGRESS;
	port_bind(p);
}
long __x64_sys_bpf(struct port *p)
{
	ingress_init(p);
	return 0;
}
)";

constexpr const char *TablesSource = R"(#include <kernel.h>
struct ctl_table vm_table[] = {
	{ .procname = "flush", .mode = 0200, .proc_handler = flush_handler },
	{ .procname = "level", .mode = 0444, .proc_handler = flush_handler },
};
static int stat_del(void *message)
{
	wipe();
	return 0;
}
const struct genl_small_ops stat_ops[] = {
	{ .cmd = STAT_CMD_DEL, .flags = GENL_ADMIN_PERM, .doit = stat_del },
};
)";

constexpr const char *CardSource = R"(#include <kernel.h>
static const struct pci_device_id ids[] = { { 0x14e4, 0x1644, ~0u, ~0u }, { 0 } };
static int card_probe(struct port *p)
{
	kfree(p);
	return 0;
}
struct pci_driver card_driver = { ids, card_probe };
)";

} // namespace

const TinyKernel &guardedKernel() {
  static const TinyKernel Kernel(
      {{"include/kernel.h", GuardedHeader},
       {".config", "CONFIG_CC_IS_GCC=y\nCONFIG_INGRESS=y\n"},
       {"Kconfig",
        "config INGRESS\n\tbool \"In\"\nconfig SPARE\n\tbool \"Spare\"\n"},
       {"Makefile", "olddefconfig:\n\ttrue\n"},
       {"Kbuild", "obj-y += net/ drivers/\n"},
       {"net/Makefile",
        "obj-y += admin.o port.o tables.o\nobj-$(CONFIG_INGRESS) += "
        "ingress.o\nobj-$(CONFIG_SPARE) += spare.o\n"},
       {"drivers/Makefile", "obj-y += card.o\n"},
       {"net/admin.c", AdminSource},
       {"net/port.c", PortSource},
       {"net/ingress.c", IngressSource},
       {"net/tables.c", TablesSource},
       {"drivers/card.c", CardSource}});
  if (!fs::exists(Kernel.root() / ".kreach")) {
    Kernel.write("net/spare.c", "void spare_init(struct port *p)\n{\n"
                                "\tp->kind = PORT_SPARE;\n}\n");
    Kernel.index();
  }
  return Kernel;
}

std::string diffOf(const std::vector<Edit> &Edits, bool Reversed) {
  std::map<std::string, std::pair<std::string, std::string>> Files;
  for (const auto &[File, Old, New] : Edits) {
    std::string Text = readFile(guardedKernel().root() / File, MiB);
    std::string &After =
        Files.try_emplace(File, Text, Text).first->second.second;
    REQUIRE_THAT(After, has(Old));
    After.replace(After.find(Old), Old.size(), New);
  }
  std::string Diff;
  for (const auto &[File, Sides] : Files)
    Diff += fmt::format("--- a/{0}\n+++ b/{0}\n{1}", File,
                        Reversed ? unifiedHunks(Sides.second, Sides.first)
                                 : unifiedHunks(Sides.first, Sides.second));
  return Diff;
}

ProcessResult runTriage(const std::string &Diff, Words Options) {
  Options.insert(Options.begin(), {"triage", "--patch", "-"});
  return guardedKernel().run(Options, {.Input = Diff});
}

Json verdictOn(const std::string &Diff, Words Options) {
  Options.emplace_back("--json");
  return checkedVerdict(runTriage(Diff, Options));
}

} // namespace kreach::test
