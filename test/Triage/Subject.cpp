#include "Subject.h"
#include "kreach/Patch/LineDiff.h"
#include "kreach/Runner/Toolbox.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Text.h"
#include <set>

namespace kreach::test {
namespace {

constexpr const char *KernelHeader = R"(#include <generated/autoconf.h>
int _printk(const char *format, ...);
void warn_slowpath(int line);
#define pr_info(...) _printk(__VA_ARGS__)
#define WARN_ON(x) do { if (x) warn_slowpath(__LINE__); } while (0)
#define __init __attribute__((section(".init.text")))
long copy_to_user(void *to, const void *from, unsigned long size);
void *memset(void *to, int byte, unsigned long size);
#define __alloc_size(n)
void *kmalloc(unsigned long size, int flags) __alloc_size(1);
void *kzalloc(unsigned long size, int flags) __alloc_size(1);
void lock(void);
struct pci_device_id { unsigned vendor, device, subvendor, subdevice, class, class_mask; };
struct pci_driver { const struct pci_device_id *id_table; int (*probe)(int); void (*remove)(int); };
struct usb_driver { int (*probe)(int); };
struct i2c_driver { int (*probe)(int); };
struct bus_type { const char *name; };
void queue_info(void *q, const char *text, ...);
#define module_init(f) int (*start)(void) = f
)";

constexpr const char *QueueHeader = R"(#define QUEUE_LIMIT 16
struct queue {
	int head;
	int length;
};
int queue_push(struct queue *q, void *user);
static inline int queue_full(struct queue *q)
{
	return q->length >= QUEUE_LIMIT;
}
)";

constexpr const char *QueueSource = R"(#include <linux/kernel.h>
#include <linux/queue.h>
static struct queue global;
static int weights[] = { 1, 2 };
static int queue_next(struct queue *q)
{
	return q->head + weights[q->head & 1];
}
int queue_push(struct queue *q, void *user)
{
	WARN_ON(!q);
	if (queue_full(q))
		return -1;
	q->head = queue_next(q);
#ifdef CONFIG_QUEUE_STATS
	q->length += 2;
#endif
#ifndef CONFIG_64BIT
	q->length -= 32;
#endif
	return 0;
}
long __do_sys_push(void *user)
{
	lock();
	return queue_push(&global, user);
}
#define template_size queue_size
int template_size(void)
{
	return 7;
}
int __init queue_init(void)
{
	return 0;
}
)";

std::string pciDriver(const std::string &Name, const std::string &Id) {
  return fmt::format(R"(#include <linux/kernel.h>
static const struct pci_device_id ids[] = {{ {{ {1}, ~0u, ~0u }}, {{ 0 }} }};
static void {0}_quiesce(int dev)
{{
}}
static int {0}_probe(int dev)
{{
	return 0;
}}
static void {0}_remove(int dev)
{{
	{0}_quiesce(dev);
}}
struct pci_driver {0}_driver = {{ ids, {0}_probe, {0}_remove }};
)",
                     Name, Id);
}

std::string busDriver(const std::string &Bus) {
  return fmt::format("#include <linux/kernel.h>\nstatic int {0}_probe(int "
                     "dev)\n{{\n\treturn 0;\n}}\n"
                     "struct {0}_driver {0}_example = {{ {0}_probe }};\n",
                     Bus);
}

std::string manySyscalls() {
  std::string Text = "#include <linux/kernel.h>\nvoid lock(void)\n{\n}\n";
  for (unsigned I = 0; I < 12; ++I)
    Text +=
        fmt::format("long __do_sys_other{}(void) {{ lock(); return 0; }}\n", I);
  return Text;
}

/// Files that the build leaves out.
const std::map<std::string, std::string> UnbuiltSources = {
    {"net/extra.c",
     "#include <linux/kernel.h>\nint extra_send(int n)\n{\n\treturn n;\n}\n"},
    {"include/trace/queue.h",
     "#undef TRACE_SYSTEM\n#define TRACE_SYSTEM queue\n"
     "TRACE_EVENT(push, TP_fast_assign(__entry->head = head;));\n"},
    {"drivers/i2c-core.c",
     busDriver("i2c") + "struct bus_type i2c_bus = { \"i2c\" };\n"},
    {"drivers/net/wan/acme/card.c", busDriver("i2c")},
    {"drivers/net/wan/acme/lib.c", "int acme_send(void)\n{\n\treturn 0;\n}\n"},
    {"drivers/net/wan/acme/sim.c",
     "#include <linux/kernel.h>\nint sim_start(void)\n{\n\treturn 0;\n}\n"
     "module_init(sim_start);\n"},
    {"arch/arm64/fault.c", "int fault(void)\n{\n\treturn 0;\n}\n"},
    {"tools/selftest.c", "int main(void)\n{\n\treturn 0;\n}\n"}};

} // namespace

const std::map<std::string, std::string> &triageSources() {
  static const std::map<std::string, std::string> Files = {
      {"include/linux/kernel.h", KernelHeader},
      {"include/linux/queue.h", QueueHeader},
      {"include/generated/autoconf.h",
       "#define CONFIG_NET 1\n#define CONFIG_64BIT 1\n"},
      {".config", "CONFIG_CC_IS_GCC=y\nCONFIG_NET=y\nCONFIG_HUGE=y\nCONFIG_"
                  "HUGEFS=y\nCONFIG_64BIT=y\n"},
      {"Kconfig",
       "config NET\n\tbool \"Net\"\nconfig QUEUE_STATS\n\tbool "
       "\"Stats\"\n\tdepends on STATS\n"
       "config STATS\n\tbool \"Stats\"\nconfig EXTRA\n\tbool "
       "\"Extra\"\n\tdepends on NET\n"
       "config HUGE\n\tbool\nconfig HUGEFS\n\tbool \"Fs\"\n\tselect HUGE\n"
       "config REFUSED\n\tbool \"Refused\"\n"},
      {"Makefile", "olddefconfig:\n\tsed -i /REFUSED/d $(O)/.config\n"},
      {"Kbuild", "obj-y += kernel/ mm/ drivers/\nobj-$(CONFIG_NET) += net/\n"},
      {"net/Makefile", "obj-y += queue.o\nobj-$(CONFIG_EXTRA) += extra.o\n"},
      {"drivers/Makefile", "obj-y += e1000.o rare.o usb.o i2c.o\n"},
      {"net/queue.c", QueueSource},
      {"mm/Makefile", "obj-y += memory.o\nobj-$(CONFIG_HUGE) += huge.o\n"},
      {"mm/memory.c",
       "#include <linux/kernel.h>\nvoid map_huge(int);\nvoid map_page(int "
       "n)\n{\n"
       "\tmap_huge(n);\n}\nvoid handle_mm_fault(void) { map_page(1); }\n"},
      {"mm/huge.c", "#include <linux/kernel.h>\nvoid map_huge(int n)\n{\n}\n"},
      {"kernel/sys.c", manySyscalls()},
      {"drivers/e1000.c", pciDriver("e1000", "0x8086, 0x100e")},
      {"drivers/rare.c", pciDriver("rare", "0x14e4, 0x1644")},
      {"drivers/usb.c", busDriver("usb")},
      {"drivers/i2c.c", busDriver("i2c")},
      {"arch/x86/entry.S", "entry:\n\tret\n"},
      {"Documentation/queue.rst", "Queues\n"}};
  return Files;
}

const TinyKernel &triageKernel() {
  static const TinyKernel Kernel(triageSources());
  if (!fs::exists(Kernel.root() / ".kreach")) {
    for (const auto &[File, Text] : UnbuiltSources)
      Kernel.write(File, Text);
    Kernel.index();
  }
  return Kernel;
}

std::string replacing(const std::string &File, const std::string &Old,
                      const std::string &New) {
  std::string Before = readFile(triageKernel().root() / File, MiB),
              After = Before;
  REQUIRE_THAT(Before, has(Old));
  After.replace(After.find(Old), Old.size(), New);
  return fmt::format("--- a/{0}\n+++ b/{0}\n{1}", File,
                     unifiedHunks(Before, After));
}

std::string inserting(const std::string &File, const std::string &Function,
                      const std::string &Statement) {
  std::string Text = readFile(triageKernel().root() / File, MiB);
  size_t Name = Text.find(' ' + Function + '(');
  std::string Head = Text.substr(Name, Text.find("{\n", Name) + 2 - Name);
  return replacing(File, Head, Head + '\t' + Statement + '\n');
}

Json checkedVerdict(const ProcessResult &Result) {
  INFO(Result.Err);
  REQUIRE(Result.succeeded());
  Json Verdict = parseJson(Result.Out, "the verdict");
  CHECK(schemaViolation(
            readJson(profilesDirectory() / "schemas/triage.json", MiB),
            Verdict) == "");
  UNSCOPED_INFO(Result.Out);
  return Verdict;
}

Json triaged(const std::string &Diff, Words Options) {
  Options.insert(Options.begin(), {"triage", "--json", "--patch", "-"});
  return checkedVerdict(triageKernel().run(Options, {.Input = Diff}));
}

std::string rulesOf(const Json &Verdict) {
  std::set<std::string> Rules;
  for (const Json &Change : Verdict["changes"])
    Rules.insert(Change["rule"].get<std::string>());
  return join(Words(Rules.begin(), Rules.end()), " ");
}

} // namespace kreach::test
