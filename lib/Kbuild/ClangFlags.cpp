// Flags are chosen by a list of those to keep, not of those to drop: each GCC
// release adds flags that Clang refuses, and some flags write files or load
// code.
#include "ClangFlags.h"
#include "Architectures.h"
#include <algorithm>
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

/// Their value is joined to them or is the next word.
constexpr std::string_view PreprocessorFlags[] = {
    "-D",       "-U",       "-I",      "-include",
    "-imacros", "-isystem", "-iquote", "-idirafter"};

/// Dropped together with the word after them.
constexpr std::string_view DroppedWithValue[] = {"-o",
                                                 "-MF",
                                                 "-MT",
                                                 "-MQ",
                                                 "-MJ",
                                                 "-x",
                                                 "--param",
                                                 "-mllvm",
                                                 "-Xassembler",
                                                 "-Xlinker",
                                                 "-Xpreprocessor",
                                                 "-Xclang"};

// clang-format off
constexpr std::string_view KeptFlags[] = {
    "-nostdinc", "-std=*", "-O", "-O0", "-O1", "-O2", "-O3", "-Os", "-Oz",
    "-ffreestanding", "-fno-builtin*", "-fshort-wchar", "-fshort-enums",
    "-funsigned-char", "-fsigned-char", "-fms-extensions", "-fgnu89-inline",
    "-fno-common", "-fno-PIE", "-fno-pie", "-fno-pic", "-fPIE", "-fpie",
    "-fno-strict-overflow", "-fwrapv", "-fno-delete-null-pointer-checks",
    "-fstrict-flex-arrays=*", "-fmacro-prefix-map=*",
    // Headers rename memcpy and its family in files that lack these.
    "-fsanitize=kernel-address", "-fsanitize=kernel-hwaddress",
    "-fsanitize=kernel-memory", "-fsanitize=thread",
    "-m32", "-m64", "-mlittle-endian", "-mbig-endian", "-EL", "-EB"};
// clang-format on

/// Flags that set predefined macros or what inline assembly may name.
constexpr std::pair<std::string_view, std::string_view> KeptArchFlags[] = {
    {"x86", "-msse*"},        {"x86", "-mno-sse*"},
    {"x86", "-mregparm=*"},   {"arm", "-march=*"},
    {"arm", "-mabi=aapcs*"},  {"arm", "-mthumb"},
    {"arm", "-marm"},         {"arm", "-mfpu=*"},
    {"arm", "-mfloat-abi=*"}, {"arm64", "-ffixed-x18"},
    {"riscv", "-march=*"},    {"riscv", "-mabi=*"},
    {"riscv", "-mcmodel=*"},  {"mips", "-march=*"},
    {"mips", "-mabi=*"},      {"powerpc", "-mabi=elfv*"},
    {"powerpc", "-maltivec"}, {"s390", "-march=*"},
    {"loongarch", "-mabi=*"}, {"um", "-mno-sse*"},
    {"s390", "-mvx"}};

/// They tell headers that a GCC plugin, or an analysis of a later Clang, is
/// running. The plugin of latent entropy, for one, declares a variable.
constexpr std::string_view CompilerExtensionMacros[] = {
    "-DLATENT_ENTROPY_PLUGIN", "-DSTRUCTLEAK_PLUGIN", "-DRANDSTRUCT_PLUGIN",
    "-DGCC_PLUGINS", "-DWARN_CONTEXT_ANALYSIS"};

/// Those, and NAME_PLUGIN for each name_plugin.so that the command loads.
std::vector<std::string> unwantedMacros(const RawCommand &Command) {
  std::vector<std::string> Flags(std::begin(CompilerExtensionMacros),
                                 std::end(CompilerExtensionMacros));
  for (llvm::StringRef Word : Command.Words)
    if (Word.consume_front("-fplugin=") && Word.consume_back(".so"))
      Flags.push_back("-D" + Word.substr(Word.rfind('/') + 1).upper());
  return Flags;
}

bool isKept(std::string_view Flag, std::string_view Arch) {
  if (Flag == "-msseregparm" || Flag == "-msse2avx")
    return false;
  auto Matches = [&](std::string_view Glob) {
    return Glob.ends_with('*')
               ? Flag.starts_with(Glob.substr(0, Glob.size() - 1))
               : Flag == Glob;
  };
  return std::ranges::any_of(KeptFlags, Matches) ||
         std::ranges::any_of(KeptArchFlags, [&](const auto &Kept) {
           return Kept.first == Arch && Matches(Kept.second);
         });
}

/// The triple that the command names, by a flag or by its compiler's prefix.
std::string statedTriple(const std::vector<std::string> &Words) {
  for (size_t I = 0; I < Words.size(); ++I) {
    if (llvm::StringRef Word = Words[I]; Word.consume_front("--target="))
      return Word.str();
    if (Words[I] == "-target" && I + 1 < Words.size())
      return Words[I + 1];
  }
  std::string Prefix =
      fs::path(crossPrefix(Words[compilerIndex(Words)])).filename();
  return Prefix.empty() ? "" : Prefix.substr(0, Prefix.size() - 1);
}

} // namespace

size_t compilerIndex(const std::vector<std::string> &Words) {
  constexpr std::string_view Wrappers[] = {"ccache", "sccache", "distcc",
                                           "icecc", "env"};
  size_t I = 0;
  while (
      I + 1 < Words.size() &&
      (std::ranges::count(Wrappers, fs::path(Words[I]).filename().native()) ||
       Words[I].find('=') != std::string::npos))
    ++I;
  return I;
}

std::string crossPrefix(const std::string &Tool) {
  std::string Name = fs::path(Tool).filename();
  for (std::string_view Suffix : {"-gcc", "-clang", "-cc", "-ld"}) {
    size_t At = Name.rfind(Suffix);
    // A triple has two parts at least, unlike the "musl" of musl-gcc.
    if (At != Name.npos && Name.find('-') < At)
      return Tool.substr(0, Tool.size() - Name.size() + At + 1);
  }
  return "";
}

std::string archOf(const RawCommand &Command) {
  for (llvm::StringRef Word : Command.Words)
    if (Word.consume_back("/include/generated") && Word.contains("arch/"))
      return Word.rsplit('/').second.str();
  return std::string(archDirectoryOf(statedTriple(Command.Words)));
}

std::vector<std::string> clangFlags(const RawCommand &Command,
                                    std::string_view Arch) {
  const std::vector<std::string> &Words = Command.Words;
  std::string Stated = statedTriple(Words);
  // On RISC-V and LoongArch, one compiler serves both word sizes.
  if (Command.has("-mabi=ilp32") || Command.has("-mabi=ilp32s"))
    Stated = std::string(Arch) + "32";
  std::string Triple = clangTriple(Arch, Stated);
  std::vector<std::string> Unwanted = unwantedMacros(Command);

  std::vector<std::string> Flags = {"clang", "-fsyntax-only", "-w"};
  if (!Triple.empty())
    Flags.push_back("--target=" + Triple);
  for (size_t I = compilerIndex(Words) + 1; I < Words.size(); ++I) {
    llvm::StringRef Word = Words[I];
    if (Word.starts_with("-Wp,-D") || Word.starts_with("-Wp,-U"))
      Word = Word.drop_front(4).split(',').first;
    // Only the latest Clangs have this part of the extensions on its own.
    if (Word == "-fms-anonymous-structs")
      Word = "-fms-extensions";
    if (std::ranges::count(Unwanted, Word.split('=').first))
      continue;
    auto IsWord = [&](llvm::StringRef Flag) { return Word == Flag; };
    auto StartsWord = [&](llvm::StringRef Flag) {
      return Word.starts_with(Flag) &&
             !Word.drop_front(Flag.size()).starts_with("-");
    };
    if (std::ranges::any_of(DroppedWithValue, IsWord)) {
      ++I;
    } else if (std::ranges::any_of(PreprocessorFlags, IsWord)) {
      if (++I < Words.size())
        Flags.insert(Flags.end(), {Word.str(), Words[I]});
    } else if (std::ranges::any_of(PreprocessorFlags, StartsWord) ||
               isKept(Word, Arch)) {
      Flags.push_back(Word.str());
    }
  }
  return Flags;
}

} // namespace kreach
