#include "kreach/Triage/GuardedParse.h"
#include "kreach/Indexer/Workers.h"
#include "kreach/Support/Regex.h"
#include <algorithm>

namespace kreach {
namespace {

/// Clang does not list what #embed reads among a unit's sources.
bool embedsFile(const ParseRequest &Request) {
  static const Regex Splice(R"((?:\\|\?\?/)[^\S\n]*\n)"),
      Embed(R"((?:#|%:|\?\?=|\*/)[^\w\n]*embed\b)");
  return std::ranges::any_of(Request.Overlay, [](const auto &File) {
    return Embed.matches(Splice.replace(File.second, ""));
  });
}

bool mayBeQuoted(const Index &Kernel, const fs::path &Source) {
  static const Regex ClangHeader(R"(/lib(?:64)?/clang/[\d.]+/include/)");
  if (Kernel.tree().allows(Source.native()))
    return true;
  // The compiler's headers, and those that kreach writes, are in no tree.
  std::error_code Ignored;
  fs::path Real = fs::canonical(Source, Ignored);
  return Real.extension() == ".h" &&
         (ClangHeader.matches(Real.native()) ||
          isWithin(Real,
                   fs::weakly_canonical(Kernel.layout().Directory, Ignored)));
}

} // namespace

std::vector<Facts> parseGuarded(const Index &Kernel,
                                std::vector<ParseRequest> Requests,
                                unsigned Jobs, SymbolPool &Symbols) {
  ScratchDirectory Scratch;
  for (size_t I = 0; I < Requests.size(); ++I)
    Requests[I].Output = Scratch / std::to_string(I);
  std::vector<Facts> Units(Requests.size());
  runWorkers(Requests, {.Jobs = Jobs},
             [&](size_t I, const std::string &Problem) {
               Units[I].Errors = Problem.empty() ? "" : Problem + '\n';
             });
  // In order, so that the symbols do not depend on which worker ended first.
  for (size_t I = 0; I < Requests.size(); ++I) {
    if (!Units[I].Errors.empty())
      continue;
    Units[I] = readFacts(Requests[I].Output, Symbols);
    if (embedsFile(Requests[I]) ||
        !std::ranges::all_of(Units[I].Sources, [&](const SourceFile &Read) {
          return mayBeQuoted(Kernel, Read.Path);
        }))
      Units[I] = {.Errors =
                      "it includes or embeds a file that is no source file "
                      "of this tree, which is not allowed\n"};
  }
  return Units;
}

} // namespace kreach
