#include "Sketch.h"

using namespace kreach;
using namespace kreach::test;

TEST_CASE("a capability check gates only the calls that it controls") {
  Sketch Kernel(R"(
    LEAF(before) LEAF(after_root) LEAF(after_namespace) LEAF(after_initial) LEAF(when_refused) LEAF(either) LEAF(bypassed)
    long sys_a(void) {
      before();
      if (!capable(CAP_SYS_ADMIN)) { when_refused(); return -EPERM; }
      return after_root();
    }
    long sys_b(void) { return ns_capable(current_ns, CAP_NET_ADMIN) ? after_namespace() : -EPERM; }
    long sys_c(void) { return ns_capable(&init_user_ns, CAP_NET_ADMIN) ? after_initial() : -EPERM; }
    long sys_d(void) {
      if (!capable(CAP_SYS_ADMIN) && !ns_capable(current_ns, CAP_NET_ADMIN)) return -EPERM;
      return either();
    }
    long sys_e(void) {
      if (unknown() && !capable(CAP_SYS_ADMIN)) return -EPERM;
      return bypassed();
    })");
  CHECK(Kernel.needs("before") == "user/user");
  CHECK(Kernel.needs("when_refused") == "user/user");
  CHECK(Kernel.needs("after_root") == "root/user");
  CHECK(Kernel.needs("after_namespace") == "userns/user");
  CHECK(Kernel.needs("after_initial") == "root/user");
  CHECK(Kernel.needs("either") == "userns/user");
  CHECK(Kernel.needs("bypassed") == "user/user");
  CHECK(Kernel.gates("after_root") ==
        "capability: CAP_SYS_ADMIN in the initial user namespace @5\n");

  SECTION("FILE:LINE adds the gates inside the function") {
    CHECK(Kernel.needs("main.c:4") == "user/user");
    CHECK(Kernel.needs("main.c:6") == "root/user");
  }
  SECTION("--as leaves out what takes more") {
    CHECK(Kernel.reach("after_namespace", {"--as", "user"})["status"] ==
          "no_path_found");
    CHECK(Kernel.reach("after_namespace", {"--as", "userns"})["status"] ==
          "reachable");
  }
}

TEST_CASE("a helper's check counts if its error stops the caller") {
  Sketch Kernel(R"(
    LEAF(checked) LEAF(ignored) LEAF(with_object) LEAF(guarded)
    int may_do(void) {
      int err = -EPERM;
      if (!capable(CAP_SYS_ADMIN)) goto out;
      err = unknown();
    out:
      return err;
    }
    void *get_object(void) { return capable(CAP_SYS_ADMIN) ? &init_user_ns : ERR_PTR(-EPERM); }
    long sys_a(void) { int err = may_do(); if (err) return err; return checked(); }
    long sys_b(void) { may_do(); return ignored(); }
    long sys_c(void) { void *p = get_object(); if (IS_ERR(p)) return -EINVAL; return with_object(); }
    long sys_d(void) { if (unknown()) return -EPERM; return guarded(); })");
  CHECK(Kernel.needs("checked") == "root/user");
  CHECK(Kernel.needs("ignored") == "user/user");
  CHECK(Kernel.needs("with_object") == "root/user");
  CHECK(Kernel.needs("guarded") == "user/user");
  CHECK_THAT(Kernel.gates("guarded"), has("unknown: ") && has("@14"));
}

TEST_CASE(
    "a device's mode, and what its open checks, hold for its operations") {
  Sketch Kernel(R"(
    FILE_SYSCALLS
    #define DEVICE(n, m, opener) \
      long n##_read(struct file *f) { return 0; } \
      long n##_write(struct file *f) { return 0; } \
      const struct file_operations n##_fops = { .open = opener, .read = n##_read, .write = n##_write }; \
      struct miscdevice n##_device = { .name = #n, .fops = &n##_fops, .mode = m }; \
      void __init n##_init(void) { misc_register(&n##_device); }
    int admin_open(struct file *f) { return capable(CAP_SYS_ADMIN) ? 0 : -EPERM; }
    DEVICE(closed, 0, 0) DEVICE(readable, 0644, 0) DEVICE(checking, 0666, admin_open))");
  CHECK(Kernel.needs("closed_read") == "root/user");
  CHECK_THAT(Kernel.gates("closed_read"),
             has("file_mode: /dev/closed has mode 0600"));
  CHECK(Kernel.needs("readable_read") == "user/user");
  CHECK(Kernel.needs("readable_write") == "root/user");
  CHECK(Kernel.needs("checking_read") == "root/user");
}

TEST_CASE("a sysctl's default decides what takes setup") {
  Sketch Kernel(R"(
    LEAF(off_by_default) LEAF(on_by_default)
    int experimental, enabled = 1;
    struct ctl_table { const char *procname; void *data; int mode; } table[] = {
      { "experimental", &experimental, 0644 }, { "enabled", &enabled, 0644 } };
    long sys_a(void) {
      if (experimental) off_by_default();
      if (enabled) on_by_default();
      return 0;
    })");
  CHECK(Kernel.needs("off_by_default") == "user/root");
  CHECK_THAT(Kernel.gates("off_by_default"),
             has("sysctl: experimental must be changed from its default of 0"));
  CHECK(Kernel.needs("on_by_default") == "user/user");
}

TEST_CASE("what it took to install a handler is setup") {
  Sketch Kernel(R"(
    LEAF(filter) LEAF(builtin)
    struct hook { int (*run)(void); } *active;
    struct hook filter_hook = { filter }, builtin_hook = { builtin };
    void __init boot(void) { active = &builtin_hook; }
    long sys_add(void) {
      if (!ns_capable(current_ns, CAP_NET_ADMIN)) return -EPERM;
      active = &filter_hook;
      return 0;
    }
    long sys_send(void) { return active->run(); })");
  CHECK(Kernel.needs("filter") == "user/userns");
  CHECK_THAT(Kernel.gates("filter"),
             has("setup: to install filter_hook: CAP_NET_ADMIN") && has("@7"));
  CHECK(Kernel.needs("builtin") == "user/user");
}

TEST_CASE("a check behind a pointer counts if every target makes it") {
  Sketch Kernel(R"(
    LEAF(after_strict) LEAF(after_mixed) LEAF(lax)
    int strict(void) { return capable(CAP_SYS_ADMIN) ? 0 : -EPERM; }
    int (*all_strict[])(void) = { strict }, (*mixed[])(void) = { strict, lax };
    long sys_a(void) { return all_strict[unknown()]() ? -EINVAL : after_strict(); }
    long sys_b(void) { return mixed[unknown()]() ? -EINVAL : after_mixed(); })");
  CHECK(Kernel.needs("after_strict") == "root/user");
  CHECK(Kernel.needs("after_mixed") == "user/user");
}

TEST_CASE("a call that only saves a retpoline has the gates of the table") {
  Sketch Kernel(R"(
    LEAF(filter)
    struct hook { int (*run)(void); } *active, filter_hook = { filter };
    long sys_add(void) { return capable(CAP_SYS_ADMIN) && (active = &filter_hook); }
    long sys_send(void) { return active->run == filter ? filter() : active->run(); })");
  CHECK(Kernel.needs("filter") == "user/root");
}

TEST_CASE("a table's other operations need its constructor to have run") {
  Sketch Kernel(R"(
    LEAF(make) LEAF(lookup)
    const struct bpf_map_ops { int (*map_alloc)(void), (*map_lookup)(void); } ops = { make, lookup }, *types;
    void __init boot(void) { types = &ops; }
    long sys_create(void) { return capable(CAP_SYS_ADMIN) ? types->map_alloc() : -EPERM; }
    long sys_lookup(void) { return types->map_lookup(); })");
  CHECK(Kernel.needs("make") == "root/user");
  CHECK(Kernel.needs("lookup") == "user/root");
}

TEST_CASE("a filesystem's type speaks for the other files of its directory") {
  std::string Directory = GENERATE("fs/disk/", "fs/other/");
  TinyKernel Kernel(
      {{"include/fs.h",
        "struct file_operations { int (*read)(void); };\n"
        "struct file_system_type { const char *name; int fs_flags; };"},
       {Directory + "super.c",
        "#include <fs.h>\nstruct file_system_type disk = { \"disk\", 1 };"},
       {"fs/disk/file.c",
        "#include <fs.h>\nint disk_read(void) { return 0; }\n"
        "const struct file_operations disk_ops = { disk_read };"},
       {"main.c",
        "#include <fs.h>\n#define FS_USERNS_MOUNT 8\n"
        "struct file_system_type ram = { \"ram\", FS_USERNS_MOUNT };\n"
        "long sys_read(struct file_operations *f) { "
        "return f->read(); }"}});
  Kernel.index();
  CHECK((Kernel.run({"reach", "disk_read"}).Out.find("mount disk") !=
         std::string::npos) == (Directory == "fs/disk/"));
}

TEST_CASE(
    "a capability over a namespace that must be the initial one is root's") {
  Sketch Kernel(R"(
    LEAF(reboots) LEAF(kills) LEAF(looks)
    struct pid_namespace { struct user_namespace *owner; } init_pid_ns, *mine;
    int contained(struct pid_namespace *ns) {
      if (ns == &init_pid_ns) return 0;
      kills();
      return -EINVAL;
    }
    long sys_a(void) {
      if (!ns_capable(mine->owner, CAP_SYS_ADMIN)) return -EPERM;
      int error = contained(mine);
      return error ? error : reboots();
    }
    long sys_b(void) { return mine != &init_pid_ns ? -EINVAL : looks(); })");
  CHECK(Kernel.needs("reboots") == "root/user");
  CHECK(Kernel.needs("kills") == "userns/user");
  CHECK(Kernel.needs("looks") == "user/user");
}

TEST_CASE("code that is given an object has the setup that makes one") {
  Sketch Kernel(R"(
    LEAF(applies) LEAF(looks_up)
    struct rule *found;
    int with(struct rule *rule) { return applies(); }
    long sys_a(void) { looks_up(); return found ? with(found) : 0; })",
                "main.c",
                R"({"function_gates": [{"records": "rule", "kind": "setup",
                    "setup": "root", "detail": "add a rule"}]})");
  CHECK(Kernel.needs("applies") == "user/root");
  CHECK(Kernel.needs("looks_up") == "user/user");
}
