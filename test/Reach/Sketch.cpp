#include "Sketch.h"
#include "kreach/Support/Text.h"

namespace kreach::test {
namespace {

constexpr const char *Declarations = R"(
#define EPERM 1
#define EINVAL 22
#define CAP_NET_ADMIN 12
#define CAP_SYS_ADMIN 21
#define __init __attribute__((section(".init.text")))
struct user_namespace { int level; };
extern struct user_namespace init_user_ns, *current_ns;
_Bool capable(int cap);
_Bool ns_capable(struct user_namespace *ns, int cap);
_Bool IS_ERR(const void *pointer);
void *ERR_PTR(long error);
int unknown(void);

struct file { const struct file_operations *f_op; };
struct file_operations {
  int (*open)(struct file *);
  long (*read)(struct file *);
  long (*write)(struct file *);
  long (*unlocked_ioctl)(struct file *, unsigned);
};
struct miscdevice { const char *name; const struct file_operations *fops; int mode; };
int misc_register(struct miscdevice *device);

#define LEAF(name) int name(void) { return unknown(); }
#define FILE_SYSCALLS \
  long sys_openat(struct file *f) { return f->f_op->open(f); } \
  long sys_read(struct file *f) { return f->f_op->read(f); } \
  long sys_write(struct file *f) { return f->f_op->write(f); } \
  long __do_sys_ioctl(struct file *f, unsigned cmd) { return f->f_op->unlocked_ioctl(f, cmd); } \
  long sys_ioctl(struct file *f, unsigned cmd) { return __do_sys_ioctl(f, cmd); }
)";

std::map<std::string, std::string>
withHeaders(std::map<std::string, std::string> Files,
            const std::string &Shared) {
  for (auto &[Name, Text] : Files)
    if (Name.ends_with(".c"))
      Text.insert(Text.starts_with("// module") ? Text.find('\n') + 1 : 0,
                  "#include <shared.h>\n");
  Files["include/shared.h"] = Declarations + Shared;
  return Files;
}

} // namespace

Sketch::Sketch(std::map<std::string, std::string> Files,
               const std::string &Shared)
    : TinyKernel(withHeaders(std::move(Files), Shared)) {
  index();
}

std::string Sketch::answer(const std::string &Function) const {
  return needs(Function) +
         (reach(Function)["confidence"] == "doubtful" ? " doubtful" : "");
}

std::string Sketch::actors(const std::string &Function) const {
  return join(reach(Function)["actors"].get<std::vector<std::string>>(), " ");
}

std::string Sketch::doubts(const std::string &Function,
                           std::vector<std::string> Options) const {
  std::string Text;
  for (Json Answer = reach(Function, std::move(Options));
       const Json &Doubt : Answer["paths"].at(0)["doubts"])
    Text += fmt::format("{}: {}\n", Doubt["function"].get<std::string>(),
                        Doubt["reason"].get<std::string>());
  return Text;
}

Sketch::Sketch(const std::string &Source, const std::string &File,
               const std::string &Model)
    : TinyKernel({{"include/sketch.h", Declarations},
                  {File, "#include <sketch.h>" + Source},
                  {"model.json", Model.empty() ? "{}" : Model}}) {
  REQUIRE(dumpJson(ask({"index", "--kernel-model",
                        root() / "model.json"})["problems"]) == "[]");
}

Json Sketch::reach(const std::string &Function,
                   std::vector<std::string> Options) const {
  Options.insert(Options.begin(), {"reach", Function});
  return ask(Options);
}

std::string Sketch::needs(const std::string &Function) const {
  Json Answer = reach(Function);
  return Answer["privilege"].is_null()
             ? Answer["status"].get<std::string>()
             : fmt::format("{}/{}", Answer["privilege"].get<std::string>(),
                           Answer["setup"].get<std::string>());
}

std::string Sketch::entry(const std::string &Function) const {
  Json Way = reach(Function)["paths"].at(0)["entry"];
  return fmt::format("{} {}", Way["kind"].get<std::string>(),
                     Way["name"].get<std::string>());
}

std::string Sketch::gates(const std::string &Function) const {
  std::string Text;
  for (Json Answer = reach(Function);
       const Json &Gate : Answer["paths"].at(0)["gates"])
    Text +=
        fmt::format("{}: {} @{}\n", Gate["kind"].get<std::string>(),
                    Gate["detail"].get<std::string>(), Gate["line"].get<int>());
  return Text;
}

} // namespace kreach::test
