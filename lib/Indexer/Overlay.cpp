#include "kreach/Indexer/Overlay.h"
#include "kreach/Parse/Workers.h"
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

/// The facts of each request, whose Output is chosen here.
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

} // namespace

CompileCommand OverlayParser::commandFor(const std::string &File) {
  auto Nearness = [&](const CompileCommand &Command) {
    auto Shared = std::ranges::mismatch(Command.File, File).in2 - File.begin();
    return Command.File == File ? SIZE_MAX : File.rfind('/', Shared) + 1;
  };
  CompileCommand Command =
      *std::ranges::max_element(Build->Commands, {}, Nearness);
  Command.Arguments.pop_back();
  // Makefiles add their own directory, those above it and their include/.
  for (fs::path Above = fs::path(File).parent_path();
       Command.File != File && Above.has_parent_path();
       Above = Above.parent_path())
    for (const fs::path &Directory : {Above, Above / "include"})
      Command.Arguments.insert(Command.Arguments.end(),
                               {"-idirafter", Build->SourceRoot / Directory});
  for (const std::string &Option : ForcedOptions)
    Command.Arguments.push_back("-DCONFIG_" + Option);
  Command.Arguments.push_back(Build->SourceRoot / File);
  return Command;
}

ParseRequest OverlayParser::requestFor(const ParseJob &Job) {
  CompileCommand Command = commandFor(Job.File);
  ParseRequest Request{Command.Arguments, Command.Directory, Build->SourceRoot,
                       Build->ObjectRoot};
  for (const auto &[File, Text] : *Job.Overlay)
    if (File == Job.File ||
        !(BuiltFiles.contains(File) || File.ends_with(".rst")))
      Request.Overlay[Build->SourceRoot / File] = Text;
  if (!ConfigHeader.empty())
    Request.Overlay[Build->ObjectRoot / "include/generated/autoconf.h"] =
        ConfigHeader;
  return Request;
}

const KernelBuild &OverlayParser::build() {
  if (!Build) {
    Build = Kernel.origin().loadBuild(Kernel.layout());
    for (const CompileCommand &Command : Build->Commands)
      BuiltFiles.insert(Command.File);
  }
  return *Build;
}

std::string OverlayParser::builtUserOf(const std::string &File) {
  const Graph &Calls = Kernel.graph();
  Range Own = Calls.functionsIn(File);
  std::string Unit(Own.Count ? Calls.text(Calls[Own.First].Unit) : File);
  for (FunctionId Id = 0; Unit.ends_with(".h") && Id < Calls.Functions.size();
       ++Id)
    for (const MacroUse &Use : Calls.macrosOf(Id))
      if (Calls.text(Use.File) == File)
        Unit = Calls.text(Calls[Id].Unit);
  build();
  return BuiltFiles.contains(Unit) ? Unit : "";
}

void OverlayParser::parse(std::span<const ParseJob> Wanted) {
  // Each request has a copy of the overlay, and several more while it is sent.
  constexpr size_t MaxOverlay = 16 * MiB;
  if (Wanted.empty())
    return;
  build();
  std::vector<ParseRequest> Requests;
  for (size_t Held = 0; Held < MaxOverlay && Requests.size() < Wanted.size();) {
    ParseRequest Next = requestFor(Wanted[Requests.size()]);
    size_t Size = 0;
    for (const auto &[File, Text] : Next.Overlay)
      Size += Text.size();
    if (Size > MaxOverlay)
      break;
    Held += Size;
    Requests.push_back(std::move(Next));
  }
  std::vector<Facts> Units =
      Requests.empty()
          ? std::vector<Facts>{{.Errors =
                                    "the changed files are too large to parse"}}
          : parseGuarded(Kernel, std::move(Requests), Jobs, Symbols);
  // In order, so that the first unit's reading of a header always wins.
  for (size_t I = 0; I < Units.size(); ++I) {
    Facts Unit = std::move(Units[I]);
    ParsedSide &Side = *Wanted[I].Into;
    if (!Unit.Errors.empty())
      Side.Errors[Wanted[I].File] = Unit.Errors;
    for (Body &Code : Unit.Bodies)
      Side.Bodies.try_emplace(CodeKey(Symbols[Code.File], Symbols[Code.Name]),
                              std::move(Code));
    for (Record &Layout : Unit.Records)
      Side.Records.try_emplace(std::string(Symbols[Layout.Name]),
                               std::move(Layout));
  }
  parse(Wanted.subspan(Units.size()));
}

} // namespace kreach
