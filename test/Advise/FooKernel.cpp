#include "FooKernel.h"

namespace kreach::test {
namespace {

const char *const FooHeader = R"(struct mutex { int owner; };
struct peer { long id; int len; char pad[40]; };
struct foo { struct mutex lock; struct peer *peer; int mode, slots[4]; };
void mutex_lock(struct mutex *), mutex_unlock(struct mutex *), kfree(void *);
void *kzalloc(unsigned long, int);
int read_index(long arg), foo_send(struct foo *), foo_open(struct foo *);
void foo_close(struct foo *), foo_reset(struct foo *), foo_slow(struct foo *),
	foo_fast(struct foo *);
int foo_set(struct foo *, long), foo_get(struct foo *, long),
	foo_clear(struct foo *, long);
)";

const char *const FooDevice = R"(#include <foo.h>
int foo_open(struct foo *f)
{
	struct peer *p = kzalloc(sizeof(*p), 0);

	p->len = 0;
	f->peer = p;
	return 0;
}
void foo_close(struct foo *f)
{
	kfree(f->peer);
}
void foo_reset(struct foo *f)
{
	f->peer = 0;
}
void foo_slow(struct foo *f)
{
	mutex_lock(&f->lock);
	f->mode = 1;
	mutex_unlock(&f->lock);
}
void foo_fast(struct foo *f)
{
	mutex_lock(&f->lock);
	f->mode = 2;
	mutex_unlock(&f->lock);
}
)";

const char *const FooOut = R"(#include <foo.h>
int foo_send(struct foo *f)
{
	struct peer *p = f->peer;

	if (p->len > 9)
		return -1;
	p->len++;
	return 0;
}
)";

std::string slotUser(const std::string &Name, const std::string &Check,
                     const std::string &Use) {
  return "int " + Name +
         "(struct foo *f, long arg)\n{\n\tint at = read_index(arg);\n\n" +
         Check + "\t" + Use + "\n\treturn 0;\n}\n";
}

const char *const FooIoctl = R"(#include <foo.h>
static struct foo only;
static int foo_ioctl(struct foo *f, long arg)
{
	foo_open(f), foo_close(f), foo_reset(f), foo_slow(f), foo_fast(f);
	foo_set(f, arg), foo_get(f, arg), foo_clear(f, arg);
	return foo_send(f);
}
static long __do_sys_foo(long arg) { return foo_ioctl(&only, arg); }
long __x64_sys_foo(long arg) { return __do_sys_foo(arg); }
)";

const fs::path &inputDirectory() {
  static const ScratchDirectory Inputs;
  return Inputs.path();
}

} // namespace

const TinyKernel &fooKernel() {
  static const TinyKernel Kernel(
      {{"arch/x86/entry/syscalls/syscall_64.tbl", "0\tcommon\tfoo\tsys_foo\n"},
       {"include/foo.h", FooHeader},
       {"net/foo/dev.c", FooDevice},
       {"net/foo/out.c", FooOut},
       {"net/foo/ioctl.c", FooIoctl},
       {"net/foo/slots.c",
        "#include <foo.h>\n" + slotUser("foo_set", "", "f->slots[at] = 1;") +
            slotUser("foo_get", "", "arg = f->slots[at];") +
            slotUser("foo_clear", "\tif (at >= FOO_SLOTS)\n\t\treturn -1;\n",
                     "f->slots[at] = 0;")
                .insert(0, "enum { FOO_SLOTS = 4 };\n")}});
  if (static bool IsIndexed = false; !IsIndexed) {
    Kernel.write("net/foo/unbuilt.c",
                 slotUser("foo_spare", "", "f->slots[at] = 2;"));
    Kernel.index();
    IsIndexed = true;
  }
  return Kernel;
}

std::string savedInput(const std::string &Name, const std::string &Text) {
  writeFile(inputDirectory() / Name, Text, Durability::Cache);
  return inputDirectory() / Name;
}

std::string fooHistory() {
  return savedInput(
      "history.db",
      readFile(projectRoot() / "test/History/Fixtures/history-1.db", MiB));
}

std::string fooDiff(const std::string &File, const std::string &Old,
                    const std::string &New) {
  std::string Text = readFile(fooKernel().root() / File, MiB);
  savedInput("a/" + File, Text);
  savedInput("b/" + File, Text.replace(Text.find(Old), Old.size(), New));
  return runProcess({"diff", "-up", "a/" + File, "b/" + File},
                    {.Directory = inputDirectory()})
      .Out;
}

ProcessResult runOnFoo(std::vector<std::string> Arguments,
                       ProcessOptions Options) {
  Options.Environment.emplace("KREACH_HISTORY", inputDirectory() / "none");
  return fooKernel().run(std::move(Arguments), Options);
}

Json adviseFoo(std::vector<std::string> Arguments,
               const ProcessOptions &Options) {
  Arguments.insert(Arguments.begin(), {"advise", "--json", "--report",
                                       savedInput("crash.txt", SampleReport)});
  ProcessResult Result = runOnFoo(Arguments, Options);
  INFO(Result.Err);
  REQUIRE(Result.succeeded());
  return validated("advise", Result.Out);
}

std::string column(const Json &Rows, const char *Key) {
  std::string Text;
  for (const Json &Row : Rows)
    Text += (Text.empty() ? "" : " ") + Row[Key].get<std::string>();
  return Text;
}

} // namespace kreach::test
