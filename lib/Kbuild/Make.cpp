#include "Make.h"
#include "SourceMirror.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// Every make reads this first, through $MAKEFILES; "override" makes its
/// definitions win over kbuild's. It uses make's own functions, so recording a
/// command starts no process.
constexpr std::string_view Hooks = R"make(
tools/objtool tools/bpf/resolve_btfids: ;
override cmd_objtool :=
override cmd_gen_objtooldep :=
override cmd_gen_symversions_c :=
override cmd_gen_symversions_S :=
override cmd_record_mcount :=
override cmd_check_sha1 := :
override rule_ld_multi_m := @:
%.a %.order: private override if_changed := @:
# Most host tools run once, for less time than it takes to optimise them.
HOSTCFLAGS += -O0

kreach-inputs = $(MAKEFILE_LIST) $(if $(filter %.o,$@),,$^)
.SHELLFLAGS = $(file >>$(KREACH_INPUTS),$(kreach-inputs))-c

# These hold programs of their own, or link tools.
kreach-skipped := scripts/mod scripts/dtc scripts/genksyms \
  scripts/gendwarfksyms usr usr/% rust \
  %/realmode/rm %/purgatory %/libstub %/kernel/pi arch/%/boot arch/%/boot/dts

ifneq ($(filter $(kreach-skipped) certs,$(obj)),)
override cmd := :
override filechk := @:
override if_changed := @:
override if_changed_dep := @:
endif

# A distribution's config names keys that its source does not come with. No C
# file reads them, but one includes the list of hashes.
ifeq ($(obj),certs)
override CONFIG_MODULE_SIG_KEY :=
override CONFIG_SYSTEM_TRUSTED_KEYS :=
override CONFIG_SYSTEM_REVOCATION_KEYS :=
override CONFIG_SYSTEM_BLACKLIST_HASH_LIST :=
override if_changed = @$(if $(filter %hash_list,$@),echo NULL > $@,:)
endif

# Of the host tools here, only these write C.
ifeq ($(obj),scripts)
override hostprogs-always-y = asn1_compiler $(if $(CONFIG_BUILD_BIN2C),bin2c)
endif

kreach-escaped = $(subst $(pound),$$(pound),$(subst $$,$$$$,$(cmd_cc_o_c)))
kreach-record = $(file >$(dot-target).cmd,savedcmd_$@ := $(kreach-escaped))

ifneq ($(filter $(kreach-skipped),$(obj)),)
override if_changed_rule := @:
else ifneq ($(findstring vdso,$(obj)),)
# C is generated from the vDSO, so it is built, but not the code that maps it.
%/vma.o %/extable.o %-setup.o: private override rule_cc_o_c = $(kreach-record)
else
override rule_cc_o_c = $(kreach-record)
override rule_as_o_S := @:
override rule_rustc_o_rs := @:
override cmd_ld := :
override cmd_objcopy := :
override cmd_dtc := :
override cmd_genikh := :
endif
)make";

constexpr auto MakeTimeout = std::chrono::hours(1);

ProcessOptions makeOptions(const fs::path &State) {
  ProcessOptions Options{.Timeout = MakeTimeout};
  Options.Environment = {{"MAKEFILES", State / "hooks.mk"},
                         {"KREACH_INPUTS", RecordingMake::inputLog(State)},
                         {"KBUILD_ABS_SRCTREE", "1"},
                         {"LC_ALL", "C"},
                         // setlocalversion would run `git status`, and with it
                         // the commands in the tree's git config.
                         {"GIT_DIR", "/dev/null"},
                         // Nothing may be written into the source tree.
                         {"PYTHONDONTWRITEBYTECODE", "1"},
                         // Generated headers are the same on every run.
                         {"KBUILD_BUILD_TIMESTAMP", "1970-01-01"},
                         {"KBUILD_BUILD_USER", "kreach"},
                         {"KBUILD_BUILD_HOST", "kreach"},
                         {"KBUILD_BUILD_VERSION", "1"}};
  for (const char *Name :
       {"MAKEFLAGS", "GNUMAKEFLAGS", "MAKELEVEL", "KBUILD_OUTPUT",
        "KBUILD_EXTMOD", "KCONFIG_CONFIG", "KCONFIG_ALLCONFIG",
        "KCONFIG_AUTOCONFIG", "KCONFIG_AUTOHEADER", "LOCALVERSION", "obj"})
    Options.Environment[Name] = std::nullopt;
  for (const char *Name : BuildVariables)
    Options.Environment[Name] = std::nullopt;
  return Options;
}

} // namespace

RecordingMake::RecordingMake(const fs::path &Source,
                             const fs::path &StateDirectory,
                             MakeVariables Variables, unsigned Jobs,
                             const TreeOverlay &Overlay)
    : Source(Source), State(StateDirectory), Variables(std::move(Variables)),
      Jobs(std::max(Jobs, 1U)) {
  for (const fs::path &Path : {Source, State})
    if (Path.native().find_first_of(" \t\n:$#;'\"`&|()<>*?\\") !=
        std::string::npos)
      throw InputError("the kernel's build system cannot work in {}, whose "
                       "name has a space or a special character; {}",
                       Path.string(),
                       Path == Source ? "move the tree"
                                      : "choose another place with --index");
  requirePrograms(this->Variables);
  writeFile(State / "hooks.mk", Hooks, Durability::Cache);
  if (isConfiguredInPlace(Source) || !Overlay.empty()) {
    this->Source = mirrorRoot(State);
    mirrorCleanTree(Source, this->Source, Overlay);
  } else {
    std::error_code Ignored;
    fs::remove_all(mirrorRoot(State), Ignored);
  }
}

ProcessResult
RecordingMake::attempt(const std::vector<std::string> &Arguments) const {
  std::vector<std::string> Command = {"make",
                                      "-s",
                                      "-k",
                                      fmt::format("-j{}", Jobs),
                                      "-C",
                                      Source,
                                      "O=" + objectRoot(State).string()};
  for (const auto &[Name, Value] : Variables)
    Command.push_back(Name + '=' + Value);
  Command.insert(Command.end(), Arguments.begin(), Arguments.end());
  ProcessResult Result = runProcess(Command, makeOptions(State));
  for (std::string_view Sign : {"No space left on device", "quota exceeded"})
    if (Result.Err.find(Sign) != std::string::npos)
      throw Failure("the disk that holds {} is full; free some space and run "
                    "the command again",
                    State.string());
  writeFile(State / "make.log", Result.Out + Result.Err, Durability::Cache);
  return Result;
}

void RecordingMake::run(const std::vector<std::string> &Arguments,
                        std::string_view Purpose) const {
  ProcessResult Result = attempt(Arguments);
  if (!Result.succeeded())
    throw Failure("cannot {}: `make {}` {}; all it said is in {}\n{}", Purpose,
                  join(Arguments, " "), Result.describe(),
                  (State / "make.log").string(), lastLines(Result.Err));
}

} // namespace kreach
