#include "Vendor.h"
#include "kreach/Support/Regex.h"

namespace kreach::test {
namespace {

constexpr const char *VendorRing = R"(#include "ring.h"
int ring_put(int n)
{
	int slot = n;
	if (slot > 8)
		return -1;
	return slot + 1;
}

int ring_get(int n)
{
	int slot = n;
	slot *= 2;
	return ring_mask(slot);
}

#ifdef CONFIG_RING_DEBUG
int ring_dump(int n)
{
	int shown = n;
	shown += 3;
	return shown;
}
#endif
int ring_spare(void) { return 0; }
long sys_ring_io(int n) { return ring_put(n) + ring_get(n); }
)";

struct VendorMachine : Machine {
  VendorMachine()
      : Machine(
            {{"fs/ring/ring.c", VendorRing},
             {"fs/ring/ring.h",
              "static inline int ring_mask(int n) { return n & 7; }\n"},
             {"fs/ring/Makefile",
              "obj-y += ring.o lost.o\nobj-$(CONFIG_WING) += wing.o\n"},
             {"fs/Makefile", "obj-y += ring/\n"},
             {"Makefile", "VERSION = 6\nPATCHLEVEL = 1\nSUBLEVEL = 10\n"
                          "obj-y += kernel/ net/ drivers/ fs/\n"},
             {"arch/x86/Makefile", ""},
             {".config", "# Linux/x86 6.1.10 Kernel Configuration\n"
                         "CONFIG_X86=y\nCONFIG_USER_NS=y\nCONFIG_INET=y\n"}}) {
    for (const char *File : {"fs/ring/wing.c", "fs/ring/wing.h",
                             "fs/ring/lost.c", "arch/mips/trap.c"})
      write(File, "int wing_flap(void) { return ring_put(1); }\n");
    index();
  }
};

} // namespace

const Machine &Vendor::kernel() {
  static const VendorMachine Made;
  return Made;
}

ProcessResult Vendor::run(std::vector<std::string> Options) const {
  Options.insert(Options.begin(), {"cves", Records.path()});
  return kernel().run(Options);
}

Json Vendor::answer(std::vector<std::string> Options) const {
  Options.insert(Options.end(), {"--all", "--json"});
  ProcessResult Run = run(Options);
  INFO(Run.Err);
  REQUIRE(Run.succeeded());
  return validated("cves", Run.Out);
}

std::map<unsigned, Json> Vendor::cves(std::vector<std::string> Options) const {
  std::map<unsigned, Json> ByNumber;
  Json All = answer(std::move(Options));
  for (const Json &One : All["cves"])
    ByNumber[toUnsigned(One["id"].get<std::string>().substr(9))] = One;
  return ByNumber;
}

std::string Vendor::save(const std::string &Name,
                         const std::string &Text) const {
  writeFile(Files / Name, Text, Durability::Cache);
  return Files / Name;
}

} // namespace kreach::test
