#include "kreach/Indexer/Overlay.h"
#include "OverlayStored.h"
#include "kreach/Parse/Workers.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Regex.h"
#include <algorithm>
#include <future>

namespace kreach {
namespace {

/// Each request has a copy of the overlay, and several more while it is sent.
constexpr size_t MaxOverlay = 16 * MiB;

/// Clang does not list what #embed reads among a unit's sources.
bool embedsFile(const std::string &Text) {
  static const Regex Splice(R"((?:\\|\?\?/)[^\S\n]*\n)"),
      Embed(R"((?:#|%:|\?\?=|\*/)[^\w\n]*embed\b)");
  return Embed.matches(Splice.replace(Text, ""));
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
std::vector<Facts> runClang(std::vector<ParseRequest> Requests, unsigned Jobs,
                            SymbolPool &Symbols) {
  ScratchDirectory Scratch;
  for (size_t I = 0; I < Requests.size(); ++I)
    Requests[I].Output = Scratch / std::to_string(I);
  std::vector<Facts> Units(Requests.size());
  runWorkers(Requests, {.Jobs = Jobs},
             [&](size_t I, const std::string &Problem) {
               Units[I].Errors = Problem.empty() ? "" : Problem + '\n';
             });
  // In order, so that the symbols do not depend on which worker ended first.
  for (size_t I = 0; I < Requests.size(); ++I)
    if (Units[I].Errors.empty())
      Units[I] = readFacts(Requests[I].Output, Symbols);
  return Units;
}

} // namespace

OverlayParser::OverlayParser(const Index &Kernel, unsigned Jobs)
    : Kernel(Kernel), Jobs(Jobs) {}

OverlayParser::~OverlayParser() = default;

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

bool OverlayParser::mayRead(const ParseJob &Job,
                            const std::string &File) const {
  return File == Job.File ||
         !(BuiltFiles.contains(File) || File.ends_with(".rst"));
}

ParseRequest OverlayParser::requestFor(const ParseJob &Job) {
  CompileCommand Command = commandFor(Job.File);
  ParseRequest Request{Command.Arguments, Command.Directory, Build->SourceRoot,
                       Build->ObjectRoot};
  for (const auto &[File, Text] : *Job.Overlay)
    if (mayRead(Job, File))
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

bool OverlayParser::isAsIndexed(const ParseJob &Job) {
  return BuiltFiles.contains(Job.File) && ConfigHeader.empty() &&
         ForcedOptions.empty() &&
         std::ranges::all_of(*Job.Overlay, [&](const auto &File) {
           return !mayRead(Job, File.first) ||
                  tryReadFile(Build->SourceRoot / File.first, MaxOverlay)
                          .value_or("") == File.second;
         });
}

std::vector<Facts> OverlayParser::compile(std::span<const ParseJob> Wanted) {
  std::vector<Facts> Units;
  while (Units.size() < Wanted.size()) {
    std::vector<ParseRequest> Requests;
    size_t Held = 0;
    for (const ParseJob &Job : Wanted.subspan(Units.size())) {
      ParseRequest Next = requestFor(Job);
      size_t Size = 0;
      for (const auto &[File, Text] : Next.Overlay)
        Size += Text.size();
      if (Size > MaxOverlay || Held >= MaxOverlay)
        break;
      Held += Size;
      Requests.push_back(std::move(Next));
    }
    if (Requests.empty())
      Units.push_back({.Errors = "the changed files are too large to parse"});
    std::ranges::move(runClang(std::move(Requests), Jobs, Symbols),
                      std::back_inserter(Units));
  }
  return Units;
}

void OverlayParser::deliver(const ParseJob &Job, Facts Unit) {
  auto Embeds = [&](const auto &File) {
    return mayRead(Job, File.first) && embedsFile(File.second);
  };
  auto IsAllowed = [&](const SourceFile &Read) {
    auto [Known, IsNew] = Quotable.try_emplace(Read.Path);
    return IsNew ? Known->second = mayBeQuoted(Kernel, Read.Path)
                 : Known->second;
  };
  if (!Unit.Sources.empty() && (std::ranges::any_of(*Job.Overlay, Embeds) ||
                                !std::ranges::all_of(Unit.Sources, IsAllowed)))
    Unit = {.Errors = "it includes or embeds a file that is no source file "
                      "of this tree, which is not allowed\n"};
  ParsedSide &Side = *Job.Into;
  if (!Unit.Errors.empty())
    Side.Errors[Job.File] = Unit.Errors;
  for (Body &Code : Unit.Bodies)
    Side.Bodies.try_emplace(CodeKey(Symbols[Code.File], Symbols[Code.Name]),
                            std::move(Code));
  for (Record &Layout : Unit.Records)
    Side.Records.try_emplace(std::string(Symbols[Layout.Name]),
                             std::move(Layout));
}

void OverlayParser::parse(std::span<const ParseJob> Wanted) {
  if (Wanted.empty())
    return;
  build();
  std::vector<std::optional<Facts>> Units(Wanted.size());
  auto Compile = [&](const std::vector<size_t> &Numbers) {
    std::vector<Facts> Made =
        compile(mapped(Numbers, [&](size_t I) { return Wanted[I]; }));
    for (size_t I = 0; I < Numbers.size(); ++I)
      Units[Numbers[I]] = std::move(Made[I]);
  };
  std::vector<size_t> Changed, Unchanged, Unstored;
  std::set<std::string> UnchangedFiles;
  for (size_t I = 0; I < Wanted.size(); ++I) {
    bool IsSame = isAsIndexed(Wanted[I]);
    (IsSame ? Unchanged : Changed).push_back(I);
    if (IsSame)
      UnchangedFiles.insert(Wanted[I].File);
  }
  if (!Stored)
    Stored = std::make_unique<StoredUnits>(Kernel.layout(), *Build);
  auto Loading =
      std::async(std::launch::async, [&] { Stored->load(UnchangedFiles); });
  Compile(Changed);
  Loading.get();
  for (size_t I : Unchanged) {
    Units[I] = Stored->factsOf(Wanted[I].File, Symbols);
    if (!Units[I])
      Unstored.push_back(I);
  }
  Compile(Unstored);
  // In order, so that the first unit's reading of a header always wins.
  for (size_t I = 0; I < Wanted.size(); ++I)
    deliver(Wanted[I], std::move(*Units[I]));
}

} // namespace kreach
