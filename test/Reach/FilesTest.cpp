// A file is closed until it is shown to be open.
#include "Sketch.h"

using namespace kreach;
using namespace kreach::test;

TEST_CASE("a table is followed to the call that publishes it") {
  Sketch Kernel(R"(
    FILE_SYSCALLS
    int debugfs_create_file(const char *name, int mode, void *parent, void *data, const struct file_operations *fops);
    int proc_create(const char *name, int mode, void *parent, const struct file_operations *fops);
    struct file *alloc_file_pseudo(const struct file_operations *fops);
    int keep(const struct file_operations *fops);
    #define TABLE(n) long n##_read(struct file *f) { return 0; } const struct file_operations n##_fops = { .read = n##_read };
    TABLE(debug) TABLE(wrapped) TABLE(secret) TABLE(lost) TABLE(handed)
    static const struct row { const char *name; const struct file_operations *fops; } rows[] = { { "state", &debug_fops } };
    int add(const struct file_operations *fops, const char *name, int mode) { return proc_create(name, mode, 0, fops); }
    void __init boot(void) {
      debugfs_create_file(rows[unknown()].name, 0444, 0, 0, rows[unknown()].fops);
      add(&wrapped_fops, "open", 0444);
      add(&secret_fops, "secret", 0400);
      keep(&lost_fops);
    }
    long sys_make(void) { return !alloc_file_pseudo(&handed_fops); })");
  CHECK(Kernel.entry("debug_read") == "debugfs state");
  CHECK(Kernel.answer("debug_read") == "root/user");
  CHECK(Kernel.entry("wrapped_read") == "procfs /proc/open");
  CHECK(Kernel.answer("wrapped_read") == "user/user");
  CHECK(Kernel.answer("secret_read") == "root/user");
  CHECK(Kernel.answer("handed_read") == "user/user");
  CHECK(Kernel.answer("lost_read") == "root/user doubtful");
  CHECK_THAT(Kernel.gates("lost_read"),
             has("unknown: no file was found for lost_fops"));
  CHECK(Kernel.reach("lost_read")["floor"] == "user");
}

TEST_CASE("an attribute that is filled in by a helper has that helper's mode") {
  Sketch Kernel(R"(
    LEAF(fixed_show) LEAF(made_show) LEAF(made_store)
    struct device_attribute { struct attribute { const char *name; int mode; } attr; int (*show)(void), (*store)(void); } *chosen,
      fixed = { { "fixed", 0400 }, fixed_show };
    static void fill(struct device_attribute *a, int (*reader)(void), int (*writer)(void)) {
      if (reader) { a->attr.mode |= 0444; a->show = reader; }
      if (writer) { a->attr.mode |= 0200; a->store = writer; }
    }
    void add(int (*reader)(void), int (*writer)(void)) { fill(chosen, reader, writer); }
    void __init boot(void) { chosen = &fixed; add(&made_show, &made_store); }
    long sys_read(void) { return chosen->show(); }
    long sys_write(void) { return chosen->store(); })");
  CHECK(Kernel.answer("fixed_show") == "root/user");
  CHECK(Kernel.answer("made_show") == "user/user");
  CHECK(Kernel.answer("made_store") == "root/user");
}

TEST_CASE("a seq_file is read only through its own file") {
  Sketch Kernel(R"(
    FILE_SYSCALLS
    LEAF(public_show) LEAF(private_show)
    struct seq_operations { int (*show)(void); } *opened;
    int single_open(struct file *f, int (*show)(void)) { opened->show = show; return 0; }
    long seq_read(struct file *f) { return opened->show(); }
    #define FILE(n, m) \
      int n##_open(struct file *f) { return single_open(f, n##_show); } \
      const struct file_operations n##_fops = { n##_open, seq_read }; \
      struct miscdevice n##_device = { #n, &n##_fops, m }; \
      void __init n##_init(void) { misc_register(&n##_device); }
    FILE(public, 0444) FILE(private, 0400))");
  CHECK(Kernel.answer("public_show") == "user/user");
  CHECK(Kernel.reach("private_show")["privilege"] == "root");
  CHECK_THAT(Kernel.gates("private_show"),
             has("/dev/private") && !has("/dev/public"));
}

TEST_CASE("a file that has a device's operations was opened as that device") {
  Sketch Kernel(R"(
    LEAF(with_device) LEAF(without)
    long dev_read(struct file *f) { return 0; }
    const struct file_operations dev_fops = { .read = dev_read };
    struct miscdevice device = { "dev", &dev_fops };
    long sys_use(struct file *f) { return f->f_op != &dev_fops ? without() : with_device(); })");
  CHECK(Kernel.answer("with_device") == "root/user");
  CHECK(Kernel.answer("without") == "user/user");
}
