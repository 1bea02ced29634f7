#include "Machine.h"

namespace kreach::test {
namespace {

constexpr const char *MachineHeader = R"(
#define CLONE_NEWUSER 0x10000000
#define PF_LAN 30
#define PF_CORE 2
struct socket { const struct proto_ops *ops; };
struct proto_ops { int family; int (*bind)(struct socket *); int (*socketpair)(void); };
int sock_no_socketpair(void);
struct net_proto_family { int family; int (*create)(struct socket *); };
struct ctl_table { const char *procname; void *data; struct ctl_table *child; };
void register_sysctl(const char *path, struct ctl_table *table);
void register_sysctl_table(struct ctl_table *table);
void sock_register(const struct net_proto_family *family);
int __request_module(_Bool wait, const char *format, ...);
int lan_library(void);
#define module_init(f) static void *start __attribute__((used)) = f
#define INFO(name, text) static const char name[] __attribute__((used, section(".modinfo"))) = text
#define PROTOCOL(name, number, pair) \
  int name##_bind(struct socket *s) { return name##_work(); } \
  const struct proto_ops name##_ops = { number, name##_bind, pair }; \
  int name##_create(struct socket *s) { s->ops = &name##_ops; return 0; } \
  const struct net_proto_family name##_family = { number, name##_create }; \
  int __init name##_init(void) { sock_register(&name##_family); return 0; }
)";

std::map<std::string, std::string>
machineFiles(std::map<std::string, std::string> Files) {
  Files.insert({
      {"net/socket.c", R"(
        const struct net_proto_family *families[64];
        void sock_register(const struct net_proto_family *family) { families[family->family] = family; }
        int make_socket(int family, struct socket *s) {
          __request_module(1, "net-pf-%d", family);
          return families[family]->create(s);
        }
        int bind_socket(struct socket *s) { return s->ops->bind(s); }
        long sys_socket(int family, struct socket *s) { return make_socket(family, s); }
        int sock_no_socketpair(void) { return -EINVAL; }
        long sys_socketpair(int family, struct socket *s) { return make_socket(family, s); }
        long sys_bind(struct socket *s) { return bind_socket(s); }
        long sys_socketcall(int *words, struct socket *s) {
          return words[0] ? make_socket(words[1], s) : bind_socket(s);
        })"},
      {"net/lan/lan.c", R"(// module
        int lan_work(void) { return lan_library(); }
        PROTOCOL(lan, PF_LAN, sock_no_socketpair) module_init(lan_init);
        INFO(alias, "alias=net-pf-30");)"},
      {"net/lan/lan_base.c", "// module\nLEAF(lan_library)"},
      {"net/lan/spare.c",
       "// module\nint __init spare_init(void) { return 0; }\n"
       "module_init(spare_init);"},
      {"net/inet/inet.c", "LEAF(inet_work) LEAF(inet_pair) PROTOCOL(inet, "
                          "PF_CORE, inet_pair) module_init(inet_init);"},
      {"kernel/userns.c", "int create_user_ns(void) { return unknown(); }"},
      {"kernel/sys.c", R"(
        LEAF(in_namespace) LEAF(ring) LEAF(profile) LEAF(forward_packets)
        int create_user_ns(void);
        int userns_clone = 1, ring_disabled, paranoid = 2, forwarding;
        struct ctl_table kernel_table[] = {
          { "userns_clone", &userns_clone }, { "ring_disabled", &ring_disabled }, { "paranoid", &paranoid } };
        struct ctl_table inner_table[] = { { "forwarding", &forwarding } };
        struct ctl_table outer_table[] = { { "route", 0, inner_table } };
        void __init setup(void) { register_sysctl("kernel", kernel_table); register_sysctl_table(outer_table); }
        long sys_unshare(unsigned long flags) {
          if (!(flags & CLONE_NEWUSER)) return 0;
          if (!userns_clone && !capable(CAP_SYS_ADMIN)) return -EPERM;
          return create_user_ns();
        }
        long sys_configure(void) { return ns_capable(current_ns, CAP_NET_ADMIN) ? in_namespace() : -EPERM; }
        long sys_ring(void) { if (ring_disabled == 2) return -EPERM; return ring(); }
        long sys_profile(void) { if (paranoid > 1 && !capable(CAP_SYS_ADMIN)) return -EPERM; return profile(); }
        long sys_route(void) { return forwarding ? forward_packets() : 0; })"},
      {"drivers/toy.c", R"(
        FILE_SYSCALLS LEAF(toy_spin) LEAF(toy_stop)
        enum { TOY_SPIN = 7, TOY_STOP };
        long toy_ioctl(struct file *f, unsigned cmd) {
          switch (cmd) { case TOY_SPIN: return toy_spin(); case TOY_STOP: return toy_stop(); }
          return -EINVAL;
        }
        const struct file_operations toy_fops = { .unlocked_ioctl = toy_ioctl };
        struct miscdevice toy = { "toy", &toy_fops, 0666 };
        int __init toy_init(void) { return misc_register(&toy); })"},
      {"Makefile", "obj-y += kernel/ net/ drivers/\n"},
      {"kernel/Makefile",
       "obj-y += sys.o\nobj-$(CONFIG_USER_NS) += userns.o\n"},
      {"net/Makefile", "obj-y += socket.o lan/\nobj-$(CONFIG_INET) += inet/\n"},
      {"net/inet/Makefile", "obj-y += inet.o\n"},
      {"Kconfig",
       "config EXPERT\n\tbool \"a\"\nconfig USER_NS\n\tbool \"b\" if EXPERT\n"
       "\tdefault y\nconfig INET\n\tbool \"c\"\nconfig WEB\n\tbool \"d\"\n"
       "\tselect INET\nconfig MAIL\n\tbool \"e\"\n\tselect INET\n"},
      {".config", "CONFIG_USER_NS=y\nCONFIG_INET=y\nCONFIG_WEB=y\n"},
  });
  return Files;
}

} // namespace

Machine::Machine(std::map<std::string, std::string> Changes)
    : Sketch(machineFiles(std::move(Changes)), MachineHeader) {}

std::vector<std::string> Machine::policy(const std::string &Option,
                                         const std::string &Text) const {
  write("policy", Text);
  return {Option, root() / "policy"};
}

std::string Machine::needsUnder(const std::string &Function,
                                const std::string &Option,
                                const std::string &Text) const {
  Json Answer = reach(Function, policy(Option, Text));
  return Answer["confidence"] == "credible" && Answer["needs"].is_string()
             ? Answer["needs"].get<std::string>()
             : "none";
}

} // namespace kreach::test
