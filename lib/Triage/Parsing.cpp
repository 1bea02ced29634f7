#include "Parsing.h"
#include "kreach/Triage/GuardedParse.h"
#include <algorithm>

namespace kreach {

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

void OverlayParser::parse(std::span<const ParseJob> Wanted) {
  // Each request has a copy of the overlay, and several more while it is sent.
  constexpr size_t MaxOverlay = 16 * MiB;
  if (Wanted.empty())
    return;
  if (!Build) {
    Build = Kernel.origin().loadBuild(Kernel.layout());
    for (const CompileCommand &Command : Build->Commands)
      BuiltFiles.insert(Command.File);
  }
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
      Side.Errors[Wanted[I].File] =
          Unit.Errors.substr(0, Unit.Errors.find('\n'));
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
